//===- Stamps.h - Locations that name an op of a snapshot -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_STAMPS_H
#define ETYMON_LIB_PROVENANCE_TRACKING_STAMPS_H

#include "Snapshot.h"
#include "mlir/IR/Diagnostics.h"

namespace etymon {

/// Gives each op of a snapshot a location that no other has, its stamp. Passes
/// copy locations onto the ops that they make, so afterwards the stamps tell
/// what came from what. A location that is unique already serves as it is,
/// unless it would tell a pass that Etymon is there. Any other gets a `Stamp`.
class Stamps {
public:
  /// The stamps made so far. They are slow to make, and the context
  /// never frees them, so one pool serves snapshot after snapshot.
  class Pool {
    friend class Stamps;
    static constexpr uint32_t kNoWrapper = ~uint32_t(0);

    /// What is known of one real location.
    struct Entry {
      /// The last snapshot that had it, the first op there, and the last
      /// wrapper
      /// that it used.
      uint32_t round : 30;
      uint32_t isFit : 1;
      uint32_t isOrigin : 1;
      Snapshot::Index first;
      uint32_t lastUsed;
      uint32_t firstWrapper;
    };
    struct Wrapper {
      mlir::Location loc;
      Snapshot::Index owner;
      /// Another wrapper of the same location.
      uint32_t next;
    };

    void prefetch(mlir::Location loc) const;
    Entry &enter(mlir::Location loc, Snapshot::Index index);
    uint32_t takeWrapper(mlir::Location loc, Entry &entry);

    llvm::DenseMap<mlir::Location, Entry> entries;
    llvm::SmallVector<Wrapper, 0> wrappers;
    uint32_t round = 0;
  };

  /// Nothing else may use `pool` while this lives.
  Stamps(const Snapshot &snapshot, Pool &pool);

  mlir::Location get(Snapshot::Index index) const { return stamps[index]; }
  /// Returns the op that `loc` itself stamps, or `kNone`.
  Snapshot::Index match(mlir::Location loc) const;
  /// The same, but quicker if that op lies near `guess`.
  Snapshot::Index match(mlir::Location loc, Snapshot::Index guess) const {
    last = guess;
    return match(loc);
  }

  /// Whether a pass may have copied a string with hidden facts.
  bool usesStrings() const { return hasStringStamps; }
  /// Whether the real location of the op `index` is one origin and no more.
  bool isOrigin(Snapshot::Index index) const { return origins[index]; }
  /// Ops with equal real locations form a group, which one of them names.
  Snapshot::Index getGroup(Snapshot::Index index) const {
    return groups[index];
  }
  /// Returns the group of the ops at `loc`, or `kNone`.
  Snapshot::Index findGroup(mlir::Location loc) const;

private:
  Pool &pool;
  std::vector<mlir::Location> stamps;
  std::vector<Snapshot::Index> groups;
  std::vector<bool> origins;
  bool hasStringStamps = false;
  /// The last match. The next is mostly near it.
  mutable Snapshot::Index last = 0;
  /// Takes the stamps out of diagnostics before other handlers see them.
  std::optional<mlir::ScopedDiagnosticHandler> handler;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_STAMPS_H
