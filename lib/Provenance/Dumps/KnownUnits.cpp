//===- KnownUnits.cpp - The IR as the dumps so far show it ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "KnownUnits.h"

#include "IR/LocationTree.h"

using namespace mlir;
using namespace etymon;

using Node = KnownUnits::Node;

static std::pair<StringAttr, StringAttr> getKey(const Unit &unit) {
  return {unit.getOp().name, unit.symbol};
}

static void append(const Node &node, unsigned depth, Outline &outline) {
  outline.push_back({node.unit, depth});
  for (const auto &child : node.children)
    append(*child, depth + 1, outline);
}

Outline Node::getOutline() const {
  Outline outline;
  append(*this, 0, outline);
  return outline;
}

/// The location of a module says little: it is often that of its file.
static SetVector<Location> getLocations(OutlineRef units) {
  SetVector<Location> locations;
  for (const NestedUnit &each : units)
    for (const Unit::Op &op :
         ArrayRef(each.unit->ops).drop_front(each.unit->isModule()))
      if (!isa<UnknownLoc>(op.loc))
        locations.insert(op.loc);
  return locations;
}

DenseSet<Location> etymon::getSourcePlaces(OutlineRef units) {
  auto isPlace = [](Location part) {
    auto name = dyn_cast<NameLoc>(part);
    return isa<FileLineColRange>(part) ||
           (name && isa<UnknownLoc>(name.getChildLoc()));
  };
  return {llvm::from_range, llvm::make_first_range(flatten(
                                getLocations(units).getArrayRef(), isPlace))};
}

static DenseSet<StringAttr> getInnerSymbols(OutlineRef units) {
  DenseSet<StringAttr> symbols;
  for (const NestedUnit &each : units.drop_front())
    if (!each.unit->symbol.empty())
      symbols.insert(each.unit->symbol);
  return symbols;
}

template <typename Set>
static size_t countShared(const Set &a, const Set &b) {
  return llvm::count_if(a, [&](auto item) { return b.contains(item); });
}

/// Whether `after` can be a later state of `before`, and not other code of the
/// same name.
static bool areRelated(OutlineRef before, OutlineRef after) {
  for (auto [a, b] : llvm::zip(before, after))
    if (Location loc = a.unit->getOp().loc;
        !a.unit->isModule() && a.unit->symbol == b.unit->symbol &&
        !isa<UnknownLoc>(loc) && loc == b.unit->getOp().loc)
      return true;
  DenseSet<Location> earlier = getSourcePlaces(before),
                     later = getSourcePlaces(after);
  if (earlier.empty() || later.empty())
    return true;
  // A pass may compile a part of the module apart, as to evaluate constants.
  DenseSet<StringAttr> symbols = getInnerSymbols(before),
                       laterSymbols = getInnerSymbols(after);
  size_t shared = countShared(earlier, later);
  if (symbols.empty() || laterSymbols.empty() ||
      countShared(symbols, laterSymbols))
    return shared > 0;
  return 2 * shared > std::max(earlier.size(), later.size());
}

/// The share of their members that two sets have in common, as a whole number.
template <typename Set>
static size_t rateLikeness(const Set &a, const Set &b) {
  return (countShared(a, b) << 16) / (a.size() + b.size() + 1);
}

static DenseSet<std::pair<StringAttr, Location>> getOps(OutlineRef units) {
  DenseSet<std::pair<StringAttr, Location>> ops;
  for (const NestedUnit &each : units)
    for (const Unit::Op &op : each.unit->ops)
      ops.insert({op.name, op.loc});
  return ops;
}

Node *KnownUnits::find(OutlineRef dump, std::optional<bool> isTop) const {
  const Unit &unit = *dump.front().unit;
  auto named = index.find(getKey(unit));
  if (named == index.end())
    return nullptr;
  SmallVector<Node *> nodes;
  for (Node *node : llvm::make_first_range(named->second))
    if (!isTop ||
        (*isTop ? !node->parent && node->isTop != false : node->isTop != true))
      nodes.push_back(node);

  // Some units have no names, and the functions of two modules may share one.
  auto prefer = [&](function_ref<size_t(const Node &)> score) {
    if (nodes.size() < 2)
      return;
    std::map<size_t, SmallVector<Node *>> ranks;
    for (Node *node : nodes)
      ranks[score(*node)].push_back(node);
    nodes = ranks.rbegin()->second;
  };
  DenseSet<StringAttr> symbols = getInnerSymbols(dump);
  prefer([&](const Node &node) {
    return rateLikeness(symbols, getInnerSymbols(node.getOutline()));
  });
  prefer([&](const Node &node) {
    return node.unit->getOp().loc == unit.getOp().loc;
  });
  prefer([&](const Node &node) {
    return rateLikeness(node.unit->references, unit.references);
  });
  prefer([&](const Node &node) {
    return rateLikeness(getOps(node.getOutline()), getOps(dump));
  });
  prefer([&](const Node &node) { return named->second.lookup(&node); });
  return !nodes.empty() && areRelated(nodes.front()->getOutline(), dump)
             ? nodes.front()
             : nullptr;
}

void KnownUnits::remove(Node &node) {
  for (const auto &child : node.children)
    remove(*child);
  auto named = index.find(getKey(*node.unit));
  named->second.erase(&node);
  if (named->second.empty())
    index.erase(named);
}

void KnownUnits::update(Node &node, OutlineRef dump) {
  if (node.unit)
    remove(node);
  node.unit = dump.front().unit;
  node.children.clear();
  index[getKey(*node.unit)][&node] = ++clock;
  for (OutlineRef rest = dump.drop_front(), inner; !rest.empty();
       rest = rest.drop_front(inner.size())) {
    inner = takeNested(rest);
    Node &child = *node.children.emplace_back(std::make_unique<Node>());
    child.parent = &node;
    child.lastPlace = node.lastPlace;
    update(child, inner);
  }
}

Node &KnownUnits::addRoot(OutlineRef dump) {
  Node &root = *roots.emplace_back(std::make_unique<Node>());
  update(root, dump);
  return root;
}

void KnownUnits::adoptRoots(Node &node, function_ref<bool(const Node &)> test) {
  const Node *own = &node;
  while (own->parent)
    own = own->parent;
  for (std::unique_ptr<Node> &root : roots)
    if (root.get() != own && test(*root)) {
      root->parent = &node;
      node.children.push_back(std::move(root));
    }
  llvm::erase(roots, nullptr);
}

void KnownUnits::removeRoots(function_ref<bool(const Node &)> test) {
  for (std::unique_ptr<Node> &root : roots)
    if (test(*root)) {
      remove(*root);
      root.reset();
    }
  llvm::erase(roots, nullptr);
}
