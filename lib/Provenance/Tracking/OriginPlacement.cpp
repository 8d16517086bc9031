//===- OriginPlacement.cpp - Which origins are on which kind of op --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OriginPlacement.h"

#include "HelperOps.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace etymon;

using Index = Snapshot::Index;
static constexpr Index kNone = Snapshot::kNone;

OriginPlacement::OriginPlacement(const PassDiff &diff)
    : stamps(diff.stamps), matching(diff.matching), reader(diff.reader),
      byGroup(diff.ops.size()) {
  std::vector<bool> isRelocated(byGroup.size());
  for (auto [op, self, model] : matching.getRelocated()) {
    if (self != kNone)
      isRelocated[self] = true;
    bool isCopy = model != kNone && op->getLoc() == diff.ops[model].loc;
    add({op->getLoc(), isCopy ? model : kNone}, op);
  }
  for (auto [index, op] : llvm::enumerate(diff.ops)) {
    const OpMatching::Match &match = matching[index];
    if (!match.survivor || isRelocated[index] || diff.outcomes.isRevived(index))
      continue;
    bool isIdle = op.traits.isConstant ||
                  (op.traits.isPure && op.isInvariant && !op.numOperands);
    Placement level = isIdle ? Placement::Accounted : Placement::OnWorkingOp;
    if (!isIdle && op.numResults &&
        isHelperType(diff.snapshot.getValues()[op.firstResult].type) &&
        isHelper(match.survivor))
      level = Placement::OnHelper;
    if (match.isLeftUnused || (!op.isLive && matching.isUnused(match.survivor)))
      level = Placement::OnUnusedOp;
    add({op.loc, Index(index)}, level);
  }
}

Placement OriginPlacement::getLevel(Operation *op) const {
  if (matching.isUnused(op))
    return Placement::OnUnusedOp;
  // A global is a constant in another form.
  bool isIdle =
      op->hasTrait<OpTrait::ConstantLike>() ||
      (isa<SymbolOpInterface>(op) && needsOrigin(op)) ||
      (op->getNumResults() && !op->getNumOperands() && !op->getNumRegions() &&
       op->hasTrait<OpTrait::AlwaysSpeculatableImplTrait>());
  if (isIdle)
    return Placement::Accounted;
  return isHelper(op) ? Placement::OnHelper : Placement::OnWorkingOp;
}

Index OriginPlacement::getGroup(OriginRef origin) const {
  return origin.op != kNone && stamps.isOrigin(origin.op)
             ? stamps.getGroup(origin.op)
             : stamps.findGroup(origin.loc);
}

void OriginPlacement::add(OriginRef origin, Placement level) {
  auto raise = [&](OriginRef each) {
    Index group = getGroup(each);
    Placement &known = group == kNone ? others[each.loc] : byGroup[group];
    known = std::max(known, level);
  };
  if (origin.op != kNone && stamps.isOrigin(origin.op))
    return raise(origin);
  reader.forEachHeld(origin.loc, seen[size_t(level)],
                     [&](Location each) { raise({each, kNone}); });
}

Placement OriginPlacement::get(OriginRef origin) const {
  Index group = getGroup(origin);
  return group == kNone ? others.lookup(origin.loc) : byGroup[group];
}
