//===- DumpIR.cpp - Write the module between passes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/OutputFile.h"
#include "etymon/Target/Passes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace etymon {
#define GEN_PASS_DEF_DUMPIRPASS
#include "etymon/Target/Passes.h.inc"
} // namespace etymon

using namespace mlir;

static llvm::Error dump(ModuleOp module, StringRef path) {
  StringRef folder = llvm::sys::path::parent_path(path);
  if (!folder.empty())
    if (std::error_code code = llvm::sys::fs::create_directories(folder))
      return llvm::createFileError(folder, code);
  return etymon::writeFile(path, [&](raw_ostream &os) {
    module->print(os, OpPrintingFlags().enableDebugInfo());
    return llvm::Error::success();
  });
}

namespace {
struct DumpIR : etymon::impl::DumpIRPassBase<DumpIR> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (llvm::Error error = dump(getOperation(), output)) {
      emitError(getOperation().getLoc()) << toString(std::move(error));
      signalPassFailure();
    }
  }
};
} // namespace
