//===- Combiner.cpp - Sums, products and extremes along an axis -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Combiner.h"

#include <numeric>

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

Term aten::combine(Combiner combiner, const Term &lhs, const Term &rhs) {
  switch (combiner) {
  case Combiner::Sum:
    return lhs + rhs;
  case Combiner::Product:
    return lhs * rhs;
  case Combiner::Max:
    return max(lhs, rhs);
  case Combiner::Min:
    return min(lhs, rhs);
  }
  llvm_unreachable("unknown combiner");
}

Term aten::getNeutral(Combiner combiner, const Term &x, size_t rank) {
  TosaBuilder &b = x.getBuilder();
  Type type = getElementType(x);
  Shape ones(rank, 1);
  if (combiner == Combiner::Sum || combiner == Combiner::Product)
    return {b, b.splat(type, ones, combiner == Combiner::Product)};
  bool isMax = combiner == Combiner::Max;
  if (isa<FloatType>(type))
    return {b, b.splat(type, ones, isMax ? -HUGE_VAL : HUGE_VAL)};
  if (type.isInteger(32))
    return {b, b.splatInt(type, ones, isMax ? INT32_MIN : INT32_MAX)};
  // The ends of int64 could not be narrowed for a flatbuffer.
  Term all(b, b.reshape(x, countElements(x)));
  return {b, b.reshape(reduce(isMax ? Combiner::Min : Combiner::Max, all, 0),
                       ones)};
}

/// TOSA's product takes no integers, so this multiplies halves.
static Term multiplyAlong(Term x, int64_t axis) {
  TosaBuilder &b = x.getBuilder();
  for (int64_t size = getShape(x)[axis]; size > 1;) {
    Value even =
        b.padAlong(x, axis, 0, size % 2, b.splat(getElementType(x), {1}, 1));
    size = (size + 1) / 2;
    Term front(b, b.slice(even, axis, 0, size));
    x = front * Term(b, b.slice(even, axis, size, size));
  }
  return x;
}

Term aten::reduce(Combiner combiner, const Term &x, ArrayRef<int64_t> axes) {
  TosaBuilder &b = x.getBuilder();
  switch (combiner) {
  case Combiner::Sum:
    return {b, b.reduce<tosa::ReduceSumOp>(x, axes)};
  case Combiner::Product:
    if (x.isFloat())
      return {b, b.reduce<tosa::ReduceProductOp>(x, axes)};
    return std::accumulate(axes.begin(), axes.end(), x, multiplyAlong);
  case Combiner::Max:
    return {b, b.reduce<tosa::ReduceMaxOp>(x, axes)};
  case Combiner::Min:
    return {b, b.reduce<tosa::ReduceMinOp>(x, axes)};
  }
  llvm_unreachable("unknown combiner");
}

/// Moves `x` on by `reach` along `axis`, and puts `fill` in the gap.
static Term delay(const Term &x, int64_t axis, int64_t reach, double fill) {
  TosaBuilder &b = x.getBuilder();
  Value earlier = b.slice(x, axis, 0, getShape(x)[axis] - reach);
  return {b, b.padAlong(earlier, axis, reach, 0,
                        b.splat(getElementType(x), {1}, fill))};
}

namespace {
/// A float as `digits * 2^(64 * scale)`. Unless they are zero or not finite,
/// the digits stay within a factor of 2^32 of one, so no product overflows.
struct ScaledFloat {
  static constexpr double kUnit = 0x1p64, kBound = 0x1p32;

  void normalize() {
    Term size = abs(digits);
    Term isLarge = size > kBound;
    step(isLarge, size < 1 / kBound);
  }
  /// Three steps lead from any digits to beyond the range of f32.
  Term toFloat() {
    for (int count = 0; count < 3; ++count) {
      Term isNegative = scale < 0;
      step(isNegative, scale > 0);
    }
    return digits;
  }
  void step(const Term &raisesScale, const Term &lowersScale) {
    Term factor = where(lowersScale, digits.like(kUnit), 1);
    digits = digits * where(raisesScale, 1 / kUnit, factor);
    Term change = where(lowersScale, scale.like(-1), 0);
    scale = scale + where(raisesScale, 1, change);
  }

  Term digits, scale;
};
} // namespace

/// A run of factors may overflow or vanish although no running product does.
static Term scanFloatProduct(const Term &x, int64_t axis) {
  TosaBuilder &b = x.getBuilder();
  ScaledFloat product = {x, {b, b.splat(b.getI32Type(), getShape(x), 0)}};
  product.normalize();
  product.normalize();
  for (int64_t reach = 1; reach < getShape(x)[axis]; reach *= 2) {
    product = {product.digits * delay(product.digits, axis, reach, 1),
               product.scale + delay(product.scale, axis, reach, 0)};
    product.normalize();
  }
  return product.toFloat();
}

/// Each step doubles how far back an element has looked. A product with a
/// triangle of ones would take one op, but spread a NaN to earlier elements.
Term aten::scan(Combiner combiner, const Term &x, int64_t axis) {
  TosaBuilder &b = x.getBuilder();
  int64_t size = getShape(x)[axis];
  if (combiner == Combiner::Product && x.isFloat() && size > 2)
    return scanFloatProduct(x, axis);
  Term result = x;
  for (int64_t reach = 1; reach < size; reach *= 2) {
    if (combiner == Combiner::Sum || combiner == Combiner::Product) {
      Term earlier = delay(result, axis, reach, combiner == Combiner::Product);
      result = combine(combiner, result, earlier);
      continue;
    }
    // The first elements have none that far back, and meet themselves.
    Value first = b.slice(result, axis, 0, reach);
    Value rest = b.slice(result, axis, 0, size - reach);
    result = combine(combiner, result, {b, b.concat({first, rest}, axis)});
  }
  return result;
}
