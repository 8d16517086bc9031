//===- Rearrange.cpp - Moving elements by index or by stride --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Dialect/Tosa/TosaBuilder.h"

using namespace mlir;
using namespace etymon;

/// TOSA's gather and scatter take no bool, nor i64 values with i32 indices.
static void fitTypes(TosaBuilder &b, Value &values, Value &indices) {
  Type type = getElementType(values);
  if (type.isInteger(1))
    values = b.cast(values, b.getI8Type());
  if (type.isInteger(64))
    indices = b.cast(indices, type);
}

Value TosaBuilder::gather(Value values, Value indices) {
  Type type = getElementType(values);
  fitTypes(*this, values, indices);
  Shape shape(getShape(values));
  shape[1] = getShape(indices)[1];
  return cast(
      make<tosa::GatherOp>(shape, getElementType(values), values, indices),
      type);
}

Value TosaBuilder::scatter(Value values, Value indices, Value updates) {
  Type type = getElementType(values);
  fitTypes(*this, values, indices);
  // Validation rejects constant indices that repeat, which PyTorch allows.
  if (!isa<BlockArgument>(indices))
    indices = tosa::IdentityOp::create(*this, indices.getType(), indices);
  updates = cast(updates, getElementType(values));
  return cast(make<tosa::ScatterOp>(getShape(values), getElementType(values),
                                    values, indices, updates),
              type);
}

Value TosaBuilder::pick(Value input, int64_t axis, ArrayRef<int32_t> indices) {
  auto count = int64_t(indices.size());
  if (llvm::equal(indices, llvm::seq<int64_t>(indices[0], indices[0] + count)))
    return slice(input, axis, indices[0], count);
  Shape shape(getShape(input));
  int64_t outer = ShapedType::getNumElements(ArrayRef(shape).take_front(axis));
  int64_t size = std::exchange(shape[axis], count);
  Value tables =
      reshape(input, {outer, size, countElements(input) / (outer * size)});
  return reshape(gather(tables, tile(row(indices, 2, 1), {outer, 1})), shape);
}

Value TosaBuilder::spread(Value input, int64_t axis, int64_t stride,
                          int64_t start, int64_t size, Value fill) {
  Shape shape(getShape(input));
  if (stride > 1 && shape[axis] > 1) {
    Shape split = shape;
    split.insert(split.begin() + axis + 1, 1);
    shape[axis] *= stride;
    input = reshape(
        padAlong(reshape(input, split), axis + 1, 0, stride - 1, fill), shape);
  }
  input = padAlong(input, axis, std::max<int64_t>(start, 0),
                   std::max<int64_t>(size - start - shape[axis], 0), fill);
  return slice(input, axis, std::max<int64_t>(-start, 0), size);
}

/// TOSA's slice has no step: this takes the first of each `step` elements.
Value TosaBuilder::slice(Value input, int64_t axis, int64_t start, int64_t size,
                         int64_t step) {
  if (step == 1 || size == 1)
    return slice(input, axis, start, size);
  int64_t available = std::min(size * step, getShape(input)[axis] - start);
  input = slice(input, axis, start, available);
  input = padAlong(input, axis, 0, size * step - available,
                   zeroPoint(getElementType(input)));
  Shape shape(getShape(input));
  shape[axis] = size;
  Shape grouped = shape;
  grouped.insert(grouped.begin() + axis + 1, step);
  return reshape(slice(reshape(input, grouped), axis + 1, 0, 1), shape);
}

/// The taps are cut into layers of one stride, within which no windows overlap.
/// Each layer lies one window further on than the one before. Padding the
/// layers, and reading them as one window shorter, shifts them all at once.
Value TosaBuilder::overlapAdd(Value input, int64_t windowAxis, int64_t tapAxis,
                              const Overlap &overlap) {
  auto [stride, dilation, start, size] = overlap;
  Shape shape(getShape(input));
  auto count = [&](int64_t begin, int64_t end) {
    return ShapedType::getNumElements(
        ArrayRef(shape).slice(begin, end - begin));
  };
  int64_t outer = count(0, windowAxis), windows = shape[windowAxis];
  int64_t between = count(windowAxis + 1, tapAxis), taps = shape[tapAxis];
  int64_t inner = count(tapAxis + 1, int64_t(shape.size()));
  int64_t layers = llvm::divideCeilSigned((taps - 1) * dilation + 1, stride);
  int64_t length = windows + layers - 1, width = stride * between * inner;
  Value zero = zeroPoint(getElementType(input));

  Value x = reshape(input, {outer, windows, between, taps, inner});
  x = spread(x, 3, dilation, 0, layers * stride, zero);
  x = transpose(reshape(x, {outer, windows, between, layers, stride, inner}),
                {0, 3, 1, 4, 2, 5});
  if (layers > 1) {
    x = padAlong(reshape(x, {outer, layers, windows, width}), 2, 0, layers,
                 zero);
    x = slice(reshape(x, {outer, layers * (length + 1), width}), 1, 0,
              layers * length);
    x = reduce<tosa::ReduceSumOp>(reshape(x, {outer, layers, length, width}),
                                  1);
  }
  x = reshape(x, {outer, length * stride, between * inner});
  shape[windowAxis] = size;
  shape.erase(shape.begin() + tapAxis);
  return reshape(spread(x, 1, 1, start, size, zero), shape);
}

Value TosaBuilder::overwrite(Value whole, Value part, int64_t axis,
                             int64_t start) {
  int64_t end = start + getShape(part)[axis], size = getShape(whole)[axis];
  SmallVector<Value> parts = {part};
  if (start > 0)
    parts.insert(parts.begin(), slice(whole, axis, 0, start));
  if (end < size)
    parts.push_back(slice(whole, axis, end, size - end));
  return concat(parts, axis);
}
