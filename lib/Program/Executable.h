//===- Executable.h - Compiled code with its weights ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROGRAM_EXECUTABLE_H
#define ETYMON_LIB_PROGRAM_EXECUTABLE_H

#include "Buffer.h"
#include "etymon/Cache/Cache.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Jit/Jit.h"
#include "etymon/Pipelines/Pipelines.h"

#include <mutex>

namespace etymon {

class WeightStore;

/// A module of kernels, compiled, loaded and with its weights prepared. It
/// refers to the weights in the module's context.
class Executable {
public:
  /// `module` came out of the call pipeline. Unless the cache has its code,
  /// `lower` takes it on to the LLVM dialect. `store` may be null.
  static llvm::Expected<std::unique_ptr<Executable>>
  create(mlir::ModuleOp module, const CodegenOptions &options,
         const cache::Options &caching, llvm::function_ref<llvm::Error()> lower,
         const WeightStore *store);

  /// `tensors` are the inputs and then the outputs. Each concurrent run gets an
  /// arena of its own, which is kept for later runs.
  llvm::Error run(llvm::ArrayRef<void *> tensors);
  /// Does the work on the weights alone, as `create` does, for their present
  /// values. No run may be under way.
  llvm::Error prepare();

private:
  llvm::Error addWeight(mlir::ElementsAttr weight);
  llvm::Error call(Jit::EntryPoint entry, llvm::ArrayRef<void *> tensors,
                   const Buffer &arena,
                   const std::function<void()> &beforeKernel = {}) const;

  const WeightStore *store = nullptr;
  std::unique_ptr<Jit> jit;
  Jit::EntryPoint entry = nullptr;
  /// The location of each call of a kernel, by site.
  llvm::DenseMap<int64_t, mlir::LocationAttr> sites;
  llvm::SmallVector<void *> weights;
  /// Weights that MLIR keeps in a more compact form.
  llvm::SmallVector<Buffer> expanded;
  Buffer prepared;
  int64_t arenaBytes = 0;
  int64_t prepareArenaBytes = 0;
  std::mutex mutex;
  llvm::SmallVector<Buffer> idleArenas;
};

} // namespace etymon

#endif // ETYMON_LIB_PROGRAM_EXECUTABLE_H
