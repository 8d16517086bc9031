//===- Effects.cpp - Heirs of ops without users ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Terminators and ops with effects have no users that could lead to their
// heirs, so those are found from the ops around them.

#include "Fates.h"

#include "etymon/Provenance/Passes.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <map>

using namespace mlir;
using namespace etymon;

static constexpr Snapshot::Index kNone = Snapshot::kNone;

/// Gives the ops of each vanished block of `parent` those of an equal block
/// that is left, if there is one.
void Fates::matchMergedBlocks(Index parent) {
  using Signature = SmallVector<std::pair<const void *, uint32_t>>;
  // Each block is a list of ops, the last first.
  SmallVector<SmallVector<Index>> blocks;
  bool isAnyEffectGone = false;
  for (Index child : snapshot.getChildren(parent)) {
    if (ops[child].traits.isTerminator || blocks.empty())
      blocks.emplace_back();
    blocks.back().push_back(child);
    isAnyEffectGone |=
        ops[child].isKeptForEffect && remains[child].isVanished();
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
  auto isVanished = [&](Index index) { return remains[index].isVanished(); };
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
    for (auto [index, other] : llvm::zip(block, equal->second)) {
      if (!ops[index].isLive || !remains[other].stays())
        continue;
      setStandIn(index, remains[other].survivor);
      fates[index].kind = MoveKind::Merged;
    }
  }
}

/// Finds the op that now ends the region that the terminator `index` ended.
bool Fates::findNewTerminator(Index index) {
  const Snapshot::Op &op = ops[index];
  const Remains::Trace &trace = remains[op.parent];
  bool isMerged = fates[op.parent].hasStandIn ||
                  (fates[op.parent].isReplaced &&
                   fates[op.parent].kind == MoveKind::Merged);
  if (!op.traits.isTerminator || op.hasSuccessors ||
      (trace.isVanished() && !isMerged))
    return false;
  Operation *parent =
      getHeirs(op.parent).empty() ? nullptr : getHeirs(op.parent).front();
  for (Operation *carrier : trace.carriers)
    if (!trace.stays() && isa<FunctionOpInterface>(carrier))
      parent = carrier;
  if (!parent || op.region >= parent->getNumRegions() ||
      (parent->getName() != ops[op.parent].name &&
       !isa<FunctionOpInterface>(parent)))
    return false;
  for (Block &block : llvm::reverse(parent->getRegion(op.region))) {
    if (block.empty() || block.back().hasSuccessors() ||
        (!isMerged && remains.isSurvivor(&block.back())))
      continue;
    setStandIn(index, &block.back());
    return true;
  }
  return false;
}

/// Finds the op that the pass built, without a location, for the op `index`.
/// Both kinds are taken from last to first.
bool Fates::findBlankEffect(Index index) {
  const Snapshot::Op &op = ops[index];
  if (op.traits.isTerminator || !op.traits.doesWork ||
      discards.isInDroppedRegion(index))
    return false;
  if (!blankEffects) {
    blankEffects.emplace();
    for (auto [each, self, model] : remains.getRelocated())
      if (self == kNone && model == kNone && each->use_empty() &&
          needsOrigin(each) && !remains.isUnused(each))
        blankEffects->push_back(each);
  }
  if (blankEffects->empty())
    return false;
  Index scope = op.parent;
  while (scope != snapshot.getRoot() && getHeirs(scope).empty())
    scope = ops[scope].parent;
  auto rate = [&](Operation *candidate) {
    if (!getHeirs(scope).front()->isProperAncestor(candidate))
      return 0;
    auto isStillRead = [&](const Snapshot::Operand &operand) {
      const Snapshot::Value &old = snapshot.getValues()[operand.value];
      return (old.producer != kNone && !remains[old.producer].stays()) ||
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
  setStandIn(index, best);
  blankEffects->erase(&best);
  return true;
}

void Fates::inheritFromParent(Index index) {
  const Snapshot::Op &op = ops[index];
  const Remains::Trace &trace = remains[op.parent];
  if (!ops[op.parent].traits.doesWork || trace.stays() ||
      getHeirs(op.parent).empty() || discards.isInDroppedRegion(index))
    return;
  // A value that was there before has no effects to take over.
  Discards::Rewrite rewrite = findRewrite(op.parent);
  if (op.traits.isTerminator || !discards.isFold(rewrite))
    addHeirs(index, op.parent, rewrite);
  fates[index].consumer = fates[op.parent].consumer;
}

/// The body of a vanished op may have moved to another op, or taken its place.
void Fates::inheritFromBody(Index index) {
  if (!ops[index].traits.doesWork)
    return;
  for (Index child : snapshot.getChildren(index)) {
    const Remains::Trace &trace = remains[child];
    if (trace.isVanished() || !ops[child].isKeptForEffect ||
        ops[child].traits.isTerminator)
      continue;
    Operation *op = trace.stays() ? trace.survivor : trace.carriers.back();
    Operation *parent = op->getParentOp();
    bool isInlined =
        isa<FunctionOpInterface>(parent) ||
        (llvm::is_contained(getHeirs(ops[index].parent), parent) &&
         (parent->getName() != ops[index].name || remains.isSurvivor(parent)));
    fates[index].heirs.push_back(isInlined ? op : parent);
    return;
  }
}

/// A store has no users. If its buffer is gone too, the ops that now stand for
/// the reads of that buffer do its work.
void Fates::followBuffers() {
  for (auto [index, op] : llvm::enumerate(ops)) {
    if (!op.isKeptForEffect || op.traits.isTerminator ||
        !remains[index].isVanished() || !fates[index].heirs.empty() ||
        discards.isInDroppedRegion(index))
      continue;
    for (const Snapshot::Operand &operand :
         llvm::reverse(snapshot.getOperands(op))) {
      const Snapshot::Value &value = snapshot.getValues()[operand.value];
      if (value.type.isIntOrIndexOrFloat() || isa<VectorType>(value.type))
        continue;
      if (value.producer != kNone && remains[value.producer].isVanished() &&
          !fates[value.producer].heirs.empty())
        addHeirs(index, value.producer, Discards::kUnknownRewrite);
      break;
    }
  }
}
