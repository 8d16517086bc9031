//===- Strided.cpp - Views by strides -------------------------------------===//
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

namespace {
/// Where the elements of a view lie among those of an operand in `layout`.
struct View {
  Layout layout;
  Shape sizes, strides;
  int64_t offset = 0;

  /// The place of the last element, or -1 if it or another is not a place.
  int64_t getLast() const {
    double last = double(offset);
    for (auto [size, stride] : llvm::zip(sizes, strides))
      last += stride < 0 ? HUGE_VAL : double(size - 1) * double(stride);
    return offset >= 0 && last <= INT32_MAX ? int64_t(last) : -1;
  }
};
} // namespace

static Rows getRows(Node &n, const View &view, Value operand) {
  size_t rank = view.sizes.size();
  Value places = n.splatInt(n.getI32Type(), Shape(rank, 1), view.offset);
  for (int64_t axis : getPlainLayout(rank))
    places = n.add(places,
                   n.iota(view.sizes[axis], rank, axis, 0, view.strides[axis]));
  return {n, 1, countElements(operand), places};
}

/// Restates a view of the storage of `self` in terms of its elements. Values
/// have no storage, so the view must not step into a gap between them.
static FailureOr<View> readStorageView(Node &n) {
  ArrayRef<int64_t> shape = n.shape("self");
  Shape own =
      n.has("self_stride") ? n.integers("self_stride") : computeStrides(shape);
  int64_t start = n.has("self_offset") ? n.integer("self_offset") : 0;
  View view = {
      getPlainLayout(shape.size()), n.integers("size"), n.integers("stride"),
      n.has("storage_offset") ? n.integer("storage_offset") - start : 0};
  if (own.size() != shape.size() || view.sizes.size() != view.strides.size() ||
      ArrayRef(view.sizes) != (n.has("src") ? n.shape("src") : n.resultShape()))
    return n.refuse("its strides do not fit its sizes");
  auto refuse = [&] {
    return n.refuse("it reaches storage that is no element of its operand");
  };
  if (view.getLast() < 0)
    return refuse();

  // Runs are stretches of evenly spaced elements, the innermost first. A view
  // may move freely within one, but not carry over into the next.
  struct Run {
    int64_t size, stride, elementStride, reached = 0;
  };
  llvm::sort(view.layout, [&](int64_t a, int64_t b) {
    return std::tie(own[b], a) < std::tie(own[a], b);
  });
  SmallVector<Run> runs;
  int64_t elements = 1;
  for (int64_t dim : llvm::reverse(view.layout)) {
    if (!runs.empty() && own[dim] == runs.back().size * runs.back().stride)
      runs.back().size *= shape[dim];
    else if (shape[dim] > 1 && own[dim] > 0)
      runs.push_back({shape[dim], own[dim], elements});
    elements *= shape[dim];
  }
  bool fits = true;
  auto restate = [&](int64_t &distance, int64_t times) {
    int64_t rest = times ? distance : 0;
    distance = 0;
    for (Run &run : llvm::reverse(runs)) {
      int64_t steps = rest / run.stride;
      rest %= run.stride;
      run.reached += steps * times;
      distance += steps * run.elementStride;
      fits &= run.reached < run.size;
    }
    fits &= rest == 0;
  };
  restate(view.offset, 1);
  for (auto [size, stride] : llvm::zip(view.sizes, view.strides))
    restate(stride, size - 1);
  if (!fits)
    return refuse();
  return view;
}

static FailureOr<View> readDiagonal(Node &n, ArrayRef<int64_t> sizes) {
  ArrayRef<int64_t> shape = n.shape("self");
  int64_t first = n.dim("dim1"), second = n.dim("dim2");
  if (first == second || sizes.size() + 1 != shape.size())
    return n.refuse("it needs two different dimensions");
  Shape plain = computeStrides(shape);
  int64_t offset =
      std::clamp(n.integer("offset"), -shape[first], shape[second]);
  View view = {getPlainLayout(shape.size()),
               Shape(sizes),
               {},
               offset < 0 ? -offset * plain[first] : offset * plain[second]};
  for (int64_t dim : view.layout)
    if (dim != first && dim != second)
      view.strides.push_back(plain[dim]);
  view.strides.push_back(plain[first] + plain[second]);
  return view;
}

static FailureOr<View> readWindows(Node &n) {
  Shape plain = computeStrides(n.shape("self"));
  View view = {getPlainLayout(plain.size()), Shape(n.resultShape()), plain};
  view.strides.push_back(plain.empty() ? 1 : plain[n.dim("dimension")]);
  if (view.strides.size() != view.sizes.size() ||
      !llvm::isUInt<31>(n.integer("step")))
    return n.refuse("its windows do not fit its result");
  if (!plain.empty())
    view.strides[n.dim("dimension")] *= n.integer("step");
  return view;
}

static LogicalResult read(Node &n, const FailureOr<View> &view) {
  if (failed(view))
    return failure();
  Value x = n.stored("self", view->layout);
  if (view->offset == 0 && view->getLast() + 1 == countElements(x) &&
      view->strides == computeStrides(view->sizes))
    return n.setResult(n.reshape(x, view->sizes));
  return n.setResult(getRows(n, *view, x).read(x, view->sizes));
}

static LogicalResult write(Node &n, const FailureOr<View> &view) {
  if (failed(view))
    return failure();
  Value x = n.stored("self", view->layout);
  Value updates =
      n.as("src", n.resultDtype(), getPlainLayout(view->sizes.size()));
  return n.setResult(
      getRows(n, *view, x).write(x, n.broadcast(updates, view->sizes)),
      view->layout);
}

void aten::addStridedLowerings(LoweringTable &table) {
  table["aten.unfold.default"] = {
      "Tensor self, dim dimension, int step",
      [](Node &n) { return read(n, readWindows(n)); }};
  table["aten.as_strided.default"] = table["aten.as_strided_copy.default"] = {
      "Tensor self, int[] size, int[] stride, int? storage_offset, "
      "int[]? self_stride, int? self_offset",
      [](Node &n) { return read(n, readStorageView(n)); }};
  table["aten.as_strided_scatter.default"] = {
      "Tensor self, Tensor src, int[] size, int[] stride, int? storage_offset, "
      "int[]? self_stride, int? self_offset",
      [](Node &n) { return write(n, readStorageView(n)); }};
  table["aten.diagonal.default"] = {
      "Tensor self, int offset, dim dim1, dim dim2",
      [](Node &n) { return read(n, readDiagonal(n, n.resultShape())); }};
  table["aten.diagonal_scatter.default"] = {
      "Tensor self, Tensor src, int offset, dim dim1, dim dim2",
      [](Node &n) { return write(n, readDiagonal(n, n.shape("src"))); }};
}
