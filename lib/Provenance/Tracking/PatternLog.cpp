//===- PatternLog.cpp - Which pattern rewrote an op -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PatternLog.h"

#include "mlir/IR/OpDefinition.h"

#include "ReplacementAnalysis.h"

using namespace mlir;
using namespace etymon;

static bool isConstant(Operation *op) {
  return op && op->hasTrait<OpTrait::ConstantLike>();
}

void PatternLog::note(Operation *op, const tracing::Action &action) {
  Snapshot::Index index = stamps.match(op->getLoc());
  if (index == Snapshot::kNone)
    return;
  attempts.resize(snapshot.getOps().size());
  Attempt &attempt = attempts[index];
  attempt.isRebuilt |= op != snapshot.getOps()[index].address;
  if (attempt.isRebuilt)
    return;

  noteOperands(index, op);
  StringRef name = getRawPatternName(action);
  auto [number, isNew] = numbers.try_emplace(name, 0);
  if (isNew && llvm::isUInt<16>(names.size())) {
    number->second = names.size();
    names.push_back(tidyPatternName(name));
  }
  attempt.pattern = number->second;
  attempt.isOnConstants = llvm::all_of(op->getOperands(), [](Value operand) {
    return operand && isConstant(operand.getDefiningOp());
  });
}

/// If the pattern rebuilds the op, nothing else shows what its operands had
/// been replaced by.
void PatternLog::noteOperands(Snapshot::Index index, Operation *op) {
  ArrayRef<Snapshot::Op> ops = snapshot.getOps();
  for (auto [position, operand] : llvm::enumerate(
           snapshot.getOperands(ops[index]).take_front(op->getNumOperands()))) {
    auto now = dyn_cast_if_present<OpResult>(op->getOperand(position));
    if (!now ||
        now.getAsOpaquePointer() == snapshot.getValues()[operand.value].address)
      continue;
    Snapshot::Index producer = stamps.match(now.getLoc(), index);
    if (producer != Snapshot::kNone &&
        ops[producer].address == now.getOwner() &&
        !ops[producer].traits.isConstant &&
        now.getResultNumber() < ops[producer].numResults)
      seenOperands[{index, position}] =
          ops[producer].firstResult + now.getResultNumber();
  }
}

void PatternLog::resolve(const OpMatching &matching,
                         const ReplacementAnalysis &outcomes) {
  auto getMatched = [&](Snapshot::Index index) -> uint16_t {
    const Attempt &attempt = attempts[index];
    const OpMatching::Match &match = matching[index];
    // The folder builds constants and nothing else.
    bool isShown = attempt.isRebuilt ||
                   !llvm::all_of(match.derived, isConstant) ||
                   (attempt.isOnConstants && !match.derived.empty());
    return isShown && !match.stays() ? attempt.pattern : 0;
  };
  for (Snapshot::Index index = attempts.size(); index-- > 0;) {
    if (matching[index].stays())
      continue;
    const ReplacementAnalysis::Outcome &outcome = outcomes[index];
    uint16_t &cause = attempts[index].cause;
    if (outcome.kind == MoveKind::Folded) {
      cause = getMatched(index);
    } else if (outcome.kind == MoveKind::Absorbed &&
               matching[index].isVanished() &&
               outcome.absorber != Snapshot::kNone) {
      cause = getMatched(outcome.absorber);
      cause = cause ? cause : attempts[outcome.absorber].cause;
    }
  }
}
