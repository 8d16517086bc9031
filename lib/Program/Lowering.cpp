//===- Lowering.cpp - Running the pipelines on a program ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "etymon/Program/Diagnostics.h"
#include "etymon/Program/Program.h"
#include "etymon/Runtime/Processors.h"
#include "etymon/Runtime/Runtime.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;
using namespace etymon;
using llvm::Error;
using llvm::Expected;

Error etymon::runPasses(ModuleOp module,
                        function_ref<void(OpPassManager &)> build,
                        bool verifiesEach) {
  // Folders compute with the host's arithmetic.
  runtime::DefaultFloatMode floatMode;
  PassManager pm(module->getName());
  pm.enableVerifier(verifiesEach);
  build(pm);
  return collectErrors(*module.getContext(), [&] {
    return success(succeeded(pm.run(module)) &&
                   (verifiesEach || succeeded(verify(module))));
  });
}

Expected<OwningOpRef<ModuleOp>>
etymon::lowerCopy(ModuleOp tosa,
                  void (*build)(OpPassManager &, const CodegenOptions &),
                  CodegenOptions options) {
  OwningOpRef<ModuleOp> module = tosa.clone();
  // With known weights, another shape of this program has passed already.
  Error error = runPasses(
      *module, [&](OpPassManager &pm) { build(pm, options); },
      /*verifiesEach=*/options.debug || options.known.empty());
  if (!error)
    return module;
  if (options.debug || error.isA<UnsupportedError>())
    return error;
  // An error in a shared kernel has no place. Unshared, it has the op's.
  options.debug = true;
  Expected<OwningOpRef<ModuleOp>> again = lowerCopy(tosa, build, options);
  if (again)
    return error;
  consumeError(std::move(error));
  return again;
}

/// These passes are half of a first call. So threads share the kernels, and the
/// IR is verified only as linalg and at the end.
Error etymon::lowerBodies(ModuleOp module, const CodegenOptions &options) {
  runtime::DefaultFloatMode floatMode;
  MLIRContext &context = *module.getContext();
  constexpr int kMostThreads = 4;
  int count = std::min(kMostThreads, runtime::getDefaultThreadCount());
  llvm::DefaultThreadPool threads(llvm::hardware_concurrency(count));
  if (count > 1)
    context.setThreadPool(threads);
  llvm::scope_exit restore([&] { context.disableMultithreading(); });
  return collectErrors(context, [&] {
    return success(llvm::all_of(
        std::array{buildLinalgPipeline, buildBodyPipeline}, [&](auto build) {
          PassManager pm(module->getName());
          pm.enableVerifier(false);
          build(pm, options);
          return succeeded(pm.run(module)) && succeeded(verify(module));
        }));
  });
}
