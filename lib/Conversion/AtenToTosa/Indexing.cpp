//===- Indexing.cpp - Lookups by a tensor of indices ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Rows.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

static LogicalResult lowerEmbedding(Node &n) {
  if (n.shape("weight").size() != 2)
    return n.refuse("its weight is not a matrix");
  Value weight = n.stored("weight");
  return n.setResult(Rows(n, 1, getShape(weight)[0], n.stored("indices"))
                         .read(weight, n.resultShape()));
}

/// The bag of each index, or the number of bags for one that is in none.
static Value findBags(Node &n, Term indices, int64_t bags, bool usesEnd) {
  Term offsets(n, n.stored("offsets"));
  int64_t size = std::min(getShape(offsets)[0], bags + usesEnd);
  offsets = {n, n.reshape(n.slice(offsets, 0, 0, size), {size, 1})};
  Term position(n, n.iota(getShape(indices)[1], 2, 1));
  Term hasBegun = position.to(getElementType(offsets)) >= offsets;
  Term bag = reduce(Combiner::Sum, hasBegun.to(n.getI32Type()), 0) - 1;
  if (n.integer("padding_idx") < 0)
    return bag;
  return where(indices == n.real("padding_idx"), double(bags), bag);
}

/// PyTorch's maximum keeps a NaN only from the first row of a bag.
static Term dropLaterNans(Node &n, const Term &rows, Rows &byBag,
                          int64_t bags) {
  int64_t count = getShape(rows)[0];
  Term position(n, n.iota(count, 2, 0));
  Term first = byBag.collect(Combiner::Min, position, {bags, 1});
  Term isLater = position > Term(n, byBag.read(first, {count, 1}));
  return where(isLater & isNan(rows), -HUGE_VAL, rows);
}

static LogicalResult lowerEmbeddingBag(Node &n) {
  enum Mode : uint8_t { Sum, Mean, Max };
  if (n.shape("weight").size() != 2 || n.shape("indices").size() != 1 ||
      n.shape("offsets").size() != 1 || n.resultShape().size() != 2)
    return n.refuse("the ranks of its operands do not fit");
  int64_t count = n.shape("indices")[0], width = n.shape("weight")[1];
  int64_t bags = n.resultShape()[0], mode = n.integer("mode");
  Term indices(n, n.stored("indices", getPlainLayout(2)));
  Value rows = Rows(n, 1, n.shape("weight")[0], indices)
                   .read(n.asF32("weight"), {count, width});
  if (n.has("per_sample_weights"))
    rows = n.mul(rows, n.reshape(n.asF32("per_sample_weights"), {count, 1}));

  // An offset beyond the last bag ends it, except in eager's maximum.
  Rows byBag(n, 1, bags + 1, findBags(n, indices, bags, mode != Max));
  if (mode == Max)
    rows = dropLaterNans(n, {n, rows}, byBag, bags + 1);
  Term result = byBag.collect(mode == Max ? Combiner::Max : Combiner::Sum, rows,
                              {bags + 1, width});
  if (mode != Sum) {
    Value ones = n.splat(n.getF32Type(), count, 1);
    Term size = byBag.collect(Combiner::Sum, ones, {bags + 1, 1});
    result = mode == Mean ? result / max(size, 1) : where(size > 0, result, 0);
  }
  return n.setResult(n.slice(result, 0, 0, bags));
}

static LogicalResult lowerIndexSelect(Node &n) {
  size_t rank = n.shape("self").size();
  if (rank != n.resultShape().size())
    return n.refuse("the ranks of its operand and result do not fit");
  Layout layout = moveToFront(rank, n.dim("dim"));
  Value values = n.stored("self", layout), index = n.stored("index");
  Shape shape(getShape(values));
  int64_t rows = std::exchange(shape.front(), countElements(index));
  return n.setResult(Rows(n, 1, rows, index).read(values, shape), layout);
}

/// With the indexed dimension last, all the others form the batch.
static LogicalResult lowerGather(Node &n) {
  Layout layout = moveToBack(n.shape("self").size(), n.dim("dim"));
  Value values = n.stored("self", layout);
  Value index = n.stored("index", layout);
  for (int64_t axis : getPlainLayout(layout.size() - 1))
    values = n.take(values, axis, 0, getShape(index)[axis]);
  Rows rows(n, computeProduct(getShape(index).drop_back()),
            getShape(values).back(), index);
  return n.setResult(rows.read(values, getShape(index)), layout);
}

static LogicalResult lowerIndex(Node &n) {
  FailureOr<Subscript> subscript = Subscript::read(n);
  if (failed(subscript))
    return failure();
  auto &[layout, rows, shape, selectedLayout] = *subscript;
  return n.setResult(rows.read(n.stored("self", layout), shape),
                     selectedLayout);
}

void aten::addIndexingLowerings(LoweringTable &table) {
  StringRef alongDim = "Tensor self, dim dim, Tensor index";
  table["aten.embedding.default"] = {"Tensor weight, Tensor indices",
                                     lowerEmbedding};
  table["aten._embedding_bag.default"] =
      table["aten._embedding_bag_forward_only.default"] = {
          "Tensor weight, Tensor indices, Tensor offsets, int mode, "
          "Tensor? per_sample_weights, int padding_idx",
          lowerEmbeddingBag};
  table["aten.index_select.default"] = {alongDim, lowerIndexSelect};
  table["aten.gather.default"] = {alongDim, lowerGather};
  table["aten.index.Tensor"] = {"Tensor self, Tensor?[] indices", lowerIndex};
}
