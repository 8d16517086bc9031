//===- AbsorptionAnalysis.h - Branches that a pass threw away -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_ABSORPTIONANALYSIS_H
#define ETYMON_LIB_PROVENANCE_TRACKING_ABSORPTIONANALYSIS_H

#include "OpMatching.h"

namespace etymon {

/// Tells a vanished op that was thrown away from one that was absorbed. When in
/// doubt, an op counts as absorbed.
class AbsorptionAnalysis {
public:
  /// Names a rewrite of one op, of which it is known what it still reads.
  using Rewrite = uint32_t;
  static constexpr Rewrite kUnknownRewrite = 0;

  enum class Verdict : uint8_t {
    /// Its work went where its user's did.
    Absorbed,
    /// It cancelled out, as `y * 0` does in `x + y * 0`. That is no work of the
    /// op
    /// that makes `x`.
    Cancelled,
    /// It was a branch not taken, as when `select(true, a, b)` or a slice of
    /// `concat(a, b)` becomes `a`. Nothing does its work.
    Discarded,
  };

  AbsorptionAnalysis(const Snapshot &snapshot, const OpMatching &matching);

  /// The op `index` was replaced by `value`, which was there before.
  Rewrite noteFolded(Snapshot::Index index, mlir::Value value);
  /// The op `index` is now `op`, of the same name.
  Rewrite noteRebuilt(Snapshot::Index index, mlir::Operation *op);

  bool isFold(Rewrite rewrite) const { return !!notes[rewrite].replacement; }

  /// Judges the producer of `value`, which fed `rewrite` through `user`.
  Verdict judge(Rewrite rewrite, Snapshot::Index user, Snapshot::Index value);
  /// Whether the op `index` lies in a region of which nothing is left, while
  /// another region of the same op was inlined.
  bool isInDroppedRegion(Snapshot::Index index) const {
    return !dropped.empty() && dropped[index];
  }

private:
  /// The values that a vanished op read, directly or through others like it,
  /// constants aside.
  struct Sources {
    void add(const void *value);
    void add(const Sources &other);

    llvm::SmallVector<const void *, 4> values;
    bool hasMore = false;
  };
  struct Note {
    Snapshot::Index op;
    mlir::Value replacement;
    mlir::Operation *rebuilt;
  };

  void findDroppedRegions(Snapshot::Index parent);
  bool forks(Snapshot::Index index) const;
  bool isUnneeded(Rewrite rewrite, Snapshot::Index user,
                  Snapshot::Index producer);
  void addOperandSources(Snapshot::Index index, Sources &into) const;
  const Sources &getSources(Snapshot::Index index);

  const Snapshot &snapshot;
  llvm::ArrayRef<Snapshot::Op> ops;
  const OpMatching &matching;
  std::vector<Note> notes;
  std::vector<bool> dropped;
  llvm::DenseMap<Snapshot::Index, Sources> sources;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_ABSORPTIONANALYSIS_H
