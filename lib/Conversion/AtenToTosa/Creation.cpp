//===- Creation.cpp - New tensors, copies and casts -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

static LogicalResult fill(Node &n, StringRef name) {
  SplatElementsAttr value;
  matchPattern(n.as(name, n.resultDtype(), {}), m_Constant(&value));
  return n.setResult(
      n.constant(value.resizeSplat(value.getType().clone(n.resultShape()))));
}

static LogicalResult lowerFull(Node &n) { return fill(n, "fill_value"); }
static LogicalResult lowerScalarTensor(Node &n) { return fill(n, "s"); }

static LogicalResult lowerArange(Node &n) {
  constexpr int64_t kLargest = int64_t(1) << 24;
  int64_t count = ShapedType::getNumElements(n.resultShape());
  if (count > kLargest)
    return n.refuse("it is kept as a constant, of at most " + Twine(kLargest) +
                    " elements");
  Type type = getStorageType(n.resultDtype());
  // PyTorch truncates the bounds of an integer range.
  auto toInteger = [&](StringRef name) {
    return isa<IntegerType>(n.dtype(name))
               ? APInt(64, n.integer(name), /*isSigned=*/true)
               : llvm::APIntOps::RoundDoubleToAPInt(n.real(name), 64);
  };

  auto tensorType = RankedTensorType::get(n.resultShape(), type);
  if (auto floatType = dyn_cast<FloatType>(type)) {
    SmallVector<APFloat, 0> values;
    for (int64_t i = 0; i < count; ++i) {
      bool losesInfo = false;
      values.emplace_back(n.real("start") + n.real("step") * double(i))
          .convert(floatType.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                   &losesInfo);
    }
    return n.setResult(n.constant(DenseElementsAttr::get(tensorType, values)));
  }
  SmallVector<APInt, 0> values;
  APInt next = toInteger("start"), step = toInteger("step");
  for (int64_t i = 0; i < count; ++i, next += step)
    values.push_back(next.trunc(type.getIntOrFloatBitWidth()));
  return n.setResult(n.constant(DenseElementsAttr::get(tensorType, values)));
}

/// Strides are not part of a value, so a copy is at most a cast.
static LogicalResult copy(Node &n, StringRef name) {
  Layout layout = n.layout(name);
  return n.setResult(n.as(name, n.resultDtype(), layout), layout);
}

static LogicalResult lowerCopyInto(Node &n) {
  Layout layout = n.resultLayout();
  return n.setResult(n.as("src", n.resultDtype(), layout), layout);
}

static LogicalResult lowerDropout(Node &n) {
  if (n.real("p") != 0 && (!n.has("train") || n.flag("train")))
    return n.refuse("it belongs to training; call model.eval() first");
  Layout layout = n.layout("input");
  return failure(failed(n.setResult(n.stored("input", layout), layout)) ||
                 failed(n.fill(1, 1)));
}

/// TOSA cannot raise, but it does not allow a lookup out of range either.
static LogicalResult lowerAssertion(Node &n) {
  Value holds =
      n.as("self", n.getI1Type(), getPlainLayout(n.shape("self").size()));
  if (countElements(holds) != 1)
    return n.refuse("its condition must have one element");
  Value fails = n.unary<tosa::LogicalNotOp>(n.reshape(holds, {1, 1}));
  // A table of one element would be folded, whatever the index.
  Value index = n.scale(n.cast(fails, n.getI32Type()), 2);
  n.setGuard(n.gather(n.splat(n.getI1Type(), {1, 2, 1}, 1), index));
  return success();
}

void aten::addCreationLowerings(LoweringTable &table) {
  for (StringRef target :
       {"aten.empty.memory_format", "aten.empty_permuted.default",
        "aten.empty_strided.default", "aten.new_empty_strided.default"})
    table[target] = {"int[] size", [](Node &n) { return n.fill(0); }};
  table["aten.native_dropout.default"] = {"Tensor input, Scalar p, bool? train",
                                          lowerDropout};
  table["aten.full.default"] = {"Scalar fill_value", lowerFull};
  table["aten.full_like.default"] = {"Scalar fill_value", lowerFull};
  table["aten.scalar_tensor.default"] = {"Scalar s", lowerScalarTensor};
  table["aten.arange.start_step"] = {"Scalar start, Scalar step", lowerArange};
  table["aten.copy.default"] = {"Tensor src", lowerCopyInto};
  for (StringRef target : {"aten._to_copy.default", "aten.alias.default",
                           "aten.clone.default", "aten.detach.default",
                           "aten.lift_fresh_copy.default", "operator.getitem"})
    table[target] = {"Tensor self", [](Node &n) { return copy(n, "self"); }};
  table["prims.convert_element_type.default"] = {
      "Tensor a", [](Node &n) { return copy(n, "a"); }};
  // Export checked this against the static types when it made the graph.
  table["aten._assert_tensor_metadata.default"] = {
      "", [](Node &) { return success(); }};
  table["aten._assert_async.default"] =
      table["aten._assert_async.msg"] = {"Tensor self", lowerAssertion};
}
