//===- Reduction.cpp - Reductions -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Combiner.h"
#include "Lowerings.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

namespace {
/// The dimensions that a node reduces, in the layout that its operand has.
struct Reduction {
  /// `emptyMeansAll` is the meaning of an empty list; None always means all.
  explicit Reduction(Node &n, bool emptyMeansAll = true)
      : n(n), layout(n.layout("self")) {
    Shape dims = n.dims("dim");
    bool all = !n.has("dim") || (dims.empty() && emptyMeansAll);
    for (auto [axis, dim] : llvm::enumerate(layout)) {
      if (all || llvm::is_contained(dims, dim)) {
        axes.push_back(int64_t(axis));
        count *= static_cast<double>(n.shape("self")[dim]);
      }
    }
  }

  Value sum(Value x) { return n.reduce<tosa::ReduceSumOp>(x, axes); }

  /// Sets a result from `reduced`, which still has all its dimensions.
  LogicalResult finish(Value reduced, unsigned index = 0) {
    if (n.flag("keepdim"))
      return n.setResult(reduced, layout, index);
    Shape shape, kept;
    for (auto [axis, dim] : llvm::enumerate(layout)) {
      if (!llvm::is_contained(axes, int64_t(axis))) {
        shape.push_back(getShape(reduced)[axis]);
        kept.push_back(dim);
      }
    }
    Layout renumbered = llvm::map_to_vector(kept, [&](int64_t dim) -> int64_t {
      return llvm::count_if(kept, [&](int64_t other) { return other < dim; });
    });
    return n.setResult(n.reshape(reduced, shape), renumbered, index);
  }

  Node &n;
  Layout layout;
  Shape axes;
  double count = 1;
};
} // namespace

template <Combiner combiner>
static LogicalResult lowerReduce(Node &n) {
  if (n.isEmpty("self"))
    return n.fill(combiner == Combiner::Product);
  // Whether a product overflows on its way depends on the order of the factors.
  if (combiner == Combiner::Product && !n.has("dim")) {
    Value all = n.widened("self", n.resultDtype(),
                          getPlainLayout(n.shape("self").size()));
    Term product = reduce(combiner, {n, n.reshape(all, countElements(all))}, 0);
    return n.setResult(n.reshape(product, n.resultShape()));
  }
  Reduction r(n);
  Term x(n, n.widened("self", n.resultDtype(), r.layout));
  return r.finish(reduce(combiner, x, r.axes));
}

template <Combiner combiner>
static LogicalResult lowerScan(Node &n) {
  Layout layout = n.layout("self");
  Term x(n, n.widened("self", n.resultDtype(), layout));
  if (!layout.empty())
    x = scan(combiner, x, getAxis(layout, n.dim("dim")));
  return n.setResult(x, layout);
}

/// The second result is where the extreme so far last stood.
template <Combiner combiner>
static LogicalResult lowerRunningExtreme(Node &n) {
  Layout layout = n.layout("self");
  if (layout.empty())
    layout = {0};
  int64_t axis = getAxis(layout, n.dim("dim"));
  Term x(n, n.widened("self", n.resultDtype(), layout));
  Term extreme = scan(combiner, x, axis), isRecord = x == extreme;
  if (x.isFloat())
    isRecord = isRecord | isNan(x);
  Term positions(n, n.iota(getShape(x)[axis], layout.size(), axis));
  Term last = scan(Combiner::Max, where(isRecord, positions, 0), axis);
  return failure(failed(n.setResult(extreme, layout)) ||
                 failed(n.setResult(last, layout, 1)));
}

static LogicalResult lowerAny(Node &n) {
  if (n.isEmpty("self"))
    return n.fill(0);
  Reduction r(n, /*emptyMeansAll=*/false);
  Value x = n.as("self", n.getI1Type(), r.layout);
  return r.finish(n.reduce<tosa::ReduceAnyOp>(x, r.axes));
}

static LogicalResult lowerMean(Node &n) {
  if (n.isEmpty("self"))
    return n.fill(NAN);
  Reduction r(n);
  return r.finish(n.scale(r.sum(n.asF32("self", r.layout)), 1 / r.count));
}

/// The mean is the second result, if there is one.
static LogicalResult lowerVar(Node &n) {
  if (n.isEmpty("self"))
    return failure(failed(n.fill(NAN)) || failed(n.fill(NAN, 1)));
  Reduction r(n);
  Value x = n.asF32("self", r.layout);
  Value mean = n.div(r.sum(x), n.scalarLike(x, r.count));
  if (n.getNumResults() > 1 && failed(r.finish(mean, 1)))
    return failure();
  Value centered = n.sub(x, mean);
  double freedom = r.count - (n.has("correction") ? n.real("correction") : 1);
  return r.finish(n.scale(r.sum(n.mul(centered, centered)),
                          freedom > 0 ? 1 / freedom : HUGE_VAL));
}

/// The place of the first largest or smallest element along `axis`, which stays
/// as a dimension. A NaN is both.
static Value findExtreme(Node &n, Value x, int64_t axis, bool largest) {
  Shape shape(getShape(x)), without = shape;
  // TOSA 1.0 has no argmax of wide integers.
  if (Term values(n, x); !values.isFloat()) {
    Term extreme =
        reduce(largest ? Combiner::Max : Combiner::Min, values, axis);
    Term places(n, n.iota(shape[axis], shape.size(), axis));
    return reduce(Combiner::Min,
                  where(values == extreme, places, double(shape[axis] - 1)),
                  axis);
  }
  if (!largest)
    x = n.negate(x);
  shape[axis] = 1;
  without.erase(without.begin() + axis);
  return n.reshape(n.make<tosa::ArgMaxOp>(without, n.getI64Type(), x, axis),
                   shape);
}

template <bool largest>
static LogicalResult lowerArgExtreme(Node &n) {
  Layout plain = getPlainLayout(n.shape("self").size());
  Value x = n.widened("self", n.dtype("self"), plain);
  bool flat = !n.has("dim") || plain.empty();
  if (flat)
    x = n.reshape(x, ShapedType::getNumElements(getShape(x)));
  Value index = findExtreme(n, x, flat ? 0 : n.dim("dim"), largest);
  return n.setResult(n.reshape(index, n.resultShape()));
}

template <typename OpTy>
static LogicalResult lowerExtremeWithIndex(Node &n) {
  Reduction r(n);
  Value x = n.widened("self", n.dtype("self"), r.layout);
  if (failed(r.finish(n.reduce<OpTy>(x, r.axes))))
    return failure();
  if (r.axes.empty())
    return n.fill(0, 1);
  bool largest = std::is_same_v<OpTy, tosa::ReduceMaxOp>;
  return r.finish(findExtreme(n, x, r.axes.front(), largest), 1);
}

void aten::addReductionLowerings(LoweringTable &table) {
  using namespace mlir::tosa;
  StringRef many = "Tensor self, dim[]? dim, bool? keepdim";
  StringRef one = "Tensor self, dim? dim, bool? keepdim";
  StringRef along = "Tensor self, dim dim";
  table["aten.sum.dim_IntList"] = {many, lowerReduce<Combiner::Sum>,
                                   kTakesEmpty};
  table["aten.prod.default"] = table["aten.prod.dim_int"] = {
      one, lowerReduce<Combiner::Product>, kTakesEmpty};
  table["aten.cumsum.default"] = {along, lowerScan<Combiner::Sum>};
  table["aten.cumprod.default"] = {along, lowerScan<Combiner::Product>};
  table["aten.cummax.default"] = {along, lowerRunningExtreme<Combiner::Max>};
  table["aten.cummin.default"] = {along, lowerRunningExtreme<Combiner::Min>};
  table["aten.amax.default"] = {many, lowerReduce<Combiner::Max>};
  table["aten.amin.default"] = {many, lowerReduce<Combiner::Min>};
  table["aten.max.default"] = {many, lowerReduce<Combiner::Max>};
  table["aten.min.default"] = {many, lowerReduce<Combiner::Min>};
  table["aten.max.dim"] = {"Tensor self, dim dim, bool? keepdim",
                           lowerExtremeWithIndex<ReduceMaxOp>};
  table["aten.min.dim"] = {"Tensor self, dim dim, bool? keepdim",
                           lowerExtremeWithIndex<ReduceMinOp>};
  table["aten.argmax.default"] = {one, lowerArgExtreme<true>};
  table["aten.argmin.default"] = {one, lowerArgExtreme<false>};
  table["aten.mean.default"] =
      table["aten.mean.dim"] = {many, lowerMean, kTakesEmpty};
  for (std::string overload : {"default", "dim", "dims"})
    table["aten.any." + overload] = {many, lowerAny, kTakesEmpty};
  table["aten.var.correction"] = table["aten.var_mean.correction"] = {
      "Tensor self, dim[]? dim, Scalar? correction, bool? keepdim", lowerVar,
      kTakesEmpty};
}
