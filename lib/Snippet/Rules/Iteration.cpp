//===- Iteration.cpp - What can be gone through by counting ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

bool py::isIterator(Type type) {
  auto record = dyn_cast<RecordType>(type);
  return record && llvm::is_contained<StringRef>(
                       {"zip", "enumerate", "reversed"}, record.getKind());
}

bool py::canIterate(Type type) {
  return llvm::all_of(getMembers(type), [](Type member) {
    Val value = {member};
    return value.is<ListType>() || value.isRecord() ||
           value.isRecord("range") || isIterator(member) ||
           (value.is<ArrayType>() && value.as<ArrayType>().getRank());
  });
}

Val py::makeRange(Emitter &b, Vals given) {
  if (given.size() > 3)
    return b.decline("range() takes three arguments at most");
  SmallVector<Val, 3> bounds;
  if (given.size() == 1)
    bounds.push_back(b.knownInt(0));
  for (const Val &each : given) {
    Val bound = asOperand(b, unbox(b, each, Level::Int));
    if (!bound.isNumber(Level::Int))
      return b.reject(bound, "expected an int, not " + describe(bound.type));
    bounds.push_back(widen(b, bound, Level::Int));
  }
  if (bounds.size() == 2)
    bounds.push_back(b.knownInt(1));
  if (!bounds[2].getInt().value_or(0))
    b.require(b.compare(Int::ne, bounds[2].get(), 0), "ValueError",
              "range() arg 3 must not be zero");
  return b.pack(bounds, "range");
}

/// No loop gets further than the largest int, so the count stops there.
static Value countRange(Emitter &b, Value start, Value stop, Value step) {
  Value rises = b.compare(Int::sgt, step, 0);
  Value low = b.select(rises, start, stop), high = b.select(rises, stop, start);
  Value last = b.arith<arith::DivUIOp>(b.sub(b.sub(high, low), 1),
                                       b.select(rises, step, b.sub(0, step)));
  return b.select(b.compare(Int::slt, low, high),
                  b.add(b.arith<arith::MinUIOp>(last, INT64_MAX - 1), 1), 0);
}

Value py::countItems(Emitter &b, const Val &iterable) {
  if (iterable.is<UnionType>())
    return b
        .dispatch(iterable,
                  [&](Vals x) { return b.whole(countItems(b, x[0])); })
        .get();
  if (iterable.is<ArrayType>())
    return Tree::of(iterable)->shape[0];
  if (iterable.is<ListType>())
    return getListSize(b, iterable);
  SmallVector<Val, 4> items = iterable.unpack();
  if (iterable.isRecord())
    return b.integer(int64_t(items.size()));
  if (iterable.isRecord("range"))
    return countRange(b, items[0].get(), items[1].get(), items[2].get());
  if (iterable.isRecord("reversed"))
    return items[1].get();
  Value count = countItems(b, items[0]);
  if (iterable.isRecord("zip"))
    for (const Val &other : llvm::drop_begin(items))
      count = b.min(count, countItems(b, other));
  return count;
}

Val py::getNth(Emitter &b, const Val &iterable, Value index) {
  if (iterable.is<UnionType>())
    return b.dispatch(iterable, [&](Vals x) { return getNth(b, x[0], index); });
  if (iterable.is<ArrayType>())
    return readView(b, View::of(iterable).getPart(b, index));
  if (iterable.is<ListType>())
    return loadListItem(b, iterable, index);
  SmallVector<Val, 4> items = iterable.unpack();
  if (iterable.isRecord())
    return pick(b, items, index);
  if (iterable.isRecord("range"))
    return b.whole(b.add(items[0].get(), b.mul(index, items[2].get())));
  if (iterable.isRecord("enumerate"))
    return b.pack({binaryOnNumbers(b, "+", items[1], b.whole(index)),
                   getNth(b, items[0], index)});
  if (iterable.isRecord("reversed")) {
    Value position = b.sub(b.sub(items[1].get(), 1), index);
    if (items[0].is<ListType>())
      b.require(b.compare(Int::slt, position, countItems(b, items[0])),
                "RuntimeError", "the list has shrunk during reversed()");
    return getNth(b, items[0], position);
  }
  for (Val &item : items)
    item = getNth(b, item, index);
  return b.pack(items);
}

Val py::take(Emitter &b, const Val &iterable, int64_t count) {
  if (iterable.isRecord() && int64_t(iterable.unpack().size()) == count)
    return iterable;
  if (!canIterate(iterable.type))
    return b.reject(iterable, "cannot unpack " + describe(iterable.type));
  Value size = countItems(b, iterable);
  b.require(b.compare(Int::sle, size, count), "ValueError",
            "too many values to unpack (expected " + Twine(count) + ")");
  b.require(b.compare(Int::sge, size, count), "ValueError",
            "not enough values to unpack (expected " + Twine(count) +
                ", got {0})",
            size);
  SmallVector<Val, 4> items;
  for (int64_t index : llvm::seq(count))
    items.push_back(getNth(b, iterable, b.integer(index)));
  return b.pack(items);
}

Val py::fold(Emitter &b, const Val &iterable, const Val &start,
             function_ref<Val(const Val &, const Val &)> step,
             function_ref<Value(const Val &)> isDone) {
  if (!canIterate(iterable.type))
    return b.reject(iterable, describe(iterable.type) + " is not iterable");
  auto run = [&](const Val &soFar, Value index) {
    Val item = getNth(b, iterable, index);
    return item ? step(soFar, item) : item;
  };
  Type type = start.type;
  for (Type last; type != last;) {
    last = type;
    Val next = b.probe([&] { return run(b.blank(type), b.integer(0)); });
    if (!next.type)
      return next;
    type = collapse(join(type, next.type));
    if (!getReferences(type).empty())
      return b.decline("this has a native form only for numbers");
  }

  Value count = countItems(b, iterable);
  Block *head = b.addBlock();
  auto jumpToHead = [&](const Val &soFar, Value index) {
    SmallVector<Value> operands(b.convert(soFar, type).parts);
    operands.push_back(index);
    b.jump(head, operands);
  };
  Val soFar = {type};
  for (Type part : getParts(type))
    soFar.parts.push_back(head->addArgument(part, b.getLoc()));
  Value index = head->addArgument(b.i64, b.getLoc());
  jumpToHead(start, b.integer(0));
  b.enter(head);
  b.isLong = true;
  Value goesOn = b.compare(Int::slt, index, count);
  Block *done =
      b.branch(isDone ? b.both(goesOn, b.negate(isDone(soFar))) : goesOn);
  // Only a range can be longer than memory.
  if (anyWithin(iterable.type,
                [](Type each) { return Val{each}.isRecord("range"); }))
    b.poll(1);
  jumpToHead(run(soFar, index), b.increment(index));
  b.enter(done);
  return soFar;
}

Val py::search(Emitter &b, const Val &iterable,
               function_ref<Val(const Val &)> test) {
  return fold(
      b, iterable, b.knownBool(false),
      [&](const Val &, const Val &item) { return test(item); },
      [](const Val &found) { return found.get(); });
}
