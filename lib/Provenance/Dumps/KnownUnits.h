//===- KnownUnits.h - The IR as the dumps so far show it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_DUMPS_KNOWNUNITS_H
#define ETYMON_LIB_PROVENANCE_DUMPS_KNOWNUNITS_H

#include "CompareDumps.h"
#include "llvm/ADT/SetVector.h"

namespace etymon {

/// A pass on a function dumps only that function, and does not say where it
/// lies. This keeps the last dump of each unit, and finds the one that a new
/// dump is of.
class KnownUnits {
public:
  /// A pass that has begun, and whose result no dump has shown yet.
  struct Pending {
    PassReport *place;
    Outline before;
    Reported reported = {};
  };

  struct Node {
    /// The unit and those inside it, each as it was last dumped.
    Outline getOutline() const;

    std::shared_ptr<const Unit> unit;
    Node *parent = nullptr;
    std::vector<std::unique_ptr<Node>> children = {};
    std::optional<Pending> pending = std::nullopt;
    /// The last pass that ran on it or around it, or null.
    PassReport *lastPlace = nullptr;
    /// Whether it is the top-level op, if that is known.
    std::optional<bool> isTop = std::nullopt;
  };

  /// Returns the node that `dump` is a later state of, or null. `isTop` says
  /// whether it is of the top-level op, if that is known.
  Node *find(OutlineRef dump, std::optional<bool> isTop) const;
  /// Adds a node for a unit that lies in none that is known.
  Node &addRoot(OutlineRef dump);
  /// Makes `dump` the state of `node`, with new nodes for the units in it.
  void update(Node &node, OutlineRef dump);
  /// Moves the roots that pass `test` into `node`.
  void adoptRoots(Node &node, llvm::function_ref<bool(const Node &)> test);
  void removeRoots(llvm::function_ref<bool(const Node &)> test);

private:
  using Key = std::pair<mlir::StringAttr, mlir::StringAttr>;
  void remove(Node &node);

  std::vector<std::unique_ptr<Node>> roots;
  /// The nodes by the name of their op and their symbol, and when each was
  /// added.
  llvm::DenseMap<Key, llvm::DenseMap<Node *, uint64_t>> index;
  uint64_t clock = 0;
};

/// Returns the positions in files and the bare names in the locations of
/// `units`. Passes combine these, but seldom make one up.
llvm::DenseSet<mlir::Location> getSourcePlaces(OutlineRef units);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_DUMPS_KNOWNUNITS_H
