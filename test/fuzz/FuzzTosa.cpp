//===- FuzzTosa.cpp - Fuzz the reader of TOSA flatbuffers -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Target/TosaFlatbuffer.h"
#include "mlir/IR/Diagnostics.h"

using namespace mlir;

/// A file is either refused with an error or becomes a module, which can then
/// be printed.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // A context never frees its attributes, so none serves for long.
  static std::unique_ptr<MLIRContext> context;
  static unsigned runs = 0;
  if (runs++ % 1000 == 0)
    context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);

  bool hasError = false;
  ScopedDiagnosticHandler handler(context.get(), [&](Diagnostic &diagnostic) {
    hasError |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
  });
  StringRef input(reinterpret_cast<const char *>(data), size);
  OwningOpRef<ModuleOp> module =
      etymon::importTosa(context.get(), {input, "in.tosa"});
  if (hasError == static_cast<bool>(module))
    llvm::report_fatal_error("there must be either a module or an error");
  if (module)
    module->print(llvm::nulls(),
                  OpPrintingFlags().enableDebugInfo().assumeVerified());
  return 0;
}
