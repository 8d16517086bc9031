//===- FoldTables.cpp - Functions of one byte -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Forms.h"

#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::quant;

namespace {
/// An elementwise operator, as a function of up to three of its arguments.
struct Function {
  double (*evaluate)(double self, double a, double b) = nullptr;
  SmallVector<StringRef, 2> arguments = {};
};
} // namespace

template <double (*Unary)(double)>
static double apply(double x, double, double) {
  return Unary(x);
}

static double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
static double reciprocal(double x) { return 1 / x; }
static double rsqrt(double x) { return 1 / std::sqrt(x); }
static double negate(double x) { return -x; }
static double relu(double x) { return std::max(x, 0.0); }

static double gelu(double x) {
  return x / 2 * (1 + std::erf(x / llvm::numbers::sqrt2));
}

static double geluByTanh(double x) {
  double factor = std::sqrt(2 / llvm::numbers::pi);
  return x / 2 * (1 + std::tanh(factor * (x + 0.044715 * x * x * x)));
}

/// A bound that is None comes as a NaN.
static double clamp(double x, double floor, double ceiling) {
  return std::isnan(x) ? x : std::fmin(std::fmax(x, floor), ceiling);
}

static Function getFunction(aten::OperatorOp node) {
  auto [library, rest] = node.getTarget().split('.');
  auto [name, overload] = rest.split('.');
  auto approximate = node.getArgs().getAs<StringAttr>("approximate");
  if (library != "aten" ||
      !llvm::is_contained({"default", "Tensor", "Scalar", "Tensor_Scalar"},
                          overload))
    return {};
  return llvm::StringSwitch<Function>(name)
      .Case("abs", {apply<std::fabs>})
      .Case("add",
            {[](double x, double y, double alpha) { return x + alpha * y; },
             {"other", "alpha"}})
      .Case("clamp", {clamp, {"min", "max"}})
      .Case("cos", {apply<std::cos>})
      .Case("div",
            {[](double x, double y, double) { return x / y; }, {"other"}})
      .Case("erf", {apply<std::erf>})
      .Case("exp", {apply<std::exp>})
      .Case("gelu", {approximate && approximate == "tanh" ? apply<geluByTanh>
                                                          : apply<gelu>})
      .Case("hardtanh", {clamp, {"min_val", "max_val"}})
      .Case("leaky_relu", {[](double x, double slope, double) {
                             return x > 0 ? x : x * slope;
                           },
                           {"negative_slope"}})
      .Case("log", {apply<std::log>})
      .Case("mul",
            {[](double x, double y, double) { return x * y; }, {"other"}})
      .Case("neg", {apply<negate>})
      .Case("pow", {[](double x, double y, double) { return std::pow(x, y); },
                    {"exponent"}})
      .Case("reciprocal", {apply<reciprocal>})
      .Case("relu", {apply<relu>})
      .Case("rsqrt", {apply<rsqrt>})
      .Case("sigmoid", {apply<sigmoid>})
      .Case("sin", {apply<std::sin>})
      .Case("sqrt", {apply<std::sqrt>})
      .Case("sub",
            {[](double x, double y, double alpha) { return x - alpha * y; },
             {"other", "alpha"}})
      .Case("tanh", {apply<std::tanh>})
      .Default({});
}

void etymon::quant::foldIntoTable(NodeRewriter &n, Forms &forms) {
  auto self = forms.tables.find(n.getTensor("self"));
  Function function = getFunction(n.node);
  if (self == forms.tables.end() || !function.evaluate ||
      getShape(self->second.integers) != getShape(n.node.getResult(0)))
    return;
  TableForm table = self->second;
  // Each other argument is a number, or a function of the same integers.
  std::array<std::vector<float>, 2> others;
  others.fill(std::vector<float>(table.values.size(), NAN));
  for (auto [name, values] : llvm::zip(function.arguments, others)) {
    auto other = forms.tables.find(n.getTensor(name));
    if (other != forms.tables.end() && other->second.integers == table.integers)
      values = other->second.values;
    else if (std::optional<double> number = n.getNumber(name))
      llvm::fill(values, float(*number));
    else if (!n.isNone(name))
      return;
  }
  for (auto [value, a, b] : llvm::zip(table.values, others[0], others[1]))
    value = float(function.evaluate(value, a, b));
  table.loc = n.getLoc();
  forms.tables[n.node.getResult(0)] = std::move(table);
}
