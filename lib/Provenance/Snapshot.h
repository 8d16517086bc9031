//===- Snapshot.h - The IR as it was before a pass ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_SNAPSHOT_H
#define ETYMON_LIB_PROVENANCE_SNAPSHOT_H

#include "mlir/IR/Operation.h"

#include <optional>
#include <vector>

namespace etymon {

/// Records the ops under a root and stamps each: its location becomes an
/// opaque one that holds its index. Passes copy locations onto the ops that
/// they make, so afterwards the stamps tell what came from what. A stamp falls
/// back to the real location, which is what diagnostics show.
class Snapshot {
public:
  using Index = unsigned;

  struct Operand {
    /// Empty for a block argument or a value from outside the root.
    std::optional<Index> producer;
    unsigned result;
    mlir::Type type;
    /// For comparison only: the value may be gone.
    const void *address;
  };

  struct Op {
    /// For comparison only, and proof of nothing without the stamp: a new op
    /// may lie where an erased one did.
    const mlir::Operation *address;
    mlir::OperationName name;
    mlir::Location loc;
    llvm::hash_code fingerprint;
    llvm::hash_code resultTypes;
    bool isConstant;
    bool doesWork;
    /// Whether the op has an effect or a path to an output.
    bool isLive = false;
    std::optional<Index> parent = std::nullopt;
    llvm::SmallVector<Operand, 2> operands = {};
    llvm::SmallVector<Index, 2> users = {};
  };

  explicit Snapshot(mlir::Operation *root);
  Snapshot(const Snapshot &) = delete;
  Snapshot &operator=(const Snapshot &) = delete;

  /// In pre-order, without the root.
  llvm::ArrayRef<Op> getOps() const { return ops; }
  /// Returns the op that `loc` stamps, if it is a stamp of this snapshot.
  std::optional<Index> matchStamp(mlir::Location loc) const;

  /// Hashes the name, attributes and result types of `op`.
  static llvm::hash_code getFingerprint(mlir::Operation *op);
  static llvm::hash_code hashResultTypes(mlir::Operation *op);

private:
  void markLive(llvm::ArrayRef<mlir::Operation *> originals);

  std::vector<Op> ops;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_SNAPSHOT_H
