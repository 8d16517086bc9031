//===- Sort.cpp - Sorting and the largest elements ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
// TOSA cannot branch on data, so an element finds its place by counting those
// that come before it. That takes few ops, and n * n steps for a row of n.
// Our own code generation knows this form, and sorts.

#include "Lowerings.h"
#include "Rows.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

static constexpr int64_t kBlock = 128;
static constexpr double kMaxSteps = 0x1p52;

namespace {
/// Rows to be sorted by `values`, of which none is NaN, and then by `tags`,
/// which differ within a row.
struct Keys {
  Value values, tags;
};
} // namespace

/// Sorts each row, and keeps its first `count` elements.
static Keys sortRows(Node &n, Keys keys, int64_t count) {
  int64_t rows = getShape(keys.values)[0], size = getShape(keys.values)[1];
  if (double(rows) * double(size) * double(size) > kMaxSteps)
    (void)n.refuse(
        "TOSA has no sort, and comparing " + Twine(size) +
        " elements with each other needs a tensor of more than 2^52");
  auto own = [&](Value x) { return Term(n, n.reshape(x, {rows, 1, size})); };
  auto other = [&](Value x) { return Term(n, n.reshape(x, {rows, size, 1})); };
  Term value = own(keys.values), rival = other(keys.values);
  Term isEqual = rival == value;
  Term tiedTag = where(isEqual, other(keys.tags), INT32_MAX);
  Term winsTie = tiedTag < own(keys.tags);
  Term isBefore = winsTie | (rival < value);
  Value places = reduce(Combiner::Sum, isBefore.to(n.getI32Type()), 1);
  Rows targets(n, rows, size, places);
  auto arrange = [&](Value x) {
    return n.slice(targets.write(x, x), 1, 0, count);
  };
  return {arrange(keys.values), arrange(keys.tags)};
}

/// The first few of a long row are among the first few of its blocks.
static Keys selectFirst(Node &n, Keys keys, int64_t count) {
  int64_t rows = getShape(keys.values)[0], block = std::max(kBlock, 4 * count);
  Value last = getNeutral(Combiner::Min, {n, keys.values}, 1);
  int64_t freeTag = 2 * getShape(keys.values)[1];
  for (int64_t size; (size = getShape(keys.values)[1]) > 2 * block;) {
    int64_t blocks = llvm::divideCeilSigned(size, block);
    if (int64_t missing = blocks * block - size) {
      Value tags = n.tile(n.iota(missing, 2, 1, freeTag), {rows, 1});
      keys = {n.padAlong(keys.values, 1, 0, missing, last),
              n.concat({keys.tags, tags}, 1)};
      freeTag += missing;
    }
    auto reshape = [&](Keys from, ArrayRef<int64_t> shape) -> Keys {
      return {n.reshape(from.values, shape), n.reshape(from.tags, shape)};
    };
    keys = reshape(sortRows(n, reshape(keys, {rows * blocks, block}), count),
                   {rows, blocks * count});
  }
  return sortRows(n, keys, count);
}

/// The order is stable, and NaN counts as the largest value.
static LogicalResult lowerSort(Node &n) {
  bool descends = n.flag("descending") || n.flag("largest");
  Layout layout = moveToBack(n.shape("self").size(), n.dim("dim"));
  Value stored = n.stored("self", layout);
  Shape shape(getShape(stored));
  int64_t size = shape.back(), rows = countElements(stored) / size;
  shape.back() = n.has("k") ? n.integer("k") : size;
  if (shape.back() < 1 || shape.back() > size || size > INT32_MAX / 4)
    return n.refuse("it cannot take " + Twine(shape.back()) + " of " +
                    Twine(size) + " elements");

  Term x(n,
         n.reshape(n.widened("self", n.dtype("self"), layout), {rows, size}));
  Term tags(n, n.iota(size, 2, 1));
  // Unlike negation, the complement of an integer cannot overflow.
  if (descends)
    x = x.isFloat() ? -x : ~x;
  // A NaN sorts as an infinity, and its tag puts it beyond the real ones.
  auto nanShift = double(descends ? -size : size);
  if (x.isFloat()) {
    Term nan = isNan(x);
    x = where(nan, nanShift * HUGE_VAL, x);
    tags = where(nan, tags + nanShift, tags);
  }
  Keys keys = {x, n.broadcast(tags, {rows, size})};
  Term order(n, selectFirst(n, keys, shape.back()).tags);
  if (x.isFloat()) {
    Term wasNan = descends ? order < 0 : order >= nanShift;
    order = where(wasNan, order - nanShift, order);
  }
  Value values = Rows(n, rows, size, order).read(stored, shape);
  return failure(failed(n.setResult(values, layout)) ||
                 failed(n.setResult(n.reshape(order, shape), layout, 1)));
}

void aten::addSortLowerings(LoweringTable &table) {
  table["aten.sort.default"] = table["aten.sort.stable"] = {
      "Tensor self, dim dim, bool descending", lowerSort};
  table["aten.topk.default"] = {"Tensor self, int k, dim dim, bool largest",
                                lowerSort};
}
