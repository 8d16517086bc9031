//===- Operators.cpp - Operators on values of any type --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

Val py::asOperand(Emitter &b, const Val &value) {
  bool isLone = value.is<ArrayType>() && !value.as<ArrayType>().getRank();
  return isLone ? View::of(value).load(b) : value;
}

/// Whether an operator is that of NumPy or torch, and not Python's.
static bool hasDtype(const Val &left, const Val &right) {
  if (!left.isNumber() || !right.isNumber())
    return left.isArray() || right.isArray();
  // A float64 is a float too, so a complex number takes it as one.
  auto element = right.as<ElementType>();
  if (left.is<PairType>() && element && element.getSource() == Source::Numpy &&
      element.getDtype()->name == "float64")
    return false;
  return left.is<ElementType>() || element;
}

Val py::unary(Emitter &b, StringRef op, const Val &value) {
  Val x = asOperand(b, value);
  return hasDtype(x, x) ? operateElementwise(b, op, x)
                        : unaryOnNumber(b, op, x);
}

static Val isSame(Emitter &b, const Val &left, const Val &right) {
  if (left.is<ObjectType>() || right.is<ObjectType>())
    return b.decline("");
  if (left.type == right.type && left.is<BoolType, ListType>())
    return b.boolean(b.compare(Int::eq, left.get(), right.get()));
  auto isSingle = [](const Val &x) { return x.is<NothingType, BoolType>(); };
  if (isSingle(left) || isSingle(right))
    return b.knownBool(left.type == right.type);
  return b.decline(
      "only 'is' with None, a bool or two lists has a native form");
}

static Val areEqual(Emitter &b, const Val &left, const Val &right) {
  return b.dispatch({left, right}, [&](Vals x) {
    return b.dispatch(binary(b, "==", x[0], x[1]),
                      [&](Vals test) { return getTruth(b, test[0]); });
  });
}

static Val areSequencesEqual(Emitter &b, const Val &left, const Val &right) {
  Value areAsLong =
      b.compare(Int::eq, countItems(b, left), countItems(b, right));
  return b.either(
      b.boolean(areAsLong),
      [&] {
        Val pairs = b.pack({left, right}, "zip");
        return invert(
            b, !pairs ? pairs : search(b, pairs, [&](const Val &pair) {
              return invert(b, areEqual(b, pair.unpack()[0], pair.unpack()[1]));
            }));
      },
      [&] { return b.knownBool(false); });
}

static Val contains(Emitter &b, const Val &items, const Val &wanted) {
  if (items.isRecord("range") && wanted.is<IntType>()) {
    Value start = items.parts[0], stop = items.parts[1], step = items.parts[2];
    Value x = wanted.get(), rises = b.compare(Int::sgt, step, 0);
    Value isWithin = b.select(
        rises,
        b.both(b.compare(Int::sle, start, x), b.compare(Int::slt, x, stop)),
        b.both(b.compare(Int::sge, start, x), b.compare(Int::sgt, x, stop)));
    Value excess = b.arith<arith::RemUIOp>(
        b.select(rises, b.sub(x, start), b.sub(start, x)),
        b.select(rises, step, b.sub(0, step)));
    return b.boolean(b.both(isWithin, b.compare(Int::eq, excess, 0)));
  }
  if (items.is<ArrayType>() &&
      (items.as<ArrayType>().getRank() != 1 || !wanted.isNumber()))
    return b.decline("this 'in' has no native form");
  Val item = force(b, wanted);
  return search(b, force(b, items),
                [&](const Val &each) { return areEqual(b, each, item); });
}

Val py::binary(Emitter &b, StringRef op, const Val &left, const Val &right) {
  if (op == "is not" || op == "not in")
    return invert(b, binary(b, op == "is not" ? "is" : "in", left, right));
  if (op == "is")
    return isSame(b, left, right);
  if (op == "in")
    return contains(b, right, left);
  if (op == "@" && !(left.isNumber() && right.isNumber()))
    return multiplyMatrices(b, left, right);
  if (op != "@" && hasDtype(left, right))
    return operateElementwise(b, op, {asOperand(b, left), asOperand(b, right)});
  if (op == "==" || op == "!=") {
    auto orInverse = [&](const Val &x) {
      return op == "==" ? x : invert(b, x);
    };
    auto isPlain = [](const Val &x) {
      return x.isNone() || x.isNumber() || x.is<ListType>() || x.isRecord();
    };
    if ((left.isNone() || right.isNone()) && isPlain(left) && isPlain(right))
      return orInverse(b.knownBool(left.type == right.type));
    if ((left.isRecord() && right.isRecord()) ||
        (left.is<ListType>() && right.is<ListType>()))
      return orInverse(areSequencesEqual(b, left, right));
  }
  if (left.is<ListType>() || right.is<ListType>())
    return binaryOnList(b, op, left, right);
  return binaryOnNumbers(b, op, extend(b, left), extend(b, right));
}

Val py::update(Emitter &b, StringRef op, const Val &left, const Val &right) {
  if (left.is<ListType>() && op == "+") {
    Val done = extendList(b, left, force(b, right));
    return done ? left : done;
  }
  if (left.is<ListType, ArrayType>() && !left.isArray())
    return b.decline(op + "= on a " + describe(left.type) +
                     " has no native form");
  Val result = binary(b, op, left, right);
  if (!result || (!result.isNumber() && !result.isArray()))
    return result;
  const Dtype *dtype = getDtype(result.type);
  if (auto element = left.as<ElementType>();
      element && element.getSource() == Source::Torch &&
      result.is<ElementType>())
    return canUpdate(element, dtype) ? castElement(b, result, element) : result;
  if (!left.isArray())
    return result;
  auto type = left.as<ArrayType>();
  // torch has no `@=`, and no operator in place that takes NumPy's arrays.
  if (type.isTensor() && (op == "@" || !hasTorchRules({left, right})))
    return force(b, result);
  if (!canUpdate(type.getElement(), dtype)) {
    Level level = getLevel(dtype);
    std::string shown = level == getLevel(type.getDtype())
                            ? dtype->name.str()
                            : describe(getNumberType(b.getContext(), level));
    return b.raise("!TypeError", "cannot store the " + shown + " result of " +
                                     op + "= in a " + describe(type));
  }
  if (result.is<ElementType>())
    result = castElement(b, result, type.getElement());
  Val done = assignArray(b, View::of(left), result, /*mayStretch=*/op != "@");
  return done ? left : done;
}

Val py::getTruth(Emitter &b, const Val &value) {
  Val x = asOperand(b, value);
  if (x.isNumber())
    return isNonzero(b, x);
  if (x.is<NothingType, ClosureType>())
    return b.knownBool(!x.isNone());
  if (x.is<ObjectType>())
    return b.boolean(b.compare(Int::ne, askHost(b, "is_true", x.get()), 0));
  if (x.isArray()) {
    View view = View::of(force(b, x));
    b.require(b.compare(Int::eq, b.product(view.shape), 1),
              view.type.isTensor() ? "!RuntimeError" : "!ValueError",
              "the truth of an array is ambiguous; use any() or all()");
    return isNonzero(b, view.withAxes(b, {}).load(b));
  }
  if (!x.is<ListType, ArrayType>() && !x.isRecord() && !x.isRecord("range"))
    return b.decline("the truth of a " + describe(x.type) +
                     " has no native form");
  return isNonzero(b, getLength(b, x));
}

Val py::getLength(Emitter &b, const Val &value) {
  if (value.is<ObjectType>())
    return b.whole(askHost(b, "length", value.get()));
  if (value.isRecord())
    return b.knownInt(int64_t(value.as<RecordType>().getItems().size()));
  if (canIterate(value.type) && !isIterator(value.type))
    return b.whole(countItems(b, value));
  return b.reject(value, describe(value.type) + " has no length");
}
