//===- Counting.cpp - Searches and histograms -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Combiner.h"
#include "Lowerings.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

static Term countAlong(const Term &flags, int64_t axis) {
  return reduce(Combiner::Sum, flags.to(flags.getBuilder().getI32Type()), axis);
}

/// A value's place in a sorted row is the number of entries before it, so the
/// order of the row, and its `sorter`, do not matter.
static LogicalResult lowerSearch(Node &n) {
  StringRef sorted = n.has("boundaries") ? "boundaries" : "sorted_sequence";
  if (!n.isTensor(sorted) || n.shape(sorted).empty())
    return n.refuse("it has no row to search");
  Type dtype = n.commonDtype("self", sorted);
  Value entries =
      n.widened(sorted, dtype, getPlainLayout(n.shape(sorted).size()));
  Value values =
      n.widened("self", dtype, getPlainLayout(n.resultShape().size()));
  int64_t size = getShape(entries).back(), rows = countElements(entries) / size;
  Term entry(n, n.reshape(entries, {rows, size, 1}));
  Term value(n, n.reshape(values, {rows, 1, countElements(values) / rows}));
  bool isRight = n.flag("right") || n.string("side") == "right";
  Term isBefore = isRight ? entry <= value : entry < value;
  if (value.isFloat())
    isBefore = isBefore | isNan(value);
  return n.setResult(n.reshape(countAlong(isBefore, 1), n.resultShape()));
}

/// Each place of the result belongs to the element whose repeats reach past it.
static LogicalResult lowerRepeatIndices(Node &n) {
  if (n.shape("repeats").size() != 1 || n.resultShape().size() != 1)
    return n.refuse("its operand is not a vector");
  Term repeats(n, n.reshape(n.stored("repeats"), {n.shape("repeats")[0], 1}));
  Term ends = scan(Combiner::Sum, repeats.to(n.getI32Type()), 0);
  Term hasEnded = ends <= Term(n, n.iota(n.resultShape()[0], 2, 1));
  return n.setResult(n.reshape(countAlong(hasEnded, 0), n.resultShape()));
}

static LogicalResult lowerHistogram(Node &n) {
  Value input = n.asF32("self");
  Term x(n, n.reshape(input, {countElements(input), 1}));
  Term low = x.like(n.real("min")), high = x.like(n.real("max"));
  if (n.real("min") == n.real("max")) {
    low = reduce(Combiner::Min, x, 0);
    high = reduce(Combiner::Max, x, 0);
    Term margin = where(low == high, x.like(1), 0);
    low = low - margin;
    high = high + margin;
  }
  int64_t bins = ShapedType::getNumElements(n.resultShape());
  Term scaled = (x - low) * double(bins);
  Term bin = min(floor(scaled / (high - low)), double(bins - 1));
  Term isAbove = x >= low;
  bin = where(isAbove & (x <= high), bin, -1).to(n.getI32Type());
  Term counts = countAlong(bin == Term(n, n.iota(bins, 2, 1)), 0);
  return n.setResult(n.reshape(counts, bins));
}

void aten::addCountingLowerings(LoweringTable &table) {
  for (std::string overload : {"Tensor", "Scalar"})
    table["aten.bucketize." + overload] =
        table["aten.searchsorted." + overload] = {
            "Value self, Tensor? boundaries, Tensor? sorted_sequence, bool "
            "right, str? side",
            lowerSearch};
  table["aten.repeat_interleave.Tensor"] = {"Tensor repeats",
                                            lowerRepeatIndices};
  table["aten.histc.default"] = {"Tensor self, Scalar min, Scalar max",
                                 lowerHistogram};
}
