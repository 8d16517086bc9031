//===- Winograd.cpp - The matrices of Winograd's convolution --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/Winograd.h"
#include "Target/VectorTarget.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace etymon;

using Terms = SmallVector<std::pair<double, Value>>;

/// These points round about four times less than 1 and 2, and their powers are
/// still exact.
Winograd::Winograd(int64_t tile) : tile(tile), points({0, 1, -1}) {
  if (tile == 4)
    points = {0, 0.625, -0.625, 1.5, -1.5};
}

int64_t Winograd::chooseTile(ArrayRef<int64_t> resultShape, int64_t inputs,
                             bool isFloat) {
  // In the time of one multiply-add: the transforms of one element, and the
  // reading of one weight from memory.
  constexpr double kTransformCost = 14, kWeightCost = 11;
  // The larger weights must be worth their memory.
  constexpr double kLeastGain = 1.25;
  constexpr int64_t kFewestChannels = 16;
  // Four times the greatest sum of so many channels of bytes fits in 32 bits.
  constexpr int64_t kMostIntegerChannels = 1800;
  int64_t height = resultShape[1], width = resultShape[2],
          outputs = resultShape[3];
  if (std::min(inputs, outputs) < kFewestChannels ||
      (!isFloat && (inputs > kMostIntegerChannels || inputs % 2)))
    return 0;
  auto estimate = [&](int64_t tile, double weights) {
    auto tiles = double(resultShape[0] * llvm::divideCeilSigned(height, tile) *
                        llvm::divideCeilSigned(width, tile));
    // Reading the weights mostly overlaps with the arithmetic.
    double each =
        std::max(tiles, kWeightCost) + 0.3 * std::min(tiles, kWeightCost);
    double transforms =
        tile > 1 ? tiles * double(inputs + outputs) * kTransformCost : 0;
    return weights * (each * double(inputs * outputs) + transforms);
  };
  int64_t best = 0;
  double least = estimate(1, 9) / kLeastGain;
  for (int64_t tile : {2, 4}) {
    double cost = estimate(tile, double((tile + 2) * (tile + 2)));
    if (tile <= std::min(height, width) && (isFloat || tile == 2) &&
        cost < least)
      std::tie(best, least) = std::pair(tile, cost);
  }
  return best;
}

SmallVector<double> Winograd::getWeightMatrix(bool isFloat) const {
  SmallVector<std::array<double, 3>> rows;
  for (double point : points) {
    double scale = isFloat ? 1 : 2;
    for (double other : points)
      scale /= other == point ? 1 : point - other;
    rows.push_back({scale, scale * point, scale * point * point});
  }
  rows.push_back({0, 0, isFloat ? 1.0 : 2.0});
  SmallVector<double> matrix;
  for (const auto &down : rows)
    for (const auto &across : rows)
      for (double left : down)
        for (double right : across)
          matrix.push_back(left * right);
  return matrix;
}

/// Adds up `terms`. For integers each factor is 1, 0 or -1.
static Value combine(ImplicitLocOpBuilder &b, Terms terms) {
  llvm::erase_if(terms, [](const auto &term) { return term.first == 0; });
  // A term without a factor needs no multiplication to start from.
  if (auto *plain = llvm::find_if(
          terms, [](const auto &term) { return term.first == 1; });
      plain != terms.end())
    std::swap(*plain, terms.front());
  auto type = cast<ShapedType>(terms.front().second.getType());
  bool isFloat = isa<FloatType>(type.getElementType());
  auto constant = [&](double factor) -> Value {
    return arith::ConstantOp::create(
        b, DenseElementsAttr::get(type, float(factor)));
  };
  auto [first, sum] = terms.front();
  if (first != 1)
    sum = arith::MulFOp::create(b, sum, constant(first));
  for (auto [factor, value] : llvm::drop_begin(terms)) {
    if (!isFloat)
      sum = factor > 0 ? Value(arith::AddIOp::create(b, sum, value))
                       : arith::SubIOp::create(b, sum, value);
    else if (std::abs(factor) == 1)
      sum = factor > 0 ? Value(arith::AddFOp::create(b, sum, value))
                       : arith::SubFOp::create(b, sum, value);
    else
      sum = arith::AddFOp::create(
          b, sum,
          arith::MulFOp::create(b, value, constant(factor),
                                arith::FastMathFlags::contract),
          arith::FastMathFlags::contract);
  }
  return sum;
}

/// A row of B has the coefficients of the polynomial whose roots are all other
/// points. Those of opposite points differ only in the sign of every second
/// one.
Winograd::Values Winograd::transformInputs(ImplicitLocOpBuilder &b,
                                           ValueRange inputs) const {
  auto getRow = [&](size_t skipped) {
    SmallVector<double> row = {1};
    for (auto [index, root] : llvm::enumerate(points)) {
      if (index == skipped)
        continue;
      row.insert(row.begin(), 0);
      for (size_t power = 0; power + 1 < row.size(); ++power)
        row[power] -= root * row[power + 1];
    }
    return row;
  };
  // Takes every second term from the highest `power` down, divided by that
  // one's factor.
  auto sum = [&](ArrayRef<double> row, int64_t power) {
    Terms terms;
    for (int64_t each = power; each >= 0; each -= 2)
      terms.emplace_back(row[each] / row[power], inputs[each]);
    return combine(b, terms);
  };
  Values results = {sum(getRow(0), tile)};
  for (size_t index = 1; index < points.size(); index += 2) {
    SmallVector<double> row = getRow(index);
    Value even = sum(row, tile), odd = sum(row, tile - 1);
    for (double sign : {1, -1})
      results.push_back(combine(b, {{1, even}, {sign * row[tile - 1], odd}}));
  }
  results.push_back(sum(getRow(points.size()), tile + 1));
  return results;
}

/// Row `i` of A has the points to the power `i`.
Winograd::Values Winograd::transformResults(ImplicitLocOpBuilder &b,
                                            ValueRange products) const {
  SmallVector<Terms> rows(tile);
  rows.front().emplace_back(1, products.front());
  rows.back().emplace_back(1, products.back());
  for (size_t index = 1; index < points.size(); index += 2) {
    Value halves[2];
    for (int odd : {0, 1})
      halves[odd] = combine(
          b, {{1, products[index]}, {odd ? -1 : 1, products[index + 1]}});
    for (auto [power, row] : llvm::enumerate(rows))
      row.emplace_back(std::pow(points[index], power), halves[power % 2]);
  }
  return llvm::map_to_vector<6>(
      rows, [&](const Terms &row) { return combine(b, row); });
}
