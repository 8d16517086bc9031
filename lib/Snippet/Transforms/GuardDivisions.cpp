//===- GuardDivisions.cpp - Assert that no division traps -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Snippet/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace etymon {
#define GEN_PASS_DEF_GUARDDIVISIONSPASS
#include "etymon/Snippet/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace mlir::arith;
using namespace etymon;

static void guard(Operation *op) {
  bool isSigned =
      isa<DivSIOp, RemSIOp, CeilDivSIOp, FloorDivSIOp, index::DivSOp,
          index::RemSOp, index::CeilDivSOp, index::FloorDivSOp>(op);
  if (!isSigned && !isa<DivUIOp, RemUIOp, CeilDivUIOp, index::DivUOp,
                        index::RemUOp, index::CeilDivUOp>(op))
    return;
  auto vector = dyn_cast<VectorType>(op->getResult(0).getType());
  Type type = vector ? vector.getElementType() : op->getResult(0).getType();
  if (!type.isIntOrIndex())
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  unsigned width = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                  : type.getIntOrFloatBitWidth();
  auto differs = [&](unsigned operand, const APInt &value) -> Value {
    TypedAttr constant = b.getIntegerAttr(type, value);
    if (vector)
      constant = DenseElementsAttr::get(vector, value);
    return CmpIOp::create(b, CmpIPredicate::ne, op->getOperand(operand),
                          ConstantOp::create(b, constant));
  };
  auto require = [&](Value ok, StringRef message) {
    if (vector) {
      auto flat = VectorType::get(vector.getNumElements(), b.getI1Type());
      ok =
          vector::ReductionOp::create(b, vector::CombiningKind::AND,
                                      vector::ShapeCastOp::create(b, flat, ok));
    }
    cf::AssertOp::create(b, ok, message);
  };
  require(differs(1, APInt::getZero(width)), kZeroDivisorMessage);
  if (!isSigned)
    return;
  Value dividendIsFine = differs(0, APInt::getSignedMinValue(width));
  Value divisorIsFine = differs(1, APInt::getAllOnes(width));
  require(OrIOp::create(b, dividendIsFine, divisorIsFine), kQuotientMessage);
}

namespace {
struct GuardDivisions : etymon::impl::GuardDivisionsPassBase<GuardDivisions> {
  void runOnOperation() override { getOperation()->walk(guard); }
};
} // namespace
