//===- OutlineLiveness.cpp - Which ops of a dump are live -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Outline.h"

using namespace llvm;
using namespace etymon;

using Index = Unit::Index;
static constexpr Index kNone = Unit::kNone;

namespace {
/// Finds the ops that are at least as live as `level`.
class Marker {
public:
  Marker(const Unit &unit, Liveness level, ArrayRef<bool> isExcluded);
  bool isMarked(Index op) const { return ops[op]; }

private:
  void visitOp(Index index);
  void visitValue(Index value);

  const Unit &unit;
  Liveness level;
  ArrayRef<bool> isExcluded;
  SmallVector<bool, 0> ops, values;
  SmallVector<Index, 2> pendingOps = {0}, pendingValues;
  /// The values that wait for each target.
  DenseMap<Index, SmallVector<Index, 2>> waiting;
  /// The groups that each value is in, and how many members each still needs.
  DenseMap<Index, SmallVector<Index, 2>> groupsOf;
  SmallVector<int64_t> needed;
};
} // namespace

Marker::Marker(const Unit &unit, Liveness level, ArrayRef<bool> isExcluded)
    : unit(unit), level(level), isExcluded(isExcluded), ops(unit.ops.size()),
      values(unit.producers.size()) {
  for (auto [index, group] : enumerate(unit.groups)) {
    needed.push_back(level == Liveness::Live ? group.endValue - group.firstValue
                                             : 1);
    for (Index value : seq(group.firstValue, group.endValue))
      groupsOf[value].push_back(index);
  }
  while (!pendingOps.empty() || !pendingValues.empty()) {
    if (pendingOps.empty())
      visitValue(pendingValues.pop_back_val());
    else
      visitOp(pendingOps.pop_back_val());
  }
}

void Marker::visitOp(Index index) {
  const Unit::Op &op = unit.ops[index];
  if (isExcluded[index] || std::exchange(ops[index], true))
    return;
  for (Index place : seq(op.firstUse, op.endUse)) {
    auto [value, target] = unit.uses[place];
    (target == kNone || values[target] ? pendingValues : waiting[target])
        .push_back(value);
  }
  for (Index block : seq(op.firstBlock, op.endBlock))
    for (Index inner :
         seq(unit.blocks[block].firstOp, unit.blocks[block].endOp))
      if (unit.ops[inner].block == block && unit.ops[inner].unused >= level)
        pendingOps.push_back(inner);
}

void Marker::visitValue(Index value) {
  if (std::exchange(values[value], true))
    return;
  if (unit.producers[value] != kNone)
    pendingOps.push_back(unit.producers[value]);
  if (auto sources = waiting.find(value); sources != waiting.end())
    append_range(pendingValues, sources->second);
  for (Index group : groupsOf.lookup(value))
    if (--needed[group] == 0)
      pendingValues.push_back(unit.groups[group].all);
}

std::vector<Liveness>
etymon::computeLiveness(const Unit &unit,
                        function_ref<bool(ArrayRef<Unit::Op>)> hasVanished,
                        bool doubtsCalls) {
  std::vector<Liveness> liveness(unit.ops.size(), Liveness::Dead);
  SmallVector<bool> isExcluded(unit.ops.size());
  auto mark = [&](Liveness level) {
    Marker marker(unit, level, isExcluded);
    for (auto [index, each] : enumerate(liveness))
      if (marker.isMarked(index))
        each = level;
  };
  auto exclude = [&](const Unit::Block &block) {
    std::fill(&isExcluded[0] + block.firstOp, &isExcluded[0] + block.endOp,
              true);
  };
  for (const Unit::Block &block : unit.blocks)
    if (!block.isReachable)
      exclude(block);
  mark(Liveness::Unsure);

  for (const Unit::Block &block : unit.blocks)
    if (block.isGuarded && hasVanished(ArrayRef(unit.ops).slice(
                               block.firstOp, block.endOp - block.firstOp)))
      exclude(block);
  for (auto [op, excluded] : zip(unit.ops, isExcluded))
    excluded |= (doubtsCalls && op.isCall) ||
                (op.mayBeIdle && !op.hasResults && hasVanished(op));
  mark(Liveness::Live);
  return liveness;
}
