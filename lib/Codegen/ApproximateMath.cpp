//===- ApproximateMath.cpp - Vector exp, erf and tanh ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace etymon {
#define GEN_PASS_DEF_APPROXIMATEMATHPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;

/// TOSA writes a square root as the reciprocal of its reciprocal, which rounds
/// three times and can miss the root of a perfect square.
static LogicalResult restoreSquareRoot(arith::DivFOp op,
                                       PatternRewriter &rewriter) {
  auto root = op.getRhs().getDefiningOp<math::RsqrtOp>();
  if (!root || !matchPattern(op.getLhs(), m_OneFloat()))
    return failure();
  rewriter.replaceOpWithNewOp<math::SqrtOp>(op, root.getOperand());
  return success();
}

/// It writes a quotient as a product with a reciprocal, which rounds twice and
/// can miss a whole number.
static LogicalResult restoreDivision(arith::MulFOp op,
                                     PatternRewriter &rewriter) {
  for (unsigned side : {1, 0}) {
    Value factor = op->getOperand(side);
    auto broadcast = factor.getDefiningOp<vector::BroadcastOp>();
    auto inverse = (broadcast ? broadcast.getSource() : factor)
                       .getDefiningOp<arith::DivFOp>();
    if (!inverse || !matchPattern(inverse.getLhs(), m_OneFloat()) ||
        inverse.getRhs().getDefiningOp<math::RsqrtOp>())
      continue;
    Value divisor = inverse.getRhs();
    if (broadcast)
      divisor = vector::BroadcastOp::create(rewriter, broadcast.getLoc(),
                                            broadcast.getType(), divisor);
    rewriter.replaceOpWithNewOp<arith::DivFOp>(op, op->getOperand(1 - side),
                                               divisor);
    return success();
  }
  return failure();
}

namespace {
struct ApproximateMath
    : etymon::impl::ApproximateMathPassBase<ApproximateMath> {
  void runOnOperation() override {
    auto isChosen = [](StringRef name) {
      return llvm::is_contained({"math.exp", "math.erf", "math.tanh"}, name);
    };
    RewritePatternSet patterns(&getContext());
    populateMathF32ExpansionPatterns(patterns, isChosen);
    populateMathPolynomialApproximationPatterns(patterns, isChosen);
    patterns.add(restoreDivision).add(restoreSquareRoot);
    arith::populateExpandBFloat16Patterns(patterns);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace
