//===- Timeline.h - From a row of dumps to runs of passes -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_DUMPS_TIMELINE_H
#define ETYMON_LIB_PROVENANCE_DUMPS_TIMELINE_H

#include "DumpReader.h"
#include "KnownUnits.h"
#include "etymon/Provenance/Dumps.h"
#include "etymon/Provenance/ShortLocations.h"

namespace etymon {

/// Pairs each dump with the one before it of the same op, works out which pass
/// ran between them, and audits that pass.
class Timeline {
public:
  /// Is told what else there is to know.
  struct Listener {
    virtual ~Listener() = default;
    /// The IR went from `before` to `after`. `before` is empty if no dump shows
    /// it, and `place` is null if no pass is known to have done it.
    virtual void notifyChanged(const PassReport *place, OutlineRef before,
                               OutlineRef after) = 0;
    /// The audit of `place` calls `origin` "lost", "dead" or "undecided".
    virtual void notifyGone(const PassReport &place, mlir::Location origin,
                            llvm::StringRef verdict) = 0;
  };

  /// Each place in the pipeline gets an entry in `report`.
  explicit Timeline(PassReport &report, Listener *listener = nullptr)
      : report(report), listener(listener) {}

  llvm::Error read(const DumpOptions &options);
  /// Returns the origins in a location of a dump, the primary one first.
  llvm::SmallVector<Origin> getOrigins(mlir::Location loc) const;

private:
  using Node = KnownUnits::Node;

  llvm::Error add(const Dump &dump);
  void add(const Dump &dump, OutlineRef outline, std::optional<bool> isTop);
  llvm::Error checkTable(OutlineRef outline);
  void skip(const Dump &dump, llvm::StringRef reason);
  bool startsNewCompile(const Dump &dump, OutlineRef outline, const Node *node);
  void gatherRoots(Node &node, OutlineRef outline, bool isNew);
  void forget(llvm::function_ref<bool(const Node &)> test);
  PassReport &getPlace(const Dump &dump, Node &node);
  void settle(Node &node, OutlineRef now);
  void audit(PassReport &place, Node &node, OutlineRef before, OutlineRef after,
             bool isPartial, Reported reported);

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  bool hasCheckedTable = false;
  OpKinds kinds{&context};
  PassReport &report;
  Listener *listener;
  std::optional<ShortLocations> table;
  KnownUnits units;
  const Node *lastModule = nullptr, *otherModule = nullptr;
  /// The place that follows another one, or null, for a pass and its anchor.
  std::map<std::tuple<const PassReport *, std::string, std::string>,
           PassReport *>
      places;
  /// Hashes of what was reported at each place. A log may have one compile many
  /// times.
  llvm::DenseSet<std::pair<const PassReport *, size_t>> reports;
  /// What tells that a compile starts again: the first dump, and the last.
  std::optional<std::tuple<Dump::Kind, std::string, mlir::StringAttr>>
      firstHeader;
  llvm::DenseSet<mlir::Location> firstPlaces;
  uint64_t firstHash = 0, lastHash = 0;
  bool hasInput = false, hasHeader = false, hasCompared = false,
       hasSeenAliases = false;
  /// Why the first dump that could not be read could not.
  std::string firstProblem;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_DUMPS_TIMELINE_H
