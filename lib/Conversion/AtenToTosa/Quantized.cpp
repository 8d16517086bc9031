//===- Quantized.cpp - Quantizers, and the integer ops between them -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Quantized.h"

#include "Dtypes.h"
#include "Lowerings.h"
#include "Term.h"
#include "Window.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

//===----------------------------------------------------------------------===//
// Quantizers in float
//===----------------------------------------------------------------------===//

namespace {
/// The arguments of a quantizer, in f32 and in the layout of its input.
class Quantizer {
public:
  Quantizer(Node &n, StringRef input) : n(n), layout(n.layout(input)) {}

  /// Rounds `x` to steps of the scale, and keeps them within the range.
  Term toSteps(const Term &x) {
    Term steps = x * getInverseScale(), zero = getZeroPoint();
    Term bounded =
        min(max(steps, n.real("quant_min") - zero), n.real("quant_max") - zero);
    return bounded.to(n.getI32Type());
  }
  Term getScale() { return read("scale", "scales"); }
  Term getZeroPoint() { return read("zero_point", "zero_points"); }
  LogicalResult finish(Value result) { return n.setResult(result, layout); }

  Node &n;
  Layout layout;

private:
  Term read(StringRef name, StringRef plural);
  Term getInverseScale();
};
} // namespace

Term Quantizer::read(StringRef name, StringRef plural) {
  name = n.has(name) ? name : plural;
  Shape shape(layout.size(), 1);
  if (!n.isTensor(name))
    return {n, n.splat(n.getF32Type(), shape, n.has(name) ? n.real(name) : 0)};
  Value values = n.asF32(name);
  if (countElements(values) > 1) {
    auto rank = int64_t(layout.size());
    int64_t axis = n.has("axis") ? n.integer("axis") : rank;
    if (axis < -rank || axis >= rank ||
        n.resultShape().size() != layout.size() ||
        n.resultShape()[(axis + rank) % rank] != countElements(values)) {
      (void)n.refuse("'" + name + "' does not fit its axis");
      return {n, n.splat(n.getF32Type(), shape, 1)};
    }
    shape[getAxis(layout, (axis + rank) % rank)] = countElements(values);
  }
  return {n, n.reshape(values, shape)};
}

/// PyTorch multiplies by the inverse, which rounds otherwise than a division.
Term Quantizer::getInverseScale() {
  if (n.has("scale") && !n.isTensor("scale"))
    return {n, n.splat(n.getF32Type(), Shape(layout.size(), 1),
                       1 / n.real("scale"))};
  Value inverse = getScale().apply<tosa::ReciprocalOp>();
  return {n, tosa::IdentityOp::create(n, inverse.getType(), inverse)};
}

static LogicalResult lowerQuantize(Node &n) {
  Quantizer q(n, "input");
  Term steps = q.toSteps(Term(n, n.asF32("input", q.layout)));
  return q.finish(steps + q.getZeroPoint().to(n.getI32Type()));
}

static LogicalResult lowerDequantize(Node &n) {
  Quantizer q(n, "input");
  Term steps = Term(n, n.asF32("input", q.layout)) - q.getZeroPoint();
  return q.finish(steps * q.getScale());
}

static LogicalResult lowerFakeQuantize(Node &n) {
  Quantizer q(n, "self");
  Term x(n, n.asF32("self", q.layout));
  Term rounded = q.toSteps(x).to(n.getF32Type()) * q.getScale();
  if (!n.has("fake_quant_enabled"))
    return q.finish(rounded);
  Value isOn = n.as("fake_quant_enabled", n.getI1Type(),
                    getPlainLayout(std::max<size_t>(q.layout.size(), 1)));
  if (countElements(isOn) != 1)
    return n.refuse("'fake_quant_enabled' is not one number");
  return q.finish(
      where(Term(n, n.reshape(isOn, Shape(q.layout.size(), 1))), rounded, x));
}

//===----------------------------------------------------------------------===//
// The ops of etymon-fold-quantization
//===----------------------------------------------------------------------===//

static Value buildRescale(Node &n, Value input, ArrayRef<double> factors,
                          Type type, int64_t inputZero, int64_t outputZero) {
  // A factor is a multiplier of 31 bits and a shift. 48 bits take one of 15.
  bool isWide = getElementType(input).isInteger(48);
  int bits = isWide ? 15 : 31;
  SmallVector<APInt> multipliers;
  SmallVector<int8_t> shifts;
  for (double factor : factors) {
    int exponent = 0;
    std::frexp(factor, &exponent);
    int shift = std::clamp(bits - exponent, 2, 62);
    multipliers.emplace_back(
        bits + 1,
        std::min(std::llround(std::ldexp(factor, shift)), (1LL << bits) - 1));
    shifts.push_back(int8_t(shift));
  }
  Value multiplier = n.constant(
      DenseElementsAttr::get(RankedTensorType::get({int64_t(factors.size())},
                                                   n.getIntegerType(bits + 1)),
                             multipliers));
  Value shift = n.row<int8_t>(shifts, 1, 0);
  Value from = n.splatInt(getElementType(input), {1}, inputZero);
  Value to = n.splatInt(type, {1}, outputZero);
  return n.make<tosa::RescaleOp>(
      getShape(input), type, input, multiplier, shift, from, to,
      /*scale32=*/!isWide, tosa::RoundingMode::SINGLE_ROUND,
      /*per_channel=*/factors.size() > 1,
      /*input_unsigned=*/false, /*output_unsigned=*/false);
}

Type aten::getAccumulatorType(Value input) {
  return IntegerType::get(input.getContext(),
                          getElementType(input).isInteger(8) ? 32 : 48);
}

Value aten::narrowSums(Node &n, Value sums) {
  if (!getElementType(sums).isInteger(48))
    return sums;
  int shift = int(std::clamp<int64_t>(n.integer("shift"), 0, 47));
  return buildRescale(n, sums, std::ldexp(1.0, -shift), n.getI32Type(), 0, 0);
}

static LogicalResult lowerRescale(Node &n) {
  SmallVector<double> factors = n.reals("factors");
  Layout layout = n.layout("self");
  auto isFactor = [](double factor) { return factor >= 0 && factor < 0x1p29; };
  if (factors.empty() || !llvm::all_of(factors, isFactor) ||
      !isa<IntegerType>(n.dtype("self")) || !isa<IntegerType>(n.resultDtype()))
    return n.refuse("it needs integers, and factors from 0 to 2 to the 29th");
  if (factors.size() > 1 && !layout.empty() && layout.back() != n.dim("dim"))
    layout = getChannelsLast(layout.size(), n.dim("dim"));
  return n.setResult(buildRescale(n, n.stored("self", layout), factors,
                                  n.resultDtype(), n.integer("input_zp"),
                                  n.integer("output_zp")),
                     layout);
}

static LogicalResult lowerMatmul(Node &n) {
  Type type = promoteDtypes(n.dtype("self"), n.dtype("mat2"));
  if (!type.isSignlessInteger(8) && !type.isSignlessInteger(16))
    return n.refuse("it needs integers of 8 or 16 bits");
  Value lhs = n.as("self", type, getPlainLayout(3));
  Value rhs = n.as("mat2", type, getPlainLayout(3));
  Shape shape = {getShape(lhs)[0], getShape(lhs)[1], getShape(rhs)[2]};
  if (getShape(lhs)[2] != getShape(rhs)[1] || shape[0] != getShape(rhs)[0])
    return n.refuse("the shapes of its matrices do not fit");
  Value lhsZero = n.splatInt(type, {1}, n.integer("input_zp"));
  Value rhsZero = n.splatInt(type, {1}, n.integer("weight_zp"));
  Value sums =
      narrowSums(n, n.make<tosa::MatMulOp>(shape, getAccumulatorType(lhs), lhs,
                                           rhs, lhsZero, rhsZero));
  return n.setResult(
      n.reshape(sums, ArrayRef(shape).take_back(n.resultShape().size())));
}

static LogicalResult lowerClamp(Node &n) {
  Type type = n.dtype("self");
  int64_t lowest = n.integer("min"), highest = n.integer("max");
  auto fits = [&](int64_t bound) {
    return llvm::isIntN(type.getIntOrFloatBitWidth(), bound);
  };
  if (!type.isSignlessInteger() || !fits(lowest) || !fits(highest) ||
      lowest > highest)
    return n.refuse("it needs integers, and bounds that they can have");
  Layout layout = n.layout("self");
  Value input = n.stored("self", layout);
  // TOSA clamps only narrow integers.
  if (type.getIntOrFloatBitWidth() > 16)
    return n.setResult(
        min(max(Term(n, input), double(lowest)), double(highest)), layout);
  return n.setResult(n.make<tosa::ClampOp>(getShape(input), type, input,
                                           n.getIntegerAttr(type, lowest),
                                           n.getIntegerAttr(type, highest)),
                     layout);
}

static LogicalResult lowerTable(Node &n) {
  auto entries = llvm::to_vector_of<int8_t>(n.integers("table"));
  if (entries.size() != 256 || !n.dtype("self").isSignlessInteger(8))
    return n.refuse("it needs bytes, and 256 entries");
  Layout layout = n.layout("self");
  Value input = n.stored("self", layout), table = n.row<int8_t>(entries, 1, 0);
  return n.setResult(
      n.make<tosa::TableOp>(getShape(input), n.getI8Type(), input, table),
      layout);
}

static LogicalResult lowerFlipSignBit(Node &n) {
  if (!n.dtype("self").isInteger(8))
    return n.refuse("it needs bytes");
  Layout layout = n.layout("self");
  return n.setResult(Term(n, n.stored("self", layout)) ^ -128, layout);
}

void aten::addQuantizedLowerings(LoweringTable &table) {
  for (StringRef overload : {"default", "tensor"}) {
    constexpr StringLiteral kPerTensor =
        "Tensor input, Value scale, Value zero_point, int quant_min, int "
        "quant_max";
    table[("quantized_decomposed.quantize_per_tensor." + overload).str()] = {
        kPerTensor, lowerQuantize};
    table[("quantized_decomposed.dequantize_per_tensor." + overload).str()] = {
        kPerTensor, lowerDequantize};
  }
  constexpr StringLiteral kPerChannel =
      "Tensor input, Tensor scales, Value? zero_points, int axis, int "
      "quant_min, int quant_max";
  table["quantized_decomposed.quantize_per_channel.default"] = {kPerChannel,
                                                                lowerQuantize};
  table["quantized_decomposed.dequantize_per_channel.default"] = {
      kPerChannel, lowerDequantize};
  table["aten.fake_quantize_per_tensor_affine_cachemask.default"] = {
      "Tensor self, Scalar scale, int zero_point, int quant_min, int quant_max",
      lowerFakeQuantize};
  table["aten._fake_quantize_per_tensor_affine_cachemask_tensor_qparams."
        "default"] = {"Tensor self, Tensor scale, Tensor zero_point, Tensor "
                      "fake_quant_enabled, int quant_min, int quant_max",
                      lowerFakeQuantize};
  table["aten.fake_quantize_per_channel_affine_cachemask.default"] = {
      "Tensor self, Tensor scale, Tensor zero_point, int axis, int quant_min, "
      "int quant_max",
      lowerFakeQuantize};

  table["etymon.rescale"] = {
      "Tensor self, Scalar[] factors, dim dim, int input_zp, int output_zp",
      lowerRescale};
  table["etymon.matmul"] = {
      "Tensor self, Tensor mat2, int input_zp, int weight_zp, int shift",
      lowerMatmul};
  table["etymon.clamp"] = {"Tensor self, int min, int max", lowerClamp};
  table["etymon.table"] = {"Tensor self, int[] table", lowerTable};
  table["etymon.flip_sign_bit"] = {"Tensor self", lowerFlipSignBit};
}
