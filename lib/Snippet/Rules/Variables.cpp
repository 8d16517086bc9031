//===- Variables.cpp - The storage of variables ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A variable has a tag, and slots for each place. Those of a variable that
// functions share are the words of one record, laid out as a union of all that
// it may hold. A slot with a reference is zero unless its member is held.

#include "Rules.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static Type getLayout(Emitter &b, Type variable) {
  Type storage = b.environment.storage.lookup(variable);
  return !storage || isa<CellType>(storage)
             ? storage
             : join(storage, b.getType<UnboundType>());
}

static bool isCell(Emitter &b, const Val &variable) {
  return isa_and_present<CellType>(b.environment.storage.lookup(variable.type));
}

/// The slots of the parts of `member`, or with a null one that of the tag.
static SmallVector<Value, 2> getSlots(Emitter &b, const Val &variable,
                                      Type member) {
  SmallVector<Value, 2> slots;
  if (Type layout = getLayout(b, variable.type)) {
    if (!member)
      return {variable.get()};
    int64_t word = 1;
    for (Type each : getPlaces(layout)) {
      for (size_t part = 0; part < getParts(each).size(); ++part, ++word)
        if (getPlace(each) == getPlace(member))
          slots.push_back(b.offset(variable.get(), word));
    }
    // Inference may not know of this member yet.
    if (slots.size() == getParts(member).size())
      return slots;
  }
  auto [known, isNew] =
      b.locals.try_emplace({variable.type, member ? getPlace(member) : Type()});
  if (!isNew)
    return known->second;
  if (!member)
    return known->second = {b.inPrologue([&] {
             Value tag = b.slot(b.i64);
             b.store(b.getTag({b.getType<UnboundType>()}), tag);
             return tag;
           })};
  slots.assign(getParts(member).size(), Value());
  for (auto [part, isObject] : getReferences(member))
    slots[part] = b.addSlot(isObject).address;
  for (auto [slot, part] : llvm::zip_equal(slots, getParts(member)))
    if (!slot)
      slot = b.zeroedSlot(part);
  return known->second = slots;
}

static StringRef getShownName(const Val &variable) {
  return variable.as<VariableType>().getName().split('#').first;
}

static Val storeCell(Emitter &b, const Val &variable, const Val &value,
                     bool renews) {
  b.effects.why =
      ("'" + getShownName(variable) + "' is shared with code that CPython runs")
          .str();
  if (renews)
    b.failOnZero(callHost(b, "make_cell", variable.get(), b.pointer));
  if (value.is<UnboundType>()) {
    callHost(b, "write_cell", {variable.get(), b.zero(b.pointer)});
    return value;
  }
  Val object = box(b, value);
  callHost(b, "write_cell", {variable.get(), object.get()});
  return object;
}

Val py::declareVariable(Emitter &b, VariableType type) {
  Type layout = getLayout(b, type);
  if (!layout)
    return b.blank(type);
  Val variable = {type, {b.inPrologue([&] {
                    SmallVector<Value> words(b.blank(layout).parts);
                    words.resize(std::max<size_t>(words.size(), 1));
                    if (!isa<CellType>(layout))
                      words[0] = b.getTag({b.getType<UnboundType>()});
                    Value record = b.spill(words);
                    for (auto [part, isObject] : getReferences(layout))
                      b.own({b.offset(record, part), isObject});
                    return record;
                  })}};
  if (isa<CellType>(layout))
    storeCell(b, variable, {b.getType<UnboundType>()}, /*renews=*/true);
  return variable;
}

static Val loadCell(Emitter &b, const Val &variable) {
  Value slot = b.temporaries.emplace_back(b.addSlot(/*isObject=*/true)).address;
  Val object =
      b.object(callHost(b, "read_cell", {slot, variable.get()}, b.pointer));
  Val unbound = {b.getType<UnboundType>()};
  return {join(object.type, unbound.type),
          {b.select(b.compare(Int::ne, b.toWord(object.get()), 0),
                    b.getTag(object), b.getTag(unbound)),
           object.get()}};
}

static Val loadSlots(Emitter &b, const Val &variable, Type held) {
  Val value = {held};
  if (isa<UnionType>(held))
    value.parts.push_back(
        b.load(b.i64, getSlots(b, variable, {})[0], Memory::Variable));
  for (Type member : getPlaces(held))
    for (auto [slot, part] :
         llvm::zip_equal(getSlots(b, variable, member), getParts(member)))
      value.parts.push_back(b.load(part, slot, Memory::Variable));
  if (isa<ObjectType>(held))
    value.home = getSlots(b, variable, held)[0];
  return value;
}

Val py::loadVariable(Emitter &b, const Val &variable, Type held,
                     bool isOptional) {
  StringRef name = getShownName(variable);
  Val value = isCell(b, variable) ? loadCell(b, variable)
                                  : loadSlots(b, variable, held);
  if (isOptional)
    return value;
  Type unbound = b.getType<UnboundType>(), bound = getNever(b.getContext());
  for (Type member : getMembers(value.type))
    if (member != unbound)
      bound = join(bound, member);
  // To an inner function, it is a free variable.
  bool isFree = isa<BlockArgument>(b.op->getOperand(0));
  if (bound != value.type)
    b.require(b.negate(b.hasType(value, unbound)),
              isFree ? "!NameError" : "!UnboundLocalError",
              "'" + name + "' is read before it is assigned");
  if (isNever(bound))
    return b.halt();
  b.effects.why = ("'" + name + "' may also hold an object here").str();
  return b.convert(b.convert(value, bound), collapse(bound));
}

Val py::storeVariable(Emitter &b, const Val &variable, Type held,
                      const Val &given, bool renews) {
  if (isCell(b, variable))
    return storeCell(b, variable, given, renews);
  Val value = keepable(b, force(b, given));
  SmallVector<Val, 4> members = value.split();
  SmallVector<Type> places;
  b.store(b.getTag(value), getSlots(b, variable, {})[0], Memory::Variable);
  for (const Val &member : members) {
    if (llvm::is_contained(places, getPlace(member.type)))
      continue;
    places.push_back(getPlace(member.type));
    SmallVector<Value, 2> slots = getSlots(b, variable, member.type);
    for (auto [part, isObject] : getReferences(member.type))
      b.assign({std::exchange(slots[part], Value()), isObject},
               member.parts[part]);
    for (auto [slot, part] : llvm::zip_equal(slots, member.parts))
      if (slot)
        b.store(part, slot, Memory::Variable);
  }
  for (Type member : getPlaces(held))
    if (!llvm::is_contained(places, getPlace(member)))
      for (auto [part, isObject] : getReferences(member))
        b.release({getSlots(b, variable, member)[part], isObject});
  return value;
}
