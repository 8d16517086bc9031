//===- FoldProducts.cpp - Convolutions and matrix products of integers ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Forms.h"

#include "etymon/Dialect/Tosa/TosaBuilder.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::quant;

using MaybeForm = std::optional<LinearForm>;

namespace {
/// A sum of products, whose channels lie along `axis` of the result.
struct Product {
  LinearForm input, weight;
  int64_t axis;
  /// The number of products in a sum.
  int64_t depth;
  /// Builds the sums, divided by two to the power `shift`. There is a bias for
  /// each channel, or none.
  function_ref<Value(ArrayRef<int64_t> bias, int64_t shift)> build;
};
} // namespace

static unsigned getBits(const LinearForm &form) {
  return getElementType(form.integers).getIntOrFloatBitWidth();
}

/// TOSA multiplies bytes, or 16 bits without zero points, into 48.
static bool canMultiply(const LinearForm &input, const LinearForm &weight) {
  auto isPlain = [](const LinearForm &form) {
    return !form.isClamped() && form.error == 0 && getBits(form) <= 16;
  };
  return isPlain(input) && isPlain(weight) && input.isPerTensor() &&
         (std::max(getBits(input), getBits(weight)) == 8 ||
          (!input.zeroPoint && !weight.zeroPoint));
}

static MaybeForm sumProducts(NodeRewriter &n, const Product &product,
                             ArrayRef<double> bias) {
  LinearForm sums;
  sums.axis = product.axis;
  sums.loc = n.getLoc();
  for (double scale : product.weight.scales)
    sums.scales.push_back(scale * product.input.scales.front());
  double reach = product.input.getReach() * product.weight.getReach() *
                 double(product.depth);
  double greatestBias = 0;
  SmallVector<int64_t> steps;
  for (auto [channel, addend] : llvm::enumerate(bias)) {
    double scale = sums.scales[channel % sums.scales.size()];
    double rounded = std::nearbyint(addend / scale);
    if (!(std::abs(rounded) < 0x1p46))
      return std::nullopt;
    steps.push_back(int64_t(rounded));
    greatestBias = std::max(greatestBias, std::abs(rounded));
    sums.error = std::max(sums.error, std::abs(rounded * scale - addend));
  }
  reach += greatestBias;

  int64_t shift = 0;
  bool isWide = std::max(getBits(product.input), getBits(product.weight)) > 8;
  if (reach >= (isWide ? 0x1p47 : 0x1p31))
    return std::nullopt;
  while (isWide && !fitsAccumulator(reach)) {
    reach /= 2;
    ++shift;
  }
  for (double &scale : sums.scales)
    scale = std::ldexp(scale, int(shift));
  sums.error += shift ? sums.getGreatestScale() / 2 : 0;
  sums.highest = int64_t(std::ceil(reach));
  sums.lowest = -sums.highest;
  sums.integers = product.build(steps, shift);
  return sums;
}

/// Returns the real numbers of a bias for each of `channels`, if they are
/// known.
static SmallVector<double, 1> readBias(Value bias, const Forms &forms,
                                       int64_t channels) {
  SmallVector<double, 1> values = readConstant(bias);
  if (const LinearForm *form = forms.findLinear(bias);
      form && !form->isClamped()) {
    values = readConstant(form->integers);
    for (auto [channel, value] : llvm::enumerate(values))
      value = (value - double(form->zeroPoint)) *
              form->scales[channel % form->scales.size()];
  }
  if (int64_t(values.size()) != channels || getShape(bias).empty() ||
      getShape(bias).back() != channels)
    values.clear();
  return values;
}

/// Has the users that stay in float read the sums too, and add the bias as it
/// is.
static Value replaceByFloats(NodeRewriter &n, const LinearForm &sums,
                             Value bias) {
  Value result = n.node.getResult(0);
  Shape along(getShape(result).size() - sums.axis, 1);
  along.front() = int64_t(sums.scales.size());
  Value scales = n.buildConstant(DenseElementsAttr::get(
      RankedTensorType::get(along, n.getF32Type()),
      ArrayRef<float>(llvm::to_vector_of<float>(sums.scales))));
  if (!bias)
    return n.replace("aten.mul.Tensor", {{"self", n.use(sums.integers)},
                                         {"other", n.use(scales)}});
  Value scaled =
      n.build("aten.mul.Tensor", result.getType(),
              {{"self", n.use(sums.integers)}, {"other", n.use(scales)}});
  if (along.size() > 1) {
    along.front() = countElements(bias);
    bias = n.build("aten.view.default",
                   RankedTensorType::get(along, getElementType(bias)),
                   {{"self", n.use(bias)}, {"size", n.getI64ArrayAttr(along)}});
  }
  return n.replace("aten.add.Tensor", {{"self", n.use(scaled)},
                                       {"other", n.use(bias)},
                                       {"alpha", n.getI64IntegerAttr(1)}});
}

static void fold(NodeRewriter &n, Forms &forms, const Product &product,
                 Value bias) {
  MaybeForm bare = sumProducts(n, product, {});
  if (!bare)
    return;
  Value result = n.node.getResult(0);
  MaybeForm whole = bare;
  if (bias) {
    auto values = readBias(bias, forms, getShape(result)[product.axis]);
    whole = values.empty() ? std::nullopt : sumProducts(n, product, values);
  }
  if (bare->error == 0)
    result = replaceByFloats(n, *bare, bias);
  if (whole)
    forms.linear[result] = *whole;
}

static Value buildConvolution(NodeRewriter &n, const LinearForm &input,
                              const LinearForm &weight, ArrayRef<int64_t> bias,
                              int64_t shift, NodeRewriter::Arguments window) {
  SmallVector<std::pair<StringRef, Attribute>> arguments = {
      {"input", n.use(input.integers)},
      {"weight", n.use(weight.integers)},
      {"bias", n.getI64ArrayAttr(bias)},
      {"input_zp", n.getI64IntegerAttr(input.zeroPoint)},
      {"weight_zp", n.getI64IntegerAttr(weight.zeroPoint)},
      {"shift", n.getI64IntegerAttr(shift)}};
  llvm::append_range(arguments, window);
  return n.build("etymon.convolution",
                 withElements(n.node.getResult(0), n.getI32Type()), arguments);
}

static void foldConvolution(NodeRewriter &n, Forms &forms) {
  const LinearForm *input = forms.findLinear(n.getTensor("input"));
  const LinearForm *weight = forms.findLinear(n.getTensor("weight"));
  if (!input || !weight || !canMultiply(*input, *weight) ||
      getBits(*weight) != 8 || getShape(weight->integers).size() < 3 ||
      getShape(n.node.getResult(0)).size() < 3)
    return;
  // A transposed weight has the output channels of one group second, so the
  // groups share their scales.
  bool isTransposed = n.getNumber("transposed") != 0;
  int64_t channels = getShape(n.node.getResult(0))[1];
  LinearForm filter = *weight;
  if (!filter.isPerTensor()) {
    if (filter.axis != int64_t(isTransposed))
      return;
    for (size_t channel = filter.scales.size(); channel < size_t(channels);
         ++channel)
      filter.scales.push_back(weight->scales[channel % weight->scales.size()]);
  }
  // Sums of 48 bits are narrowed one by one, before the taps are added up.
  if (isTransposed && getBits(*input) != 8)
    return;
  SmallVector<std::pair<StringRef, Attribute>> window = {
      {"transposed", n.getBoolAttr(isTransposed)}};
  for (StringRef name : {"stride", "padding", "dilation", "groups"}) {
    if (n.getNumbers(name).empty() || n.getTensor(name))
      return;
    window.emplace_back(name, n.node.getArgs().get(name));
  }
  auto build = [&](ArrayRef<int64_t> bias, int64_t shift) {
    return buildConvolution(n, *input, *weight, bias, shift, window);
  };
  int64_t depth =
      countElements(weight->integers) / std::max<int64_t>(channels, 1);
  fold(n, forms, {*input, filter, /*axis=*/1, depth, build},
       n.getTensor("bias"));
}

/// TOSA's own pool rounds at the scale of its input, which may be far coarser
/// than that of the result. A convolution with ones gives the exact sums.
static void foldAveragePool(NodeRewriter &n, Forms &forms) {
  const LinearForm *input = forms.findLinear(n.getTensor("self"));
  SmallVector<double, 1> kernel = n.getNumbers("kernel_size");
  SmallVector<double, 1> padding = n.getNumbers("padding");
  auto isZero = [](double number) { return number == 0; };
  auto isSize = [](double number) { return number >= 1 && number <= 4096; };
  if (!input || getShape(input->integers).size() != 4 ||
      getShape(n.node.getResult(0)).size() != 4 || kernel.empty() ||
      !llvm::all_of(kernel, isSize) || padding.empty() ||
      n.getNumber("ceil_mode") != 0 || !n.isNone("divisor_override") ||
      n.node.getInputs().size() != 1 ||
      (n.getNumber("count_include_pad") != 1 && !llvm::all_of(padding, isZero)))
    return;
  int64_t channels = getShape(input->integers)[1];
  Shape shape = {channels, 1, int64_t(kernel.front()), int64_t(kernel.back())};
  LinearForm ones;
  ones.scales = {1 / (kernel.front() * kernel.back())};
  ones.highest = 1;
  ones.integers = n.buildConstant(DenseElementsAttr::get(
      RankedTensorType::get(shape, n.getI8Type()), int8_t(1)));
  if (!canMultiply(*input, ones))
    return;
  DictionaryAttr args = n.node.getArgs();
  auto build = [&](ArrayRef<int64_t> bias, int64_t shift) {
    return buildConvolution(
        n, *input, ones, bias, shift,
        {{"stride",
          args.get(n.getNumbers("stride").empty() ? "kernel_size" : "stride")},
         {"padding", args.get("padding")},
         {"dilation", n.getI64ArrayAttr({1})},
         {"transposed", n.getBoolAttr(false)},
         {"groups", n.getI64IntegerAttr(channels)}});
  };
  if (MaybeForm sums = sumProducts(
          n, {*input, ones, /*axis=*/1, shape[2] * shape[3], build}, {}))
    forms.linear[n.node.getResult(0)] = *sums;
}

static void foldMatmul(NodeRewriter &n, Forms &forms, StringRef lhsName,
                       Value bias) {
  const LinearForm *lhs = forms.findLinear(n.getTensor(lhsName));
  const LinearForm *rhs = forms.findLinear(n.getTensor("mat2"));
  Value result = n.node.getResult(0);
  auto last = int64_t(getShape(result).size()) - 1;
  if (!lhs || !rhs || last < 1 || !canMultiply(*lhs, *rhs) ||
      getShape(lhs->integers).empty() ||
      (!rhs->isPerTensor() && rhs->axis != last))
    return;
  auto build = [&](ArrayRef<int64_t> addends, int64_t shift) {
    Type type = withElements(result, n.getI32Type());
    Value sums = n.build("etymon.matmul", type,
                         {{"self", n.use(lhs->integers)},
                          {"mat2", n.use(rhs->integers)},
                          {"input_zp", n.getI64IntegerAttr(lhs->zeroPoint)},
                          {"weight_zp", n.getI64IntegerAttr(rhs->zeroPoint)},
                          {"shift", n.getI64IntegerAttr(shift)}});
    if (addends.empty())
      return sums;
    Value row = n.buildConstant(n.getI32TensorAttr(llvm::map_to_vector(
        addends, [&](int64_t each) { return int32_t(each >> shift); })));
    return n.build("aten.add.Tensor", type,
                   {{"self", n.use(sums)},
                    {"other", n.use(row)},
                    {"alpha", n.getI64IntegerAttr(1)}});
  };
  fold(n, forms, {*lhs, *rhs, last, getShape(lhs->integers).back(), build},
       bias);
}

void etymon::quant::foldProduct(NodeRewriter &n, Forms &forms) {
  StringRef target = n.node.getTarget();
  if (target == "aten.convolution.default")
    foldConvolution(n, forms);
  else if (target == "aten.avg_pool2d.default")
    foldAveragePool(n, forms);
  else if (target == "aten.mm.default" || target == "aten.bmm.default")
    foldMatmul(n, forms, "self", nullptr);
  else if (target == "aten.addmm.default" && n.getTensor("self") &&
           n.getNumber("alpha") == 1 && n.getNumber("beta") == 1)
    foldMatmul(n, forms, "mat1", n.getTensor("self"));
}
