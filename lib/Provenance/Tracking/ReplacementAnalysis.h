//===- ReplacementAnalysis.h - What a pass did with each op ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_REPLACEMENTANALYSIS_H
#define ETYMON_LIB_PROVENANCE_TRACKING_REPLACEMENTANALYSIS_H

#include "AbsorptionAnalysis.h"
#include "etymon/Provenance/History.h"
#include "llvm/ADT/PagedVector.h"

namespace etymon {

/// Infers which ops now do the work of each op of a snapshot, in time linear in
/// the IR before and after the pass.
class ReplacementAnalysis {
public:
  /// How the receivers of an op were found. Trace.cpp has a sentence for each.
  enum class Evidence : uint8_t {
    None,
    Replaced,
    Copied,
    Blank,
    MergedBody,
    Absorbed,
    Cancelled,
    Parent,
    Body,
    Buffer,
  };

  struct Outcome {
    /// The ops that now do the work of one that does not stay. None if it was
    /// dead, or if the pass threw it away.
    llvm::TinyPtrVector<mlir::Operation *> receivers;
    /// The nearest op that is left among those that it fed.
    mlir::Operation *consumer = nullptr;
    /// The user through which it got its first receiver, or `kNone`.
    Snapshot::Index absorber = Snapshot::kNone;
    AbsorptionAnalysis::Rewrite rewrite = AbsorptionAnalysis::kUnknownRewrite;
    MoveKind kind = MoveKind::Absorbed;
    Evidence evidence = Evidence::None;
    /// Whether some result has an exact replacement that is an op's result.
    bool isReplaced = false;
    /// Whether its receiver stands where it stood, though not shown to be
    /// exact.
    bool hasStandIn = false;
  };

  ReplacementAnalysis(const Snapshot &snapshot, const OpMatching &matching,
                      const PatternLog &patterns);

  const Outcome &operator[](Snapshot::Index index) const {
    return outcomes[index];
  }
  /// Whether the op was dead, and stays only because it now stands for a live
  /// one.
  bool isRevived(Snapshot::Index index) const {
    return revived.contains(index);
  }
  /// For each result of `op`, the value that took its place exactly, or null.
  llvm::ArrayRef<mlir::Value> getReplacements(const Snapshot::Op &op) const {
    return llvm::ArrayRef(replacements).slice(op.firstResult, op.numResults);
  }

private:
  using Index = Snapshot::Index;

  Index getProducer(const Snapshot::Operand &operand) const {
    return snapshot.getValues()[operand.value].producer;
  }
  llvm::ArrayRef<mlir::Operation *> getReceivers(Index index) const;
  bool hasGoneInput(Index index) const;
  bool mayHaveAbsorbed(mlir::Operation *op, size_t position,
                       const Snapshot::Operand &operand) const;

  // These find exact replacements, and are in ReplacedValues.cpp.
  mlir::Operation *getTwin(Index index) const;
  bool canReplace(mlir::Value value, Index index) const;
  bool isUpstream(mlir::Operation *op, Index index) const;
  bool isEquivalent(Index value, mlir::Value now, unsigned &budget) const;
  bool canPair(Index index, llvm::ArrayRef<mlir::Value> operands) const;
  llvm::SmallVector<mlir::Value, 4> pairOperands(Index index,
                                                 mlir::Operation *twin) const;
  void setReplacement(Index value, mlir::Value replacement);
  void inferReplacements(Index index);
  void useSeenOperand(Index user, size_t position);
  void findSuccessor(Index user, size_t position);

  // These are for ops that users do not lead to, and are in
  // ReplacedEffects.cpp.
  void mergeInto(Index index, Index other);
  void matchMergedBlocks(Index parent);
  bool findNewTerminator(Index index);
  bool findBlankEffect(Index index);
  void followParent(Index index);
  mlir::Operation *findMovedBody(Index index) const;
  void followBuffers();
  // This is in MergedFunctions.cpp.
  void matchMergedFunctions(Index parent);

  void settle(Index index);
  void setStandIn(Index index, mlir::Operation *op, Evidence evidence);
  AbsorptionAnalysis::Rewrite findRewrite(Index index);
  mlir::Operation *findReader(Index user, Index producer) const;
  void passUp(Index index);
  void passThroughBranches(Index index, Index value);
  void passToProducer(Index index, size_t position,
                      AbsorptionAnalysis::Rewrite rewrite);
  /// Gives the op `index` the receivers of the op `from`, or else `only`.
  void addReceivers(
      Index index, Index from, Evidence evidence,
      AbsorptionAnalysis::Rewrite rewrite = AbsorptionAnalysis::kUnknownRewrite,
      mlir::Operation *only = nullptr);
  void revisit();

  const Snapshot &snapshot;
  llvm::ArrayRef<Snapshot::Op> ops;
  const OpMatching &matching;
  const PatternLog &patterns;
  AbsorptionAnalysis absorption;
  /// Paged, since most passes leave most ops alone.
  llvm::PagedVector<Outcome> outcomes;
  llvm::DenseSet<Index> revived;
  /// By the index of the old value.
  std::vector<mlir::Value> replacements;
  llvm::DenseSet<mlir::Operation *> standIns;
  /// The blank ops with effects and no users that stand in for none yet.
  std::optional<llvm::SmallVector<mlir::Operation *>> blankEffects;
  /// The ops from this one on are settled.
  Index settled;
  /// Settled ops that got their first receiver afterwards.
  llvm::SmallVector<Index> late;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_REPLACEMENTANALYSIS_H
