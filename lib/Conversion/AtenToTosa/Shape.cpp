//===- Shape.cpp - Views, slices and joins --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

static LogicalResult lowerView(Node &n) {
  return n.setResult(n.reshape(n.stored("self"), n.resultShape()));
}

static LogicalResult lowerPermute(Node &n) {
  Shape dims = n.dims("dims");
  if (!isPermutationVector(dims) || dims.size() != n.shape("self").size())
    return n.refuse("'dims' is not a permutation");
  return n.setResult(n.stored("self", dims));
}

static LogicalResult lowerExpand(Node &n) {
  Layout layout = n.resultLayout();
  return n.setResult(n.stored("self", layout), layout);
}

static LogicalResult lowerRepeat(Node &n) {
  Shape repeats = n.integers("repeats");
  Value input = n.stored("self", getPlainLayout(repeats.size()));
  return n.setResult(n.tile(input, repeats));
}

static LogicalResult lowerFlip(Node &n) {
  Layout layout = n.layout("self");
  Value x = n.stored("self", layout);
  for (int64_t dim : n.dims("dims"))
    if (!layout.empty())
      x = n.reverse(x, getAxis(layout, dim));
  return n.setResult(x, layout);
}

/// Python's rule for the start of a slice.
static int64_t getStart(Node &n, StringRef name, int64_t size) {
  int64_t start = n.has(name) ? n.integer(name) : 0;
  return std::clamp<int64_t>(start < 0 ? start + size : start, 0, size);
}

/// Unlike the start of a slice, an index is not clamped.
static int64_t getIndex(Node &n, int64_t size) {
  int64_t index = n.integer("index");
  return index < 0 ? index + size : index;
}

static Value sliceWithStep(Node &n, Value x, int64_t axis, int64_t start,
                           int64_t count, int64_t step) {
  if (step == 1 || count == 1)
    return n.take(x, axis, start, count);
  if (start < 0 || step < 1 ||
      (getShape(x)[axis] - start - 1) / step < count - 1) {
    (void)n.refuse("it reaches beyond its operand");
    return x;
  }
  return n.slice(x, axis, start, count, step);
}

static LogicalResult lowerSlice(Node &n) {
  Layout layout = n.layout("self");
  int64_t dim = n.dim("dim");
  if (layout.empty() || layout.size() != n.resultShape().size())
    return n.refuse("the ranks of its operand and result do not fit");
  int64_t start = getStart(n, "start", n.shape("self")[dim]);
  return n.setResult(sliceWithStep(n, n.stored("self", layout),
                                   getAxis(layout, dim), start,
                                   n.resultShape()[dim], n.integer("step")),
                     layout);
}

static LogicalResult lowerSelect(Node &n) {
  if (n.shape("self").empty())
    return n.refuse("its operand has no dimensions");
  int64_t dim = n.dim("dim");
  int64_t index = getIndex(n, n.shape("self")[dim]);
  Value row = n.take(n.stored("self"), dim, index, 1);
  return n.setResult(n.reshape(row, n.resultShape()));
}

/// Returns `self` with `part` in the place of every `step`th element from
/// `start` on.
static LogicalResult overwrite(Node &n, Value part, int64_t start,
                               int64_t step = 1) {
  Value whole = n.stored("self");
  int64_t dim = n.dim("dim");
  int64_t size = getShape(whole)[dim], count = getShape(part)[dim];
  if (start < 0 || start >= size || step < 1 ||
      (size - start - 1) / step < count - 1)
    return n.refuse("it reaches beyond its operand");
  if (step == 1 || count == 1)
    return n.setResult(n.overwrite(whole, part, dim, start));
  auto spread = [&](Value x) {
    return n.spread(x, dim, step, start, size, n.zeroPoint(getElementType(x)));
  };
  Shape flags(getShape(whole).size(), 1);
  flags[dim] = count;
  Value isWritten = spread(n.splat(n.getI1Type(), flags, 1));
  return n.setResult(n.select(isWritten, spread(part), whole));
}

static LogicalResult lowerSliceScatter(Node &n) {
  ArrayRef<int64_t> shape = n.shape("self");
  if (shape.empty())
    return n.refuse("its operand has no dimensions");
  if (n.isEmpty("src"))
    return n.setResult(n.stored("self"));
  Value part = n.as("src", n.resultDtype(), getPlainLayout(shape.size()));
  return overwrite(n, part, getStart(n, "start", shape[n.dim("dim")]),
                   n.integer("step"));
}

static LogicalResult lowerSelectScatter(Node &n) {
  Shape shape(n.shape("self"));
  if (shape.empty())
    return n.refuse("its operand has no dimensions");
  int64_t size = std::exchange(shape[n.dim("dim")], 1);
  Value part = n.as("src", n.resultDtype(), getPlainLayout(shape.size() - 1));
  return overwrite(n, n.reshape(part, shape), getIndex(n, size));
}

static LogicalResult lowerSplit(Node &n) {
  Layout layout = n.layout("self");
  Shape sizes = n.integers("split_sizes");
  if (layout.empty() || sizes.size() != n.getNumResults())
    return n.refuse("'split_sizes' does not fit its results");
  Value x = n.stored("self", layout);
  int64_t axis = getAxis(layout, n.dim("dim")), start = 0;
  for (auto [index, size] : llvm::enumerate(sizes)) {
    if (size != 0 && n.isUsed(index) &&
        failed(n.setResult(n.take(x, axis, start, size), layout, index)))
      return failure();
    start += size;
  }
  return success();
}

static LogicalResult lowerCat(Node &n) {
  Layout layout = n.resultLayout();
  // An empty operand may have another rank, so the result tells the dimension.
  int64_t dim = n.integer("dim");
  int64_t axis = getAxis(layout, dim < 0 ? dim + int64_t(layout.size()) : dim);
  SmallVector<Value> parts;
  for (Value part : n.arguments("tensors"))
    if (countElements(part) != 0)
      parts.push_back(convert(n, n.stored(part, layout), getElementType(part),
                              n.resultDtype()));
  if (parts.empty() || axis >= int64_t(layout.size()))
    return n.refuse("it has nothing to join");
  return n.setResult(n.concat(parts, axis), layout);
}

void aten::addShapeLowerings(LoweringTable &table) {
  for (StringRef target :
       {"aten.view.default", "aten._unsafe_view.default", "aten.squeeze.dim",
        "aten.squeeze.dims", "aten.unsqueeze.default"})
    table[target] = {"Tensor self", lowerView};
  table["aten.permute.default"] = {"Tensor self, dim[] dims", lowerPermute};
  table["aten.expand.default"] = {"Tensor self", lowerExpand};
  table["aten.repeat.default"] = {"Tensor self, int[] repeats", lowerRepeat};
  table["aten.flip.default"] = {"Tensor self, dim[] dims", lowerFlip};
  table["aten.slice.Tensor"] = {"Tensor self, dim dim, int? start, int step",
                                lowerSlice};
  table["aten.select.int"] = {"Tensor self, dim dim, int index", lowerSelect};
  table["aten.slice_scatter.default"] = {
      "Tensor self, Tensor src, dim dim, int? start, int step",
      lowerSliceScatter, kTakesEmpty};
  table["aten.select_scatter.default"] = {
      "Tensor self, Tensor src, dim dim, int index", lowerSelectScatter};
  table["aten.split_with_sizes.default"] = {
      "Tensor self, int[] split_sizes, dim dim", lowerSplit, kTakesEmpty};
  table["aten.cat.default"] = {"Tensor[] tensors, int dim", lowerCat,
                               kTakesEmpty};
}
