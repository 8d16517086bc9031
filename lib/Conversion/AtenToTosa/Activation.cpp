//===- Activation.cpp - Functions of one tensor ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Math.h"

#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

/// Applies `function` to `self` in the result's compute type.
static LogicalResult map(Node &n, function_ref<Value(Value)> function) {
  Layout layout = n.layout("self");
  return n.setResult(function(n.widened("self", n.resultDtype(), layout)),
                     layout);
}

static bool isFloat(Value value) { return getElementType(value).isF32(); }

template <typename OpTy>
static LogicalResult lowerUnary(Node &n) {
  return map(n, [&](Value x) { return n.unary<OpTy>(x); });
}

template <typename OpTy>
static LogicalResult lowerRounding(Node &n) {
  return map(n, [&](Value x) { return isFloat(x) ? n.unary<OpTy>(x) : x; });
}

static LogicalResult lowerTrunc(Node &n) {
  return map(n, [&](Value x) { return isFloat(x) ? truncate(n, x) : x; });
}

static LogicalResult lowerRound(Node &n) {
  int64_t decimals = n.has("decimals") ? n.integer("decimals") : 0;
  double factor = std::pow(10.0, std::abs(double(decimals)));
  return map(n, [&](Value value) -> Value {
    Term x(n, value);
    if (!x.isFloat())
      return x;
    return decimals < 0 ? roundToEven(x / factor) * factor
                        : roundToEven(x * factor) / factor;
  });
}

static LogicalResult lowerSign(Node &n) {
  return map(n, [&](Value value) {
    Term x(n, value), isNegative = x < 0;
    Term otherwise = where(x > 0, x.like(1), 0);
    return where(isNegative, -1, otherwise);
  });
}

static LogicalResult lowerSignBit(Node &n) {
  Layout layout = n.layout("self");
  Term x(n, n.widened("self", n.dtype("self"), layout));
  return n.setResult(x.isFloat() ? hasSignBit(x) : x < 0, layout);
}

static LogicalResult lowerNeg(Node &n) {
  return map(n, [&](Value x) { return n.negate(x); });
}

/// The identity keeps the JIT from taking a product with it for a division,
/// which rounds otherwise.
static LogicalResult lowerReciprocal(Node &n) {
  return map(n, [&](Value x) {
    return n.unary<tosa::IdentityOp>(n.unary<tosa::ReciprocalOp>(x));
  });
}

static LogicalResult lowerSqrt(Node &n) {
  return map(n, [&](Value x) { return sqrt(Term(n, x)); });
}

static Value clampFloat(Node &n, Value x, double low, double high) {
  return n.make<tosa::ClampOp>(getShape(x), n.getF32Type(), x,
                               n.getFloatAttr(n.getF32Type(), low),
                               n.getFloatAttr(n.getF32Type(), high));
}

static LogicalResult lowerRelu(Node &n) {
  return map(n, [&](Value x) {
    return isFloat(x) ? clampFloat(n, x, 0, HUGE_VAL)
                      : n.binary<tosa::MaximumOp>(x, n.scalarLike(x, 0));
  });
}

/// A number beyond the range of an integer dtype bounds nothing, or fails.
static bool isBound(Node &n, StringRef name, bool isUpper) {
  auto dtype = dyn_cast<IntegerType>(n.resultDtype());
  if (!n.has(name) || n.isTensor(name) || !dtype || dtype.isInteger(1))
    return n.has(name);
  unsigned width = dtype.getWidth();
  double lowest = dtype.isUnsigned() ? 0 : double(llvm::minIntN(width));
  double highest = dtype.isUnsigned() ? double(llvm::maxUIntN(width))
                                      : double(llvm::maxIntN(width));
  double bound = std::trunc(n.real(name));
  if (isUpper ? bound < lowest : bound > highest)
    (void)n.refuse("'" + name + "' does not fit in its dtype");
  return isUpper ? bound <= highest : bound >= lowest;
}

static LogicalResult clampBetween(Node &n, StringRef min, StringRef max) {
  Layout layout = n.resultLayout();
  Value x = n.widened("self", n.resultDtype(), layout);
  if (isFloat(x) && !n.isTensor(min) && !n.isTensor(max)) {
    double low = n.has(min) ? n.real(min) : -HUGE_VAL;
    double high = n.has(max) ? n.real(max) : HUGE_VAL;
    // TOSA forbids bounds that are crossed or NaN; PyTorch defines them.
    if (low <= high)
      return n.setResult(clampFloat(n, x, low, high), layout);
  }
  if (isBound(n, min, /*isUpper=*/false))
    x = n.binary<tosa::MaximumOp>(x, n.widened(min, n.resultDtype(), layout));
  if (isBound(n, max, /*isUpper=*/true))
    x = n.binary<tosa::MinimumOp>(x, n.widened(max, n.resultDtype(), layout));
  return n.setResult(x, layout);
}

static LogicalResult lowerClamp(Node &n) {
  return clampBetween(n, "min", "max");
}

static LogicalResult lowerHardtanh(Node &n) {
  return clampBetween(n, "min_val", "max_val");
}

static LogicalResult lowerLeakyRelu(Node &n) {
  return map(n, [&](Value x) {
    Value positive = n.compare<tosa::GreaterOp>(x, n.scalarLike(x, 0));
    return n.select(positive, x, n.scale(x, n.real("negative_slope")));
  });
}

static LogicalResult lowerGelu(Node &n) {
  using llvm::numbers::pi;
  return map(n, [&](Value x) {
    Value curve;
    if (n.string("approximate") == "tanh") {
      Value cubic = n.add(x, n.scale(n.mul(n.mul(x, x), x), 0.044715));
      curve = n.unary<tosa::TanhOp>(n.scale(cubic, std::sqrt(2 / pi)));
    } else {
      curve = n.unary<tosa::ErfOp>(n.scale(x, std::sqrt(0.5)));
    }
    Value gate = n.add(curve, n.scalarLike(x, 1));
    return n.mul(n.scale(x, 0.5), gate);
  });
}

void aten::addActivationLowerings(LoweringTable &table) {
  StringRef self = "Tensor self";
  table["aten.abs.default"] = {self, lowerUnary<tosa::AbsOp>};
  table["aten.cos.default"] = {self, lowerUnary<tosa::CosOp>};
  table["aten.erf.default"] = {self, lowerUnary<tosa::ErfOp>};
  table["aten.exp.default"] = {self, lowerUnary<tosa::ExpOp>};
  table["aten.log.default"] = {self, lowerUnary<tosa::LogOp>};
  table["aten.reciprocal.default"] = {self, lowerReciprocal};
  table["aten.rsqrt.default"] = {self, lowerUnary<tosa::RsqrtOp>};
  table["aten.sigmoid.default"] = {self, lowerUnary<tosa::SigmoidOp>};
  table["aten.sin.default"] = {self, lowerUnary<tosa::SinOp>};
  table["aten.tanh.default"] = {self, lowerUnary<tosa::TanhOp>};
  table["aten.ceil.default"] = {self, lowerRounding<tosa::CeilOp>};
  table["aten.floor.default"] = {self, lowerRounding<tosa::FloorOp>};
  table["aten.trunc.default"] = {self, lowerTrunc};
  table["aten.round.default"] = {self, lowerRound};
  table["aten.round.decimals"] = {"Tensor self, int decimals", lowerRound};
  table["aten.sign.default"] = {self, lowerSign};
  table["aten.signbit.default"] = {self, lowerSignBit};
  table["aten.neg.default"] = {self, lowerNeg};
  table["aten.relu.default"] = {self, lowerRelu};
  table["aten.sqrt.default"] = {self, lowerSqrt};
  table["aten.clamp.default"] = table["aten.clamp.Tensor"] = {
      "Tensor self, Value? min, Value? max", lowerClamp};
  table["aten.hardtanh.default"] = {
      "Tensor self, Scalar min_val, Scalar max_val", lowerHardtanh};
  table["aten.leaky_relu.default"] = {"Tensor self, Scalar negative_slope",
                                      lowerLeakyRelu};
  table["aten.gelu.default"] = {"Tensor self, str? approximate", lowerGelu};
}
