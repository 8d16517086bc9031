//===- Transcendental.cpp - Functions that are composed of TOSA's ---------===//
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
using llvm::numbers::ln2;

/// Beyond this, the square of a number swallows a 1 beside it.
static constexpr double kLarge = 0x1p13;

template <Term (*function)(const Term &)>
static LogicalResult lowerFunction(Node &n) {
  Layout layout = n.layout("self");
  return n.setResult(function({n, n.asF32("self", layout)}), layout);
}

static Term tangent(const Term &x) {
  Term sine = x.apply<tosa::SinOp>();
  return sine / x.apply<tosa::CosOp>();
}

static Term getOtherLeg(const Term &x) {
  Term below = 1 - x;
  return sqrt(below * (1 + x));
}

static Term arcSine(const Term &x) { return atan2(x, getOtherLeg(x)); }
static Term arcCosine(const Term &x) { return atan2(getOtherLeg(x), x); }
static Term arcTangent(const Term &x) { return atan2(x, x.like(1)); }

/// Half of the exponential, which is finite a little longer than the whole.
static Term halfExponential(const Term &size) {
  Term root = exp(size * 0.5);
  return root * 0.5 * root;
}

static Term hyperbolicCosine(const Term &x) {
  Term half = halfExponential(abs(x));
  return half + 0.25 / half;
}

static Term hyperbolicSine(const Term &x) {
  Term size = abs(x);
  Term excess = expm1(size);
  Term nearZero = (excess + excess / (excess + 1)) * 0.5;
  Term isSmall = size < 20;
  return withSignOf(x, where(isSmall, nearZero, halfExponential(size)));
}

static Term areaSine(const Term &x) {
  Term size = abs(x);
  Term square = size * size;
  Term nearZero = log1p(size + square / (sqrt(square + 1) + 1));
  Term isLarge = size > kLarge;
  return withSignOf(x, where(isLarge, log(size) + ln2, nearZero));
}

static Term areaCosine(const Term &x) {
  Term excess = x - 1;
  Term nearOne = log1p(excess + sqrt(excess * (x + 1)));
  Term isLarge = x > kLarge;
  Term area = where(isLarge, log(x) + ln2, nearOne);
  return where(x < 1, NAN, area);
}

static Term areaTangent(const Term &x) {
  Term size = abs(x);
  Term twice = size + size;
  Term area = withSignOf(x, log1p(twice / (1 - size)) * 0.5);
  return where(size > 1, NAN, area);
}

/// Models round these, so a power of the base must give a whole number.
template <int base>
static Term logarithm(const Term &x) {
  Term estimate = log(x) * (1 / std::log(base));
  Term whole = roundToEven(estimate);
  // A subnormal power may be rounded to a number far from it.
  Term isNear = abs(whole - estimate) < 0x1p-14;
  return where(isNear & (pow(base, whole) == x), whole, estimate);
}

static Term powerOfTwo(const Term &x) { return pow(2, x); }

static LogicalResult lowerElu(Node &n) {
  Layout layout = n.layout("self");
  Term x(n, n.asF32("self", layout));
  double scale = n.real("scale");
  Term below = expm1(x * n.real("input_scale")) * (n.real("alpha") * scale);
  Term isPositive = x > 0;
  return n.setResult(where(isPositive, x * scale, below), layout);
}

void aten::addTranscendentalLowerings(LoweringTable &table) {
  StringRef self = "Tensor self";
  table["aten.acos.default"] = {self, lowerFunction<arcCosine>};
  table["aten.acosh.default"] = {self, lowerFunction<areaCosine>};
  table["aten.asin.default"] = {self, lowerFunction<arcSine>};
  table["aten.asinh.default"] = {self, lowerFunction<areaSine>};
  table["aten.atan.default"] = {self, lowerFunction<arcTangent>};
  table["aten.atanh.default"] = {self, lowerFunction<areaTangent>};
  table["aten.cosh.default"] = {self, lowerFunction<hyperbolicCosine>};
  table["aten.exp2.default"] = {self, lowerFunction<powerOfTwo>};
  table["aten.expm1.default"] = {self, lowerFunction<aten::expm1>};
  table["aten.log10.default"] = {self, lowerFunction<logarithm<10>>};
  table["aten.log1p.default"] = {self, lowerFunction<aten::log1p>};
  table["aten.log2.default"] = {self, lowerFunction<logarithm<2>>};
  table["aten.sinh.default"] = {self, lowerFunction<hyperbolicSine>};
  table["aten.tan.default"] = {self, lowerFunction<tangent>};
  table["aten.elu.default"] = {
      "Tensor self, Scalar alpha, Scalar scale, Scalar input_scale", lowerElu};
}
