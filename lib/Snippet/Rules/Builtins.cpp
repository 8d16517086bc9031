//===- Builtins.cpp - Python's builtin functions --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

bool py::compensatesSums(Emitter &b) {
  return b.environment.module->hasAttr("py.compensates_sums");
}

Val py::endSum(Emitter &b, const Val &total, Value lost) {
  if (!compensatesSums(b))
    return total;
  if (total.is<ObjectType>())
    return makeObject(b, "end_sum", {total.get(), lost});
  return b.dispatch(total, [&](Vals x) {
    if (!x[0].is<RealType>())
      return x[0];
    Value rest = b.load(b.f64, lost);
    b.store(b.real(0), lost);
    Value counts = b.both(
        b.compare(Float::ONE, rest, b.real(0)),
        b.compare(Float::OLT, b.make<LLVM::FAbsOp>(rest), b.real(HUGE_VAL)));
    return b.floating(
        b.select(counts, b.make<arith::AddFOp>(x[0].get(), rest), x[0].get()));
  });
}

/// Neumaier's method, for Python's floats alone.
Val py::addToSum(Emitter &b, const Val &total, const Val &item, Value lost) {
  return b.dispatch({total, item}, [&](Vals x) {
    if (!compensatesSums(b) || !x[0].is<RealType>() ||
        x[1].is<IntType, BoolType>())
      return binary(b, "+", x[0], x[1]);
    if (!x[1].is<RealType>())
      return binary(b, "+", endSum(b, x[0], lost), x[1]);
    Value sum = b.make<arith::AddFOp>(x[0].get(), x[1].get());
    Value isLarger = b.compare(Float::OGE, b.make<LLVM::FAbsOp>(x[0].get()),
                               b.make<LLVM::FAbsOp>(x[1].get()));
    Value large = b.select(isLarger, x[0].get(), x[1].get());
    Value small = b.select(isLarger, x[1].get(), x[0].get());
    Value error =
        b.make<arith::AddFOp>(b.make<arith::SubFOp>(large, sum), small);
    b.store(b.make<arith::AddFOp>(b.load(b.f64, lost), error), lost);
    return b.floating(sum);
  });
}

static Val sum(Emitter &b, Vals x) {
  Value lost = b.slot(b.f64);
  b.store(b.real(0), lost);
  Val total = fold(b, x[0], x[1].isNone() ? b.knownInt(0) : x[1],
                   [&](const Val &soFar, const Val &item) {
                     return addToSum(b, soFar, item, lost);
                   });
  return total ? endSum(b, total, lost) : total;
}

static Val findExtreme(Emitter &b, StringRef op, Vals x) {
  auto keepBetter = [&](const Val &best, const Val &other) {
    return b.dispatch({best, other}, [&](Vals pair) {
      if (pair[0].is<UnboundType>())
        return pair[1];
      Val wins = b.dispatch(binary(b, op, pair[1], pair[0]),
                            [&](Vals test) { return getTruth(b, test[0]); });
      return wins ? select(b, wins, pair[1], pair[0]) : wins;
    });
  };
  if (x.size() > 1) {
    Val best = x[0];
    for (const Val &other : x.drop_front())
      best = keepBetter(best, other);
    return best;
  }
  return b.dispatch(
      fold(b, x[0], {b.getType<UnboundType>()}, keepBetter), [&](Vals best) {
        return best[0].is<UnboundType>()
                   ? b.raise("ValueError", "the sequence is empty")
                   : best[0];
      });
}

static Val testItems(Emitter &b, const Val &iterable, bool wanted) {
  Val found = search(b, iterable, [&](const Val &item) {
    Val truth = b.dispatch(item, [&](Vals x) { return getTruth(b, x[0]); });
    return wanted ? truth : invert(b, truth);
  });
  return wanted ? found : invert(b, found);
}

static Val toNumber(Emitter &b, const Val &given, Level level) {
  Val x = asOperand(b, given);
  if (level == Level::Float && x.is<ObjectType>())
    return unbox(b, callObject(b, "", {{b.known("builtins.float"), x}, {}}),
                 level);
  if (!x.isNumber(std::max(level, Level::Float)))
    return b.reject(x, "expected a real number, not " + describe(x.type));
  return level == Level::Int ? toInt(b, x) : widen(b, x, level);
}

static Val makeComplex(Emitter &b, Vals x) {
  if (x[1].isNone())
    return toNumber(b, x[0], Level::Complex);
  Val real = asOperand(b, x[0]), imaginary = asOperand(b, x[1]);
  if (!real.isNumber(Level::Float) || !imaginary.isNumber(Level::Float))
    return b.decline("only a complex() of real numbers has a native form");
  return b.complex(widen(b, real, Level::Float).get(),
                   widen(b, imaginary, Level::Float).get());
}

/// Python uses an iterator up, so a native one must have only one user.
static Val makeIterator(Emitter &b, StringRef kind, Vals sources,
                        Vals rest = {}) {
  for (const Val &source : sources)
    if (!canIterate(source.type) ||
        (kind == "reversed" && isIterator(source.type)))
      return b.reject(source, describe(source.type) + " is not iterable");
  if (llvm::count_if(b.op->getUsers(), [](Operation *user) {
        return !isa<RetainOp, ReleaseOp>(user);
      }) > 1)
    return b.decline(kind + "() is used more than once");
  SmallVector<Val, 3> items(sources);
  llvm::append_range(items, rest);
  return b.pack(items, kind);
}

/// The class of a value, where its type tells it and no subclass can be meant.
static Val isInstance(Emitter &b, Vals x) {
  bool isOne = false;
  for (const Val &each : getIndices(x[1])) {
    StringRef name = each.is<KnownType>() ? each.as<KnownType>().getPath() : "";
    if (!name.consume_front("builtins.") ||
        !llvm::is_contained<StringRef>(
            {"bool", "int", "float", "complex", "list", "str", "dict"}, name) ||
        !x[0].is<BoolType, IntType, RealType, PairType, ListType,
                 NothingType>())
      return b.decline("this isinstance() has no native form");
    isOne |=
        name == describe(x[0].type) || (name == "int" && x[0].is<BoolType>());
  }
  return b.knownBool(isOne);
}

const Builtins &py::getPythonBuiltins() {
  static const Builtins kFunctions = {
      {"abs",
       {"_", [](Emitter &b, Vals x) { return unary(b, "abs", x[0]); },
        /*fuses=*/true}},
      {"all",
       {"_", [](Emitter &b, Vals x) { return testItems(b, x[0], false); }}},
      {"any",
       {"_", [](Emitter &b, Vals x) { return testItems(b, x[0], true); }}},
      {"bool", {"_", [](Emitter &b, Vals x) { return getTruth(b, x[0]); }}},
      {"complex", {"real imag?", makeComplex}},
      {"divmod",
       {"_ _",
        [](Emitter &b, Vals x) {
          Val quotient = binary(b, "//", x[0], x[1]);
          return quotient ? b.pack({quotient, binary(b, "%", x[0], x[1])})
                          : quotient;
        }}},
      {"enumerate",
       {"iterable start?",
        [](Emitter &b, Vals x) {
          Val start = x[1].isNone() ? b.knownInt(0) : x[1];
          if (!start.isNumber(Level::Int))
            return b.reject(start,
                            "expected an int, not " + describe(start.type));
          return makeIterator(b, "enumerate", x[0],
                              widen(b, start, Level::Int));
        }}},
      {"float",
       {"_",
        [](Emitter &b, Vals x) { return toNumber(b, x[0], Level::Float); }}},
      {"int",
       {"_", [](Emitter &b, Vals x) { return toNumber(b, x[0], Level::Int); }}},
      {"isinstance", {"_ _", isInstance}},
      {"len", {"_", [](Emitter &b, Vals x) { return getLength(b, x[0]); }}},
      {"list",
       {"_?",
        [](Emitter &b, Vals x) {
          return b.op->getNumOperands() == 1 ? buildList(b, {})
                                             : collect(b, x[0]);
        }}},
      {"max",
       {"_ *", [](Emitter &b, Vals x) { return findExtreme(b, ">", x); }}},
      {"min",
       {"_ *", [](Emitter &b, Vals x) { return findExtreme(b, "<", x); }}},
      {"pow",
       {"base exp",
        [](Emitter &b, Vals x) { return binary(b, "**", x[0], x[1]); }}},
      {"range", {"_ *", makeRange}},
      {"reversed",
       {"_",
        [](Emitter &b, Vals x) {
          Val size =
              canIterate(x[0].type) ? b.whole(countItems(b, x[0])) : b.none();
          return makeIterator(b, "reversed", x[0], size);
        }}},
      {"round",
       {"number",
        [](Emitter &b, Vals x) { return roundToInt(b, "even", x[0]); }}},
      {"sorted",
       {"_ ; reverse?",
        [](Emitter &b, Vals x) {
          Val list = collect(b, x[0]);
          Val sorted = list ? sortList(b, list, x[1]) : list;
          return sorted ? list : sorted;
        }}},
      {"sum", {"_ start?", sum}},
      {"zip",
       {"_ *", [](Emitter &b, Vals x) { return makeIterator(b, "zip", x); }}}};
  return kFunctions;
}
