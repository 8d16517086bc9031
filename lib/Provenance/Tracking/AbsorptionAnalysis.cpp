//===- AbsorptionAnalysis.cpp - Branches that a pass threw away -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AbsorptionAnalysis.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace etymon;

using Index = Snapshot::Index;
static constexpr Index kNone = Snapshot::kNone;

void AbsorptionAnalysis::Sources::add(const void *value) {
  // Keeps the search linear overall.
  constexpr size_t kMaxSources = 16;
  if (llvm::is_contained(values, value))
    return;
  if (values.size() < kMaxSources)
    values.push_back(value);
  else
    hasMore = true;
}

void AbsorptionAnalysis::Sources::add(const Sources &other) {
  hasMore |= other.hasMore;
  for (const void *value : other.values)
    add(value);
}

AbsorptionAnalysis::AbsorptionAnalysis(const Snapshot &snapshot,
                                       const OpMatching &matching)
    : snapshot(snapshot), ops(snapshot.getOps()), matching(matching), notes(1) {
  for (auto [index, op] : llvm::enumerate(ops))
    if (op.firstInside != index && matching[index].isVanished())
      findDroppedRegions(index);
}

void AbsorptionAnalysis::findDroppedRegions(Index parent) {
  SmallVector<Index> children = snapshot.getChildren(parent);
  auto isLeft = [&](Index index) {
    return !matching[index].isVanished() && !ops[index].traits.isConstant;
  };
  llvm::SmallDenseSet<uint32_t> inlined;
  for (Index child : children)
    if (llvm::any_of(llvm::seq_inclusive(ops[child].firstInside, child),
                     isLeft))
      inlined.insert(ops[child].region);
  if (inlined.empty())
    return;
  dropped.resize(ops.size());
  for (Index child : children)
    if (!inlined.contains(ops[child].region))
      std::fill(dropped.begin() + ops[child].firstInside,
                dropped.begin() + child + 1, true);
}

AbsorptionAnalysis::Rewrite AbsorptionAnalysis::noteFolded(Index index,
                                                           Value value) {
  notes.push_back({index, value, nullptr});
  return notes.size() - 1;
}

AbsorptionAnalysis::Rewrite AbsorptionAnalysis::noteRebuilt(Index index,
                                                            Operation *op) {
  notes.push_back({index, nullptr, op});
  return notes.size() - 1;
}

/// Whether the op has more than one branch to choose from.
bool AbsorptionAnalysis::forks(Index index) const {
  auto isVariable = [&](const Snapshot::Operand &operand) {
    Index producer = snapshot.getValues()[operand.value].producer;
    return producer == kNone || !ops[producer].traits.isConstant;
  };
  return ops[index].traits.isTerminator ||
         llvm::count_if(snapshot.getOperands(ops[index]), isVariable) > 1;
}

void AbsorptionAnalysis::addOperandSources(Index index, Sources &into) const {
  for (const Snapshot::Operand &operand : snapshot.getOperands(ops[index])) {
    const Snapshot::Value &value = snapshot.getValues()[operand.value];
    Index producer = value.producer;
    if (producer != kNone && ops[producer].traits.isConstant)
      continue;
    if (producer == kNone || matching[producer].stays())
      into.add(value.address);
    else if (auto known = sources.find(producer);
             known != sources.end() && matching[producer].isVanished())
      into.add(known->second);
    else
      into.hasMore = true;
  }
}

const AbsorptionAnalysis::Sources &AbsorptionAnalysis::getSources(Index index) {
  // Depth first, without recursion: a chain may be as long as the function.
  // Only earlier ops are entered, so a cycle ends in `hasMore`.
  auto forEachPart = [&](Index op, function_ref<void(Index)> visit) {
    visit(op);
    for (Index child : snapshot.getChildren(op))
      if (ops[child].traits.isTerminator)
        visit(child);
  };
  for (SmallVector<Index> pending = {index}; !pending.empty();) {
    Index op = pending.back();
    if (sources.contains(op)) {
      pending.pop_back();
      continue;
    }
    forEachPart(op, [&](Index part) {
      for (const Snapshot::Operand &operand : snapshot.getOperands(ops[part]))
        if (Index producer = snapshot.getValues()[operand.value].producer;
            producer < op && matching[producer].isVanished() &&
            !sources.contains(producer))
          pending.push_back(producer);
    });
    if (pending.back() != op)
      continue;
    Sources found;
    forEachPart(op, [&](Index part) { addOperandSources(part, found); });
    sources[op] = std::move(found);
  }
  return sources.at(index);
}

bool AbsorptionAnalysis::isUnneeded(Rewrite rewrite, Index user,
                                    Index producer) {
  if (rewrite == kUnknownRewrite || !forks(user))
    return false;
  auto [root, replacement, rebuilt] = notes[rewrite];
  // An expression of constants was folded, which is how the rewrite came about.
  if (getSources(producer).values.empty())
    return false;

  SmallVector<const void *> kept;
  if (replacement) {
    kept.push_back(replacement.getAsOpaquePointer());
    // The replacement was an operand, so it needs none of the others.
    if (llvm::any_of(snapshot.getOperands(ops[user]),
                     [&](auto operand) {
                       return snapshot.getValues()[operand.value].address ==
                              kept.front();
                     }) &&
        user == root)
      return true;
  } else {
    for (Value operand : rebuilt->getOperands())
      if (operand && !matchPattern(operand, m_Constant()))
        kept.push_back(operand.getAsOpaquePointer());
  }

  // A value that the old ops did not read may stand for any of them.
  auto isReadBy = [&](Index op) {
    return [&values = getSources(op).values](const void *value) {
      return llvm::is_contained(values, value);
    };
  };
  return !kept.empty() && llvm::all_of(kept, isReadBy(root)) &&
         !getSources(producer).hasMore &&
         llvm::none_of(kept, isReadBy(producer));
}

AbsorptionAnalysis::Verdict AbsorptionAnalysis::judge(Rewrite rewrite,
                                                      Index user, Index value) {
  ArrayRef<Snapshot::Value> values = snapshot.getValues();
  if (!isUnneeded(rewrite, user, values[value].producer))
    return Verdict::Absorbed;
  // An op chooses among its operands by control flow, by a condition, or by
  // taking them as parts of its result.
  const Snapshot::Op &op = ops[user];
  Value replacement = notes[rewrite].replacement;
  auto isCondition = [&](const Snapshot::Operand &operand) {
    const Snapshot::Value &other = values[operand.value];
    return operand.value != value &&
           other.address != replacement.getAsOpaquePointer() &&
           getElementTypeOrSelf(other.type).isInteger(1);
  };
  if (op.traits.isTerminator ||
      llvm::any_of(snapshot.getOperands(op), isCondition) ||
      (op.numResults && values[op.firstResult].type != values[value].type))
    return Verdict::Discarded;
  return replacement ? Verdict::Cancelled : Verdict::Absorbed;
}
