//===- Math.cpp - The functions of math -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

/// Has `rule` run only on numbers of at most `level`, widened to it.
static Builtin takeNumbers(const char *signature, Level level,
                           const std::function<Val(Emitter &, Vals)> &rule) {
  return {signature, [=](Emitter &b, Vals given) {
            SmallVector<Val, 2> numbers;
            for (const Val &each : given) {
              // `log` takes ints of any size, so objects are left to it.
              bool isUnboxed = level == Level::Float && given.size() == 1 &&
                               StringRef(signature) == "_";
              Val x = asOperand(b, isUnboxed ? unbox(b, each, level) : each);
              if (!x.isNumber(level))
                return b.reject(
                    x, Twine("expected ") +
                           (level == Level::Int ? "an int" : "a real number") +
                           ", not " + describe(x.type));
              numbers.push_back(widen(b, x, level));
            }
            return rule(b, numbers);
          }};
}

Val py::roundToInt(Emitter &b, StringRef how, const Val &value) {
  Val x = getNumber(b, asOperand(b, value));
  if (!x.isNumber(Level::Float))
    return b.reject(x, "expected a real number, not " + describe(x.type));
  if (x.is<RealType>() && how != "trunc")
    x = b.floating(how == "floor"  ? b.make<LLVM::FFloorOp>(x.get())
                   : how == "ceil" ? b.make<LLVM::FCeilOp>(x.get())
                                   : b.make<LLVM::RoundEvenOp>(x.get()));
  return toInt(b, x);
}

static Value classify(Emitter &b, Float predicate, Value x) {
  return b.compare(predicate, b.make<LLVM::FAbsOp>(x), b.real(HUGE_VAL));
}

static void requireDomain(Emitter &b, Value holds) {
  if (b.checks)
    b.require(holds, "ValueError", "math domain error");
}

/// Calls an algorithm of the runtime, which is negative if it overflows.
static Val callOnInts(Emitter &b, StringRef name, const Val &x, const Val &y) {
  Value result = b.call(("etymon_" + name).str(), {x.get(), y.get()}, b.i64);
  if (b.checks)
    b.require(b.compare(Int::sge, result, 0), "OverflowError",
              "the result does not fit a 64-bit int");
  return b.whole(result);
}

static void addIntegers(Builtins &functions) {
  for (StringRef name : {"gcd", "lcm"})
    functions[name] = takeNumbers("*", Level::Int, [=](Emitter &b, Vals x) {
      Val result = x.size() > 1 ? x[0] : b.knownInt(name == "lcm");
      for (const Val &each : x.drop_front(x.size() > 1))
        result = callOnInts(b, name, result, each);
      return result;
    });
  for (StringRef name : {"comb", "perm", "isqrt", "factorial"})
    functions[name] = takeNumbers(
        name.size() == 4 ? "_ _" : "_", Level::Int, [=](Emitter &b, Vals x) {
          if (name == "factorial" && x[0].getInt().value_or(0) > 20)
            return b.decline("the int does not fit 64 bits");
          b.require(b.compare(Int::sge, b.min(x[0].get(), x.back().get()), 0),
                    "ValueError", name + "() takes no negative number");
          return callOnInts(b, name == "factorial" ? "perm" : name, x[0],
                            x.back());
        });
}

static Val takeLogarithm(Emitter &b, Vals x) {
  if (x.size() > 2)
    return b.decline("log() takes two arguments at most");
  Val result = callLibm(b, "log", x[0]);
  return x.size() == 1
             ? result
             : binaryOnNumbers(b, "/", result, callLibm(b, "log", x[1]));
}

static Val isClose(Emitter &b, Vals x) {
  Value relative = x[2].get(), absolute = x[3].get(), zero = b.real(0);
  b.require(b.both(b.compare(Float::UGE, relative, zero),
                   b.compare(Float::UGE, absolute, zero)),
            "ValueError", "a tolerance is negative");
  Value distance =
      b.make<LLVM::FAbsOp>(b.make<arith::SubFOp>(x[0].get(), x[1].get()));
  Value isNear = b.compare(Float::OLE, distance, absolute),
        areFinite = b.flag(true);
  for (const Val &each : x.take_front(2)) {
    Value bound =
        b.make<LLVM::FAbsOp>(b.make<arith::MulFOp>(relative, each.get()));
    isNear = b.any(isNear, b.compare(Float::OLE, distance, bound));
    areFinite = b.both(areFinite, classify(b, Float::OLT, each.get()));
  }
  return b.boolean(b.any(b.compare(Float::OEQ, x[0].get(), x[1].get()),
                         b.both(areFinite, isNear)));
}

static Val scaleByPower(Emitter &b, Vals x) {
  if (!x[0].isNumber(Level::Float) || !x[1].isNumber(Level::Int))
    return b.reject(x, "expected a real number and an int");
  // No double survives a larger power, which the C library could not take.
  constexpr int64_t kMost = 1 << 12;
  Value power = b.max(b.min(widen(b, x[1], Level::Int).get(), kMost), -kMost);
  return callLibm(b, "scalb", {x[0], b.whole(power)}, /*overflows=*/true);
}

static Val hypotenuse(Emitter &b, Vals x) {
  llvm::SaveAndRestore unchecked(b.checks, false);
  Val total = b.knownReal(0);
  for (const Val &each : x)
    total = callLibm(b, "hypot", {total, each});
  return total;
}

static Val getDistance(Emitter &b, Vals x) {
  if (!canIterate(x[0].type) || !canIterate(x[1].type))
    return b.decline("the points are no native sequences");
  b.require(b.compare(Int::eq, countItems(b, x[0]), countItems(b, x[1])),
            "ValueError", "the points have different lengths");
  return fold(b, b.pack(x, "zip"), b.knownReal(0),
              [&](const Val &total, const Val &pair) {
                return b.dispatch(pair.unpack(), [&](Vals ends) {
                  if (!ends[0].isNumber(Level::Float) ||
                      !ends[1].isNumber(Level::Float))
                    return b.reject(ends, "expected real numbers");
                  return hypotenuse(
                      b, {total, binaryOnNumbers(
                                     b, "-", widen(b, ends[0], Level::Float),
                                     widen(b, ends[1], Level::Float))});
                });
              });
}

static Val addExactly(Emitter &b, Vals x) {
  Val terms = makeList(b, b.getType<ListType>(-1, b.getType<RealType>()));
  Val done = fold(b, x[0], b.none(), [&](const Val &, const Val &item) {
    return b.dispatch(item, [&](Vals each) {
      if (!each[0].isNumber(Level::Float))
        return b.reject(each, "expected a real number");
      return appendItem(b, terms, widen(b, each[0], Level::Float));
    });
  });
  if (!done)
    return done;
  Value total = b.slot(b.f64);
  Value trouble =
      b.call("etymon_fsum", {b.toPointer(terms.get()), total}, b.i64);
  b.require(b.compare(Int::ne, trouble, 1), "ValueError", "-inf + inf in fsum");
  b.require(b.compare(Int::ne, trouble, 2), "OverflowError",
            "intermediate overflow in fsum");
  return b.floating(b.load(b.f64, total));
}

static void addFloats(Builtins &functions) {
  auto add = [&](StringRef name, const char *signature,
                 const std::function<Val(Emitter &, Vals)> &rule) {
    functions[name] = takeNumbers(signature, Level::Float, rule);
  };
  auto addLibm = [&](std::initializer_list<StringRef> names,
                     const char *signature, bool overflows) {
    for (StringRef name : names)
      add(name, signature,
          [=](Emitter &b, Vals x) { return callLibm(b, name, x, overflows); });
  };
  addLibm({"acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos",
           "erf", "erfc", "fabs", "log1p", "sin", "sqrt", "tan", "tanh"},
          "_", false);
  addLibm({"log10", "log2"}, "x", false);
  addLibm({"cosh", "exp", "exp2", "expm1", "sinh"}, "_", true);
  addLibm({"atan2", "copysign", "fmod", "nextafter", "remainder"}, "_ _",
          false);
  add("log", "_ *", takeLogarithm);
  add("hypot", "*", hypotenuse);
  add("pow", "_ _", [](Emitter &b, Vals x) {
    requireDomain(b, isFinitePower(b, x[0].get(), x[1].get()));
    return callLibm(b, "pow", x, /*overflows=*/true);
  });
  for (StringRef name : {"tgamma", "lgamma"})
    add(name.ltrim('t'), "_", [=](Emitter &b, Vals x) {
      Value y = x[0].get();
      Value isPole =
          b.both(b.compare(Float::OLE, y, b.real(0)),
                 b.compare(Float::OEQ, b.make<LLVM::FFloorOp>(y), y));
      requireDomain(b, b.negate(b.both(isPole, classify(b, Float::OLT, y))));
      return callLibm(b, name, x, /*overflows=*/true);
    });
  for (auto test : {std::pair("isfinite", Float::OLT),
                    {"isinf", Float::OEQ},
                    {"isnan", Float::UNO}})
    add(test.first, "_", [=](Emitter &b, Vals x) {
      return b.boolean(classify(b, test.second, x[0].get()));
    });
  for (auto scale : {std::pair("degrees", 180 / llvm::numbers::pi),
                     {"radians", llvm::numbers::pi / 180}})
    add(scale.first, "_", [=](Emitter &b, Vals x) {
      return binaryOnNumbers(b, "*", x[0], b.knownReal(scale.second));
    });
  add("ulp", "_", [](Emitter &b, Vals x) {
    return b.floating(b.call("etymon_ulp", x[0].get(), b.f64));
  });
  add("modf", "_", [](Emitter &b, Vals x) {
    Value whole = b.slot(b.f64);
    Value fraction = b.call("modf", {x[0].get(), whole}, b.f64);
    return b.pack({b.floating(fraction), b.floating(b.load(b.f64, whole))});
  });
  add("frexp", "_", [](Emitter &b, Vals x) {
    Value power = b.slot(b.getI32Type());
    Value fraction = b.call("frexp", {x[0].get(), power}, b.f64);
    Value wide = b.make<arith::ExtSIOp>(b.i64, b.load(b.getI32Type(), power));
    Value isFinite = classify(b, Float::OLT, x[0].get());
    return b.pack({b.floating(fraction), b.whole(b.select(isFinite, wide, 0))});
  });
}

const Builtins &py::getMathFunctions() {
  static const Builtins kFunctions = [] {
    Builtins functions;
    addFloats(functions);
    addIntegers(functions);
    for (StringRef name : {"ceil", "floor", "trunc"})
      functions[name] = {
          "_", [=](Emitter &b, Vals x) { return roundToInt(b, name, x[0]); }};
    functions["ldexp"] = {"_ _", scaleByPower};
    functions["dist"] = {"_ _", getDistance};
    functions["fsum"] = {"_", addExactly};
    functions["isclose"] = {
        "a b ; rel_tol? abs_tol?", [](Emitter &b, Vals x) {
          return takeNumbers("*", Level::Float, isClose)
              .rule(b, {x[0], x[1], x[2].isNone() ? b.knownReal(1e-9) : x[2],
                        x[3].isNone() ? b.knownReal(0) : x[3]});
        }};
    functions["prod"] = {"_ ; start?", [](Emitter &b, Vals x) {
                           return fold(
                               b, x[0], x[1].isNone() ? b.knownInt(1) : x[1],
                               [&](const Val &total, const Val &item) {
                                 return b.dispatch({total, item}, [&](Vals y) {
                                   return binary(b, "*", y[0], y[1]);
                                 });
                               });
                         }};
    return functions;
  }();
  return kFunctions;
}
