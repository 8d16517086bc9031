//===- GuardDivisions.cpp - Assert that no division traps -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Dialect/Snippet/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace etymon {
#define GEN_PASS_DEF_GUARDDIVISIONSPASS
#include "etymon/Dialect/Snippet/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace mlir::arith;
using namespace etymon;

static void guard(Operation *op) {
  bool isSigned = isa<DivSIOp, RemSIOp, CeilDivSIOp, FloorDivSIOp>(op);
  if (!isSigned && !isa<DivUIOp, RemUIOp, CeilDivUIOp>(op))
    return;
  Type type = op->getResult(0).getType();
  if (!type.isIntOrIndex())
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  unsigned width = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                  : type.getIntOrFloatBitWidth();
  auto differs = [&](unsigned operand, const APInt &value) -> Value {
    return CmpIOp::create(b, CmpIPredicate::ne, op->getOperand(operand),
                          ConstantOp::create(b, b.getIntegerAttr(type, value)));
  };
  cf::AssertOp::create(b, differs(1, APInt::getZero(width)),
                       kZeroDivisorMessage);
  if (!isSigned)
    return;
  Value dividendIsFine = differs(0, APInt::getSignedMinValue(width));
  Value divisorIsFine = differs(1, APInt::getAllOnes(width));
  cf::AssertOp::create(b, OrIOp::create(b, dividendIsFine, divisorIsFine),
                       kQuotientMessage);
}

namespace {
struct GuardDivisions : etymon::impl::GuardDivisionsPassBase<GuardDivisions> {
  void runOnOperation() override { getOperation()->walk(guard); }
};
} // namespace
