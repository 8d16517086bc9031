//===- Bits.cpp - The same bits as another dtype --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// TOSA has no cast of bits, so a float is taken apart and put together by
// arithmetic, all of which is exact. Only the sign and the payload of a NaN are
// out of its reach.

#include "Lowerings.h"
#include "Term.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

namespace {
struct Format {
  explicit Format(FloatType type)
      : fraction(int(type.getFPMantissaWidth()) - 1),
        sign(int(type.getWidth()) - 1), highest((1 << (sign - fraction)) - 1),
        bias(highest / 2) {}

  /// The number of bits of the fraction, and the place of the sign.
  int fraction, sign;
  /// Of the exponent's field.
  int highest, bias;
};
} // namespace

static double power(int exponent) { return std::ldexp(1.0, exponent); }

static Term shiftLeft(const Term &x, const Term &count) {
  return Term::apply<tosa::LogicalLeftShiftOp>(x, count);
}

/// From f32 to i32.
static Term toBits(Node &n, const Term &x, const Format &format) {
  Type i32 = n.getI32Type();
  Term size = abs(x), scaled = size;
  Term exponent(n, n.splat(i32, Shape(getShape(x).size(), 1), format.bias));
  // A search by halves brings the size between 1 and 2.
  for (int step = 64; step > 0; step /= 2) {
    Term isLarge = scaled >= power(step), isSmall = scaled < power(1 - step);
    Term down = scaled * power(-step), up = scaled * power(step);
    scaled = where(isLarge, down, where(isSmall, up, scaled));
    Term higher = exponent + step, lower = exponent - step;
    exponent = where(isLarge, higher, where(isSmall, lower, exponent));
  }
  auto toFraction = [&](const Term &part) {
    Term bounded = where(part < 1, part, 0);
    return (bounded * power(format.fraction)).to(i32);
  };
  Term fraction = toFraction(scaled - 1);
  Term bits = shiftLeft(exponent, format.fraction) | fraction;
  Term subnormal = toFraction(size * power(format.bias - 1));
  bits = where(size < power(1 - format.bias), subnormal, bits);
  double infinity = format.highest * power(format.fraction);
  bits = where(size == HUGE_VAL, infinity, bits);
  bits = where(isNan(x), infinity + power(format.fraction - 1), bits);
  // The reciprocal has the sign of a zero.
  Term isNegative = x < 0;
  isNegative = isNegative | (x.apply<tosa::ReciprocalOp>() < 0);
  return where(isNegative, bits | -power(format.sign), bits);
}

/// From integers, of which the low bits count, to f32.
static Term fromBits(Node &n, const Term &bits, const Format &format) {
  Term field = (bits >> format.fraction) & format.highest;
  Term fraction = bits & (power(format.fraction) - 1);
  Term x = where(field > 0, fraction + power(format.fraction), fraction)
               .to(n.getF32Type()) *
           power(-format.fraction);
  Term exponent = max(field, 1) - format.bias, count = abs(exponent),
       isSmall = exponent < 0;
  for (int step = 64; step > 0; step /= 2) {
    Term factor = where(isSmall, x.like(power(-step)), power(step)),
         scaled = x * factor;
    x = where((count & step) > 0, scaled, x);
  }
  Term special = where(fraction > 0, x.like(NAN), HUGE_VAL);
  x = where(field == format.highest, special, x);
  Term negated = -x;
  return where(((bits >> format.sign) & 1) > 0, negated, x);
}

/// Cuts or joins the integers along the last dimension, the lowest bits first.
static Term regroup(Node &n, Term bits, int64_t from, int64_t to) {
  Type type = getElementType(bits);
  int64_t count = countElements(bits);
  if (from >= to) {
    Term places(n, n.cast(n.iota(from / to, 2, 1, 0, to), type));
    return Term(n, n.reshape(bits, {count, 1})) >> places;
  }
  int64_t parts = to / from;
  Value all = n.reshape(bits & (power(int(from)) - 1), {count / parts, parts});
  Term joined(n, n.slice(all, 1, 0, 1));
  for (int64_t part = 1; part < parts; ++part)
    joined =
        joined | shiftLeft({n, n.slice(all, 1, part, 1)}, double(part * from));
  return joined;
}

static LogicalResult lowerViewAsDtype(Node &n) {
  Type from = n.dtype("self"), to = n.resultDtype();
  if (from == to)
    return n.setResult(n.reshape(n.stored("self"), n.resultShape()));
  auto getWidth = [](Type dtype) {
    return std::max<int64_t>(dtype.getIntOrFloatBitWidth(), 8);
  };
  if (countElements(n.argument("self")) * getWidth(from) !=
      ShapedType::getNumElements(n.resultShape()) * getWidth(to))
    return n.refuse("its operand and its result differ in size");
  Term bits =
      isa<FloatType>(from)
          ? toBits(n, {n, n.asF32("self")}, Format(cast<FloatType>(from)))
          : Term(n, n.cast(n.stored("self"), getComputeType(from)));
  if (to.isInteger(64))
    bits = bits.to(to);
  if (getWidth(from) != getWidth(to))
    bits = regroup(n, bits, getWidth(from), getWidth(to));
  bits = {n, n.reshape(to.isInteger(64) ? bits : bits.to(n.getI32Type()),
                       n.resultShape())};
  if (auto real = dyn_cast<FloatType>(to))
    return n.setResult(fromBits(n, bits, Format(real)));
  return n.setResult(to.isInteger(1) ? (bits & 255) > 0
                                     : bits.to(aten::getStorageType(to)));
}

void aten::addBitLowerings(LoweringTable &table) {
  table["aten.view.dtype"] = {"Tensor self", lowerViewAsDtype};
}
