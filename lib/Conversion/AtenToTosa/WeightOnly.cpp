//===- WeightOnly.cpp - Float products with narrow weights ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Each weight is written as elementwise ops on the narrow integers, the scales
// and the zero points. Code generation computes that form as it reads it.

#include "Lowerings.h"
#include "Term.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

/// Multiplies `self` by the transpose of `weights`, which has `rows` rows.
static Term multiply(Node &n, Value weights, int64_t rows) {
  Value x = n.asF32("self", getPlainLayout(3)),
        zero = n.zeroPoint(n.getF32Type());
  weights =
      n.transpose(n.reshape(weights, {1, rows, getShape(x).back()}), {0, 2, 1});
  Value product = n.make<tosa::MatMulOp>(
      {1, getShape(x)[1], rows}, n.getF32Type(), x, weights, zero, zero);
  return {n, n.reshape(product, getShape(product).drop_front())};
}

static LogicalResult lowerInt8Product(Node &n) {
  ArrayRef<int64_t> x = n.shape("self"), weights = n.shape("mat2");
  if (x.size() != 2 || weights.size() != 2 || x[1] != weights[1] ||
      n.shape("scales") != weights.take_front())
    return n.refuse("the shapes of its operands do not fit");
  Term product = multiply(n, n.asF32("mat2"), weights[0]);
  return n.setResult(product * Term(n, n.asF32("scales", getPlainLayout(2))));
}

/// PyTorch packs blocks of rows. For each column, a byte holds two of them:
/// neighbours, or if the block `isHalved`, one from each of its halves.
static Value unpackRows(Node &n, Value bytes, int64_t block, int64_t depth,
                        bool isHalved) {
  int64_t blocks = countElements(bytes) * 2 / (block * depth);
  Term pairs(n, n.cast(n.reshape(bytes, {blocks, depth, block / 2, 1}),
                       n.getI32Type()));
  Term both = (pairs >> Term(n, n.iota(2, 4, 3, 0, 4))) & 15;
  return n.reshape(
      n.transpose(both, isHalved ? Shape{0, 3, 2, 1} : Shape{0, 2, 3, 1}),
      {blocks * block, depth});
}

static LogicalResult lowerInt4Product(Node &n) {
  if (!n.has("block_rows") || !n.has("halves_blocks"))
    return n.refuse("the packing of its weights was not recorded");
  ArrayRef<int64_t> x = n.shape("self"), packed = n.shape("mat2");
  int64_t group = n.integer("qGroupSize"), block = n.integer("block_rows");
  if (x.size() != 2 || packed.size() != 2 || !n.dtype("mat2").isInteger(8) ||
      x[1] != 2 * packed[1] || packed[0] % 2 || group < 2 || group % 2 ||
      x[1] % group || block < 2 || block % 2 ||
      n.shape("qScaleAndZeros") !=
          ArrayRef<int64_t>{x[1] / group, packed[0], 2})
    return n.refuse("the shapes of its operands do not fit");
  int64_t rows = packed[0], depth = x[1], rest = rows % block;
  Value bytes = n.stored("mat2");
  SmallVector<Value> parts;
  if (rows > rest)
    parts.push_back(unpackRows(n, n.slice(bytes, 0, 0, rows - rest), block,
                               depth, n.flag("halves_blocks")));
  if (rest)
    parts.push_back(unpackRows(n, n.slice(bytes, 0, rows - rest, rest), rest,
                               depth, /*isHalved=*/false));

  // Packed again by pairs of columns, a row is read in order.
  Value pairs =
      n.reshape(n.concat(parts, 0), {rows, depth / group, group / 2, 2});
  Term high = Term(n, n.slice(pairs, 3, 1, 1)) * 16;
  Value repacked = (Term(n, n.slice(pairs, 3, 0, 1)) | high).to(n.getI8Type());
  Term wide(n, n.cast(tosa::IdentityOp::create(n, repacked.getType(), repacked),
                      n.getI32Type()));
  Term steps =
      Term::apply<tosa::LogicalRightShiftOp>(wide, {n, n.iota(2, 4, 3, 0, 4)}) &
      15;

  Value table = n.reshape(n.asF32("qScaleAndZeros", {1, 0, 2}),
                          {rows, depth / group, 1, 2});
  Term scales(n, n.slice(table, 3, 0, 1)), zeros(n, n.slice(table, 3, 1, 1));
  return n.setResult(
      multiply(n, (steps.to(n.getF32Type()) - 8) * scales + zeros, rows));
}

static LogicalResult lowerDequantizeGroups(Node &n) {
  ArrayRef<int64_t> shape = n.shape("input");
  int64_t count = countElements(n.argument("input")),
          groups = countElements(n.argument("scales"));
  if (shape.empty() || count % groups || shape.back() % (count / groups) ||
      (n.has("zero_points") &&
       countElements(n.argument("zero_points")) != groups))
    return n.refuse("its scales do not fit its operand");
  int64_t size = count / groups;
  auto read = [&](StringRef name, int64_t width) {
    return Term(n, n.reshape(n.asF32(name), {count / shape.back(),
                                             shape.back() / size, width}));
  };
  Term steps = read("input", size);
  if (n.has("zero_points"))
    steps = steps - read("zero_points", 1);
  return n.setResult(n.reshape(steps * read("scales", 1), shape));
}

void aten::addWeightOnlyLowerings(LoweringTable &table) {
  table["aten._weight_int8pack_mm.default"] = {
      "Tensor self, Tensor mat2, Tensor scales", lowerInt8Product};
  table["aten._weight_int4pack_mm_for_cpu.default"] = {
      "Tensor self, Tensor mat2, int qGroupSize, Tensor qScaleAndZeros, int? "
      "block_rows, bool? halves_blocks",
      lowerInt4Product};
  table["quantized_decomposed.dequantize_per_channel_group.default"] = {
      "Tensor input, Tensor scales, Tensor? zero_points",
      lowerDequantizeGroups};
}
