//===- Math.cpp - Functions of f32 that TOSA lacks ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Math.h"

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

/// Both operands are positive and finite, and `x` is not the smaller. Each is
/// written as an integer of at most 26 bits times a power of two. Long division
/// in i64 then takes in the difference of the exponents, 37 bits at a time.
static Term reduceExactly(const Term &x, const Term &y) {
  constexpr int kBitsPerStep = 37, kWidestGap = 278;
  TosaBuilder &b = x.getBuilder();
  // The logarithm may be off by one in either direction.
  auto getExponent = [](const Term &value) {
    return floor(log(value) * llvm::numbers::log2e) - 24;
  };
  auto toInteger = [&](const Term &value) {
    return value.to(b.getI32Type()).to(b.getI64Type());
  };
  Term low = getExponent(y);
  Term high = max(getExponent(x), low);
  Term modulus = toInteger(timesPowerOfTwo(y, -low));
  Term rest = toInteger(timesPowerOfTwo(x, -high));
  Term gap = toInteger(high - low);
  for (int done = 0; done < kWidestGap; done += kBitsPerStep) {
    Term bits = min(gap, kBitsPerStep);
    gap = gap - bits;
    Term widened = rest * std::ldexp(1.0, kBitsPerStep);
    rest = fmod(widened >> (kBitsPerStep - bits), modulus);
  }
  return timesPowerOfTwo(rest.to(b.getI32Type()).to(b.getF32Type()), low);
}

Term aten::fmod(const Term &x, const Term &y) {
  if (!x.isFloat())
    return x - x / y * y;
  Term size = abs(x), period = abs(y);
  Term isFinite = size < HUGE_VAL, hasPeriod = period > 0;
  Term divisor = where(hasPeriod & (period < HUGE_VAL), period, 1);
  Term rest =
      reduceExactly(where(isFinite, max(size, divisor), divisor), divisor);
  rest = withSignOf(x, rest);
  rest = where(size < period, x, rest);
  return where(isFinite & hasPeriod, rest, NAN);
}
