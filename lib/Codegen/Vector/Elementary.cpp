//===- Elementary.cpp - Elementary functions as vector arithmetic ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Vector/Elementary.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

/// On a function that is left to the C library.
static constexpr StringLiteral kLibraryAttr = "etymon.library";
/// Adding this leaves a whole number in the lowest bits of a double.
static constexpr double kRounder = 0x1.8p52;

namespace {
/// Builds arithmetic on scalars or vectors of the shape of one op's result.
class Lanes : public ImplicitLocOpBuilder {
public:
  explicit Lanes(Operation *op, OpBuilder &b)
      : ImplicitLocOpBuilder(op->getLoc(), b), op(op) {}

  static bool takes(Operation *op) {
    Type type = op->getResult(0).getType();
    return getElementTypeOrSelf(type).isF32() && !isa<TensorType>(type) &&
           !op->hasAttr(kLibraryAttr);
  }

  Type of(Type element) {
    auto vector = dyn_cast<VectorType>(op->getResult(0).getType());
    return vector ? vector.clone(element) : element;
  }
  /// A constant of the type of `other`.
  Value like(Value other, double number) {
    Type element = getElementTypeOrSelf(other);
    TypedAttr value = isa<FloatType>(element)
                          ? TypedAttr(getFloatAttr(element, number))
                          : getIntegerAttr(element, int64_t(number));
    if (auto vector = dyn_cast<VectorType>(other.getType()))
      value = DenseElementsAttr::get(vector, value);
    return arith::ConstantOp::create(*this, value);
  }
  template <typename OpTy>
  Value apply(Value lhs, Value rhs) {
    return OpTy::create(*this, lhs, rhs);
  }
  template <typename OpTy>
  Value apply(Value lhs, double rhs) {
    return apply<OpTy>(lhs, like(lhs, rhs));
  }
  template <typename OpTy>
  Value convert(Value value, Type element) {
    return OpTy::create(*this, of(element), value);
  }
  Value fma(Value x, Value y, Value z) {
    return math::FmaOp::create(*this, x, y, z);
  }
  Value test(CmpFPredicate predicate, Value x, double y) {
    return arith::CmpFOp::create(*this, predicate, x, like(x, y));
  }
  Value test(CmpIPredicate predicate, Value x, double y) {
    return arith::CmpIOp::create(*this, predicate, x, like(x, y));
  }
  Value select(Value condition, Value yes, Value no) {
    return arith::SelectOp::create(*this, condition, yes, no);
  }

  /// The coefficients start with that of the highest power.
  Value evaluate(Value x, ArrayRef<double> coefficients) {
    Value sum = like(x, coefficients.front());
    for (double coefficient : coefficients.drop_front())
      sum = fma(sum, x, like(x, coefficient));
    return sum;
  }

  /// Returns `e` and `m`, within a factor of the root of 2 of 1, such that the
  /// positive, finite `x` is `m * 2^e`.
  std::pair<Value, Value> splitExponent(Value x) {
    constexpr int32_t kRootOfHalf = 0x3f3504f3, kFractionBits = 23;
    Value isTiny = test(CmpFPredicate::OLT, x, 0x1p-126);
    x = select(isTiny, apply<arith::MulFOp>(x, 0x1p23), x);
    Value bits = apply<arith::SubIOp>(
        convert<arith::BitcastOp>(x, getI32Type()), kRootOfHalf);
    Value exponent = apply<arith::ShRSIOp>(bits, kFractionBits);
    exponent =
        select(isTiny, apply<arith::SubIOp>(exponent, kFractionBits), exponent);
    bits = apply<arith::AddIOp>(
        apply<arith::AndIOp>(bits, (1 << kFractionBits) - 1), kRootOfHalf);
    return {convert<arith::SIToFPOp>(exponent, getF32Type()),
            convert<arith::BitcastOp>(bits, getF32Type())};
  }

  /// Returns `result` in the lanes that are `ordinary`, and the library's in
  /// the others.
  Value orLibrary(Value ordinary, Value result) {
    Value all = ordinary;
    if (isa<VectorType>(all.getType()))
      all = vector::ReductionOp::create(*this, vector::CombiningKind::AND, all);
    auto choice = scf::IfOp::create(*this, result.getType(), all,
                                    /*withElseRegion=*/true);
    InsertionGuard guard(*this);
    setInsertionPointToStart(choice.thenBlock());
    scf::YieldOp::create(*this, result);
    setInsertionPointToStart(choice.elseBlock());
    Operation *call = clone(*op);
    call->setAttr(kLibraryAttr, getUnitAttr());
    scf::YieldOp::create(*this, select(ordinary, result, call->getResult(0)));
    return choice.getResult(0);
  }

private:
  Operation *op;
};
} // namespace

/// With f = m - 1 and s = f / (m + 1), log m is 2 atanh s, of which f is exact.
static LogicalResult expandLogarithm(math::LogOp op,
                                     PatternRewriter &rewriter) {
  // The first part is short enough for its product with an exponent to be
  // exact.
  constexpr double kLn2High = 0x1.62e4p-1;
  if (!Lanes::takes(op))
    return failure();
  Lanes b(op, rewriter);
  Value x = op.getOperand();
  auto [exponent, m] = b.splitExponent(x);
  Value f = b.apply<arith::SubFOp>(m, 1);
  Value s = b.apply<arith::DivFOp>(f, b.apply<arith::AddFOp>(m, 1));
  Value square = b.apply<arith::MulFOp>(s, s);
  Value rest = b.fma(b.evaluate(square, {2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3}),
                     square, arith::NegFOp::create(b, f));
  Value low = b.apply<arith::MulFOp>(exponent, llvm::numbers::ln2 - kLn2High);
  Value result = b.apply<arith::AddFOp>(b.fma(s, rest, low), f);
  result = b.fma(exponent, b.like(x, kLn2High), result);

  result = b.select(b.test(CmpFPredicate::OLT, x, HUGE_VAL), result, x);
  result =
      b.select(b.test(CmpFPredicate::OEQ, x, 0), b.like(x, -HUGE_VAL), result);
  rewriter.replaceOp(
      op, b.select(b.test(CmpFPredicate::OLT, x, 0), b.like(x, NAN), result));
  return success();
}

/// Quarter turns are taken off in f64, and the last two bits of their number
/// choose the series and its sign. A cosine is a quarter turn further.
template <typename OpTy>
static LogicalResult expandSinusoid(OpTy op, PatternRewriter &rewriter) {
  constexpr double kQuarter = llvm::numbers::pi / 2,
                   kQuarterRest = 6.123233995736766e-17;
  if (!Lanes::takes(op))
    return failure();
  Lanes b(op, rewriter);
  Value x = op.getOperand(), wide = b.convert<arith::ExtFOp>(x, b.getF64Type());
  Value rounded =
      b.fma(wide, b.like(wide, 1 / kQuarter), b.like(wide, kRounder));
  Value turns = b.apply<arith::SubFOp>(rounded, kRounder);
  for (double part : {kQuarter, kQuarterRest})
    wide = b.fma(turns, b.like(wide, -part), wide);
  Value rest = b.convert<arith::TruncFOp>(wide, b.getF32Type());
  Value square = b.apply<arith::MulFOp>(rest, rest);
  Value sine = b.apply<arith::MulFOp>(
      rest,
      b.evaluate(square, {1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1}));
  Value cosine = b.evaluate(
      square, {-1.0 / 3628800, 1.0 / 40320, -1.0 / 720, 1.0 / 24, -0.5, 1});

  Value count = b.convert<arith::TruncIOp>(
      b.convert<arith::BitcastOp>(rounded, b.getI64Type()), b.getI32Type());
  count = b.apply<arith::AddIOp>(count, std::is_same_v<OpTy, math::CosOp>);
  auto hasBit = [&](int bit) {
    return b.test(CmpIPredicate::ne, b.apply<arith::AndIOp>(count, bit), 0);
  };
  Value result = b.select(hasBit(1), cosine, sine);
  Value negated = arith::NegFOp::create(b, result);
  result = b.select(hasBit(2), negated, result);
  rewriter.replaceOp(op, b.orLibrary(b.test(CmpFPredicate::OLT,
                                            math::AbsFOp::create(b, x), 0x1p30),
                                     result));
  return success();
}

/// It is 2^(y log2 x) in f64, which rounds to the exact result where there is
/// one.
static LogicalResult expandPower(math::PowFOp op, PatternRewriter &rewriter) {
  constexpr double kFarthest = 300;
  constexpr int kFractionBits = 52, kBias = 1023;
  if (!Lanes::takes(op))
    return failure();
  Lanes b(op, rewriter);
  Value x = op.getLhs(), y = op.getRhs(), size = math::AbsFOp::create(b, x);
  auto widen = [&](Value value) {
    return b.convert<arith::ExtFOp>(value, b.getF64Type());
  };
  auto [exponent, fraction] = b.splitExponent(size);
  Value m = widen(fraction), f = b.apply<arith::SubFOp>(m, 1);
  Value s = b.apply<arith::DivFOp>(f, b.apply<arith::AddFOp>(m, 1));
  SmallVector<double> series;
  for (int power = 15; power > 0; power -= 2)
    series.push_back(2 * llvm::numbers::log2e / power);
  Value logarithm = b.evaluate(b.apply<arith::MulFOp>(s, s), series);
  logarithm = b.fma(logarithm, s, widen(exponent));
  Value t = b.apply<arith::MulFOp>(logarithm, widen(y));
  for (auto [predicate, bound] : {std::pair(CmpFPredicate::OLT, kFarthest),
                                  {CmpFPredicate::OGT, -kFarthest}}) {
    Value isInside = b.test(predicate, t, bound);
    t = b.select(isInside, t, b.like(t, bound));
  }

  Value rounded = b.apply<arith::AddFOp>(t, kRounder + kBias);
  Value rest = b.apply<arith::SubFOp>(
      t, b.apply<arith::SubFOp>(rounded, kRounder + kBias));
  series = {1};
  for (int power = 1; power < 10; ++power)
    series.insert(series.begin(), series.front() * llvm::numbers::ln2 / power);
  Value scale = b.apply<arith::ShLIOp>(
      b.convert<arith::BitcastOp>(rounded, b.getI64Type()), kFractionBits);
  scale = b.convert<arith::BitcastOp>(scale, b.getF64Type());
  Value result = b.convert<arith::TruncFOp>(
      b.apply<arith::MulFOp>(b.evaluate(rest, series), scale), b.getF32Type());

  // Zeros are common in images. Negative bases are left to the library.
  Value isPositive = b.test(CmpFPredicate::OGT, x, 0);
  isPositive = b.apply<arith::AndIOp>(isPositive,
                                      b.test(CmpFPredicate::OLT, x, HUGE_VAL));
  Value isZero = b.test(CmpIPredicate::eq,
                        b.convert<arith::BitcastOp>(x, b.getI32Type()), 0);
  isZero = b.apply<arith::AndIOp>(isZero, b.test(CmpFPredicate::OGT, y, 0));
  Value isFinite =
      b.test(CmpFPredicate::OLT, math::AbsFOp::create(b, y), HUGE_VAL);
  Value ordinary = b.apply<arith::AndIOp>(
      b.apply<arith::OrIOp>(isPositive, isZero), isFinite);
  result = b.orLibrary(ordinary, b.select(isZero, x, result));
  // For a signalling NaN, the library does not give 1.
  Value isOne = b.apply<arith::OrIOp>(b.test(CmpFPredicate::OEQ, x, 1),
                                      b.test(CmpFPredicate::OEQ, y, 0));
  rewriter.replaceOp(op, b.select(isOne, b.like(result, 1), result));
  return success();
}

void etymon::populateElementaryPatterns(RewritePatternSet &patterns) {
  patterns.add(expandLogarithm).add(expandPower);
  patterns.add(expandSinusoid<math::SinOp>).add(expandSinusoid<math::CosOp>);
}
