//===- Lists.cpp - Native lists -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A list is a `runtime::List`. An item has a word for each of its parts. It is
// either another list, or holds no reference.

#include "Arrays.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static Type getItemType(const Val &list) {
  return list.as<ListType>().getItem();
}

static int64_t countWords(const Val &list) {
  return std::max<int64_t>(int64_t(getParts(getItemType(list)).size()), 1);
}

static Value locateField(Emitter &b, const Val &list, size_t offset) {
  return b.offset(b.toPointer(list.get()), int64_t(offset / 8));
}

Value py::locateListObject(Emitter &b, const Val &list) {
  return locateField(b, list, offsetof(runtime::List, object));
}

Value py::getListSize(Emitter &b, const Val &list) {
  return b.load(b.i64, locateField(b, list, offsetof(runtime::List, size)),
                Memory::List);
}

static void setSize(Emitter &b, const Val &list, Word size) {
  b.store(size, locateField(b, list, offsetof(runtime::List, size)),
          Memory::List);
}

static Value locateItem(Emitter &b, const Val &list, Word position) {
  Value items =
      b.load(b.pointer, locateField(b, list, offsetof(runtime::List, items)),
             Memory::List);
  return b.offset(items, position,
                  LLVM::LLVMArrayType::get(b.i64, countWords(list)));
}

Val py::loadListItem(Emitter &b, const Val &list, Value position) {
  Val item = {getItemType(list)};
  if (!item)
    return b.halt();
  Value address = locateItem(b, list, position);
  for (auto [index, part] : llvm::enumerate(getParts(item.type)))
    item.parts.push_back(
        b.load(part, b.offset(address, int64_t(index)), Memory::Element));
  return item;
}

/// Moves the parts, and counts no reference.
static void storeItem(Emitter &b, const Val &list, Value position,
                      const Val &item) {
  Value address = locateItem(b, list, position);
  for (auto [index, part] : llvm::enumerate(item.parts))
    b.store(part, b.offset(address, int64_t(index)), Memory::Element);
}

/// Gives `item` the type of the items, and a reference for the list.
static Val admit(Emitter &b, const Val &list, const Val &item) {
  b.environment.noteItem(list.as<ListType>(), item.type);
  Val admitted = b.convert(item, getItemType(list));
  b.retain(admitted);
  return admitted;
}

static void noteWrite(Emitter &b, const Val &list) {
  b.effects.writes = true;
  b.environment.noteWrite(list.as<ListType>());
}

static void reserve(Emitter &b, const Val &list, Value count) {
  Value capacity =
      b.load(b.i64, locateField(b, list, offsetof(runtime::List, capacity)),
             Memory::List);
  b.when(b.compare(Int::sgt, count, capacity), [&] {
    b.failOnZero(b.call(
        runtime::kReserve,
        {b.toPointer(list.get()), count, b.integer(countWords(list))}, b.i64));
  });
}

Val py::makeList(Emitter &b, ListType type) {
  Value holdsLists = b.integer(isa<ListType>(type.getItem()));
  Value data = b.failOnZero(b.call(runtime::kMakeList, holdsLists, b.pointer));
  return b.adopt({type, {b.toWord(data)}});
}

Val py::appendItem(Emitter &b, const Val &list, const Val &item) {
  Val computed = force(b, item);
  Value size = getListSize(b, list), larger = b.increment(size);
  reserve(b, list, larger);
  storeItem(b, list, size, admit(b, list, computed));
  setSize(b, list, larger);
  return b.none();
}

Val py::buildList(Emitter &b, Vals items) {
  ListType type = b.environment.getNewList(b);
  if (!type)
    return {};
  Val list = makeList(b, type);
  if (items.empty())
    return list;
  reserve(b, list, b.integer(int64_t(items.size())));
  for (auto [index, item] : llvm::enumerate(items))
    storeItem(b, list, b.integer(int64_t(index)), admit(b, list, item));
  setSize(b, list, int64_t(items.size()));
  return list;
}

static Val appendAll(Emitter &b, const Val &list, const Val &iterable) {
  return fold(b, iterable, b.none(), [&](const Val &, const Val &item) {
    return appendItem(b, list, item);
  });
}

Val py::extendList(Emitter &b, const Val &list, const Val &iterable) {
  noteWrite(b, list);
  return appendAll(b, list, iterable);
}

Val py::importList(Emitter &b, const Input &input) {
  Val list = makeList(b, cast<ListType>(input.type));
  b.store(b.loadWord(input.word, b.pointer), locateListObject(b, list));
  if (!input.items)
    return list;
  Val numbers = readArray(b, input, input.items);
  View view = View::of(numbers);
  Type item = b.probe([&] { return getNth(b, numbers, b.integer(0)); }).type;
  if (input.attributes.contains("written") || item != getItemType(list) ||
      input.items.getDtype()->bytes != 8 * countWords(list)) {
    appendAll(b, list, numbers);
    return list;
  }
  setSize(b, list, view.shape[0]);
  b.store(-1, locateField(b, list, offsetof(runtime::List, capacity)),
          Memory::List);
  b.store(view.data, locateField(b, list, offsetof(runtime::List, items)),
          Memory::List);
  return list;
}

/// Makes a list, and gives it to `fill`.
static Val build(Emitter &b, function_ref<Val(const Val &)> fill) {
  Val list = buildList(b, {});
  Val filled = list ? fill(list) : list;
  return filled ? list : filled;
}

Val py::collect(Emitter &b, const Val &iterable) {
  if (!canIterate(iterable.type))
    return b.reject(iterable, describe(iterable.type) + " is not iterable");
  return build(b,
               [&](const Val &list) { return appendAll(b, list, iterable); });
}

static Value findPosition(Emitter &b, const Val &list, const Val &index,
                          StringRef what) {
  Value size = getListSize(b, list);
  bool checks = b.checks;
  llvm::SaveAndRestore unchecked(b.checks, false);
  Value position = getPosition(b, index, size);
  if (checks || what == "pop")
    b.require(b.compare(Int::ult, position, size), "IndexError",
              what + " index out of range");
  return position;
}

static Val rejectIndex(Emitter &b, const Val &index) {
  return b.reject(index, "list indices must be integers or slices, not " +
                             describe(index.type));
}

Val py::getListItem(Emitter &b, const Val &list, const Val &index) {
  if (index.isNumber(Level::Int))
    return loadListItem(b, list, findPosition(b, list, index, "list"));
  if (!index.isRecord("slice"))
    return rejectIndex(b, index);
  Val run = cut(b, index, getListSize(b, list));
  return !run ? run : build(b, [&](const Val &part) {
    reserve(b, part, run.parts[1]);
    b.loop(run.parts[1], [&](Value number) {
      Value position = b.add(run.parts[0], b.mul(number, run.parts[2]));
      if (Val item = loadListItem(b, list, position))
        appendItem(b, part, item);
    });
    return part;
  });
}

Val py::setListItem(Emitter &b, const Val &list, const Val &index,
                    const Val &item) {
  if (!index.isNumber(Level::Int))
    return rejectIndex(b, index);
  noteWrite(b, list);
  Val computed = force(b, item);
  Value position = findPosition(b, list, index, "list assignment");
  Val admitted = admit(b, list, computed);
  if (admitted.is<ListType>())
    snippet::ReferenceOp::create(b, loadListItem(b, list, position).get(), -1);
  storeItem(b, list, position, admitted);
  return b.none();
}

Val py::binaryOnList(Emitter &b, StringRef op, const Val &left,
                     const Val &right) {
  if (op == "+" && left.is<ListType>() && right.is<ListType>())
    return build(b, [&](const Val &list) {
      Val first = appendAll(b, list, left);
      return first ? appendAll(b, list, right) : first;
    });
  const Val &items = left.is<ListType>() ? left : right;
  const Val &times = left.is<ListType>() ? right : left;
  if (op != "*" || !times.isNumber(Level::Int))
    return b.decline(op + " on a list has no native form");
  return build(b, [&](const Val &list) {
    Value size = getListSize(b, items);
    Value rounds = b.select(b.compare(Int::eq, size, 0), 0,
                            b.max(widen(b, times, Level::Int).get(), 0));
    reserve(b, list,
            b.makeFailing<snippet::MulOp>(
                b.getSite("MemoryError", "the list is too large"),
                TypeRange(b.i64), ValueRange{size, rounds}));
    b.loop(rounds, [&](Value) { appendAll(b, list, items); });
    return list;
  });
}

Val py::sortList(Emitter &b, const Val &list, const Val &reverse) {
  Type item = getItemType(list);
  if (isNever(item))
    return b.none();
  if (!isa<IntType, RealType>(item) || !reverse.is<NothingType, BoolType>())
    return b.decline("only a list of ints or of floats is sorted natively");
  b.isLong = true;
  b.call(isa<IntType>(item) ? "etymon_sort_ints" : "etymon_sort_floats",
         {b.toPointer(list.get()), reverse.isNone()
                                       ? b.integer(0)
                                       : widen(b, reverse, Level::Int).get()});
  return b.none();
}

/// Moves the items from `first` on by one place, up or down.
static void shift(Emitter &b, const Val &list, Value first, int64_t change) {
  Value size = getListSize(b, list);
  LLVM::MemmoveOp::create(
      b, locateItem(b, list, b.add(first, change)), locateItem(b, list, first),
      b.mul(b.sub(size, first), 8 * countWords(list)), false);
  setSize(b, list, b.add(size, change));
}

static Val pop(Emitter &b, const Val &list, const Val &index) {
  b.require(getTruth(b, list).get(), "IndexError", "pop from empty list");
  Value position = findPosition(b, list, index, "pop");
  Val item = loadListItem(b, list, position);
  if (!item)
    return item;
  shift(b, list, b.increment(position), -1);
  return b.adopt(item);
}

static Val insert(Emitter &b, const Val &list, const Val &index,
                  const Val &item) {
  Value size = getListSize(b, list), x = widen(b, index, Level::Int).get();
  Value position = b.select(b.compare(Int::slt, x, 0), b.max(b.add(x, size), 0),
                            b.min(x, size));
  reserve(b, list, b.increment(size));
  shift(b, list, position, 1);
  storeItem(b, list, position, admit(b, list, item));
  return b.none();
}

static Val reverse(Emitter &b, const Val &list) {
  Value size = getListSize(b, list);
  b.loop(b.arith<arith::ShRUIOp>(size, 1), [&](Value low) {
    Value high = b.sub(b.sub(size, 1), low);
    Val first = loadListItem(b, list, low), last = loadListItem(b, list, high);
    storeItem(b, list, low, last);
    storeItem(b, list, high, first);
  });
  return b.none();
}

Val py::callListMethod(Emitter &b, StringRef name, const Val &list, Vals x) {
  auto is = [&](StringRef wanted, size_t count) {
    return name == wanted && x.size() == count;
  };
  if (is("copy", 0))
    return collect(b, list);
  noteWrite(b, list);
  if (is("append", 1))
    return appendItem(b, list, x[0]);
  if (is("extend", 1))
    return extendList(b, list, force(b, x[0]));
  if (is("pop", 0) || (is("pop", 1) && x[0].isNumber(Level::Int)))
    return pop(b, list, x.empty() ? b.knownInt(-1) : x[0]);
  if (is("insert", 2) && x[0].isNumber(Level::Int))
    return insert(b, list, x[0], force(b, x[1]));
  if (is("reverse", 0))
    return reverse(b, list);
  if (is("sort", 0))
    return sortList(b, list, b.none());
  return b.decline("this " + name + "() of a list has no native form");
}

Val py::viewList(Emitter &b, const Val &value, Type usualItem) {
  if (!value.is<ListType>())
    return value;
  Type item = getItemType(value);
  if (isNever(item))
    item = usualItem ? usualItem : b.getType<RealType>();
  std::optional<Level> level = getLevel(item);
  // The halves of a complex64 do not lie side by side here.
  if (!level || (level == Level::Complex && getDtype(item)->bytes != 16))
    return value;
  int64_t stride = 8 * countWords(value);
  auto type = ArrayType::get(
      b.getContext(),
      isa<ElementType>(item) ? Source::Scalars : Source::Numbers,
      getDtype(item), 1, false, getDtype(item)->bytes == stride, false);
  return View{type,
              b.integer(0),
              locateItem(b, value, 0),
              {getListSize(b, value)},
              {b.integer(stride)}}
      .getVal();
}
