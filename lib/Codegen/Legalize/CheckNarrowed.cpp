//===- CheckNarrowed.cpp - Overflow of narrowed int64 ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Clusters.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/Attributes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace etymon {
#define GEN_PASS_DEF_CHECKNARROWEDPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// `etymon-guard-kernels` checks the promise that the flag makes.
static Value truncateExactly(TosaBuilder &b, Value wide) {
  Type i32 = b.getI32Type();
  size_t rank = getShape(wide).size();
  Value empty = tensor::EmptyOp::create(b, getShape(wide), i32);
  auto body = [&](OpBuilder &inner, Location loc, ValueRange elements) {
    auto narrow = arith::TruncIOp::create(inner, loc, i32, elements.front());
    narrow.setOverflowFlags(arith::IntegerOverflowFlags::nsw);
    linalg::YieldOp::create(inner, loc, narrow.getResult());
  };
  return linalg::GenericOp::create(
             b, empty.getType(), wide, empty,
             SmallVector<AffineMap>(2, b.getMultiDimIdentityMap(rank)),
             SmallVector<utils::IteratorType>(rank,
                                              utils::IteratorType::parallel),
             body)
      .getResult(0);
}

static void check(Operation *op) {
  if (!op->removeAttr(kNarrowedAttr) ||
      !(isElementwise(op) ||
        isa<tosa::ReduceProductOp, tosa::ReduceSumOp>(op)) ||
      !hasStaticTensors(op) ||
      !getElementType(op->getResult(0)).isSignlessInteger(32))
    return;
  TosaBuilder b(op);
  for (OpOperand &operand : op->getOpOperands())
    if (getElementType(operand.get()).isInteger(32))
      operand.set(b.cast(operand.get(), b.getI64Type()));
  Operation *wide = b.clone(*op);
  Value result = wide->getResult(0);
  result.setType(cast<ShapedType>(result.getType()).clone(b.getI64Type()));
  op->getResult(0).replaceAllUsesWith(truncateExactly(b, result));
  op->erase();
}

namespace {
struct CheckNarrowed : etymon::impl::CheckNarrowedPassBase<CheckNarrowed> {
  void runOnOperation() override {
    getOperation().walk(check);
    eraseUnusedOps(getOperation());
  }
};
} // namespace
