//===- EmitDebugJson.cpp - Write debug events -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/OutputFile.h"
#include "etymon/Target/DebugJson.h"
#include "etymon/Target/Passes.h"

namespace etymon {
#define GEN_PASS_DEF_EMITDEBUGJSONPASS
#include "etymon/Target/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

static llvm::Error emit(ModuleOp module, StringRef mode, StringRef output) {
  if (mode == "tosa") {
    attachLocationText(module);
    return llvm::Error::success();
  }
  if (mode != "json")
    return llvm::createStringError("the mode must be 'json' or 'tosa', not '" +
                                   mode + "'");
  return writeFile(output, [&](raw_ostream &os) {
    writeDebugJson(module, os);
    return llvm::Error::success();
  });
}

namespace {
struct EmitDebugJson : etymon::impl::EmitDebugJsonPassBase<EmitDebugJson> {
  using Base::Base;

  void runOnOperation() override {
    if (llvm::Error error = emit(getOperation(), mode, output)) {
      emitError(getOperation().getLoc()) << toString(std::move(error));
      signalPassFailure();
    }
  }
};
} // namespace
