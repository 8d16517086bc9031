//===- Powers.cpp - Powers of numbers -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

Value py::raiseInt(Emitter &b, Value base, Value exponent) {
  auto times = [&](Value x, Value y) {
    return b.makeChecked<snippet::MulOp>(b.i64, {x, y});
  };
  auto factor = [&](Value power, Value bits) {
    return b.select(b.make<arith::TruncIOp>(b.getI1Type(), bits), power, 1);
  };
  Block *head = b.addBlock();
  head->addArguments({b.i64, b.i64, b.i64},
                     SmallVector<Location>(3, b.getLoc()));
  b.jump(head, {factor(base, exponent), base, exponent});
  b.enter(head);
  Value result = head->getArgument(0), bits = head->getArgument(2);
  Block *done = b.branch(b.compare(Int::ugt, bits, 1));
  Value square = times(head->getArgument(1), head->getArgument(1));
  Value rest = b.arith<arith::ShRUIOp>(bits, 1);
  b.jump(head, {times(result, factor(square, rest)), square, rest});
  b.enter(done);
  return result;
}

std::pair<Val, Value> py::callOnComplex(Emitter &b, StringRef function,
                                        const Val &left, const Val &right,
                                        int64_t mode) {
  SmallVector<Value> parts(widen(b, left, Level::Complex).parts);
  llvm::append_range(parts, widen(b, right, Level::Complex).parts);
  Value both = b.spill(parts);
  Value status = b.call(function, {both, b.integer(mode)}, b.i64);
  return {b.complex(b.load(b.f64, both), b.load(b.f64, b.offset(both, 1))),
          status};
}

Val py::raiseComplex(Emitter &b, const Val &base, const Val &exponent,
                     bool isPython) {
  using runtime::ComplexRules;
  ComplexRules rules = !isPython          ? ComplexRules::NumPy
                       : hasComplexOfC(b) ? ComplexRules::PythonAsC
                                          : ComplexRules::Python;
  auto [result, isDefined] =
      callOnComplex(b, "etymon_raise_complex", base, exponent, int64_t(rules));
  if (!isPython || !b.checks)
    return result;
  b.require(b.compare(Int::ne, isDefined, 0), "ZeroDivisionError",
            "0 cannot be raised to a negative or complex power");
  for (Value part : result.parts)
    b.require(
        b.compare(Float::UNE, b.make<LLVM::FAbsOp>(part), b.real(kInfinity)),
        "OverflowError", "the complex power is too large");
  return result;
}

static Value isFiniteAndNegative(Emitter &b, Value x) {
  return b.both(b.compare(Float::OLT, x, b.real(0)),
                b.compare(Float::OGT, x, b.real(-kInfinity)));
}

Value py::isFinitePower(Emitter &b, Value base, Value exponent) {
  return b.negate(b.both(b.compare(Float::OEQ, base, b.real(0)),
                         isFiniteAndNegative(b, exponent)));
}

static Val raiseFloats(Emitter &b, const Val &base, const Val &exponent) {
  Val x = widen(b, base, Level::Float), y = widen(b, exponent, Level::Float);
  if (!b.checks)
    return callLibm(b, "pow", {x, y});
  auto real = [&] {
    b.require(isFinitePower(b, x.get(), y.get()), "ZeroDivisionError",
              "0 cannot be raised to a negative power");
    return callLibm(b, "pow", {x, y}, /*overflows=*/true);
  };
  if (!exponent.is<RealType>() ||
      std::fmod(y.getReal().value_or(0.5), 1) == 0 ||
      x.getReal().value_or(-1) >= 0)
    return real();
  Value isFraction =
      b.compare(Float::ONE, b.make<LLVM::FFloorOp>(y.get()), y.get());
  return b.either(
      b.boolean(b.both(isFiniteAndNegative(b, x.get()), isFraction)),
      [&] { return raiseComplex(b, x, y, /*isPython=*/true); }, real);
}

/// The type of a power may depend on the values, unless the exponent is known.
Val py::raiseNumber(Emitter &b, const Val &base, const Val &exponent) {
  if (base.is<PairType>() || exponent.is<PairType>())
    return raiseComplex(b, base, exponent, /*isPython=*/true);
  std::optional<double> known = exponent.getReal();
  if (base.isNumber(Level::Int) && exponent.isNumber(Level::Int)) {
    Val x = widen(b, base, Level::Int), y = widen(b, exponent, Level::Int);
    if (known == 2)
      return binaryOnNumbers(b, "*", x, x);
    return b.either(
        binaryOnNumbers(b, ">=", y, b.knownInt(0)),
        [&] { return b.whole(raiseInt(b, x.get(), y.get())); },
        [&] { return raiseFloats(b, x, y); });
  }
  if (!b.isFastMath || !base.is<RealType>() ||
      !(known == 2 || known == 3 || known == 4))
    return raiseFloats(b, base, exponent);
  return binaryOnNumbers(
      b, "*", base,
      known == 2 ? base : raiseNumber(b, base, b.knownReal(*known - 1)));
}
