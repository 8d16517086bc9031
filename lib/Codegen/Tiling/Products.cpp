//===- Products.cpp - Convolutions and matmuls, with packed weights -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/Products.h"
#include "Fusion/Clusters.h"
#include "Fusion/View.h"
#include "Legalize/Constants.h"
#include "Target/Attributes.h"
#include "Tiling/Groups.h"
#include "Tiling/Taps.h"
#include "Tiling/Winograd.h"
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

/// Looks at the last two dimensions of the window. Returns 0 if Winograd's
/// method does not apply to them, or does not pay.
template <typename ConvOp>
int64_t ProductBuilder::chooseWinogradTile(ConvOp op) const {
  ArrayRef<int64_t> filter = getShape(op.getWeight()).take_back(3);
  auto areOnes = [](ArrayRef<int64_t> steps) {
    return steps.take_back(2) == ArrayRef<int64_t>{1, 1};
  };
  bool isFloat = isa<FloatType>(sumType);
  bool hasPlainWeights =
      isFloat || (getDotSize() == 2 &&
                  getIntegers(op.getWeightZp()) == SmallVector<int64_t>{0});
  if (weights == Weights::Varying || !hasPlainWeights || filter[0] != 3 ||
      filter[1] != 3 || !areOnes(op.getStride()) || !areOnes(op.getDilation()))
    return 0;
  Shape images(ArrayRef(shape).take_back(4));
  images.front() = ShapedType::getNumElements(ArrayRef(shape).drop_back(3));
  if (weights == Weights::Fixed)
    return Winograd::chooseTile(images, filter[2], isFloat);
  // Shared weights take the smaller tile, which pays on images of any size.
  constexpr int64_t kTile = 2, kUsualSize = 16;
  return std::min(images[1], images[2]) >= kTile &&
                 Winograd::chooseTile({1, kUsualSize, kUsualSize, images[3]},
                                      filter[2], isFloat)
             ? kTile
             : 0;
}

template <typename ConvOp>
Value ProductBuilder::lowerConvolution(ConvOp op) {
  // The reduced loops are those of the window, and then the input's channel.
  unsigned rank = shape.size(), channel = 2 * rank - 2;
  Value image = centerInput(op.getInput(), op.getInputZp());
  Input weight = {center(op.getWeight(), op.getWeightZp()), {}};
  for (unsigned dim = 0; dim < rank; ++dim)
    weight.subscripts.push_back(loop(rank - 1 + dim));
  Value bias = op.getBias();
  if (inputZero) {
    int64_t outputs = shape.back();
    Value surplus =
        getSurplus(reshape(weight.tensor,
                           {outputs, countElements(weight.tensor) / outputs}),
                   1);
    bias = sub(bias, reshape(surplus, {outputs}));
  }
  Shape padding(op.getPad());
  int64_t inputs = getShape(image).back(), size = getDotSize();
  // The last dot product of a pixel runs on into the next, against zeros.
  bool runsOn = inputs % size != 0;
  if (runsOn)
    padding.back() += llvm::divideCeilSigned(size - 1, inputs);
  Input input = slideWindow(
      image, padding, getInputZero(), op.getStride(), op.getDilation(), rank,
      hasDots() ? loop(channel) * size + loop(channel + 1) : loop(channel));
  if (runsOn) {
    Shape sizes(getShape(input.tensor));
    sizes.pop_back();
    sizes.back() *= inputs;
    AffineExpr within = input.subscripts.pop_back_val();
    input.subscripts.back() = input.subscripts.back() * inputs + within;
    input.tensor = reshape(input.tensor, sizes);
  }
  // If the pixels of a window are neighbours, only its last one needs those.
  if (runsOn && op.getDilation().back() == 1) {
    Shape sizes(getShape(weight.tensor));
    sizes.back() *= std::exchange(sizes[rank - 2], 1);
    weight.tensor = reshape(weight.tensor, sizes);
  }
  if (hasDots())
    weight = splitDots(weight, rank - 1, loop(channel + 1));
  int64_t rows = ShapedType::getNumElements(ArrayRef(shape).drop_back());
  weight = pack(weight, /*axis=*/0, /*position=*/0, rows,
                hasDots() ? int64_t(rank) : -1);
  return addBias(sumProducts({input, weight}, rank - 1 + hasDots()), bias);
}

Value ProductBuilder::lower(tosa::Conv3DOp op) {
  chooseFactorType(op.getInput(), op.getWeight());
  chooseBytes(op.getInputZp(), op.getWeightZp());
  if (chooseWinogradTile(op))
    if (Value sums = sumByPlanes(*this, op, sumType, [&](tosa::Conv2DOp tap) {
          return ProductBuilder(tap, target, weights).lower(tap);
        }))
      return addBias(sums, op.getBias());
  return lowerConvolution(op);
}

/// The op stays a direct convolution, with the transformed weights as a third
/// input.
Value ProductBuilder::lowerByWinograd(tosa::Conv2DOp op, int64_t tile) {
  bool isFloat = isa<FloatType>(sumType);
  Value weight = isFloat ? cast(op.getWeight(), sumType) : op.getWeight();
  int64_t outputs = shape.back(), inputs = getShape(weight).back(),
          points = (tile + 2) * (tile + 2);
  int64_t tiles = shape[0] * llvm::divideCeilSigned(shape[1], tile) *
                  llvm::divideCeilSigned(shape[2], tile);
  int64_t width = chooseWidth(tiles, outputs, inputs);
  int64_t blocks = llvm::divideCeilSigned(outputs, width), step = getDotSize();

  // With the taps in front and the rest packed, the transform is one product.
  Value taps = reshape(extend(weight, 0, blocks * width),
                       {blocks, width, 9, inputs / step, step});
  taps =
      reshape(transpose(taps, {2, 0, 3, 1, 4}), {9, blocks * inputs * width});
  auto factors = llvm::map_to_vector(
      Winograd(tile).getWeightMatrix(isFloat), [&](double each) {
        return isFloat ? Attribute(getF32FloatAttr(float(each)))
                       : getI16IntegerAttr(int16_t(each));
      });
  Value matrix = constant(DenseElementsAttr::get(
      RankedTensorType::get({points, 9}, factorType), factors));
  Shape resultShape = std::exchange(shape, {points, getShape(taps).back()});
  Value transformed =
      cast(sumProducts(
               {{matrix, {loop(0), loop(2)}}, {taps, {loop(2), loop(1)}}}, 1),
           factorType);
  shape = resultShape;

  Input image = slideWindow(center(op.getInput(), op.getInputZp()), op.getPad(),
                            zeroPoint(factorType), op.getStride(),
                            op.getDilation(), 4, loop(6));
  Input filter = {weight, {loop(3), loop(4), loop(5), loop(6)}};
  Value stored = weight;
  if (Shape order = untranspose(*this, stored); order.front() == 0)
    filter = {stored, applyPermutation(filter.subscripts, order)};
  AffineExpr zero = getAffineConstantExpr(0);
  Value sums = sumProducts({image, filter, {transformed, {zero, zero}}}, 3);
  sums.getDefiningOp()->setAttr(
      kWinogradAttr, getDictionaryAttr({{"tile", getI64IntegerAttr(tile)},
                                        {"width", getI64IntegerAttr(width)}}));
  return addBias(sums, op.getBias());
}

Value ProductBuilder::lower(tosa::Conv2DOp op) {
  if (Value sums = sumByTaps(*this, op, sumType, [&](tosa::Conv2DOp tap) {
        return ProductBuilder(tap, target, weights).lower(tap);
      }))
    return addBias(sums, op.getBias());
  chooseFactorType(op.getInput(), op.getWeight());
  chooseBytes(op.getInputZp(), op.getWeightZp());
  if (int64_t tile = chooseWinogradTile(op))
    return lowerByWinograd(op, tile);
  return lowerConvolution(op);
}

/// The group is one more parallel loop, before that of its outputs.
Value ProductBuilder::lowerGroups(ArrayRef<tosa::Conv2DOp> groups) {
  tosa::Conv2DOp op = groups.front();
  chooseFactorType(op.getInput(), op.getWeight());
  Shape resultShape = shape, filter(getShape(op.getWeight()));
  auto count = int64_t(groups.size());
  shape.back() = count;
  shape.push_back(filter.front());
  filter.insert(filter.begin(), count);

  Value image = center(joinOperands(*this, groups, 0, 3), op.getInputZp());
  Input input =
      slideWindow(image, op.getPad(), zeroPoint(factorType), op.getStride(),
                  op.getDilation(), 5, loop(3) * filter.back() + loop(7));
  Input weight = {
      reshape(center(joinOperands(*this, groups, 1, 0), op.getWeightZp()),
              filter),
      {loop(3), loop(4), loop(5), loop(6), loop(7)}};
  weight = pack(weight, /*axis=*/1, /*position=*/1,
                ShapedType::getNumElements(ArrayRef(shape).take_front(3)));
  Value sums = sumProducts({input, weight}, 3);
  Value bias = op.getBias();
  if (llvm::any_of(groups, [&](auto group) { return group.getBias() != bias; }))
    bias = reshape(joinOperands(*this, groups, 2, 0),
                   {count, countElements(bias)});
  return reshape(addBias(sums, bias), resultShape);
}

Value ProductBuilder::lower(tosa::DepthwiseConv2DOp op) {
  chooseFactorType(op.getInput(), op.getWeight());
  Shape resultShape = shape;
  Shape filter(getShape(op.getWeight()));
  // A channel multiplier is one more parallel loop.
  if (filter[3] == 1)
    filter.pop_back();
  shape.pop_back();
  shape.append(filter.begin() + 2, filter.end());
  unsigned rank = shape.size();

  Value image = center(op.getInput(), op.getInputZp());
  Input input = slideWindow(image, op.getPad(), zeroPoint(factorType),
                            op.getStride(), op.getDilation(), rank, loop(3));
  Input weight = {reshape(center(op.getWeight(), op.getWeightZp()), filter),
                  {loop(rank), loop(rank + 1), loop(3), loop(4)}};
  weight.subscripts.resize(filter.size());
  return addBias(reshape(sumProducts({input, weight}, 2), resultShape),
                 op.getBias());
}

/// With few rows, a product waits for its matrix to come from memory. A core
/// fetches more if it reads in several places at once.
static int64_t countStreams(int64_t rows, ArrayRef<int64_t> matrix) {
  constexpr int64_t kFewRows = 2, kLarge = 1 << 16, kShortest = 64;
  if (rows <= kFewRows && matrix[1] * matrix[2] >= kLarge)
    for (int64_t streams : {3, 2})
      if (matrix[1] % streams == 0 && matrix[1] / streams >= kShortest)
        return streams;
  return 1;
}

/// Narrow weights stay narrow. Any other factor would be packed at each run,
/// which takes longer than the product if that has few rows.
bool ProductBuilder::isWorthComputing(const ComputedFactor &factor) const {
  constexpr int64_t kFewRows = 8, kFewestElements = 1024;
  const ComputedFactor::Source &main = factor.sources.front();
  if (countElements(main.tensor) < kFewestElements ||
      !llvm::is_contained(main.loops, factor.getColumnLoop()))
    return false;
  if (weights != Weights::Varying)
    return getElementType(main.tensor).isInteger(8);
  // Vectors lie along the columns or along the depth.
  unsigned inner = main.loops.back();
  return shape[1] <= kFewRows && (inner == factor.getColumnLoop() ||
                                  (inner + 1 == factor.extents.size() &&
                                   factor.extents[inner] >= target.getLanes()));
}

Value ProductBuilder::lowerComputed(Value lhs, const ComputedFactor &factor) {
  Shape resultShape = shape, extents = factor.extents;
  unsigned column = factor.getColumnLoop();
  extents[factor.getRowLoop()] = shape[1];
  int64_t width = chooseWidth(shape[1], shape[2], getShape(lhs).back());
  auto read = [&](Value tensor, ArrayRef<unsigned> loops) {
    return Input{
        reshape(tensor,
                llvm::map_to_vector(
                    loops, [&](unsigned each) { return extents[each]; })),
        llvm::map_to_vector(loops, [&](unsigned each) { return loop(each); })};
  };
  auto others = llvm::to_vector(llvm::seq<unsigned>(extents.size()));
  llvm::erase(others, column);
  SmallVector<Input> inputs = {read(lhs, others)};
  for (const auto &[tensor, loops] : factor.sources) {
    Input &input = inputs.emplace_back(read(tensor, loops));
    const unsigned *axis = llvm::find(loops, column);
    if (weights != Weights::Varying && axis != loops.end())
      input = packInBlocks(input, axis - loops.begin(), /*position=*/0, width);
  }
  shape.assign(extents.begin(), extents.begin() + column + 1);
  return reshape(build(inputs, extents.size() - shape.size(), Combiner::addf,
                       [&](ImplicitLocOpBuilder &b, ValueRange elements) {
                         Value element = factor.evaluate(b, elements);
                         return element.getType() == sumType
                                    ? element
                                    : arith::ExtFOp::create(b, sumType,
                                                            element);
                       }),
                 resultShape);
}

/// A matmul does not broadcast, so a layer whose input is not contiguous gets a
/// copy of its weights for each matrix of that. Returns one copy, or null if
/// `factor` is anything else.
static Value getRepeatedMatrix(TosaBuilder &b, Value factor) {
  ArrayRef<int64_t> sizes = getShape(factor);
  auto tile = skipReshapes(factor).getDefiningOp<tosa::TileOp>();
  if (!tile || !areStaticTensors(tile.getInput1().getType()) ||
      countElements(tile.getInput1()) != sizes[1] * sizes[2])
    return nullptr;
  ArrayRef<int64_t> matrix =
      getShape(tile.getInput1()).drop_while([](int64_t size) {
        return size == 1;
      });
  if (getShape(tile).take_back(matrix.size()) != matrix)
    return nullptr;
  return b.reshape(tile.getInput1(), {1, sizes[1], sizes[2]});
}

Value ProductBuilder::lower(tosa::MatMulOp op) {
  chooseFactorType(op.getA(), op.getB());
  chooseBytes(op.getAZp(), op.getBZp());
  Input lhs = {centerInput(op.getA(), op.getAZp()),
               {loop(0), loop(1), loop(3)}};
  if (isa<FloatType>(sumType))
    if (auto factor = ComputedFactor::match(op.getB());
        factor && isWorthComputing(*factor))
      return lowerComputed(lhs.tensor, *factor);
  Input rhs = {op.getB(), {loop(0), loop(3), loop(2)}};
  int64_t rows = shape[1];
  if (Value matrix = getRepeatedMatrix(*this, op.getB())) {
    rhs = {matrix, {getAffineConstantExpr(0), loop(3), loop(2)}};
    rows *= shape[0];
  }
  rhs.tensor = center(rhs.tensor, op.getBZp());
  if (int64_t streams = countStreams(rows, getShape(rhs.tensor));
      streams > 1 && !hasDots()) {
    rhs = pack(rhs, /*axis=*/2, /*position=*/1, rows);
    Shape sizes(getShape(rhs.tensor));
    sizes[2] /= streams;
    lhs.subscripts.back() = loop(4) * sizes[2] + loop(3);
    sizes.insert(sizes.begin() + 2, streams);
    rhs.subscripts.insert(rhs.subscripts.begin() + 2, loop(4));
    return sumProducts({lhs, {reshape(rhs.tensor, sizes), rhs.subscripts}}, 2);
  }
  if (!hasDots())
    return sumProducts({lhs, pack(rhs, /*axis=*/2, /*position=*/1, rows)}, 1);
  Input packed = pack(splitDots(rhs, 1, loop(4)), /*axis=*/3, /*position=*/1,
                      rows, /*dotAxis=*/2);
  Value surplus = inputZero ? getSurplus(rhs.tensor, 1) : nullptr;
  Value sums = sumProducts({splitDots(lhs, 2, loop(4)), packed}, 2);
  return surplus ? sub(sums, surplus) : sums;
}
