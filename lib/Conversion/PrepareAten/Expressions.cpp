//===- Expressions.cpp - The values of symbolic sizes ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Expressions.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace etymon::aten;
using Integer = std::optional<int64_t>;
using Real = std::optional<double>;

static int64_t toInteger(Attribute number) {
  const APInt &value = cast<IntegerAttr>(number).getValue();
  return isa<BoolAttr>(number) ? value.getBoolValue()
                               : value.sextOrTrunc(64).getSExtValue();
}

static double toReal(Attribute number) {
  auto real = dyn_cast<FloatAttr>(number);
  return real ? real.getValueAsDouble() : double(toInteger(number));
}

static Integer raise(int64_t base, int64_t exponent) {
  Integer power = exponent >= 0 && exponent < 64 ? Integer(1) : std::nullopt;
  for (int64_t step = 0; power && step < exponent; ++step)
    power = llvm::checkedMul(*power, base);
  return power;
}

static Integer combineIntegers(StringRef name, int64_t lhs, int64_t rhs) {
  if (name == "floordiv" || name == "mod") {
    if (rhs == 0 || lhs == INT64_MIN)
      return std::nullopt;
    int64_t rest = lhs % rhs;
    bool isAbove = rest && (rest < 0) != (rhs < 0);
    return name == "mod" ? rest + (isAbove ? rhs : 0) : lhs / rhs - isAbove;
  }
  return llvm::StringSwitch<Integer>(name)
      .Case("add", llvm::checkedAdd(lhs, rhs))
      .Case("sub", llvm::checkedSub(lhs, rhs))
      .Case("mul", llvm::checkedMul(lhs, rhs))
      .Case("pow", raise(lhs, rhs))
      .Case("max", std::max(lhs, rhs))
      .Case("min", std::min(lhs, rhs))
      .Case("bitand", lhs & rhs)
      .Case("bitor", lhs | rhs)
      .Default(std::nullopt);
}

static Real combineReals(StringRef name, double lhs, double rhs) {
  return llvm::StringSwitch<Real>(name)
      .Case("add", lhs + rhs)
      .Case("sub", lhs - rhs)
      .Case("mul", lhs * rhs)
      .Case("truediv", rhs != 0 ? Real(lhs / rhs) : std::nullopt)
      .Case("pow", std::pow(lhs, rhs))
      .Case("max", std::max(lhs, rhs))
      .Case("min", std::min(lhs, rhs))
      .Default(std::nullopt);
}

template <typename T>
static std::optional<bool> compare(StringRef name, T lhs, T rhs) {
  return llvm::StringSwitch<std::optional<bool>>(name)
      .Case("eq", lhs == rhs)
      .Case("ne", lhs != rhs)
      .Case("lt", lhs < rhs)
      .Case("le", lhs <= rhs)
      .Case("gt", lhs > rhs)
      .Case("ge", lhs >= rhs)
      .Case("and", lhs != 0 && rhs != 0)
      .Case("or", lhs != 0 || rhs != 0)
      .Default(std::nullopt);
}

static Attribute combine(StringRef name, Attribute lhs, Attribute rhs) {
  Builder b(lhs.getContext());
  bool isExact = isa<IntegerAttr>(lhs) && isa<IntegerAttr>(rhs);
  if (std::optional<bool> holds =
          isExact ? compare(name, toInteger(lhs), toInteger(rhs))
                  : compare(name, toReal(lhs), toReal(rhs)))
    return b.getBoolAttr(*holds);
  if (isExact && name != "truediv" && (name != "pow" || toInteger(rhs) >= 0)) {
    Integer result = combineIntegers(name, toInteger(lhs), toInteger(rhs));
    return result ? b.getI64IntegerAttr(*result) : nullptr;
  }
  Real result = combineReals(name, toReal(lhs), toReal(rhs));
  return result ? b.getF64FloatAttr(*result) : nullptr;
}

static Attribute apply(StringRef name, Attribute operand) {
  Builder b(operand.getContext());
  double x = toReal(operand);
  if (name == "not")
    return b.getBoolAttr(x == 0);
  if (name == "abs")
    return x < 0 ? combine("sub", b.getI64IntegerAttr(0), operand) : operand;
  if (Real real = llvm::StringSwitch<Real>(name)
                      .Case("float", x)
                      .Case("sqrt", std::sqrt(x))
                      .Case("log", std::log(x))
                      .Case("log2", std::log2(x))
                      .Case("exp", std::exp(x))
                      .Default(std::nullopt))
    return b.getF64FloatAttr(*real);
  Real whole = llvm::StringSwitch<Real>(name)
                   .Case("floor", std::floor(x))
                   .Case("ceil", std::ceil(x))
                   .Case("trunc", std::trunc(x))
                   .Case("round", std::nearbyint(x))
                   .Default(std::nullopt);
  if (whole && isa<IntegerAttr>(operand))
    return operand;
  return whole && std::abs(*whole) < 0x1p63
             ? b.getI64IntegerAttr(int64_t(*whole))
             : nullptr;
}

Attribute etymon::aten::evaluate(Attribute term, const Bindings &symbols) {
  auto expr = dyn_cast_if_present<ExprAttr>(term);
  if (!expr)
    return isa_and_present<IntegerAttr, FloatAttr>(term) ? term : nullptr;
  StringRef name = expr.getName();
  ArrayRef<Attribute> operands = expr.getOperands();
  if (operands.empty())
    return symbols.contains(name)
               ? Builder(term.getContext()).getI64IntegerAttr(symbols.at(name))
               : nullptr;
  Attribute value = evaluate(operands.front(), symbols);
  if (value && operands.size() == 1)
    return apply(name, value);
  if (value && name == "if" && operands.size() == 3)
    return evaluate(operands[toReal(value) != 0 ? 1 : 2], symbols);
  for (Attribute operand : operands.drop_front()) {
    Attribute next = value ? evaluate(operand, symbols) : nullptr;
    value = next ? combine(name, value, next) : nullptr;
  }
  return value;
}

Integer etymon::aten::evaluateSize(Attribute term, const Bindings &symbols) {
  Attribute value = evaluate(term, symbols);
  return isa_and_present<IntegerAttr>(value) ? Integer(toInteger(value))
                                             : std::nullopt;
}

SmallVector<StringRef> etymon::aten::getSymbols(Attribute term) {
  SmallVector<StringRef> names;
  term.walk([&](ExprAttr expr) {
    if (expr.getOperands().empty() &&
        !llvm::is_contained(names, expr.getName()))
      names.push_back(expr.getName());
  });
  return names;
}
