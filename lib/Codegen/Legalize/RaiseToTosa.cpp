//===- RaiseToTosa.cpp - Constants and views as TOSA ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/Raise.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace etymon {
#define GEN_PASS_DEF_RAISETOTOSAPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

namespace {
struct RaiseToTosa : etymon::impl::RaiseToTosaPassBase<RaiseToTosa> {
  void runOnOperation() override { etymon::raiseToTosa(getOperation()); }
};
} // namespace
