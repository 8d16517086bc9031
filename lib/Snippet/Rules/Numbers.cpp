//===- Numbers.cpp - Operators on bool, int, float and complex ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

namespace {
struct Comparison {
  StringLiteral op, mirrored;
  Int onInts;
  Float onFloats;
};
} // namespace

static const Comparison *findComparison(StringRef op) {
  static constexpr Comparison kAll[] = {
      {"==", "==", Int::eq, Float::OEQ}, {"!=", "!=", Int::ne, Float::UNE},
      {"<", ">", Int::slt, Float::OLT},  {"<=", ">=", Int::sle, Float::OLE},
      {">", "<", Int::sgt, Float::OGT},  {">=", "<=", Int::sge, Float::OGE}};
  const Comparison *found = llvm::find_if(
      kAll, [&](const Comparison &each) { return each.op == op; });
  return found == std::end(kAll) ? nullptr : found;
}

bool py::isComparison(StringRef op) { return findComparison(op); }

bool py::isUint64(const Val &value) {
  return value.is<ElementType>() && getDtype(value.type)->name == "uint64";
}

Val py::extend(Emitter &b, const Val &value) {
  if (!value.is<ElementType>())
    return value;
  Val number = {
      getNumberType(b.getContext(), *getLevel(value.type)), {}, value.constant};
  Dtype::Kind kind = getDtype(value.type)->kind;
  for (auto [part, type] : llvm::zip(value.parts, getParts(number.type)))
    number.parts.push_back(
        kind == Dtype::Kind::Signed     ? b.cast<arith::ExtSIOp>(part, type)
        : kind == Dtype::Kind::Unsigned ? b.cast<arith::ExtUIOp>(part, type)
                                        : b.cast<arith::ExtFOp>(part, type));
  return number;
}

Val py::getNumber(Emitter &b, const Val &value) {
  if (isUint64(value) && b.checks)
    b.require(b.compare(Int::sge, value.get(), 0), "OverflowError",
              "the element does not fit a 64-bit int");
  return extend(b, value);
}

Val py::widen(Emitter &b, const Val &value, Level level) {
  Val number = isUint64(value) && level >= Level::Float
                   ? b.floating(b.make<arith::UIToFPOp>(b.f64, value.get()))
                   : getNumber(b, value);
  if (getLevel(number.type) == level)
    return number;
  if (level == Level::Complex)
    return b.complex(widen(b, number, Level::Float).get(), b.real(0));
  if (std::optional<int64_t> known = number.getInt())
    return level == Level::Int ? b.knownInt(*known)
                               : b.knownReal(double(*known));
  if (level == Level::Int)
    return b.whole(b.make<arith::ExtUIOp>(b.i64, number.get()));
  return b.floating(number.is<BoolType>()
                        ? b.make<arith::UIToFPOp>(b.f64, number.get())
                        : b.make<arith::SIToFPOp>(b.f64, number.get()));
}

Val py::toInt(Emitter &b, const Val &value) {
  if (value.isNumber(Level::Int))
    return widen(b, value, Level::Int);
  return b.whole(
      b.makeChecked<snippet::ToIntOp>(b.i64, extend(b, value).get()));
}

Val py::isNonzero(Emitter &b, const Val &number) {
  if (std::optional<double> known = number.getReal())
    return b.knownBool(*known != 0);
  Val plain = extend(b, number);
  return plain.is<BoolType>() ? plain
                              : binaryOnNumbers(b, "!=", plain, b.knownInt(0));
}

Val py::invert(Emitter &b, const Val &flag) {
  if (!flag)
    return flag;
  if (std::optional<int64_t> known = flag.getInt())
    return b.knownBool(!*known);
  return b.boolean(b.negate(flag.get()));
}

Val py::callLibm(Emitter &b, StringRef name, Vals inputs, bool overflows) {
  auto operands = llvm::map_to_vector(inputs, [&](const Val &input) {
    return widen(b, input, Level::Float).get();
  });
  return b.floating(b.makeFailing<snippet::MathOp>(b.checks ? b.getSite() : 0,
                                                   b.f64, name, operands,
                                                   overflows, IntegerAttr()));
}

Val py::unaryOnNumber(Emitter &b, StringRef op, const Val &value) {
  if (!value.isNumber(op == "~" ? Level::Int : Level::Complex))
    return b.reject(value,
                    "bad operand type for " + op + ": " + describe(value.type));
  Val x = value.is<BoolType>() ? widen(b, value, Level::Int) : value;
  if (op == "+")
    return x;
  if (op == "~")
    return binaryOnNumbers(b, "^", x, b.knownInt(-1));
  if (x.is<IntType>()) {
    Value negated =
        b.makeChecked<snippet::SubOp>(b.i64, {b.integer(0), x.get()});
    return b.whole(op == "abs" ? b.max(x.get(), negated) : negated);
  }
  if (op == "abs" && x.is<PairType>())
    return callLibm(b, "hypot",
                    {b.floating(x.parts[0]), b.floating(x.parts[1])},
                    /*overflows=*/true);
  return {x.type, llvm::map_to_vector<2>(x.parts, [&](Value part) {
            return op == "abs" ? b.make<LLVM::FAbsOp>(part)
                               : b.make<arith::NegFOp>(part);
          })};
}

static Val compareNumbers(Emitter &b, const Comparison &how, const Val &left,
                          const Val &right) {
  if (getLevel(right.type) > getLevel(left.type) && right.is<PairType>())
    return compareNumbers(b, how, right, left);
  if (left.is<PairType>()) {
    bool hasTwo = right.is<PairType>();
    Val real = compareNumbers(b, how, b.floating(left.get()),
                              hasTwo ? b.floating(right.get()) : right);
    Value imaginary = b.compare(how.onFloats, left.parts[1],
                                hasTwo ? right.parts[1] : b.real(0));
    return b.boolean(how.op == "==" ? b.both(real.get(), imaginary)
                                    : b.any(real.get(), imaginary));
  }
  if (left.isNumber(Level::Int) && right.isNumber(Level::Int)) {
    if (left.getInt() && right.getInt())
      return b.knownBool(arith::applyCmpPredicate(
          how.onInts, APInt(64, *left.getInt()), APInt(64, *right.getInt())));
    return b.boolean(b.compare(how.onInts, widen(b, left, Level::Int).get(),
                               widen(b, right, Level::Int).get()));
  }
  if (right.is<IntType>())
    return compareNumbers(b, *findComparison(how.mirrored), right, left);
  // A float cannot hold every int.
  if (left.is<IntType>() && std::abs(left.getReal().value_or(0x1p53)) >= 0x1p53)
    return b.boolean(b.compare(
        how.onFloats,
        b.make<snippet::CompareOp>(b.f64, left.get(), right.get()), b.real(0)));
  return b.boolean(b.compare(how.onFloats, widen(b, left, Level::Float).get(),
                             widen(b, right, Level::Float).get()));
}

/// Smith's method, which keeps the terms from overflowing.
/// Either operand may be a float.
static Val divideComplex(Emitter &b, const Val &top, const Val &bottom) {
  Val isNotZero = isNonzero(b, bottom);
  if (b.checks)
    b.require(isNotZero.get(), "ZeroDivisionError", "complex division by zero");
  Value p = top.parts[0], q = widen(b, top, Level::Complex).parts[1];
  if (bottom.is<RealType>())
    return b.complex(b.make<arith::DivFOp>(p, bottom.get()),
                     b.make<arith::DivFOp>(q, bottom.get()));
  auto scale = [&](bool isRealLarger) {
    Value large = bottom.parts[!isRealLarger],
          small = bottom.parts[isRealLarger];
    Value ratio = b.make<arith::DivFOp>(small, large);
    auto times = [&](Value x) { return b.make<arith::MulFOp>(x, ratio); };
    Value divisor = b.make<arith::AddFOp>(large, times(small));
    Value real = isRealLarger ? p : times(p);
    Value imaginary = b.make<arith::NegFOp>(isRealLarger ? times(p) : p);
    if (!top.is<RealType>()) {
      real = b.make<arith::AddFOp>(real, isRealLarger ? times(q) : q);
      imaginary = b.make<arith::AddFOp>(isRealLarger ? q : times(q), imaginary);
    }
    return b.complex(b.make<arith::DivFOp>(real, divisor),
                     b.make<arith::DivFOp>(imaginary, divisor));
  };
  return b.choose(
      3,
      [&](size_t arm) {
        return arm ? b.compare(Float::OGE,
                               b.make<LLVM::FAbsOp>(bottom.parts[0]),
                               b.make<LLVM::FAbsOp>(bottom.parts[1]))
                   : b.negate(isNotZero.get());
      },
      [&](size_t arm) {
        return arm ? scale(arm == 1)
                   : b.complex(b.make<arith::DivFOp>(p, b.real(0)),
                               b.make<arith::DivFOp>(q, b.real(0)));
      });
}

bool py::hasComplexOfC(Emitter &b) {
  return b.environment.module->hasAttr("py.complex_of_c");
}

/// In C, a product or a quotient of an infinite number is not all NaN.
static Val mendComplex(Emitter &b, StringRef op, const Val &left,
                       const Val &right, const Val &result) {
  if (!hasComplexOfC(b) || b.isFastMath)
    return result;
  using runtime::ComplexOperation;
  ComplexOperation operation = op == "*" ? ComplexOperation::Product
                               : left.is<RealType>()
                                   ? ComplexOperation::QuotientOfReal
                                   : ComplexOperation::Quotient;
  auto isNan = [&](Value x) { return b.compare(Float::UNO, x, x); };
  return b.either(
      b.boolean(b.both(isNan(result.parts[0]), isNan(result.parts[1]))),
      [&] {
        return callOnComplex(b, "etymon_mend_complex", left, right,
                             int64_t(operation))
            .first;
      },
      [&] { return result; });
}

/// One of the operands may be a float, which has no imaginary part at all.
static Val binaryOnComplex(Emitter &b, StringRef op, const Val &left,
                           const Val &right) {
  if (op == "/") {
    Val quotient = divideComplex(b, left, right);
    return right.is<RealType>() ? quotient
                                : mendComplex(b, op, left, right, quotient);
  }
  // These zeros leave the other part as it is, whatever its sign.
  Value p = left.parts[0],
        q = left.is<RealType>() ? b.real(-0.0) : left.parts[1];
  Value r = right.parts[0], s = right.is<RealType>()
                                    ? b.real(op == "+" ? -0.0 : 0.0)
                                    : right.parts[1];
  if (op == "+")
    return b.complex(b.make<arith::AddFOp>(p, r), b.make<arith::AddFOp>(q, s));
  if (op == "-")
    return b.complex(b.make<arith::SubFOp>(p, r), b.make<arith::SubFOp>(q, s));
  auto times = [&](Value x, Value y) { return b.make<arith::MulFOp>(x, y); };
  if (left.is<RealType>() || right.is<RealType>())
    return b.complex(times(p, r),
                     left.is<RealType>() ? times(p, s) : times(q, r));
  return mendComplex(
      b, op, left, right,
      b.complex(b.make<arith::SubFOp>(times(p, r), times(q, s)),
                b.make<arith::AddFOp>(times(p, s), times(q, r))));
}

/// Whether the exact result of an operator on two literals needs more bits.
static bool overflows(StringRef op, const Val &left, const Val &right) {
  if (!left.getInt() || !right.getInt())
    return false;
  double x = std::abs(*left.getReal()), y = *right.getReal();
  return (op == "**"   ? std::pow(x, y)
          : op == "<<" ? x * std::exp2(y)
          : op == "*"  ? x * std::abs(y)
                       : 0) >= 0x1p63;
}

Val py::binaryOnNumbers(Emitter &b, StringRef op, const Val &left,
                        const Val &right) {
  Level most =
      StringSwitch<Level>(op)
          .Cases({"+", "-", "*", "/", "**", "==", "!="}, Level::Complex)
          .Cases({"<<", ">>", "&", "|", "^"}, Level::Int)
          .Default(Level::Float);
  if (op == "@" || !left.isNumber(most) || !right.isNumber(most))
    return b.reject({left, right}, "unsupported operand types for " + op +
                                       ": " + describe(left.type) + " and " +
                                       describe(right.type));
  if (const Comparison *how = findComparison(op))
    return compareNumbers(b, *how, left, right);
  if (b.checks && overflows(op, left, right))
    return b.decline("the int does not fit 64 bits");
  if (op == "**")
    return raiseNumber(b, left, right);

  bool isBitwise = op == "&" || op == "|" || op == "^";
  Level level = std::max({*getLevel(left.type), *getLevel(right.type),
                          isBitwise ? Level::Bool : Level::Int});
  auto promote = [&](const Val &each) {
    bool staysReal =
        level == Level::Complex && !each.is<PairType>() && hasComplexOfC(b);
    return widen(b, each, staysReal ? Level::Float : level);
  };
  Val x = promote(left), y = promote(right);
  if (level == Level::Complex)
    return binaryOnComplex(b, op, x, y);
  if (isBitwise)
    return {x.type,
            {op == "&"   ? b.both(x.get(), y.get())
             : op == "|" ? b.any(x.get(), y.get())
                         : b.make<arith::XOrIOp>(x.get(), y.get())}};
  std::string example =
      ((level == Level::Int ? "1 " : "1.0 ") + op + " 0").str();
  if (op == "/")
    return b.floating(
        b.makeChecked<snippet::DivOp>(b.f64, {x.get(), y.get()}, example));
  auto make =
      StringSwitch<Value (py::Builder::*)(Type, ValueRange, StringRef)>(op)
          .Case("+", &py::Builder::makeChecked<snippet::AddOp>)
          .Case("-", &py::Builder::makeChecked<snippet::SubOp>)
          .Case("*", &py::Builder::makeChecked<snippet::MulOp>)
          .Case("//", &py::Builder::makeChecked<snippet::FloorDivOp>)
          .Case("%", &py::Builder::makeChecked<snippet::ModOp>)
          .Case("<<", &py::Builder::makeChecked<snippet::ShlOp>)
          .Default(&py::Builder::makeChecked<snippet::ShrOp>);
  return {x.type, {(b.*make)(x.get().getType(), {x.get(), y.get()}, example)}};
}

Val py::select(Emitter &b, const Val &test, const Val &yes, const Val &no) {
  if (yes.type != no.type || !yes.isNumber())
    return b.either(test, [&] { return yes; }, [&] { return no; });
  Val result = {yes.type};
  for (auto [first, second] : llvm::zip(yes.parts, no.parts))
    result.parts.push_back(b.select(test.get(), first, second));
  return result;
}
