//===- Rows.cpp - Tensors as tables of rows -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rows.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

/// `collect` looks at each update for each row, this many updates at a time.
static constexpr int64_t kBlock = 1024;

Layout aten::moveToFront(size_t rank, ArrayRef<int64_t> dims) {
  Layout layout(dims);
  for (int64_t dim : getPlainLayout(rank))
    if (!llvm::is_contained(dims, dim))
      layout.push_back(dim);
  return layout;
}

Layout aten::moveToBack(size_t rank, int64_t dim) {
  Layout layout = moveToFront(rank, dim);
  std::rotate(layout.begin(), layout.begin() + 1, layout.end());
  return layout;
}

Rows::Rows(Node &n, int64_t batch, int64_t rows, Value indices)
    : n(n), batch(batch), rows(rows), count(countElements(indices) / batch),
      indices(n.reshape(indices, {batch, count})) {}

Value Rows::asTables(Value values, int64_t size) {
  return n.reshape(values,
                   {batch, size, countElements(values) / (batch * size)});
}

/// Looks the indices up among the row numbers, which fails for a bad one.
Value Rows::getCheckedIndices() {
  Value checked =
      n.gather(n.iota(rows, 3, 1), n.reshape(indices, {1, batch * count}));
  return n.reshape(checked, {batch, count});
}

Value Rows::read(Value values, ArrayRef<int64_t> resultShape) {
  return n.reshape(n.gather(asTables(values, rows), indices), resultShape);
}

Value Rows::write(Value values, Value updates) {
  Value tables = asTables(values, rows), at = indices;
  // TOSA takes no more indices than there are rows.
  if (count > rows) {
    tables = n.padAlong(tables, 1, 0, count - rows,
                        n.zeroPoint(getElementType(tables)));
    at = getCheckedIndices();
  }
  tables = n.scatter(tables, at, asTables(updates, count));
  return n.reshape(n.slice(tables, 1, 0, rows), getShape(values));
}

/// TOSA's scatter cannot accumulate, so each row selects its own updates. The
/// selection is vast, and has the form that a compiler fuses into a reduction:
/// nothing in it is broadcast again, and the sum is too short to be split.
Term Rows::collect(Combiner combiner, Value updates,
                   ArrayRef<int64_t> resultShape, Value start) {
  // Our own code generation knows most of these forms, and takes one step for
  // each update.
  Type type = getElementType(updates);
  bool isKnown =
      combiner == Combiner::Sum || isa<FloatType>(type) ||
      (combiner != Combiner::Product && (start || type.isInteger(32)));
  int most = isKnown ? 52 : 36;
  if (double(rows) * double(countElements(updates)) > std::ldexp(1.0, most))
    (void)n.refuse("TOSA's scatter cannot accumulate, and selecting from " +
                   Twine(countElements(updates)) + " updates for each of " +
                   Twine(rows) + " rows takes more than 2^" + Twine(most) +
                   " steps");
  // The start takes a place of its own, before the updates.
  int64_t before = start ? 1 : 0, places = before + count;
  int64_t blocks = llvm::divideCeilSigned(places, kBlock);
  int64_t block = llvm::divideCeilSigned(places, blocks);
  int64_t width = countElements(updates) / (batch * count);
  auto inBlocks = [&](Value x) {
    x = n.padAlong(asTables(x, count), 1, before, blocks * block - places,
                   n.splat(getElementType(x), {1}, -1));
    x = n.reshape(x, {batch, 1, blocks, block, getShape(x).back()});
    return Term(n, n.broadcast(x, {batch, 1, blocks, block, width}));
  };
  Term targets = inBlocks(getCheckedIndices());
  Term isOwn = targets == Term(n, n.iota(rows, 5, 1));
  Term offered = inBlocks(updates);
  Term neutral = getNeutral(combiner, {n, updates}, 5);
  if (start) {
    Term first(n, n.reshape(start, {batch, rows, 1, 1, width}));
    Term place(
        n, n.reshape(n.iota(blocks * block, 1, 0), {1, 1, blocks, block, 1}));
    bool isExtreme = combiner == Combiner::Max || combiner == Combiner::Min;
    neutral = isExtreme ? first : where(place == 0, first, neutral);
  }
  Term own = where(isOwn, offered, neutral);
  return {n, n.reshape(reduce(combiner, own, {3, 2}), resultShape)};
}

/// Combines one index tensor for each of `sizes` into row numbers. An index out
/// of its own range gives -1 and not some other row, so the lookup fails.
static Value linearize(Node &n, ArrayRef<Value> indices,
                       ArrayRef<int64_t> sizes) {
  size_t rank = 0;
  Type type =
      llvm::isInt<32>(computeProduct(sizes)) ? n.getI32Type() : n.getI64Type();
  for (Value index : indices) {
    rank = std::max(rank, getShape(index).size());
    type = promoteDtypes(type, getElementType(index));
  }
  std::optional<Term> row, valid;
  for (auto [argument, size] : llvm::zip(indices, sizes)) {
    Term index(n, convert(n, n.stored(argument, getPlainLayout(rank)),
                          getElementType(argument), type));
    Term limit = index.like(double(size)), isNegative = index < 0;
    index = where(isNegative, index + limit, index);
    Term isAbove = index >= 0;
    Term isInside = isAbove & (index < limit);
    row = row ? *row * limit + index : index;
    valid = valid ? *valid & isInside : isInside;
  }
  return indices.size() == 1 ? *row : where(*valid, *row, -1);
}

FailureOr<Subscript> Subscript::read(Node &n, bool keepsOrder) {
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

  Layout layout = moveToFront(rank, dims);
  Shape shape = applyPermutation(n.shape("self"), layout);
  ArrayRef<int64_t> sizes = ArrayRef(shape).take_front(dims.size());
  Value rows = linearize(n, indices, sizes);
  Shape selected(getShape(rows));
  llvm::append_range(selected, ArrayRef(shape).drop_front(dims.size()));

  // Adjacent indices put their dimensions where they stood; others, in front.
  bool adjacent = dims.back() - dims.front() + 1 == int64_t(dims.size());
  if (adjacent && keepsOrder && dims.front() > 0) {
    ArrayRef<int64_t> before = n.shape("self").take_front(dims.front());
    selected.erase(selected.begin() + getShape(rows).size(),
                   selected.begin() + getShape(rows).size() + before.size());
    selected.insert(selected.begin(), before.begin(), before.end());
    int64_t batch = computeProduct(before);
    rows = n.tile(n.reshape(rows, {1, countElements(rows)}), {batch, 1});
    return Subscript{getPlainLayout(rank),
                     Rows(n, batch, computeProduct(sizes), rows), selected,
                     getPlainLayout(selected.size())};
  }
  Shape placed = getPlainLayout(getShape(rows).size());
  for (int64_t &dim : placed)
    dim += adjacent ? dims.front() : 0;
  return Subscript{layout, Rows(n, 1, computeProduct(sizes), rows), selected,
                   moveToFront(selected.size(), placed)};
}
