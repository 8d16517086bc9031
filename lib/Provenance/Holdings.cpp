//===- Holdings.cpp - Which units are on which kind of op -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Holdings.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace etymon;

using Index = Snapshot::Index;
static constexpr Index kNone = Snapshot::kNone;

Holdings::Holdings(const Aftermath &after)
    : stamps(after.stamps), remains(after.remains), units(after.units),
      byGroup(after.ops.size()) {
  std::vector<bool> isRelocated(byGroup.size());
  for (auto [op, self, model] : remains.getRelocated()) {
    if (self != kNone)
      isRelocated[self] = true;
    bool isCopy = model != kNone && op->getLoc() == after.ops[model].loc;
    add({op->getLoc(), isCopy ? model : kNone}, op);
  }
  for (auto [index, op] : llvm::enumerate(after.ops)) {
    const Remains::Trace &trace = remains[index];
    if (!trace.survivor || isRelocated[index] || after.fates.isRevived(index))
      continue;
    bool isIdle = op.traits.isConstant ||
                  (op.traits.isPure && op.isInvariant && !op.numOperands);
    Held level = isIdle ? Held::Accounted : Held::OnWorkingOp;
    if (trace.isOrphan || (!op.isLive && remains.isUnused(trace.survivor)))
      level = Held::OnUnusedOp;
    add({op.loc, Index(index)}, level);
  }
}

Held Holdings::getLevel(Operation *op) const {
  if (remains.isUnused(op))
    return Held::OnUnusedOp;
  bool isIdle =
      op->hasTrait<OpTrait::ConstantLike>() ||
      (op->getNumResults() && !op->getNumOperands() && !op->getNumRegions() &&
       op->hasTrait<OpTrait::AlwaysSpeculatableImplTrait>());
  return isIdle ? Held::Accounted : Held::OnWorkingOp;
}

Index Holdings::getGroup(UnitRef unit) const {
  return unit.op != kNone && stamps.isOrigin(unit.op)
             ? stamps.getGroup(unit.op)
             : stamps.findGroup(unit.loc);
}

void Holdings::add(UnitRef unit, Held level) {
  auto raise = [&](UnitRef each) {
    Index group = getGroup(each);
    Held &known = group == kNone ? others[each.loc] : byGroup[group];
    known = std::max(known, level);
  };
  if (unit.op != kNone && stamps.isOrigin(unit.op))
    return raise(unit);
  units.forEachHeld(unit.loc, seen[size_t(level)],
                    [&](Location each) { raise({each, kNone}); });
}

Held Holdings::get(UnitRef unit) const {
  Index group = getGroup(unit);
  return group == kNone ? others.lookup(unit.loc) : byGroup[group];
}
