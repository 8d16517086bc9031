//===- Products.cpp - The factors of products, and their packing ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/Products.h"
#include "Fusion/View.h"
#include "Legalize/Constants.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;

void ProductBuilder::chooseFactorType(Value lhs, Value rhs) {
  if (sumType.isInteger(32) && getElementType(lhs).isInteger(8) &&
      getElementType(rhs).isInteger(8))
    factorType = getI16Type();
}

/// The instruction for bytes takes unsigned inputs and signed weights. What the
/// inputs' offset adds to a sum is known ahead, unless the weights vary.
void ProductBuilder::chooseBytes(Value lhsZeroPoint, Value rhsZeroPoint) {
  std::optional<SmallVector<int64_t>> zero = getIntegers(lhsZeroPoint);
  if (!hasDots() || !target.hasByteDots() || weights == Weights::Varying ||
      !zero || getIntegers(rhsZeroPoint) != SmallVector<int64_t>{0})
    return;
  factorType = getI8Type();
  inputZero = zero->front() - INT8_MIN;
}

Value ProductBuilder::sumProducts(ArrayRef<Input> inputs,
                                  unsigned reducedLoops) {
  return build(inputs, reducedLoops,
               isa<FloatType>(sumType) ? Combiner::addf : Combiner::addi);
}

/// Makes `tensor` a factor of a product. Only integers have zero points.
Value ProductBuilder::center(Value tensor, Value zeroPoint) {
  tensor = cast(tensor, factorType);
  if (isa<FloatType>(sumType) || getDotSize() == 4)
    return tensor;
  return sub(tensor,
             toRank(cast(zeroPoint, factorType), getShape(tensor).size()));
}

/// The same for the first factor, whose zero is then `getInputZero`.
Value ProductBuilder::centerInput(Value tensor, Value zeroPoint) {
  if (getDotSize() != 4)
    return center(tensor, zeroPoint);
  return binary<tosa::BitwiseXorOp>(
      tensor,
      splatInt(factorType, Shape(getShape(tensor).size(), 1), INT8_MIN));
}

Value ProductBuilder::getInputZero() {
  return inputZero ? splatInt(factorType, {1}, llvm::SignExtend64<8>(inputZero))
                   : zeroPoint(factorType);
}

/// Returns the product of inputs that all stand for zero with the weights in
/// `matrix`, along its `axis`. Each sum is too large by that.
Value ProductBuilder::getSurplus(Value matrix, unsigned axis) {
  Shape resultShape = std::exchange(shape, Shape(getShape(matrix)));
  shape[axis] = 1;
  auto subscripts =
      llvm::to_vector(getMultiDimIdentityMap(shape.size()).getResults());
  subscripts[axis] = loop(shape.size());
  Value sums = build({{cast(matrix, sumType), subscripts}}, 1, Combiner::addi);
  shape = resultShape;
  return mul(sums, scalarLike(sums, double(inputZero)));
}

Value ProductBuilder::addBias(Value result, Value bias) {
  return add(result, toRank(cast(bias, sumType), getShape(result).size()));
}

/// Appends zeros along `axis`. A transposed tensor is extended as it lies in
/// memory, so that its transpose and the packing can be one copy.
Value ProductBuilder::extend(Value tensor, int64_t axis, int64_t size) {
  ArrayRef<int64_t> from = getShape(tensor);
  if (size == from[axis])
    return tensor;
  Shape back = invertPermutationVector(untranspose(*this, tensor));
  return transpose(padAlong(tensor, back[axis], 0, size - from[axis],
                            zeroPoint(getElementType(tensor))),
                   back);
}

/// Makes two dimensions of `axis`: its dot products, and the place `within`
/// one.
ProductBuilder::Input ProductBuilder::splitDots(Input input, int64_t axis,
                                                AffineExpr within) {
  Shape sizes(getShape(input.tensor));
  sizes[axis] = llvm::divideCeilSigned(sizes[axis], getDotSize());
  Value even = extend(input.tensor, axis, getDotSize() * sizes[axis]);
  sizes.insert(sizes.begin() + axis + 1, getDotSize());
  input.subscripts.insert(input.subscripts.begin() + axis + 1, within);
  return {reshape(even, sizes), input.subscripts};
}

int64_t ProductBuilder::chooseWidth(int64_t rows, int64_t columns,
                                    int64_t depth) const {
  // With a row or two a product waits for memory, whatever the width.
  constexpr int64_t kManyRows = 96;
  return target.chooseTileWidth(weights == Weights::Shared ? kManyRows : rows,
                                columns, depth, getDotSize() == 2);
}

/// Packs in blocks of one register tile, for a product of so many `rows`.
ProductBuilder::Input ProductBuilder::pack(Input input, int64_t axis,
                                           int64_t position, int64_t rows,
                                           int64_t dotAxis) {
  Shape from(getShape(input.tensor));
  int64_t depth =
      countElements(input.tensor) /
      ShapedType::getNumElements(ArrayRef(from).take_front(position)) /
      from[axis];
  int64_t width =
      chooseWidth(rows, from[axis], dotAxis < 0 ? depth : depth / getDotSize());
  return packInBlocks(std::move(input), axis, position, width, dotAxis);
}

/// Cuts `axis` into blocks. They are numbered at `position` and their elements
/// come last, so a tile reads memory in order. Only `dotAxis`, if there is
/// one, comes after them.
ProductBuilder::Input ProductBuilder::packInBlocks(Input input, int64_t axis,
                                                   int64_t position,
                                                   int64_t width,
                                                   int64_t dotAxis) {
  Shape from(getShape(input.tensor));
  int64_t blocks = llvm::divideCeilSigned(from[axis], width);
  Value padded = extend(input.tensor, axis, blocks * width);

  AffineExpr column = input.subscripts[axis];
  from[axis] = blocks;
  from.insert(from.begin() + axis + 1, width);
  input.subscripts[axis] =
      blocks == 1 ? getAffineConstantExpr(0) : column.floorDiv(width);
  input.subscripts.insert(input.subscripts.begin() + axis + 1,
                          blocks == 1 ? column : column % width);

  Shape order;
  dotAxis += dotAxis > axis;
  for (int64_t dim = 0; dim < int64_t(from.size()); ++dim)
    if (dim != axis && dim != axis + 1 && dim != dotAxis)
      order.push_back(dim);
  order.insert(order.begin() + position, axis);
  order.push_back(axis + 1);
  if (dotAxis >= 0)
    order.push_back(dotAxis);
  return {transpose(reshape(padded, from), order),
          llvm::map_to_vector(
              order, [&](int64_t dim) { return input.subscripts[dim]; })};
}
