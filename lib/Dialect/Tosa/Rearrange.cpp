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
