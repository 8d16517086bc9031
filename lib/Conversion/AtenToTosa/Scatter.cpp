//===- Scatter.cpp - Writes by indices and by masks -----------------------===//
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

/// With nothing to write, the result is the operand.
static LogicalResult keepSelf(Node &n) {
  Layout layout = n.layout("self");
  return n.setResult(n.stored("self", layout), layout);
}

static Term widen(Node &n, Value stored) {
  Type dtype = n.resultDtype();
  return {n, convert(n, stored, dtype, getComputeType(dtype))};
}

static Value narrow(Node &n, Value wide) {
  return convert(n, wide, getElementType(wide), n.resultDtype());
}

/// Returns `values` with all `updates` of each row combined into it.
static Value accumulate(Node &n, Rows &rows, Value values, Value updates,
                        Combiner combiner) {
  Term old = widen(n, values);
  bool includesSelf = !n.has("include_self") || n.flag("include_self");
  // A product must start from the old value, or a zero there could come too
  // late to keep it from overflowing.
  bool startsOld = includesSelf && combiner != Combiner::Sum;
  Term incoming = rows.collect(combiner, widen(n, updates), getShape(values),
                               startsOld ? Value(old) : Value());
  Term result = includesSelf && !startsOld ? old + incoming : incoming;
  bool isMean = n.string("reduce") == "mean";
  if (includesSelf && !isMean)
    return narrow(n, result);

  Value ones = n.splat(getElementType(old), getShape(updates), 1);
  Term hits = rows.collect(Combiner::Sum, ones, getShape(values));
  if (!includesSelf)
    result = where(hits > 0, incoming, old);
  if (!isMean)
    return narrow(n, result);
  // The sum has the result's dtype, and a mean of integers rounds down.
  Term sum = widen(n, narrow(n, result));
  Term divisor = includesSelf ? hits + 1 : max(hits, 1);
  Term mean = sum / divisor;
  if (!mean.isFloat()) {
    Term isHigh = mean * divisor > sum;
    mean = where(isHigh, mean - 1, mean);
  }
  return narrow(n, mean);
}

/// Whether a scatter along an inner dimension can leave `self` in its layout,
/// as a cache must be left. Each element is then a row of its own.
static bool scattersInOrder(Node &n) {
  Shape self(n.shape("self")), index(n.shape("index"));
  size_t dim = n.dim("dim");
  if (dim + 1 >= self.size() || index.size() != self.size() ||
      !llvm::is_sorted(n.layout("self")) || !n.dtype("index").isInteger(64))
    return false;
  index[dim] = self[dim];
  return index == self && llvm::isInt<32>(computeProduct(self));
}

/// With the indexed dimension last, all the others form the batch.
static LogicalResult scatterAlong(Node &n, std::optional<Combiner> combiner) {
  if (n.isEmpty("index"))
    return keepSelf(n);
  StringRef source = n.has("src") ? "src" : "value";
  bool isInOrder = !combiner && scattersInOrder(n);
  Layout layout = isInOrder ? n.layout("self")
                            : moveToBack(n.shape("self").size(), n.dim("dim"));
  Value index = n.stored("index", layout);
  ArrayRef<int64_t> shape = getShape(index);
  Value updates = n.as(source, n.resultDtype(), layout);
  if (n.isTensor(source))
    for (auto [axis, size] : llvm::enumerate(shape))
      updates = n.take(updates, int64_t(axis), 0, size);
  updates = n.broadcast(updates, shape);

  if (isInOrder && n.getRefusal().empty()) {
    int64_t dim = n.dim("dim"), size = n.shape("self")[dim];
    int64_t batch = computeProduct(shape.take_front(dim)),
            inner = computeProduct(shape.drop_front(dim + 1));
    // An index out of range stays so, and its product cannot overflow.
    Term row =
        min(max(Term(n, n.reshape(index, {batch, shape[dim], inner})), -1),
            double(size));
    Term within(n, n.iota(inner, 3, 2));
    Term start = row * double(inner);
    Rows elements(n, batch, size * inner, start + within.to(n.getI64Type()));
    return n.setResult(elements.write(n.stored("self"), updates));
  }

  // The index may cover only a corner of the operand.
  SmallVector<Value> corners = {n.stored("self", layout)};
  for (auto [axis, size] : llvm::enumerate(shape.drop_back()))
    corners.push_back(n.take(corners.back(), int64_t(axis), 0, size));
  if (!n.getRefusal().empty())
    return failure();
  Value x = corners.pop_back_val();
  Rows rows(n, computeProduct(shape.drop_back()), getShape(x).back(), index);
  x = combiner ? accumulate(n, rows, x, updates, *combiner)
               : rows.write(x, updates);
  while (!corners.empty()) {
    Value whole = corners.pop_back_val();
    x = n.overwrite(whole, x, int64_t(corners.size()), 0);
  }
  return n.setResult(x, layout);
}

/// Whole slices along one dimension are the rows.
static LogicalResult reduceIntoSlices(Node &n,
                                      std::optional<Combiner> combiner) {
  Layout layout = moveToFront(n.shape("self").size(), n.dim("dim"));
  Value x = n.stored("self", layout), updates = n.stored("source", layout);
  Value index = n.stored("index");
  if (!combiner || getShape(updates).front() != countElements(index) ||
      getShape(updates).drop_front() != getShape(x).drop_front())
    return n.refuse("the shapes of its operands do not fit");
  Rows rows(n, 1, getShape(x).front(), index);
  return n.setResult(accumulate(n, rows, x, updates, *combiner), layout);
}

template <LogicalResult (*lower)(Node &, std::optional<Combiner>)>
static LogicalResult withCombiner(Node &n) {
  if (!n.has("reduce"))
    return lower(n, std::nullopt);
  auto combiner =
      llvm::StringSwitch<std::optional<Combiner>>(n.string("reduce"))
          .Cases({"add", "sum", "mean"}, Combiner::Sum)
          .Cases({"multiply", "prod"}, Combiner::Product)
          .Cases({"amax", "max"}, Combiner::Max)
          .Cases({"amin", "min"}, Combiner::Min)
          .Default(std::nullopt);
  if (!combiner)
    return n.refuse("'" + n.string("reduce") + "' is not a reduction");
  return lower(n, combiner);
}

/// For each element of `mask`, in order, how many before it are set; 0 where it
/// is not set itself.
static Value numberSetElements(Node &n, Value mask) {
  Term flags(n, n.reshape(mask, countElements(mask)));
  Term counts = scan(Combiner::Sum, flags.to(n.getI32Type()), 0);
  return where(flags, counts - 1, 0);
}

static LogicalResult lowerMaskedScatter(Node &n) {
  if (n.isEmpty("source"))
    return keepSelf(n);
  Layout plain = getPlainLayout(n.resultShape().size());
  Value mask = n.broadcast(n.as("mask", n.getI1Type(), plain), n.resultShape());
  Value source = n.stored("source");
  Value taken = Rows(n, 1, countElements(source), numberSetElements(n, mask))
                    .read(source, n.resultShape());
  return n.setResult(n.select(mask, taken, n.stored("self", plain)));
}

/// `values` in `layout`, of which PyTorch ignores leading dimensions of one.
static Value getValues(Node &n, const Layout &layout) {
  ArrayRef<int64_t> shape = n.shape("values");
  Value values = n.as("values", n.resultDtype(), getPlainLayout(shape.size()));
  values = n.reshape(values, shape.take_back(layout.size()));
  return n.transpose(n.toRank(values, layout.size()), layout);
}

/// `self[mask] = values`, where the mask starts at the dimension `first`.
static LogicalResult putByMask(Node &n, Value argument, int64_t first) {
  size_t rank = n.shape("self").size(), maskRank = getShape(argument).size();
  if (first + maskRank > rank)
    return n.refuse("its indices do not fit its operand");
  Layout layout = moveToFront(
      rank, llvm::to_vector(llvm::seq(first, first + int64_t(maskRank))));
  Value x = n.stored("self", layout);
  Value mask = convert(n, n.stored(argument, getPlainLayout(maskRank)),
                       getElementType(argument), n.getI1Type());

  Value values = getValues(n, moveToFront(rank - maskRank + 1, first));
  Shape shape(getShape(values).drop_front());
  int64_t count = getShape(values).front();
  if (count == 1) {
    shape.insert(shape.begin(), maskRank, 1);
    values = n.reshape(values, shape);
  } else {
    llvm::append_range(shape = Shape(getShape(mask)),
                       getShape(values).drop_front());
    values = Rows(n, 1, count, numberSetElements(n, mask)).read(values, shape);
  }
  if (n.flag("accumulate")) {
    Term old = widen(n, x);
    values = narrow(n, old + widen(n, values));
  }
  Shape flags(getShape(mask));
  flags.resize(rank, 1);
  return n.setResult(n.select(n.reshape(mask, flags), values, x), layout);
}

static LogicalResult lowerIndexPut(Node &n) {
  SmallVector<Value> indices = n.arguments("indices");
  auto given = llvm::filter_to_vector(indices, [](Value v) { return !!v; });
  if (n.isEmpty("values") ||
      llvm::any_of(given, [](Value index) { return !countElements(index); }))
    return keepSelf(n);
  if (given.size() == 1 &&
      getElementType(given[0]).getIntOrFloatBitWidth() < 32)
    return putByMask(n, given[0],
                     llvm::find(indices, given[0]) - indices.begin());

  // A cache can be updated in place only if it keeps its layout.
  FailureOr<Subscript> subscript =
      Subscript::read(n, /*keepsOrder=*/!n.flag("accumulate") &&
                             llvm::is_sorted(n.layout("self")));
  if (failed(subscript))
    return failure();
  auto &[layout, rows, shape, selectedLayout] = *subscript;
  Value updates = n.broadcast(getValues(n, selectedLayout), shape);
  Value x = n.stored("self", layout);
  return n.setResult(n.flag("accumulate")
                         ? accumulate(n, rows, x, updates, Combiner::Sum)
                         : rows.write(x, updates),
                     layout);
}

void aten::addScatterLowerings(LoweringTable &table) {
  StringRef tensor = "Tensor self, dim dim, Tensor index, Tensor src, "
                     "str? reduce, bool? include_self";
  StringRef number =
      "Tensor self, dim dim, Tensor index, Scalar value, str? reduce";
  for (StringRef target :
       {"aten.scatter.src", "aten.scatter.reduce", "aten.scatter_reduce.two"})
    table[target] = {tensor, withCombiner<scatterAlong>, kTakesEmpty};
  table["aten.scatter.value"] = table["aten.scatter.value_reduce"] = {
      number, withCombiner<scatterAlong>, kTakesEmpty};
  table["aten.scatter_add.default"] = {
      tensor, [](Node &n) { return scatterAlong(n, Combiner::Sum); },
      kTakesEmpty};
  table["aten.index_reduce.default"] = {
      "Tensor self, dim dim, Tensor index, Tensor source, str reduce, bool "
      "include_self",
      withCombiner<reduceIntoSlices>};
  table["aten.masked_scatter.default"] = {
      "Tensor self, Tensor mask, Tensor source", lowerMaskedScatter,
      kTakesEmpty};
  table["aten.index_put.default"] = {
      "Tensor self, Tensor?[] indices, Tensor values, bool accumulate",
      lowerIndexPut, kTakesEmpty};
}
