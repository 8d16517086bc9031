//===- PatternLog.h - Which pattern rewrote an op -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_PATTERNLOG_H
#define ETYMON_LIB_PROVENANCE_TRACKING_PATTERNLOG_H

#include "Actions.h"
#include "Stamps.h"
#include "llvm/ADT/StringMap.h"

namespace etymon {

class ReplacementAnalysis;
class OpMatching;

/// Notes the patterns that are tried, on this thread and while the log lives,
/// on the ops of a snapshot. MLIR does not say whether a pattern matched, so
/// one is named only if something shows that it did.
class PatternLog : ActionObserver {
public:
  PatternLog(const Snapshot &snapshot, const Stamps &stamps)
      : ActionObserver(Role::Tracking), snapshot(snapshot), stamps(stamps) {}

  /// Whether some other op was seen with the stamp of the op `index`.
  bool wasCopied(Snapshot::Index index) const {
    return !attempts.empty() && attempts[index].isRebuilt;
  }

  /// Returns the value of the snapshot that the operand `position` of the op
  /// `index` had become when a pattern was tried on that op, or `kNone`.
  Snapshot::Index getSeenOperand(Snapshot::Index index,
                                 unsigned position) const {
    return seenOperands.lookup_or({index, position}, Snapshot::kNone);
  }

  /// Works out what `getCause` answers.
  void resolve(const OpMatching &matching, const ReplacementAnalysis &outcomes);
  /// The pattern that removed the op `index`, or an empty string.
  llvm::StringRef getCause(Snapshot::Index index) const {
    return names[attempts.empty() ? 0 : attempts[index].cause];
  }

private:
  /// Patterns are places in `names`, where 0 stands for none.
  struct Attempt {
    /// The last pattern that was tried on the op.
    uint16_t pattern = 0;
    uint16_t cause = 0;
    /// Whether another op with its stamp was seen afterwards.
    bool isRebuilt = false;
    /// Whether all its operands were constants, so that folding had failed.
    bool isOnConstants = false;
  };

  void observePattern(mlir::Operation *op, const mlir::tracing::Action &action,
                      llvm::function_ref<void()> run) override {
    note(op, action);
    run();
  }
  void note(mlir::Operation *op, const mlir::tracing::Action &action);
  void noteOperands(Snapshot::Index index, mlir::Operation *op);

  const Snapshot &snapshot;
  const Stamps &stamps;
  std::vector<Attempt> attempts;
  llvm::DenseMap<std::pair<Snapshot::Index, unsigned>, Snapshot::Index>
      seenOperands;
  llvm::SmallVector<std::string> names = {""};

  llvm::StringMap<uint16_t> numbers;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_PATTERNLOG_H
