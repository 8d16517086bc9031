//===- Logic.cpp - Comparisons, logic and selection -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Term.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

namespace {
/// How a comparison is made of the three that TOSA has.
enum class Form : uint8_t { Plain, Swapped, Negated };
} // namespace

template <typename OpTy, Form form>
static LogicalResult lowerComparison(Node &n) {
  Layout layout = n.resultLayout();
  Type dtype = n.commonDtype("self", "other");
  Value lhs = n.widened("self", dtype, layout);
  Value rhs = n.widened("other", dtype, layout);
  if (form == Form::Swapped)
    std::swap(lhs, rhs);
  Value result = n.compare<OpTy>(lhs, rhs);
  if (form == Form::Negated)
    result = n.unary<tosa::LogicalNotOp>(result);
  return n.setResult(result, layout);
}

/// PyTorch's bitwise operators are the logical ones on bool, and its logical
/// operators convert to bool first: the result's dtype decides both.
template <typename LogicalOp, typename BitwiseOp>
static LogicalResult lowerConnective(Node &n) {
  Layout layout = n.resultLayout();
  Value lhs = n.as("self", n.resultDtype(), layout);
  Value rhs = n.as("other", n.resultDtype(), layout);
  return n.setResult(n.resultDtype().isInteger(1)
                         ? n.binary<LogicalOp>(lhs, rhs)
                         : n.binary<BitwiseOp>(lhs, rhs),
                     layout);
}

/// TOSA leaves a shift open that is negative or too wide. In PyTorch it shifts
/// every bit out.
template <bool isLeft>
static LogicalResult lowerShift(Node &n) {
  Layout layout = n.resultLayout();
  Term x(n, n.widened("self", n.resultDtype(), layout));
  Term amount(n, n.widened("other", n.resultDtype(), layout));
  double most = getElementType(x).getIntOrFloatBitWidth() - 1;
  Term isAbove = amount >= 0;
  Term fits = isAbove & (amount <= most);
  amount = where(fits, amount, most);
  return n.setResult(
      isLeft ? where(fits, Term::apply<tosa::LogicalLeftShiftOp>(x, amount), 0)
             : x >> amount,
      layout);
}

static LogicalResult lowerNot(Node &n) {
  Layout layout = n.layout("self");
  Value x = n.as("self", n.resultDtype(), layout);
  return n.setResult(n.resultDtype().isInteger(1)
                         ? n.unary<tosa::LogicalNotOp>(x)
                         : n.unary<tosa::BitwiseNotOp>(x),
                     layout);
}

static LogicalResult lowerIsNan(Node &n) {
  Layout layout = n.layout("self");
  Value x = n.widened("self", n.dtype("self"), layout);
  return n.setResult(
      n.unary<tosa::LogicalNotOp>(n.compare<tosa::EqualOp>(x, x)), layout);
}

static LogicalResult lowerIsInf(Node &n) {
  Layout layout = n.layout("self");
  Value size = n.unary<tosa::AbsOp>(n.asF32("self", layout));
  return n.setResult(
      n.compare<tosa::EqualOp>(size, n.scalarLike(size, HUGE_VAL)), layout);
}

static LogicalResult lowerWhere(Node &n) {
  Layout layout = n.resultLayout();
  Value condition = n.as("condition", n.getI1Type(), layout);
  Value onTrue = n.as("self", n.resultDtype(), layout);
  Value onFalse = n.as("other", n.resultDtype(), layout);
  return n.setResult(n.select(condition, onTrue, onFalse), layout);
}

void aten::addLogicLowerings(LoweringTable &table) {
  using namespace mlir::tosa;
  StringRef pair = "Value self, Value other";
  Lowering both = {pair, lowerConnective<LogicalAndOp, BitwiseAndOp>};
  Lowering either = {pair, lowerConnective<LogicalOrOp, BitwiseOrOp>};
  Lowering one = {pair, lowerConnective<LogicalXorOp, BitwiseXorOp>};
  for (std::string overload : {"Tensor", "Scalar"}) {
    table["aten.eq." + overload] = {pair,
                                    lowerComparison<EqualOp, Form::Plain>};
    table["aten.ne." + overload] = {pair,
                                    lowerComparison<EqualOp, Form::Negated>};
    table["aten.gt." + overload] = {pair,
                                    lowerComparison<GreaterOp, Form::Plain>};
    table["aten.lt." + overload] = {pair,
                                    lowerComparison<GreaterOp, Form::Swapped>};
    table["aten.ge." + overload] = {
        pair, lowerComparison<GreaterEqualOp, Form::Plain>};
    table["aten.le." + overload] = {
        pair, lowerComparison<GreaterEqualOp, Form::Swapped>};
    table["aten.__lshift__." + overload] = {pair, lowerShift<true>};
    table["aten.__rshift__." + overload] = {pair, lowerShift<false>};
  }
  for (std::string overload : {"Tensor", "Scalar", "Scalar_Tensor"}) {
    table["aten.bitwise_and." + overload] = both;
    table["aten.bitwise_or." + overload] = either;
    table["aten.bitwise_xor." + overload] = one;
  }
  for (std::string overload : {"Tensor", "Tensor_Scalar", "Scalar_Tensor"}) {
    table["aten.bitwise_left_shift." + overload] = {pair, lowerShift<true>};
    table["aten.bitwise_right_shift." + overload] = {pair, lowerShift<false>};
  }
  table["aten.logical_and.default"] = both;
  table["aten.logical_or.default"] = either;
  table["aten.logical_xor.default"] = one;
  table["aten.logical_not.default"] = {"Tensor self", lowerNot};
  table["aten.bitwise_not.default"] = {"Tensor self", lowerNot};
  table["aten.isnan.default"] = {"Tensor self", lowerIsNan};
  table["aten.isinf.default"] = {"Tensor self", lowerIsInf};
  table["aten.where.self"] = {"Tensor condition, Value self, Value other",
                              lowerWhere};
}
