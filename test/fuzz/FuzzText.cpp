//===- FuzzText.cpp - Fuzzes the scanner of MLIR text ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Dumps/Scanner.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Text.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

/// Any bytes are refused, or become a module that can be checked and printed.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // A context never frees its attributes, so none serves for long.
  static std::unique_ptr<MLIRContext> context;
  static unsigned runs = 0;
  if (runs++ % 1000 == 0)
    context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
  ScopedDiagnosticHandler quiet(context.get(), [](Diagnostic &) {});

  std::string storage;
  StringRef text(reinterpret_cast<const char *>(data), size);
  etymon::ScannedText scanned;
  OwningOpRef<ModuleOp> module;
  if (errorToBool(etymon::decodeText(text, storage).moveInto(text)) ||
      errorToBool(etymon::scanText(text).moveInto(scanned)) ||
      errorToBool(etymon::buildOpaqueModule(context.get(), scanned, "in.mlir")
                      .moveInto(module)))
    return 0;
  if (succeeded(etymon::verifyLocations(*module)) && succeeded(verify(*module)))
    module->print(llvm::nulls(), OpPrintingFlags().assumeVerified());
  return 0;
}
