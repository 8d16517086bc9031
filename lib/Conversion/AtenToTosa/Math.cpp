//===- Math.cpp - Functions of f32 that TOSA lacks ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Math.h"

#include "mlir/IR/Matchers.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;
using llvm::numbers::pi;

/// The coefficients come with the constant one first.
static Term evaluatePolynomial(const Term &x, ArrayRef<double> coefficients) {
  Term sum = coefficients.back();
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = x * sum + coefficient;
  return sum;
}

Term aten::hasSignBit(const Term &x) {
  Term inverse = x.apply<tosa::ReciprocalOp>();
  return min(x, inverse) < 0;
}

Term aten::withSignOf(const Term &x, const Term &magnitude) {
  Term isNegative = x < 0;
  return where(isNegative, -magnitude, magnitude);
}

Term aten::expm1(const Term &x) {
  Term series =
      x + x * x *
              evaluatePolynomial(x, {1. / 2, 1. / 6, 1. / 24, 1. / 120,
                                     1. / 720, 1. / 5040, 1. / 40320});
  Term isSmall = abs(x) < 0.5;
  return where(isSmall, series, exp(x) - 1);
}

/// The logarithm of the rounded sum, corrected for that rounding.
Term aten::log1p(const Term &x) {
  Term sum = x + 1;
  Term kept = sum - 1;
  Term correction = (kept - x) / sum;
  Term error = where(kept == x, 0, correction);
  return log(sum) - error;
}

Term aten::atan2(const Term &y, const Term &x) {
  Term height = abs(y), width = abs(x);
  Term smaller = min(height, width);
  Term ratio = smaller / max(height, width);
  ratio = where(smaller == HUGE_VAL, 1, ratio);
  ratio = where(smaller == 0, 0, ratio);
  // A minimax fit from 0 to 1, with a relative error of 1.5e-8.
  Term square = ratio * ratio;
  Term rest = evaluatePolynomial(
      square, {-0.33333167, 0.199941372, -0.142142087, 0.106789386,
               -0.0758057437, 0.0435534922, -0.0165811533, 0.00297458234});
  Term angle = ratio + ratio * square * rest;
  angle = where(height > width, pi / 2 - angle, angle);
  angle = where(hasSignBit(x), pi - angle, angle);
  return where(hasSignBit(y), -angle, angle);
}

/// From 2^23 on an f32 has no fraction, so adding that much rounds.
Term aten::roundToEven(const Term &x) {
  Term size = abs(x);
  Term rounded = withSignOf(x, size + 0x1p23 - 0x1p23);
  return where(size < 0x1p23, rounded, x);
}

/// In two steps, since the power alone may lie outside the range of f32.
static Term timesPowerOfTwo(const Term &x, const Term &exponent) {
  Term half = floor(exponent * 0.5);
  Term partly = x * pow(2, half);
  return partly * pow(2, exponent - half);
}

/// Writes a positive `x` as an integer of exactly 24 bits, which is returned,
/// times two to the `exponent`.
static Term getSignificand(const Term &x, Term &exponent) {
  exponent = floor(log(x) * llvm::numbers::log2e) - 23;
  Term digits = timesPowerOfTwo(x, -exponent);
  // The logarithm may be off by one in either direction.
  Term isLong = digits >= 0x1p24, isShort = digits < 0x1p23;
  Term excess = where(isShort, x.like(-1), 0);
  exponent = exponent + where(isLong, 1, excess);
  Term factor = where(isShort, x.like(2), 1);
  return (digits * where(isLong, 0.5, factor)).to(x.getBuilder().getI32Type());
}

/// `a * b` modulo a significand, in i32 alone. Floats give the quotient to
/// within a few units, and the lowest bits of the products give the rest.
static Term multiplyModulo(const Term &a, const Term &b, const Term &modulus) {
  constexpr int kLowBits = (1 << 30) - 1, kLargestError = 16;
  Type f32 = a.getBuilder().getF32Type();
  Term left = a.to(f32), product = left * b.to(f32);
  Term quotient = (product / modulus.to(f32)).to(getElementType(a));
  Term exact = (a * b) & kLowBits;
  Term estimated = ((quotient - kLargestError) * modulus) & kLowBits;
  return fmod((exact - estimated) & kLowBits, modulus);
}

/// Both operands are positive and finite, and `x` is not the smaller. It is its
/// significand times `2^gap` in units of the last place of `y`, and repeated
/// squaring gives that power modulo the significand of `y`.
static Term reduceExactly(const Term &x, const Term &y) {
  // A gap has nine bits, and the power of the upper five is below any modulus.
  constexpr int kSquarings = 4;
  TosaBuilder &b = x.getBuilder();
  Term low = 0, high = 0;
  Term modulus = getSignificand(y, low), digits = getSignificand(x, high);
  Term gap = (high - low).to(b.getI32Type());
  auto shiftLeft = [](const Term &value, const Term &bits) {
    return Term::apply<tosa::LogicalLeftShiftOp>(value, bits);
  };
  Term power = shiftLeft(1, gap >> kSquarings);
  for (int bit = kSquarings - 1; bit >= 0; --bit)
    power = multiplyModulo(power, shiftLeft(power, (gap >> bit) & 1), modulus);
  Term rest = multiplyModulo(digits, power, modulus);
  return timesPowerOfTwo(rest.to(b.getF32Type()), low);
}

/// Returns the magnitude of `x`, if that is one power of two from 1 on.
static std::optional<double> matchPowerOfTwo(Value x) {
  SplatElementsAttr values;
  if (!matchPattern(x, m_Constant(&values)))
    return std::nullopt;
  int exponent = values.getSplatValue<APFloat>().getExactLog2Abs();
  if (exponent < 0 || exponent >= std::numeric_limits<float>::max_exponent - 1)
    return std::nullopt;
  return std::ldexp(1.0, exponent);
}

Term aten::fmod(const Term &x, const Term &y) {
  if (!x.isFloat())
    return x - x / y * y;
  Term size = abs(x);
  if (std::optional<double> period = matchPowerOfTwo(y);
      period && countElements(y) == 1)
    return withSignOf(x, size - floor(size / *period) * *period);
  Term period = abs(y);
  Term isFinite = size < HUGE_VAL, hasPeriod = period > 0;
  Term divisor = where(hasPeriod & (period < HUGE_VAL), period, 1);
  Term rest =
      reduceExactly(where(isFinite, max(size, divisor), divisor), divisor);
  rest = withSignOf(x, rest);
  rest = where(size < period, x, rest);
  return where(isFinite & hasPeriod, rest, NAN);
}
