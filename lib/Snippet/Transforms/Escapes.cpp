//===- Escapes.cpp - What inference has found must be an object -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Escapes.h"

#include "../Rules/Rules.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static constexpr unsigned kMostListDepth = 8;

unsigned Escapes::findSite(unsigned site) const {
  while (lists[site].leader)
    site = *lists[site].leader;
  return site;
}

void Escapes::demote(unsigned site, const Twine &why) {
  if (!find(site).why)
    find(site).why = why.str();
}

void Escapes::unify(unsigned first, unsigned second) {
  first = findSite(first);
  second = findSite(second);
  if (first == second)
    return;
  List &kept = lists[std::min(first, second)],
       &gone = lists[std::max(first, second)];
  gone.leader = std::min(first, second);
  if (gone.item)
    kept.item = kept.item ? join(kept.item, gone.item) : gone.item;
  kept.why = kept.why ? kept.why : gone.why;
  kept.isWritten |= gone.isWritten;
  if (kept.inner && gone.inner)
    unify(*kept.inner, *gone.inner);
  else if (gone.inner)
    kept.inner = gone.inner;
}

ListType Escapes::getList(Operation *op, std::string &why) {
  auto [site, isNew] = sites.try_emplace(op, lists.size());
  if (isNew)
    lists.emplace_back().current = ListType::get(op->getContext(), site->second,
                                                 getNever(op->getContext()));
  if (!lists[site->second].current)
    why = find(site->second).why.value_or("");
  return cast_if_present<ListType>(lists[site->second].current);
}

void Escapes::noteItem(ListType list, Type item) {
  // A rule's own list has no site.
  if (list.getSite() >= lists.size())
    return;
  for (Type member : getMembers(item)) {
    List &holder = find(list.getSite());
    if (auto inner = dyn_cast<ListType>(member)) {
      holder.inner = holder.inner.value_or(inner.getSite());
      unify(*holder.inner, inner.getSite());
    } else if (!getReferences(member).empty() ||
               anyWithin(member, llvm::IsaPred<ClosureType>) ||
               anyWithin(member, isIterator)) {
      demote(list.getSite(),
             "a list of other things than numbers is an object");
    } else {
      holder.item = holder.item ? join(holder.item, member) : member;
    }
  }
}

void Escapes::noteType(Type type) {
  anyWithin(type, [&](Type each) {
    std::optional<unsigned> first;
    for (Type member : getMembers(each)) {
      if (auto list = dyn_cast<ListType>(member)) {
        first = first.value_or(list.getSite());
        unify(*first, list.getSite());
      }
    }
    return false;
  });
}

void Escapes::noteEscape(Type type, const Twine &why) {
  constexpr StringLiteral kNeeded = " is needed as an object";
  // Of a chain of such needs, only the first cause is of use.
  std::string cause = why.str();
  size_t first = StringRef(cause).rfind(kNeeded);
  cause = first != StringRef::npos
              ? cause.substr(first)
              : kNeeded.str() + (cause.empty() ? "" : ": " + cause);
  for (Type member : getMembers(type)) {
    if (auto list = dyn_cast<ListType>(member))
      demote(list.getSite(), "the list" + cause);
    else if (auto closure = dyn_cast<ClosureType>(member))
      hasChanged |= closures
                        .try_emplace(closure.getFunction(),
                                     "CPython runs the function, which" + cause)
                        .second;
    else if (auto array = dyn_cast<ArrayType>(member))
      hasChanged |=
          arrays.try_emplace(array.getSource(), "a " + describe(array) + cause)
              .second;
  }
}

void Escapes::noteResult(Operation *op, Type type) {
  noteType(type);
  // An object that is only a view would not show a change of its shape.
  auto found = arrays.find(Source::Numpy);
  if (found == arrays.end() || !isa<OperatorOp, AttributeOp, CallOp>(op) ||
      op->hasAttr(kEscapesAttr) ||
      llvm::none_of(getMembers(type), llvm::IsaPred<ArrayType>))
    return;
  op->setAttr(kEscapesAttr, StringAttr::get(op->getContext(), found->second));
  hasChanged = true;
}

/// Returns the type of the lists of `site`, or null if they are objects.
Type Escapes::settle(MLIRContext *context, unsigned site, unsigned depth) {
  site = findSite(site);
  List &list = lists[site];
  Type item = list.item ? list.item : getNever(context);
  if (list.inner && !list.why)
    item = list.item || depth == kMostListDepth
               ? Type()
               : settle(context, *list.inner, depth + 1);
  if (!item || collapse(item) != item)
    demote(site, "a list of so many kinds of thing is an object");
  return list.why ? Type() : ListType::get(context, site, item);
}

void Escapes::updateInput(unsigned number, Input &input) {
  std::optional<std::string> why;
  auto array = dyn_cast<ArrayType>(input.type);
  if (isa<ListType>(input.type) && lists[number].current) {
    input.type = lists[number].current;
    NamedAttrList attributes(input.attributes);
    if (find(number).isWritten)
      attributes.set("written", UnitAttr::get(input.type.getContext()));
    input.attributes = attributes.getDictionary(input.type.getContext());
  } else if (isa<ListType>(input.type)) {
    why = find(number).why;
  } else if (array && arrays.count(array.getSource())) {
    why = arrays[array.getSource()];
  } else if (array && hasStrangers &&
             (array.isBuffer() || (array.isTensor() && !array.getWritable()))) {
    why = "other objects may refer to it";
  }
  if (why) {
    input.type = ObjectType::get(input.type.getContext());
    input.why = ("'" + input.name + "' is an object, since " + *why).str();
  }
}

bool Escapes::beginRound(Environment &environment) {
  MLIRContext *context = environment.module.getContext();
  for (auto [number, input] : llvm::enumerate(inputs)) {
    auto list = dyn_cast<ListType>(input.type);
    if (!list)
      continue;
    noteItem(ListType::get(context, number, list.getItem()), list.getItem());
    // Native code works on a copy, which it writes back when it ends.
    if (hasStrangers ||
        (find(number).isWritten && input.attributes.contains("aliased")))
      demote(number, "other objects may refer to it");
  }
  // One list that becomes an object may make another one, which came before.
  for (bool isSettled = false; !isSettled;) {
    isSettled = true;
    for (auto [site, list] : llvm::enumerate(lists)) {
      Type type = settle(context, site, 0);
      isSettled &= std::exchange(list.current, type) == type;
    }
    hasChanged |= !isSettled;
  }
  environment.inputs = inputs;
  for (auto [number, input] : llvm::enumerate(environment.inputs))
    updateInput(number, input);
  environment.module.walk([&](ClosureOp op) {
    if (auto found = closures.find(op.getName()); found != closures.end())
      op->setAttr(kEscapesAttr, StringAttr::get(context, found->second));
  });
  return std::exchange(hasChanged, false);
}
