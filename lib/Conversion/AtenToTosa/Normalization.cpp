//===- Normalization.cpp - Norms and softmax ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

/// Shapes a vector to broadcast along dimension 1 of a tensor in `layout`.
static Value alongChannels(Node &n, Value vector, const Layout &layout) {
  Shape shape(layout.size(), 1);
  shape[getAxis(layout, 1)] = getShape(vector)[0];
  return n.reshape(vector, shape);
}

static Value getInverseDeviation(Node &n, Value variance) {
  return n.unary<tosa::RsqrtOp>(
      n.add(variance, n.scalarLike(variance, n.real("eps"))));
}

/// As in PyTorch, the statistics become one scale and one shift. They depend on
/// weights alone, so codegen computes them once.
static LogicalResult lowerBatchNorm(Node &n) {
  Layout layout = n.layout("input");
  if (layout.size() < 2)
    return n.refuse("its input has no channels");
  Value scale = getInverseDeviation(n, n.asF32("running_var", {0}));
  if (n.has("weight"))
    scale = n.mul(scale, n.asF32("weight", {0}));
  Value shift = n.mul(n.asF32("running_mean", {0}), scale);
  shift = n.has("bias") ? n.sub(n.asF32("bias", {0}), shift) : n.negate(shift);
  scale = alongChannels(n, scale, layout);
  shift = alongChannels(n, shift, layout);
  return n.setResult(n.add(n.mul(n.asF32("input", layout), scale), shift),
                     layout);
}

namespace {
struct Standardized {
  Value values, mean, variance;
  double count;
};
} // namespace

/// Normalises `x` over `axes`, and sets the results that hold the mean and the
/// inverse deviation.
static Standardized standardize(Node &n, Value x, ArrayRef<int64_t> axes) {
  double count = 1;
  for (int64_t axis : axes)
    count *= static_cast<double>(getShape(x)[axis]);
  auto average = [&](Value values) {
    return n.scale(n.reduce<tosa::ReduceSumOp>(values, axes), 1 / count);
  };
  Value mean = average(x);
  Value centered = n.sub(x, mean);
  Value variance = average(n.mul(centered, centered));
  Value inverse = getInverseDeviation(n, variance);
  for (auto [index, value] : {std::pair(1U, mean), std::pair(2U, inverse)})
    if (index < n.getNumResults() && n.isUsed(index))
      (void)n.setResult(n.reshape(value, n.resultShape(index)), {}, index);
  return {n.mul(centered, inverse), mean, variance, count};
}

static Value applyChannelWeights(Node &n, Value x, const Layout &layout) {
  if (n.has("weight"))
    x = n.mul(x, alongChannels(n, n.asF32("weight", {0}), layout));
  if (n.has("bias"))
    x = n.add(x, alongChannels(n, n.asF32("bias", {0}), layout));
  return x;
}

/// Uses the statistics of the input, as an instance norm does. Any results
/// after the third are the running statistics, updated.
static LogicalResult lowerBatchNormOfInput(Node &n) {
  Layout layout = n.layout("input");
  if (layout.size() < 2)
    return n.refuse("its input has no channels");
  Shape axes = getPlainLayout(layout.size());
  llvm::erase(axes, getAxis(layout, 1));
  auto [x, mean, variance, count] =
      standardize(n, n.asF32("input", layout), axes);
  auto update = [&](unsigned index, StringRef name, Value now, double weight) {
    Value old = n.scale(n.asF32(name), 1 - n.real("momentum"));
    now = n.scale(n.reshape(now, getShape(old)), weight * n.real("momentum"));
    (void)n.setResult(n.add(old, now), {}, index);
  };
  if (n.getNumResults() > 3 && n.isTensor("running_mean") &&
      n.isTensor("running_var")) {
    update(3, "running_mean", mean, 1);
    update(4, "running_var", variance, count / (count - 1));
  }
  return n.setResult(applyChannelWeights(n, x, layout), layout);
}

static LogicalResult lowerBatchNormWithUpdate(Node &n) {
  if (!n.has("training") || n.flag("training"))
    return lowerBatchNormOfInput(n);
  (void)n.setResult(n.stored("running_mean"), {}, 3);
  (void)n.setResult(n.stored("running_var"), {}, 4);
  return lowerBatchNorm(n);
}

static LogicalResult lowerLayerNorm(Node &n) {
  Layout plain = getPlainLayout(n.shape("input").size());
  ArrayRef<int64_t> axes =
      ArrayRef(plain).take_back(n.integers("normalized_shape").size());
  Value x = standardize(n, n.asF32("input"), axes).values;
  if (n.has("weight"))
    x = n.mul(x, n.asF32("weight", plain));
  if (n.has("bias"))
    x = n.add(x, n.asF32("bias", plain));
  return n.setResult(x);
}

static LogicalResult lowerGroupNorm(Node &n) {
  ArrayRef<int64_t> shape = n.shape("input");
  int64_t groups = n.integer("group");
  if (shape.size() < 2 || groups < 1)
    return n.refuse("its input has no groups of channels");
  int64_t size = ShapedType::getNumElements(shape.drop_front()) / groups;
  Value x = n.reshape(n.asF32("input"), {shape[0], groups, size});
  x = n.reshape(standardize(n, x, {2}).values, shape);
  return n.setResult(applyChannelWeights(n, x, getPlainLayout(shape.size())));
}

template <bool logarithmic>
static LogicalResult lowerSoftmax(Node &n) {
  Layout layout = n.layout("self");
  Shape axes;
  if (!layout.empty())
    axes.push_back(getAxis(layout, n.dim("dim")));
  Value x = n.asF32("self", layout);
  Value shifted = n.sub(x, n.reduce<tosa::ReduceMaxOp>(x, axes));
  Value powers = n.unary<tosa::ExpOp>(shifted);
  Value sum = n.reduce<tosa::ReduceSumOp>(powers, axes);
  return n.setResult(logarithmic
                         ? n.sub(shifted, n.unary<tosa::LogOp>(sum))
                         : n.mul(powers, n.unary<tosa::ReciprocalOp>(sum)),
                     layout);
}

void aten::addNormalizationLowerings(LoweringTable &table) {
  table["aten._native_batch_norm_legit_no_training.default"] = {
      "Tensor input, Tensor? weight, Tensor? bias, Tensor running_mean, "
      "Tensor running_var, Scalar eps",
      lowerBatchNorm};
  table["aten._native_batch_norm_legit_functional.default"] = {
      "Tensor input, Tensor? weight, Tensor? bias, Tensor running_mean, "
      "Tensor running_var, bool? training, Scalar momentum, Scalar eps",
      lowerBatchNormWithUpdate};
  table["aten._native_batch_norm_legit.no_stats"] = {
      "Tensor input, Tensor? weight, Tensor? bias, Scalar momentum, Scalar eps",
      lowerBatchNormOfInput};
  table["aten.native_layer_norm.default"] = {
      "Tensor input, int[] normalized_shape, Tensor? weight, Tensor? bias, "
      "Scalar eps",
      lowerLayerNorm};
  table["aten.native_group_norm.default"] = {
      "Tensor input, Tensor? weight, Tensor? bias, int group, Scalar eps",
      lowerGroupNorm};
  table["aten._softmax.default"] = {"Tensor self, dim dim",
                                    lowerSoftmax<false>};
  table["aten._log_softmax.default"] = {"Tensor self, dim dim",
                                        lowerSoftmax<true>};
}
