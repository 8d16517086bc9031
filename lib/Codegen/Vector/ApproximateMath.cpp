//===- ApproximateMath.cpp - Functions as vector arithmetic ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Vector/Elementary.h"
#include "etymon/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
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

/// Whether `value` is only added to 1, as in a sigmoid, where tiny values of it
/// make no difference.
static bool isAddedToOne(Value value) {
  return llvm::all_of(value.getUsers(), [](Operation *user) {
    return isa<arith::AddFOp>(user) &&
           llvm::any_of(user->getOperands(), [](Value operand) {
             return matchPattern(operand, m_OneFloat());
           });
  });
}

/// Upstream's polynomial gives 0 for a result that is subnormal, and so turns
/// its logarithm into an infinity. This writes `x` as `n * ln 2 + r`, sums the
/// series of `r`, and multiplies by `2^n` in two halves.
static LogicalResult expandExponential(math::ExpOp op,
                                       PatternRewriter &rewriter) {
  // Adding this leaves a whole number in the lowest bits of a float.
  constexpr double kRounder = 0x1.8p23;
  // The first part is short enough for its product with n to be exact.
  constexpr double kLn2High = 0x1.62e4p-1;
  constexpr double kLowest = -104, kNegligible = -32, kHighest = 89;
  constexpr int kFractionBits = 23, kBias = 127;
  Type type = op.getType(), i32 = rewriter.getI32Type();
  if (!getElementTypeOrSelf(type).isF32() || isa<TensorType>(type))
    return failure();
  auto vector = dyn_cast<VectorType>(type);
  Type bitsType = vector ? vector.clone(i32) : i32;
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto constant = [&](TypedAttr value) -> Value {
    if (vector)
      value = DenseElementsAttr::get(vector.clone(value.getType()), value);
    return arith::ConstantOp::create(b, value);
  };
  auto real = [&](double x) { return constant(b.getF32FloatAttr(float(x))); };
  auto integer = [&](int x) { return constant(b.getI32IntegerAttr(x)); };
  auto fma = [&](Value x, Value y, Value z) -> Value {
    return math::FmaOp::create(b, x, y, z);
  };

  auto isBelow = [&](Value x, Value y) -> Value {
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, x, y);
  };
  auto scale = [&](Value x, Value exponent, int bias) -> Value {
    Value power = arith::ShLIOp::create(b, exponent, integer(kFractionBits));
    power = arith::AddIOp::create(b, power, integer(bias << kFractionBits));
    return arith::MulFOp::create(b, x,
                                 arith::BitcastOp::create(b, type, power));
  };

  // Many processors are slow to underflow, which masked scores all would.
  bool staysNormal = isAddedToOne(op);
  Value x = op.getOperand(), highest = real(kHighest);
  Value lowest = real(staysNormal ? kNegligible : kLowest);
  x = arith::SelectOp::create(b, isBelow(highest, x), highest, x);
  Value vanishes = isBelow(x, lowest);
  x = arith::SelectOp::create(b, vanishes, staysNormal ? lowest : real(0), x);

  Value rounder = real(kRounder);
  Value rounded = fma(x, real(llvm::numbers::log2e), rounder);
  Value n = arith::SubFOp::create(b, rounded, rounder);
  Value rest = fma(n, real(-kLn2High), x);
  rest = fma(n, real(kLn2High - llvm::numbers::ln2), rest);
  // One step can scale by 2^127 at most, so the series then holds a factor 2.
  double factor = staysNormal ? 2 : 1;
  Value result = real(factor / 5040);
  for (double factorial : {720, 120, 24, 6, 2, 1, 1})
    result = fma(result, rest, real(factor / factorial));

  Value whole = arith::BitcastOp::create(b, bitsType, rounded);
  if (staysNormal) {
    rewriter.replaceOp(op, scale(result, whole, kBias - 1));
    return success();
  }
  Value half = arith::ShRUIOp::create(b, whole, integer(1));
  result = scale(result, half, kBias);
  result = scale(result, arith::SubIOp::create(b, whole, half), kBias);
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, vanishes, real(0), result);
  return success();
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
    populateMathPolynomialApproximationPatterns(patterns, [&](StringRef name) {
      return isChosen(name) && name != "math.exp";
    });
    patterns.add(expandExponential).add(restoreDivision).add(restoreSquareRoot);
    etymon::populateElementaryPatterns(patterns);
    arith::populateExpandBFloat16Patterns(patterns);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace
