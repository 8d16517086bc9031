//===- DecomposeOperators.cpp - TOSA operators as simpler ones ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize/Decompositions.h"
#include "etymon/Codegen/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace etymon {
#define GEN_PASS_DEF_DECOMPOSEOPERATORSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// Upstream would round each step to 16 bits, and overflow in the exponential.
static Replacement decompose(TosaBuilder &b, tosa::SigmoidOp op) {
  if (getElementType(op).isF32())
    return keep();
  return replaceBy(
      b.unary<tosa::SigmoidOp>(b.cast(op.getInput(), b.getF32Type())));
}

static LogicalResult decomposeOp(Operation *op) {
  auto isStatic = [](Type type) {
    return isa<tosa::shapeType>(type) || areStaticTensors(type);
  };
  if (!llvm::all_of(op->getOperandTypes(), isStatic) ||
      !areStaticTensors(op->getResultTypes()))
    return success();
  TosaBuilder b(op);
  Replacement values =
      TypeSwitch<Operation *, Replacement>(op)
          .Case<tosa::ArithmeticRightShiftOp, tosa::AvgPool2dOp, tosa::FFT2dOp,
                tosa::MulOp, tosa::NegateOp, tosa::RescaleOp, tosa::ResizeOp,
                tosa::RFFT2dOp, tosa::SigmoidOp, tosa::TransposeConv2DOp>(
              [&](auto typed) { return decompose(b, typed); })
          .Default(keep());
  if (failed(values) || values->empty())
    return values;
  for (auto [result, value] : llvm::zip(op->getResults(), *values))
    result.replaceAllUsesWith(b.cast(value, getElementType(result)));
  op->erase();
  return success();
}

namespace {
struct DecomposeOperators
    : etymon::impl::DecomposeOperatorsPassBase<DecomposeOperators> {
  void runOnOperation() override {
    getOperation().walk([&](tosa::TosaOp op) {
      if (failed(decomposeOp(op)))
        signalPassFailure();
    });
    eraseUnusedOps(getOperation());
  }
};
} // namespace
