//===- Elements.cpp - Numbers with a dtype --------------------------------===//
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

using Kind = Dtype::Kind;

StringRef py::getLibmName(StringRef ufunc) {
  return StringSwitch<StringRef>(ufunc)
      .Cases({"sqrt", "exp", "expm1", "log", "log2", "log10", "log1p"}, ufunc)
      .Cases({"sin", "cos", "tan", "sinh", "cosh", "tanh"}, ufunc)
      .Cases({"floor", "ceil", "hypot"}, ufunc)
      .Case("arcsin", "asin")
      .Case("arccos", "acos")
      .Case("arctan", "atan")
      .Case("arctan2", "atan2")
      .Default("");
}

bool py::canCast(Type from, const Dtype *to) {
  return getLevel(getDtype(from)) != Level::Complex ||
         to->kind == Kind::Complex || to->kind == Kind::Bool;
}

/// A float as the bits of a uint64.
static Val truncateUnsigned(Emitter &b, Value x) {
  Value lowered = b.make<arith::SubFOp>(x, b.real(0x1p64));
  return toInt(b, b.floating(b.select(b.compare(Float::OGE, x, b.real(0x1p63)),
                                      lowered, x)));
}

Val py::castElement(Emitter &b, const Val &value, ElementType type) {
  const Dtype *dtype = type.getDtype();
  if (value.is<ElementType>() && getDtype(value.type) == dtype)
    return {type, value.parts, value.constant};
  llvm::SaveAndRestore unchecked(b.checks, false);
  Level level = getLevel(dtype);
  if (level == Level::Bool)
    return {type, isNonzero(b, value).parts};
  Type stored = getStoredType(b.getContext(), dtype);
  Val result = {type};
  if (level == Level::Int) {
    Val plain = extend(b, value);
    Val whole = dtype->name == "uint64" && plain.is<RealType>()
                    ? truncateUnsigned(b, plain.get())
                    : toInt(b, plain);
    result.parts = {b.cast<arith::TruncIOp>(whole.get(), stored)};
  } else {
    // Not every C library can round a double to 16 bits.
    Type step = dtype->bytes == 2 ? b.getF32Type() : b.f64;
    for (Value part : widen(b, value, level).parts)
      result.parts.push_back(
          b.cast<arith::TruncFOp>(b.cast<arith::TruncFOp>(part, step), stored));
  }
  // Every dtype holds these exactly, and powers look for them.
  std::optional<double> known = value.getReal();
  if ((known == 2 || known == 3 || known == 4) && level != Level::Complex)
    result.constant = (level == Level::Int ? b.knownInt(int64_t(*known))
                                           : b.knownReal(*known))
                          .constant;
  return result;
}

Val py::convertElement(Emitter &b, const Val &value, ElementType type) {
  const Dtype *dtype = type.getDtype();
  bool isTorch = type.getSource() == Source::Torch;
  auto source = value.as<ElementType>();
  bool wraps = source && (source.getDtype() == dtype ||
                          (source.getSource() == type.getSource() &&
                           (isTorch || dtype->kind == Kind::Unsigned)));
  if (getLevel(dtype) != Level::Int || !b.checks || wraps)
    return castElement(b, value, type);
  if (dtype->name == "uint64" && value.is<RealType>()) {
    b.require(b.both(b.compare(Float::OLT, value.get(), b.real(0x1p64)),
                     b.compare(Float::OGT, value.get(), b.real(-1))),
              "OverflowError", "the float is out of range for uint64");
    return castElement(b, value, type);
  }
  Val whole = toInt(b, value);
  if (dtype->name != "int64") {
    unsigned bits = 8 * dtype->bytes;
    bool isSigned = dtype->kind == Kind::Signed;
    int64_t most = llvm::maxIntN(std::min(bits + !isSigned, 64U));
    // torch lets a negative int wrap around once.
    int64_t least = isSigned ? -most - 1 : isTorch && bits < 64 ? -most : 0;
    b.require(b.compare(Int::ule, b.sub(whole.get(), least), most - least),
              "OverflowError", "{0} is out of range for " + dtype->name,
              whole.get());
  }
  return castElement(b, whole, type);
}

/// Compares ints of which one is a uint64 by the sign of their difference.
static Val compareWidely(Emitter &b, StringRef op, Vals operands) {
  Type wide = b.getIntegerType(128);
  auto words = llvm::map_to_vector(operands, [&](const Val &operand) {
    Value word = extend(b, operand).get();
    return isUint64(operand) ? b.make<arith::ExtUIOp>(wide, word)
                             : b.make<arith::ExtSIOp>(wide, word);
  });
  Value sign = b.select(b.compare(Int::slt, words[0], words[1]), -1,
                        b.select(b.compare(Int::eq, words[0], words[1]), 0, 1));
  return binaryOnNumbers(b, op, b.whole(sign), b.knownInt(0));
}

static Val findExtreme(Emitter &b, bool isMost, bool isUnsigned, const Val &x,
                       const Val &y) {
  Value first = x.get(), second = y.get();
  if (x.is<RealType>())
    return b.floating(isMost ? b.make<arith::MaximumFOp>(first, second)
                             : b.make<arith::MinimumFOp>(first, second));
  if (isUnsigned || x.is<BoolType>())
    return {x.type,
            {isMost ? b.make<arith::MaxUIOp>(first, second)
                    : b.make<arith::MinUIOp>(first, second)}};
  return b.whole(isMost ? b.max(first, second) : b.min(first, second));
}

static Val raiseElement(Emitter &b, Value base, Value exponent, bool isTorch,
                        bool isUnsigned) {
  if (isUnsigned)
    return b.whole(raiseInt(b, base, exponent));
  Value isPositive = b.compare(Int::sge, exponent, 0);
  if (!isTorch) {
    b.require(isPositive, "ValueError",
              "an array of ints cannot be raised to a negative power");
    return b.whole(raiseInt(b, base, exponent));
  }
  // torch truncates the inverse, so only 1 and -1 are left.
  Value power = raiseInt(
      b, base,
      b.select(isPositive, exponent, b.arith<arith::AndIOp>(exponent, 1)));
  Value isUnit =
      b.any(b.compare(Int::eq, base, 1), b.compare(Int::eq, base, -1));
  return b.whole(b.select(b.any(isPositive, isUnit), power, 0));
}

static Val divideUnsigned(Emitter &b, StringRef op, Value x, Value y) {
  Value isDefined =
      op == ">>" ? b.compare(Int::ult, y, 64) : b.compare(Int::ne, y, 0);
  y = b.select(isDefined, y, 1);
  Value result = op == "//"  ? b.make<arith::DivUIOp>(x, y)
                 : op == "%" ? b.make<arith::RemUIOp>(x, y)
                             : b.make<arith::ShRUIOp>(x, y);
  return b.whole(b.select(isDefined, result, 0));
}

Val py::computeElement(Emitter &b, StringRef op, bool isTorch, Vals operands) {
  Val x = extend(b, operands[0]);
  bool isUnsigned = llvm::any_of(operands, isUint64);
  if (((op == "floor" || op == "ceil") && x.isNumber(Level::Int)) ||
      (op == "abs" && isUnsigned))
    return operands[0];
  if (StringRef name = getLibmName(op); !name.empty())
    return callLibm(b, name, operands);
  if (op == "~" && x.is<BoolType>())
    return invert(b, x);
  if (operands.size() == 1)
    return unaryOnNumber(b, op, x);

  Val y = extend(b, operands[1]);
  if (isComparison(op) && isUnsigned)
    return compareWidely(b, op, operands);
  if (op == "maximum" || op == "minimum")
    return findExtreme(b, op == "maximum", isUnsigned, x, y);
  if (op == "**" && x.is<PairType>())
    return raiseComplex(b, x, y, /*isPython=*/false);
  if (op == "**" && x.is<IntType>() && y.getInt() != 2)
    return raiseElement(b, x.get(), y.get(), isTorch, isUnsigned);
  bool divides = op == "//" || op == "%";
  if (divides && x.is<IntType>() && isTorch)
    b.require(isNonzero(b, y).get(), "ZeroDivisionError", "division by zero");
  if ((divides || op == ">>") && isUnsigned)
    return divideUnsigned(b, op, x.get(), y.get());
  return binaryOnNumbers(b, op, x, y);
}

template <typename Signed, typename Unsigned>
static Value overflows(Emitter &b, bool isSigned, Value x, Value y) {
  Type pair = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                               {x.getType(), b.getI1Type()});
  return b.make<LLVM::ExtractValueOp>(
      isSigned ? b.make<Signed>(pair, x, y) : b.make<Unsigned>(pair, x, y), 1);
}

/// NumPy warns if an operator on scalars wraps around, or divides by zero.
void py::warnAsNumpy(Emitter &b, StringRef op, Vals operands) {
  const Val &last = operands.back();
  const Dtype *dtype = getDtype(last.type);
  if (op == "/" || op == "//" || op == "%")
    return b.warnIf(invert(b, isNonzero(b, last)).get(), "divide",
                    "a division of " + dtype->name + " by zero");
  bool isSigned = dtype->kind == Kind::Signed;
  auto test =
      StringSwitch<Value (*)(Emitter &, bool, Value, Value)>(op)
          .Case("+",
                overflows<LLVM::SAddWithOverflowOp, LLVM::UAddWithOverflowOp>)
          .Cases({"-", "abs"},
                 overflows<LLVM::SSubWithOverflowOp, LLVM::USubWithOverflowOp>)
          .Case("*",
                overflows<LLVM::SMulWithOverflowOp, LLVM::UMulWithOverflowOp>)
          .Default(nullptr);
  if (!test || getLevel(dtype) != Level::Int || (op == "abs" && !isSigned))
    return;
  Value first =
      operands.size() == 2 ? operands[0].get() : b.zero(last.get().getType());
  b.warnIf(test(b, isSigned, first, last.get()), "over",
           "overflow: the result does not fit " + dtype->name +
               ", and wraps around");
}
