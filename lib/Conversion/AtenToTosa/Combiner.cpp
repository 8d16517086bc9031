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

Term aten::getNeutral(Combiner combiner, TosaBuilder &b, Type type,
                      size_t rank) {
  Shape ones(rank, 1);
  if (combiner == Combiner::Sum || combiner == Combiner::Product)
    return {b, b.splat(type, ones, combiner == Combiner::Product)};
  bool isMax = combiner == Combiner::Max;
  if (isa<FloatType>(type))
    return {b, b.splat(type, ones, isMax ? -HUGE_VAL : HUGE_VAL)};
  unsigned width = type.getIntOrFloatBitWidth();
  return {b, b.splatInt(type, ones,
                        isMax ? llvm::minIntN(width) : llvm::maxIntN(width))};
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

/// Each step doubles how far back an element has looked. A product with a
/// triangle of ones would take one op, but spread a NaN to earlier elements.
Term aten::scan(Combiner combiner, const Term &x, int64_t axis) {
  TosaBuilder &b = x.getBuilder();
  int64_t size = getShape(x)[axis];
  Value neutral = getNeutral(combiner, b, getElementType(x), 1);
  Term result = x;
  for (int64_t reach = 1; reach < size; reach *= 2) {
    Value earlier = b.slice(result, axis, 0, size - reach);
    result = combine(combiner, result,
                     {b, b.padAlong(earlier, axis, reach, 0, neutral)});
  }
  return result;
}
