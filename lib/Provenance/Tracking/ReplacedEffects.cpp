//===- ReplacedEffects.cpp - Replacements of ops without users ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Terminators and ops with effects have no users that could lead to their
// receivers, so those are found from the ops around them.

#include "ReplacementAnalysis.h"

#include "etymon/Provenance/Locations.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <map>

using namespace mlir;
using namespace etymon;

static constexpr Snapshot::Index kNone = Snapshot::kNone;

void ReplacementAnalysis::mergeInto(Index index, Index other) {
  if (!ops[index].isLive || !matching[other].stays())
    return;
  setStandIn(index, matching[other].survivor, Evidence::MergedBody);
  outcomes[index].kind = MoveKind::Merged;
}

/// Gives the ops of each vanished block of `parent` those of an equal block
/// that is left, if there is one.
void ReplacementAnalysis::matchMergedBlocks(Index parent) {
  using Signature = SmallVector<std::pair<const void *, uint32_t>>;
  // Each block is a list of ops, the last first.
  SmallVector<SmallVector<Index>> blocks;
  bool isAnyEffectGone = false;
  for (Index child : snapshot.getChildren(parent)) {
    if (ops[child].traits.isTerminator || blocks.empty())
      blocks.emplace_back();
    blocks.back().push_back(child);
    isAnyEffectGone |=
        ops[child].isKeptForEffect && matching[child].isVanished();
  }
  if (!isAnyEffectGone || blocks.size() < 2)
    return;

  auto getSignature = [&](ArrayRef<Index> block) {
    Signature signature = {{nullptr, ops[block.front()].region}};
    for (Index index : block)
      signature.emplace_back(ops[index].name.getAsOpaquePointer(),
                             ops[index].attributeHash);
    return signature;
  };
  auto isVanished = [&](Index index) { return matching[index].isVanished(); };
  std::map<Signature, ArrayRef<Index>> left;
  for (ArrayRef<Index> block : blocks)
    if (!llvm::all_of(block, isVanished))
      left[getSignature(block)] = block;
  for (ArrayRef<Index> block : blocks) {
    auto equal = llvm::all_of(block, isVanished)
                     ? left.find(getSignature(block))
                     : left.end();
    if (equal == left.end())
      continue;
    for (auto [index, other] : llvm::zip(block, equal->second))
      mergeInto(index, other);
  }
}

/// Finds the op that now ends the region that the terminator `index` ended.
bool ReplacementAnalysis::findNewTerminator(Index index) {
  const Snapshot::Op &op = ops[index];
  const OpMatching::Match &match = matching[op.parent];
  bool isMerged = outcomes[op.parent].hasStandIn ||
                  (outcomes[op.parent].isReplaced &&
                   outcomes[op.parent].kind == MoveKind::Merged);
  if (!op.traits.isTerminator || op.hasSuccessors ||
      (match.isVanished() && !isMerged))
    return false;
  Operation *parent = getReceivers(op.parent).empty()
                          ? nullptr
                          : getReceivers(op.parent).front();
  for (Operation *copy : match.derived)
    if (!match.stays() && isa<FunctionOpInterface>(copy))
      parent = copy;
  if (!parent || op.region >= parent->getNumRegions() ||
      (parent->getName() != ops[op.parent].name &&
       !isa<FunctionOpInterface>(parent)))
    return false;
  for (Block &block : llvm::reverse(parent->getRegion(op.region))) {
    if (block.empty() || block.back().hasSuccessors() ||
        (!isMerged && matching.isSurvivor(&block.back())))
      continue;
    setStandIn(index, &block.back(), Evidence::Parent);
    return true;
  }
  return false;
}

/// Finds the op that the pass built, without a location, for the op `index`.
/// Both kinds are taken from last to first.
bool ReplacementAnalysis::findBlankEffect(Index index) {
  const Snapshot::Op &op = ops[index];
  if (op.traits.isTerminator || !op.traits.doesWork ||
      absorption.isInDroppedRegion(index))
    return false;
  if (!blankEffects) {
    blankEffects.emplace();
    for (auto [each, self, model] : matching.getRelocated())
      if (self == kNone && model == kNone && each->use_empty() &&
          needsOrigin(each) && !matching.isUnused(each))
        blankEffects->push_back(each);
  }
  if (blankEffects->empty())
    return false;
  Index scope = op.parent;
  while (scope != snapshot.getRoot() && getReceivers(scope).empty())
    scope = ops[scope].parent;
  auto rate = [&](Operation *candidate) {
    if (!getReceivers(scope).front()->isProperAncestor(candidate))
      return 0;
    auto isStillRead = [&](const Snapshot::Operand &operand) {
      const Snapshot::Value &old = snapshot.getValues()[operand.value];
      return (old.producer != kNone && !matching[old.producer].stays()) ||
             llvm::any_of(candidate->getOperands(), [&](Value now) {
               return now.getAsOpaquePointer() == old.address;
             });
    };
    return 1 + (candidate->getName() == op.name) +
           2 * llvm::all_of(snapshot.getOperands(op), isStillRead);
  };
  // Keeps the search linear overall.
  constexpr size_t kMaxSearched = 16;
  auto candidates =
      llvm::reverse(MutableArrayRef(*blankEffects).take_back(kMaxSearched));
  Operation *&best =
      *llvm::max_element(candidates, [&](Operation *lhs, Operation *rhs) {
        return rate(lhs) < rate(rhs);
      });
  if (!rate(best))
    return false;
  setStandIn(index, best, Evidence::Blank);
  blankEffects->erase(&best);
  return true;
}

void ReplacementAnalysis::followParent(Index index) {
  const Snapshot::Op &op = ops[index];
  const OpMatching::Match &match = matching[op.parent];
  if (!ops[op.parent].traits.doesWork || match.stays() ||
      getReceivers(op.parent).empty() || absorption.isInDroppedRegion(index))
    return;
  // A value that was there before has no effects to take over.
  AbsorptionAnalysis::Rewrite rewrite = findRewrite(op.parent);
  if (op.traits.isTerminator || !absorption.isFold(rewrite))
    addReceivers(index, op.parent, Evidence::Parent, rewrite);
  outcomes[index].consumer = outcomes[op.parent].consumer;
}

/// The body of a vanished op may have moved to another op, or taken its place.
Operation *ReplacementAnalysis::findMovedBody(Index index) const {
  if (!ops[index].traits.doesWork)
    return nullptr;
  for (Index child : snapshot.getChildren(index)) {
    const OpMatching::Match &match = matching[child];
    if (!ops[child].isKeptForEffect || ops[child].traits.isTerminator)
      continue;
    Operation *op = match.isVanished() ? findMovedBody(child)
                    : match.stays()    ? match.survivor
                                       : match.derived.back();
    if (!op)
      continue;
    Operation *parent = op->getParentOp();
    bool isInlined =
        isa<FunctionOpInterface>(parent) ||
        (llvm::is_contained(getReceivers(ops[index].parent), parent) &&
         (parent->getName() != ops[index].name || matching.isSurvivor(parent)));
    return isInlined ? op : parent;
  }
  return nullptr;
}

/// A store has no users. If its buffer is gone too, the ops that now stand for
/// the reads of that buffer do its work.
void ReplacementAnalysis::followBuffers() {
  for (auto [index, op] : llvm::enumerate(ops)) {
    if (!op.isKeptForEffect || op.traits.isTerminator ||
        !matching[index].isVanished() || !outcomes[index].receivers.empty() ||
        absorption.isInDroppedRegion(index))
      continue;
    for (const Snapshot::Operand &operand :
         llvm::reverse(snapshot.getOperands(op))) {
      const Snapshot::Value &value = snapshot.getValues()[operand.value];
      if (value.type.isIntOrIndexOrFloat() || isa<VectorType>(value.type))
        continue;
      if (value.producer != kNone && matching[value.producer].isVanished() &&
          !outcomes[value.producer].receivers.empty())
        addReceivers(index, value.producer, Evidence::Buffer);
      break;
    }
  }
}
