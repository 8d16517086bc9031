//===- Arithmetic.cpp - Functions of two tensors --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

/// As in PyTorch, a number keeps f32's precision beside a narrower float, and
/// so does a 0-d tensor that is a factor or a divisor.
static Value getOperand(Node &n, StringRef name, bool isFactor = false) {
  bool isNumber = !n.isTensor(name) || (isFactor && n.shape(name).empty());
  if (isNumber && isa<FloatType>(n.resultDtype()))
    return n.asF32(name, n.resultLayout());
  return n.widened(name, n.resultDtype(), n.resultLayout());
}

static LogicalResult combine(Node &n, bool isProduct,
                             function_ref<Value(Value, Value)> function) {
  Value lhs = getOperand(n, "self");
  Value rhs = getOperand(n, "other", isProduct);
  return n.setResult(function(lhs, rhs), n.resultLayout());
}

template <typename OpTy>
static LogicalResult lowerBinary(Node &n) {
  return combine(n, /*isProduct=*/false, [&](Value lhs, Value rhs) {
    if (n.has("alpha") && n.real("alpha") != 1)
      rhs = n.mul(rhs, getOperand(n, "alpha"));
    return n.binary<OpTy>(lhs, rhs);
  });
}

static LogicalResult lowerMul(Node &n) {
  return combine(n, /*isProduct=*/true,
                 [&](Value lhs, Value rhs) { return n.mul(lhs, rhs); });
}

/// `tosa.intdiv` rounds toward zero, which is one too high where the division
/// is inexact and the signs differ.
static Value floorDivide(Node &n, Value lhs, Value rhs) {
  Value quotient = n.binary<tosa::IntDivOp>(lhs, rhs);
  Value exact = n.compare<tosa::EqualOp>(n.mul(quotient, rhs), lhs);
  Value signs = n.binary<tosa::BitwiseXorOp>(lhs, rhs);
  Value alike = n.compare<tosa::GreaterEqualOp>(signs, n.scalarLike(lhs, 0));
  Value keep = n.binary<tosa::LogicalOrOp>(exact, alike);
  return n.select(keep, quotient, n.sub(quotient, n.scalarLike(lhs, 1)));
}

static LogicalResult lowerDiv(Node &n) {
  StringRef mode = n.string("rounding_mode");
  if (!llvm::is_contained({"", "floor", "trunc"}, mode))
    return n.refuse("'" + mode + "' is not a rounding mode");
  if (!mode.empty() && isa<FloatType>(n.resultDtype()))
    return n.refuse("rounding a quotient of floats needs an exact division, "
                    "and TOSA has only a reciprocal");
  return combine(n, /*isProduct=*/true, [&](Value lhs, Value rhs) {
    if (mode.empty())
      return n.mul(lhs, n.unary<tosa::ReciprocalOp>(rhs));
    return mode == "floor" ? floorDivide(n, lhs, rhs)
                           : n.binary<tosa::IntDivOp>(lhs, rhs);
  });
}

static Value raise(Node &n, Value base, uint64_t exponent) {
  if (exponent <= 1)
    return exponent ? base : n.scalarLike(base, 1);
  Value half = raise(n, base, exponent / 2);
  Value square = n.mul(half, half);
  return exponent % 2 ? n.mul(square, base) : square;
}

static LogicalResult lowerPow(Node &n) {
  // Beyond this, repeated products lose more precision than `tosa.pow`.
  constexpr double kLargestFloatProduct = 8;
  Layout layout = n.resultLayout();
  Value base = getOperand(n, "self");
  bool isFloat = isa<FloatType>(n.resultDtype());
  if (!n.isTensor("exponent")) {
    double exponent = n.real("exponent");
    if (exponent >= 0 && exponent == std::floor(exponent) &&
        exponent <= (isFloat ? kLargestFloatProduct : 0x1p53))
      return n.setResult(raise(n, base, static_cast<uint64_t>(exponent)),
                         layout);
    if (isFloat && std::abs(exponent) == 0.5) {
      Value root = n.unary<tosa::RsqrtOp>(base);
      return n.setResult(
          exponent < 0 ? root : n.unary<tosa::ReciprocalOp>(root), layout);
    }
  }
  if (!isFloat)
    return n.refuse("an integer power needs a constant exponent of 0 or more");
  return n.setResult(n.binary<tosa::PowOp>(base, getOperand(n, "exponent")),
                     layout);
}

void aten::addArithmeticLowerings(LoweringTable &table) {
  StringRef pair = "Value self, Value other";
  StringRef scaled = "Value self, Value other, Scalar? alpha";
  for (std::string overload : {"Tensor", "Scalar"}) {
    table["aten.add." + overload] = {scaled, lowerBinary<tosa::AddOp>};
    table["aten.sub." + overload] = {scaled, lowerBinary<tosa::SubOp>};
    table["aten.mul." + overload] = {pair, lowerMul};
    table["aten.div." + overload] = table["aten.div." + overload + "_mode"] = {
        "Value self, Value other, str? rounding_mode", lowerDiv};
  }
  table["aten.maximum.default"] = {scaled, lowerBinary<tosa::MaximumOp>};
  table["aten.minimum.default"] = {scaled, lowerBinary<tosa::MinimumOp>};
  for (std::string overload : {"Tensor_Tensor", "Tensor_Scalar", "Scalar"})
    table["aten.pow." + overload] = {"Value self, Value exponent", lowerPow};
}
