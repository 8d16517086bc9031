//===- PatternLog.cpp - Which pattern rewrote an op -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PatternLog.h"

#include "ReplacementAnalysis.h"
#include "mlir/Rewrite/PatternApplicator.h"

using namespace mlir;
using namespace etymon;

static thread_local PatternLog *currentLog = nullptr;

static bool isConstant(Operation *op) {
  return op && op->hasTrait<OpTrait::ConstantLike>();
}

namespace {
/// Keeps the last piece of text. An action gives away the name of its pattern
/// only by printing it, as the last piece, and this is called for each attempt.
struct LastPiece : raw_ostream {
  LastPiece() : raw_ostream(/*unbuffered=*/true) {}
  void write_impl(const char *data, size_t size) override {
    text = {data, size};
  }
  uint64_t current_pos() const override { return 0; }

  StringRef text;
};
} // namespace

static std::string tidyName(StringRef text) {
  std::string name = text.str();
  // A pattern may have no name, or that of the class that wraps a function.
  if (text.ends_with("pattern: ") || text.contains("FnPattern"))
    return "";
  for (StringRef noise : {"(anonymous namespace)::", "{anonymous}::"})
    for (size_t at = name.find(noise); at != std::string::npos;
         at = name.find(noise, at))
      name.erase(at, noise.size());
  return name;
}

void PatternLog::install(MLIRContext &context) {
  if (context.hasActionHandler())
    return;
  context.registerActionHandler(
      [](function_ref<void()> run, const tracing::Action &action) {
        if (currentLog && action.getTag() == ApplyPatternAction::tag)
          currentLog->note(action);
        run();
      });
}

PatternLog::PatternLog(const Snapshot &snapshot, const Stamps &stamps)
    : snapshot(snapshot), stamps(stamps),
      outer(std::exchange(currentLog, this)) {}

PatternLog::~PatternLog() {
  // After a crash in a pass, another thread may be the one to clean up.
  if (currentLog == this)
    currentLog = outer;
}

void PatternLog::note(const tracing::Action &action) {
  ArrayRef<IRUnit> units = action.getContextIRUnits();
  auto *op = units.empty() ? nullptr : dyn_cast<Operation *>(units.front());
  Snapshot::Index index = op ? stamps.match(op->getLoc()) : Snapshot::kNone;
  if (index == Snapshot::kNone)
    return;
  attempts.resize(snapshot.getOps().size());
  Attempt &attempt = attempts[index];
  attempt.isRebuilt |= op != snapshot.getOps()[index].address;
  if (attempt.isRebuilt)
    return;

  noteOperands(index, op);
  LastPiece name;
  action.print(name);
  auto [number, isNew] = numbers.try_emplace(name.text, 0);
  if (isNew && llvm::isUInt<16>(names.size())) {
    number->second = names.size();
    names.push_back(tidyName(name.text));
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
