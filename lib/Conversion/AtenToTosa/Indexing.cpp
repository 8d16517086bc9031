//===- Indexing.cpp - Lookups by a tensor of indices ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

static int64_t countElements(Value tensor) {
  return ShapedType::getNumElements(getShape(tensor));
}

/// Views `values` as `batch` tables of `rows` rows, and looks up in each its
/// share of `indices`.
static Value lookUp(Node &n, Value values, int64_t batch, int64_t rows,
                    Value indices, ArrayRef<int64_t> resultShape) {
  int64_t width = countElements(values) / (batch * rows);
  int64_t count = countElements(indices) / batch;
  // `tosa.gather` does not take bool.
  Type type = getElementType(values);
  if (type.isInteger(1))
    values = n.cast(values, n.getI8Type());
  // Nor does it take i64 values with i32 indices.
  if (type.isInteger(64))
    indices = n.cast(indices, type);
  values = n.reshape(values, {batch, rows, width});
  Value found =
      n.make<tosa::GatherOp>({batch, count, width}, getElementType(values),
                             values, n.reshape(indices, {batch, count}));
  return n.cast(n.reshape(found, resultShape), type);
}

static LogicalResult lowerEmbedding(Node &n) {
  if (n.shape("weight").size() != 2)
    return n.refuse("its weight is not a matrix");
  Value weight = n.stored("weight");
  return n.setResult(lookUp(n, weight, 1, getShape(weight)[0],
                            n.stored("indices"), n.resultShape()));
}

/// Returns the plain layout with `dims` moved to the front.
static Layout moveToFront(size_t rank, ArrayRef<int64_t> dims) {
  Layout layout(dims);
  for (int64_t dim : getPlainLayout(rank))
    if (!llvm::is_contained(dims, dim))
      layout.push_back(dim);
  return layout;
}

static LogicalResult lowerIndexSelect(Node &n) {
  size_t rank = n.shape("self").size();
  if (rank == 0 || rank != n.resultShape().size())
    return n.refuse("its operand has no dimensions");
  Layout layout = moveToFront(rank, n.dim("dim"));
  Value values = n.stored("self", layout);
  return n.setResult(lookUp(n, values, 1, getShape(values)[0],
                            n.stored("index"),
                            applyPermutation(n.resultShape(), layout)),
                     layout);
}

static LogicalResult lowerGather(Node &n) {
  size_t rank = n.shape("self").size();
  if (rank == 0)
    return n.refuse("its operand has no dimensions");
  // With the indexed dimension last, all the others form the batch.
  Layout layout = moveToFront(rank, n.dim("dim"));
  std::rotate(layout.begin(), layout.begin() + 1, layout.end());
  Value values = n.stored("self", layout);
  Value index = n.stored("index", layout);
  for (int64_t axis : getPlainLayout(rank - 1))
    values = n.take(values, axis, 0, getShape(index)[axis]);
  int64_t batch = ShapedType::getNumElements(getShape(index).drop_back());
  return n.setResult(
      lookUp(n, values, batch, getShape(values).back(), index, getShape(index)),
      layout);
}

/// Combines one index tensor for each of `sizes` into row numbers. An index out
/// of its own range gives -1 and not some other row, so the lookup fails.
static Value linearize(Node &n, ArrayRef<Value> indices,
                       ArrayRef<int64_t> sizes) {
  size_t rank = 0;
  for (Value index : indices)
    rank = std::max(rank, getShape(index).size());
  Value row, valid;
  for (auto [argument, size] : llvm::zip(indices, sizes)) {
    Value index = convert(n, n.stored(argument, getPlainLayout(rank)),
                          getElementType(argument), n.getI64Type());
    Value zero = n.scalarLike(index, 0);
    Value limit = n.splatInt(n.getI64Type(), getShape(zero), size);
    Value negative = n.compare<tosa::GreaterOp>(zero, index);
    index = n.select(negative, n.add(index, limit), index);
    Value above = n.compare<tosa::GreaterEqualOp>(index, zero);
    Value inside = n.binary<tosa::LogicalAndOp>(
        above, n.compare<tosa::GreaterOp>(limit, index));
    row = row ? n.add(n.mul(row, limit), index) : index;
    valid = valid ? n.binary<tosa::LogicalAndOp>(valid, inside) : inside;
  }
  return indices.size() == 1 ? row
                             : n.select(valid, row, n.scalarLike(row, -1));
}

static LogicalResult lowerIndex(Node &n) {
  SmallVector<Value> indices;
  Shape dims;
  for (auto [dim, index] : llvm::enumerate(n.arguments("indices"))) {
    if (!index)
      continue;
    if (getElementType(index).getIntOrFloatBitWidth() < 32)
      return n.refuse("a mask gives a shape that depends on the data");
    indices.push_back(index);
    dims.push_back(int64_t(dim));
  }
  size_t rank = n.shape("self").size();
  if (dims.empty() || dims.back() >= int64_t(rank))
    return n.refuse("its indices do not fit its operand");

  Value values = n.stored("self", moveToFront(rank, dims));
  ArrayRef<int64_t> sizes = getShape(values).take_front(dims.size());
  Value rows = linearize(n, indices, sizes);
  Shape shape(getShape(rows));
  llvm::append_range(shape, getShape(values).drop_front(dims.size()));

  // Adjacent indices put their dimensions where they stood; others, in front.
  bool adjacent = dims.back() - dims.front() + 1 == int64_t(dims.size());
  Shape placed = getPlainLayout(getShape(rows).size());
  for (int64_t &dim : placed)
    dim += adjacent ? dims.front() : 0;
  return n.setResult(
      lookUp(n, values, 1, ShapedType::getNumElements(sizes), rows, shape),
      moveToFront(shape.size(), placed));
}

void aten::addIndexingLowerings(LoweringTable &table) {
  StringRef alongDim = "Tensor self, dim dim, Tensor index";
  table["aten.embedding.default"] = {"Tensor weight, Tensor indices",
                                     lowerEmbedding};
  table["aten.index_select.default"] = {alongDim, lowerIndexSelect};
  table["aten.gather.default"] = {alongDim, lowerGather};
  table["aten.index.Tensor"] = {"Tensor self, Tensor?[] indices", lowerIndex};
}
