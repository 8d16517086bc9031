//===- Outline.cpp - What the audit keeps of a dump -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Outline.h"

#include "IR/OriginReader.h"
#include "LocationParser.h"
#include "llvm/ADT/ScopedHashTable.h"

using namespace mlir;
using namespace etymon;

using Index = Unit::Index;
static constexpr Index kNone = Unit::kNone;

OutlineRef etymon::takeNested(OutlineRef units) {
  size_t end = 1;
  while (end < units.size() && units[end].depth > units.front().depth)
    ++end;
  return units.take_front(end);
}

namespace {
/// What the units of one dump share.
class OutlineBuilder {
public:
  OutlineBuilder(OpKinds &kinds, const ScannedText &text, StringRef file)
      : b(kinds.getContext()), kinds(kinds),
        locations(kinds.getContext(), text.aliases), file(file) {}

  void addUnit(const ScannedOp &op, unsigned depth);
  const OpKinds::Kind &getKind(const ScannedOp &op) {
    return kinds.get(op.name);
  }
  Location getLocation(const ScannedOp &op);
  /// In a dump each op has a location. What has none only looks like an op, as
  /// the lines of a list in braces do.
  bool isOp(const ScannedOp &op) const {
    return !op.location.empty() || isTyped();
  }

  bool isTyped() const { return !file.empty(); }

  Builder b;
  Outline outline;
  std::string problem;

private:
  OpKinds &kinds;
  LocationParser locations;
  StringRef file;
};

class UnitBuilder {
public:
  UnitBuilder(OutlineBuilder &shared, Unit &unit, unsigned depth)
      : shared(shared), unit(unit), depth(depth) {}

  void build(const ScannedOp &op) {
    addOp(op, kNone, /*results=*/{0, 0}, /*end=*/nullptr);
  }

private:
  struct Range {
    Index first = 0, count = 0;
  };
  using Names = llvm::ScopedHashTable<StringRef, Range>;

  /// Where the terminators of one region hand their operands.
  struct Exits {
    /// The results of the op around it.
    Range results;
    /// Whether the operands are those results, one for one.
    bool areResults = false;
    /// Whether the text shows a terminator, whatever its name.
    bool isExplicit = false;
    /// The arguments of each block, by its label.
    DenseMap<StringRef, Range> arguments;
  };

  Range addValues(Index count);
  Index lookUp(const ScannedOp::Use &use) const;
  void addUses(const ScannedOp &op);
  void forward(Index firstUse, Index endUse, Range targets);
  void blur(Index firstUse, Index endUse, Range targets);
  void forwardExits(const ScannedOp &op, const Exits &exits, Index firstUse);
  bool hasKnownCondition(const Unit::Op &op, const OpRole &role) const;
  bool isNestedUnit(const ScannedOp &op, Index block);
  /// `end` is given for the last op of a block.
  void addOp(const ScannedOp &op, Index block, Range results, const Exits *end);
  void addRegions(const ScannedOp &op, Index index, Range results);
  void addRegion(const ScannedRegion &region, Index firstBlock, Exits exits,
                 ArrayRef<StringRef> carried);
  void markUnreachable(const ScannedRegion &region, Index firstBlock);

  OutlineBuilder &shared;
  Unit &unit;
  unsigned depth;
  Names names;
  /// Whether each value is computed from constants alone.
  std::vector<bool> isKnown;
};
} // namespace

Location OutlineBuilder::getLocation(const ScannedOp &op) {
  if (op.location.empty())
    return FileLineColLoc::get(b.getContext(), file, op.line, op.column);
  llvm::Expected<Location> loc = locations.parse(op.location);
  if (loc)
    return *loc;
  std::string message = toString(loc.takeError());
  if (problem.empty())
    problem = "line " + std::to_string(op.line) + ": " + message;
  return b.getUnknownLoc();
}

void OutlineBuilder::addUnit(const ScannedOp &op, unsigned depth) {
  auto unit = std::make_shared<Unit>();
  outline.push_back({unit, depth});
  unit->symbol = b.getStringAttr(op.symbol);
  unit->isPrivate = op.isPrivate;
  unit->isFunction = getKind(op).role.isFunction;
  UnitBuilder(*this, *unit, depth).build(op);
  unit->hasOrigins = locations.hasMetDictionary() &&
                     llvm::any_of(unit->ops, [](const Unit::Op &each) {
                       return holdsOrigin(each.loc);
                     });
  unit->liveness =
      computeLiveness(*unit, [](ArrayRef<Unit::Op>) { return false; });
}

UnitBuilder::Range UnitBuilder::addValues(Index count) {
  Range values = {Index(unit.producers.size()), count};
  unit.producers.resize(values.first + count, kNone);
  isKnown.resize(unit.producers.size());
  return values;
}

Index UnitBuilder::lookUp(const ScannedOp::Use &use) const {
  Range group = names.lookup(use.name);
  return use.number < group.count ? group.first + use.number : kNone;
}

void UnitBuilder::addUses(const ScannedOp &op) {
  for (const ScannedOp::Use &use : op.uses)
    if (Index value = lookUp(use); value != kNone)
      unit.uses.push_back({value});
  for (StringRef symbol : op.references)
    unit.references.insert(shared.b.getStringAttr(getSymbolName(symbol)));
  for (const ScannedRegion &region : op.regions)
    for (const ScannedBlock &block : region.blocks)
      for (const ScannedOp &inner : block.ops)
        if (!shared.isOp(inner))
          addUses(inner);
}

void UnitBuilder::forward(Index firstUse, Index endUse, Range targets) {
  if (firstUse <= endUse && endUse <= unit.uses.size() &&
      endUse - firstUse == targets.count)
    for (Index i : llvm::seq(targets.count))
      unit.uses[firstUse + i].target = targets.first + i;
}

/// Says that it is not known which of these uses leads to which target. They
/// lead to a value of their own, which is as live as the least live target.
void UnitBuilder::blur(Index firstUse, Index endUse, Range targets) {
  if (targets.count < 2)
    return;
  Index all = addValues(1).first;
  unit.groups.push_back({targets.first, targets.first + targets.count, all});
  for (Index use : llvm::seq(firstUse, endUse))
    unit.uses[use].target = all;
}

void UnitBuilder::forwardExits(const ScannedOp &op, const Exits &exits,
                               Index firstUse) {
  Index endUse = unit.uses.size();
  if (op.successors.empty() && exits.areResults)
    forward(firstUse, endUse, exits.results);
  else if (op.successors.empty())
    blur(firstUse, endUse, exits.results);
  if (op.isGeneric || endUse - firstUse != op.uses.size())
    return;
  for (auto [number, successor] : llvm::enumerate(op.successors))
    forward(firstUse + successor.firstUse,
            number + 1 < op.successors.size()
                ? firstUse + op.successors[number + 1].firstUse
                : endUse,
            exits.arguments.lookup(successor.label));
}

bool UnitBuilder::hasKnownCondition(const Unit::Op &op,
                                    const OpRole &role) const {
  if (!role.branches)
    return false;
  ArrayRef<Unit::Use> uses =
      ArrayRef(unit.uses).slice(op.firstUse, op.endUse - op.firstUse);
  // The bounds of affine ops, and the condition of a `while`, are no operands.
  if (role.isWhile || op.name.getValue().starts_with("affine."))
    return true;
  uses = uses.take_front(role.isLoop ? 2 : 1);
  return (uses.size() == 2 && uses[0].value == uses[1].value) ||
         llvm::all_of(uses, [&](Unit::Use use) { return isKnown[use.value]; });
}

bool UnitBuilder::isNestedUnit(const ScannedOp &op, Index block) {
  if (unit.blocks[block].owner != 0 || !op.results.empty())
    return false;
  if (op.name == "builtin.module")
    return true;
  const OpRole &role = shared.getKind(op).role;
  if (unit.isFunction || role.isCall || role.branches ||
      (op.symbol.empty() && (op.regions.empty() || !op.uses.empty())))
    return false;
  return role.isFunction || llvm::all_of(op.uses, [&](const auto &use) {
           return lookUp(use) == kNone;
         });
}

void UnitBuilder::addOp(const ScannedOp &op, Index block, Range results,
                        const Exits *end) {
  const auto &[name, role] = shared.getKind(op);
  Index index = unit.ops.size();
  Unit::Op added = {name, shared.getLocation(op), block};
  added.firstUse = unit.uses.size();
  addUses(op);
  added.endUse = unit.uses.size();
  added.hasResults = results.count;
  added.isConstant = role.isConstant;
  added.isCall = role.isCall;

  bool isTerminator =
      end && !results.count &&
      (end->isExplicit || role.mayTerminate || !op.successors.empty());
  added.doesWork = !isTerminator && !role.isFunction &&
                   name != "builtin.module" && (index || op.regions.empty());
  if (isTerminator)
    forwardExits(op, *end, added.firstUse);
  else if (index && (results.count || role.isStructural) && !role.isCall)
    added.unused = role.isPure ? Liveness::Dead : Liveness::Unsure;
  // People leave out the names of results that nothing uses. Printers do not.
  added.mayBeIdle = added.doesWork && index && !results.count &&
                    !role.hasEffect && (!role.isPure || shared.isTyped());
  added.hasRegions = !op.regions.empty();
  added.hidesBody = role.mayHideBody && op.regions.empty();

  bool hasKnownResults =
      role.isConstant ||
      (role.isPure && op.regions.empty() && added.firstUse != added.endUse &&
       llvm::all_of(llvm::seq(added.firstUse, added.endUse),
                    [&](Index use) { return isKnown[unit.uses[use].value]; }));
  for (Index value : llvm::seq(results.first, results.first + results.count)) {
    unit.producers[value] = index;
    isKnown[value] = hasKnownResults;
  }
  unit.ops.push_back(added);
  if (!op.regions.empty())
    addRegions(op, index, results);
}

void UnitBuilder::addRegions(const ScannedOp &op, Index index, Range results) {
  const OpRole &role = shared.getKind(op).role;
  Unit::Op own = unit.ops[index];
  Exits exits;
  exits.results = results;
  exits.isExplicit = results.count || role.isFunction;
  exits.areResults = role.isLoop || (role.branches && !role.isWhile);
  if (!exits.areResults)
    blur(own.firstUse, own.endUse, results);

  // Custom syntax names the arguments of a body among the operands.
  Names::ScopeTy scope(names);
  SmallVector<StringRef> carried;
  for (const ScannedOp::Use &use : op.uses)
    if (lookUp(use) == kNone) {
      names.insert(use.name, addValues(1));
      carried.push_back(use.name);
    }
  if (!role.isLoop || op.regions.front().blocks.empty()) {
    carried.clear();
  } else {
    forward(own.endUse - results.count, own.endUse, results);
    for (const ScannedOp::Use &use :
         op.regions.front().blocks.front().arguments)
      carried.push_back(use.name);
  }

  bool isGuard = hasKnownCondition(own, role);
  Index block = unit.ops[index].firstBlock = unit.blocks.size();
  for (const ScannedRegion &region : op.regions)
    unit.blocks.resize(unit.blocks.size() + region.blocks.size(),
                       {index, 0, 0, /*isReachable=*/true, isGuard});
  unit.ops[index].endBlock = unit.blocks.size();
  for (const ScannedRegion &region : op.regions) {
    addRegion(region, block, exits, ArrayRef(carried).take_back(results.count));
    block += region.blocks.size();
  }

  Unit::Op &outer = unit.ops[index];
  for (const Unit::Op &inner : ArrayRef(unit.ops).drop_front(index + 1)) {
    if (!inner.doesWork || inner.unused < outer.unused)
      continue;
    outer.mayBeIdle =
        inner.mayBeIdle && (outer.mayBeIdle || outer.unused < inner.unused);
    outer.unused = inner.unused;
  }
}

void UnitBuilder::markUnreachable(const ScannedRegion &region,
                                  Index firstBlock) {
  DenseMap<StringRef, Index> numbers;
  for (auto [number, block] : llvm::enumerate(region.blocks)) {
    numbers[block.label] = number;
    unit.blocks[firstBlock + number].isReachable = false;
  }
  for (SmallVector<Index> pending = {0}; !pending.empty();) {
    Index number = pending.pop_back_val();
    if (std::exchange(unit.blocks[firstBlock + number].isReachable, true))
      continue;
    for (const ScannedOp &op : region.blocks[number].ops)
      for (const ScannedOp::Successor &successor : op.successors)
        pending.push_back(numbers.lookup(successor.label));
  }
}

void UnitBuilder::addRegion(const ScannedRegion &region, Index firstBlock,
                            Exits exits, ArrayRef<StringRef> carried) {
  // A use may come before its definition, in a graph region or another block.
  Names::ScopeTy scope(names);
  SmallVector<Range> results;
  for (const ScannedBlock &block : region.blocks) {
    Range arguments = addValues(block.arguments.size());
    exits.arguments[block.label] = arguments;
    for (auto [number, argument] : llvm::enumerate(block.arguments))
      names.insert(argument.name, {Index(arguments.first + number), 1});
    for (const ScannedOp &op : block.ops) {
      results.push_back(addValues(0));
      for (const ScannedOp::Results &group : op.results) {
        names.insert(group.name, addValues(group.count));
        results.back().count += group.count;
      }
    }
  }
  for (auto [number, name] : llvm::enumerate(carried))
    names.insert(name, {Index(exits.results.first + number), 1});

  const Range *own = results.begin();
  bool hasGuard = false;
  for (auto [number, block] : llvm::enumerate(region.blocks)) {
    Index index = firstBlock + number;
    unit.blocks[index].firstOp = unit.ops.size();
    for (const ScannedOp &op : block.ops) {
      if (shared.isOp(op) && isNestedUnit(op, index)) {
        shared.addUnit(op, depth + 1);
      } else if (shared.isOp(op)) {
        addOp(op, index, *own, &op == &block.ops.back() ? &exits : nullptr);
        hasGuard |= op.successors.size() > 1 &&
                    hasKnownCondition(unit.ops.back(), shared.getKind(op).role);
      }
      ++own;
    }
    unit.blocks[index].endOp = unit.ops.size();
  }
  if (region.blocks.size() < 2)
    return;
  markUnreachable(region, firstBlock);
  for (Index number : llvm::seq<Index>(1, region.blocks.size()))
    unit.blocks[firstBlock + number].isGuarded |= hasGuard;
}

llvm::Expected<Outline>
etymon::buildOutline(OpKinds &kinds, const ScannedText &text, StringRef file) {
  OutlineBuilder builder(kinds, text, file);
  if (!file.empty() &&
      (text.ops.size() != 1 || text.ops.front().name != "builtin.module")) {
    ScannedOp module;
    module.name = "builtin.module";
    module.regions.push_back({{{{}, text.ops}}});
    builder.addUnit(module, 0);
  } else if (text.ops.size() == 1) {
    builder.addUnit(text.ops.front(), 0);
  } else {
    return llvm::createStringError("it has " + Twine(text.ops.size()) +
                                   " ops at its top, and not one");
  }
  if (!builder.problem.empty())
    return llvm::createStringError(builder.problem);
  return std::move(builder.outline);
}
