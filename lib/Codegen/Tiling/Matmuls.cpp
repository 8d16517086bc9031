//===- Matmuls.cpp - Matmuls as products ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Clusters.h"
#include "Tiling/Products.h"

using namespace mlir;
using namespace etymon;

/// With few rows, a product waits for its matrix to come from memory. Most
/// cores fetch more if they read in several places at once.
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
      streams > 1 && !hasDots() && target.gainsFromStreams()) {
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
