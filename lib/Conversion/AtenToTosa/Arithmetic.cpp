//===- Arithmetic.cpp - Sums, products, quotients and powers --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Math.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

/// As in PyTorch, a factor or a divisor keeps f32's precision beside a narrower
/// float if it is a number or a 0-d tensor. Any other operand is rounded to the
/// result's dtype first.
static bool keepsPrecision(Node &n, StringRef factor) {
  return isa<FloatType>(n.resultDtype()) &&
         (!n.isTensor(factor) || n.shape(factor).empty());
}

static Term getOperand(Node &n, StringRef name, bool isFactor = false) {
  Type dtype =
      isFactor && keepsPrecision(n, name) ? n.getF32Type() : n.resultDtype();
  return {n, n.widened(name, dtype, n.resultLayout())};
}

/// Rounds a step of a formula that PyTorch computes in `dtype`.
static Term roundTo(Type dtype, const Term &x) {
  return x.to(dtype).to(getElementType(x));
}

static LogicalResult combine(Node &n, bool isProduct,
                             function_ref<Term(Term, Term)> function) {
  Term lhs = getOperand(n, "self");
  Term rhs = getOperand(n, "other", isProduct);
  return n.setResult(function(lhs, rhs), n.resultLayout());
}

template <typename OpTy>
static LogicalResult lowerBinary(Node &n) {
  return combine(n, /*isProduct=*/false, [&](Term lhs, Term rhs) {
    if (n.has("alpha") && n.real("alpha") != 1)
      rhs = rhs * getOperand(n, "alpha");
    return Term::apply<OpTy>(lhs, rhs);
  });
}

static LogicalResult lowerMul(Node &n) {
  return combine(n, /*isProduct=*/true, std::multiplies());
}

/// Whether the quotient that left `rest` was rounded up, not down.
static Term wasRoundedUp(const Term &rest, const Term &divisor) {
  Term isInexact = rest != 0, isNegative = rest < 0;
  return isInexact & (isNegative ^ (divisor < 0));
}

static Term floorDivide(const Term &x, const Term &y, Type precision) {
  if (!x.isFloat()) {
    Term quotient = x / y;
    Term isHigh = wasRoundedUp(x - quotient * y, y);
    return where(isHigh, quotient - 1, quotient);
  }
  Term rest = fmod(x, y);
  Term quotient = roundTo(precision, roundTo(precision, x - rest) / y);
  Term isHigh = wasRoundedUp(rest, y);
  quotient = where(isHigh, roundTo(precision, quotient - 1), quotient);
  // Only rounding has left it short of a whole number, or past one.
  Term whole = floor(quotient);
  Term isShort = quotient - whole > 0.5;
  quotient = where(isShort, whole + 1, whole);
  Term isByZero = y == 0;
  return where(isByZero, x / y, quotient);
}

/// PyTorch rounds the quotient to a float first, which may carry it up to the
/// next whole number. A reciprocal is too coarse to tell when.
static Term truncateQuotient(const Term &x, const Term &y) {
  Term size = abs(x), period = abs(y), estimate = x / y;
  Term rest = fmod(size, period);
  Term whole = roundToEven((size - rest) / period);
  Term shortfall = (period - rest) / period;
  Term exact = withSignOf(estimate, max(whole, floor(whole + 1 - shortfall)));
  // Further out, rounding errors could hide the whole number too.
  Term distance = abs(estimate), isNonzero = distance > 0;
  Term isNear = isNonzero & (distance < 0x1p20);
  return where(isNear, exact,
               {x.getBuilder(), truncate(x.getBuilder(), estimate)});
}

static LogicalResult lowerDiv(Node &n) {
  StringRef mode = n.string("rounding_mode");
  if (!llvm::is_contained({"", "floor", "trunc"}, mode))
    return n.refuse("'" + mode + "' is not a rounding mode");
  return combine(n, /*isProduct=*/true, [&](Term x, Term y) -> Term {
    Type precision =
        keepsPrecision(n, "other") ? n.getF32Type() : n.resultDtype();
    if (mode == "floor")
      return floorDivide(x, y, precision);
    if (mode.empty() || !x.isFloat())
      return x / y;
    if (precision.isF32())
      return truncateQuotient(x, y);
    return {n, truncate(n, roundTo(precision, x / y))};
  });
}

template <Term (*function)(const Term &, const Term &)>
static LogicalResult lowerFunction(Node &n) {
  return combine(n, /*isProduct=*/false, function);
}

static Term getRemainder(const Term &x, const Term &y) {
  Term rest = fmod(x, y);
  Term wraps = wasRoundedUp(rest, y);
  return where(wraps, rest + y, rest);
}

template <typename OpTy>
static Term pickIgnoringNan(const Term &x, const Term &y) {
  TosaBuilder &b = x.getBuilder();
  return {b, b.make<OpTy>(TosaBuilder::getBroadcastShape({x, y}),
                          getElementType(x), Value(x), Value(y),
                          tosa::NanPropagationMode::IGNORE)};
}

static Term copySign(const Term &x, const Term &y) {
  Term size = abs(x), isNegative = hasSignBit(y);
  return where(isNegative, -size, size);
}

static Term getHypotenuse(const Term &x, const Term &y) {
  Term width = abs(x), height = abs(y);
  Term longer = max(width, height);
  Term ratio = min(width, height) / longer;
  Term length = longer * sqrt(ratio * ratio + 1);
  length = where(longer == 0, 0, length);
  Term isWide = width == HUGE_VAL;
  return where(isWide | (height == HUGE_VAL), HUGE_VAL, length);
}

static Term raise(const Term &base, uint64_t exponent) {
  if (exponent <= 1)
    return exponent ? base : base.like(1);
  Term half = raise(base, exponent / 2);
  Term square = half * half;
  return exponent % 2 ? square * base : square;
}

/// Squares and multiplies, for each of the exponent's `bits`.
static Term raiseInteger(const Term &base, const Term &exponent, int bits) {
  Term result = base.like(1), power = base;
  for (int bit = 0; bit < bits; ++bit) {
    Term rest = exponent >> bit, isClear = (rest & 1) == 0;
    result = result * where(isClear, 1, power);
    // A square that no bit needs must not overflow a narrowed int64.
    power = where(rest > 1, power, 1);
    power = power * power;
  }
  Term isInverse = exponent < 0;
  return where(isInverse & (abs(base) != 1), 0, result);
}

/// The forms that PyTorch has for some exponents, other than for float16. They
/// differ from a power in rounding, and at zeros and infinities.
static std::optional<Term> raiseSpecially(const Term &base, double exponent,
                                          Type dtype) {
  if (dtype.isF16())
    return std::nullopt;
  if (std::abs(exponent) == 0.5)
    return exponent < 0 ? base.apply<tosa::RsqrtOp>() : sqrt(base);
  if (exponent == 3)
    return roundTo(dtype, base * base) * base;
  if (exponent != -1 && exponent != -2)
    return std::nullopt;
  // The identity keeps a later product from being taken for a division.
  return (exponent == -1 ? base : roundTo(dtype, base * base))
      .apply<tosa::ReciprocalOp>()
      .apply<tosa::IdentityOp>();
}

static LogicalResult lowerPow(Node &n) {
  // Beyond this, repeated products lose more precision than `tosa.pow`.
  constexpr double kLargestFloatProduct = 8;
  Layout layout = n.resultLayout();
  Term base = getOperand(n, "self");
  if (!n.isTensor("exponent")) {
    double exponent = n.real("exponent");
    if (base.isFloat())
      if (auto power = raiseSpecially(base, exponent, n.resultDtype()))
        return n.setResult(*power, layout);
    if (exponent >= 0 && exponent == std::floor(exponent) &&
        exponent <= (base.isFloat() ? kLargestFloatProduct : 0x1p53))
      return n.setResult(raise(base, static_cast<uint64_t>(exponent)), layout);
  }
  Term exponent = getOperand(n, "exponent");
  auto bits = int(n.resultDtype().getIntOrFloatBitWidth());
  return n.setResult(base.isFloat() ? pow(base, exponent)
                                    : raiseInteger(base, exponent, bits),
                     layout);
}

void aten::addArithmeticLowerings(LoweringTable &table) {
  StringRef pair = "Value self, Value other";
  StringRef scaled = "Value self, Value other, Scalar? alpha";
  for (std::string overload : {"Tensor", "Scalar"}) {
    table["aten.add." + overload] = {scaled, lowerBinary<tosa::AddOp>};
    table["aten.sub." + overload] = {scaled, lowerBinary<tosa::SubOp>};
    table["aten.mul." + overload] = {pair, lowerMul};
    table["aten.div." + overload] = table["aten.div." + overload + "_mode"] = {
        "Value self, Value other, str? rounding_mode", lowerDiv};
    table["aten.fmod." + overload] = {pair, lowerFunction<aten::fmod>};
    table["aten.copysign." + overload] = {pair, lowerFunction<copySign>};
  }
  for (std::string overload : {"Tensor", "Scalar", "Scalar_Tensor"})
    table["aten.remainder." + overload] = {pair, lowerFunction<getRemainder>};
  table["aten.atan2.default"] = {pair, lowerFunction<aten::atan2>};
  table["aten.hypot.default"] = {pair, lowerFunction<getHypotenuse>};
  table["aten.fmax.default"] = {
      pair, lowerFunction<pickIgnoringNan<tosa::MaximumOp>>};
  table["aten.fmin.default"] = {
      pair, lowerFunction<pickIgnoringNan<tosa::MinimumOp>>};
  table["aten.maximum.default"] = {scaled, lowerBinary<tosa::MaximumOp>};
  table["aten.minimum.default"] = {scaled, lowerBinary<tosa::MinimumOp>};
  for (std::string overload : {"Tensor_Tensor", "Tensor_Scalar", "Scalar"})
    table["aten.pow." + overload] = {"Value self, Value exponent", lowerPow};
}
