//===- Account.h - What became of an origin -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROVENANCE_ACCOUNT_H
#define ETYMON_PROVENANCE_ACCOUNT_H

#include "etymon/Provenance/History.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Query.h"
#include "llvm/ADT/SetVector.h"

namespace etymon {

/// Where an origin is now, and how it got there.
struct Account {
  Origin origin;
  /// The indices of the listed ops that carry it, constants last.
  std::vector<size_t> ops = {};
  /// The names of the other ops that carry it. Constants and terminators count
  /// only if nothing else does.
  llvm::SmallSetVector<llvm::StringRef, 2> otherOps = {};
  /// The pass that removed it, if it is dead.
  std::optional<llvm::StringRef> removedBy = std::nullopt;
  /// The moves that tell why it is on an op of another origin, or on none.
  llvm::SmallVector<Move, 1> moves = {};
};

/// The records of the modules and functions under a root, the root included.
struct Records {
  explicit Records(mlir::Operation *root);

  llvm::SmallVector<DeadOrigin> dead;
  llvm::SmallVector<Move> history;
};

/// Accounts for each origin that matches `query`, on any op under `root` or in
/// a record there. `ops` are the listed ops, which are known by their indices.
std::vector<Account> explainQuery(mlir::Operation *root,
                                  llvm::ArrayRef<mlir::Operation *> ops,
                                  const OriginQuery &query);

/// Accounts for each origin of `ops[index]`, as far as that op is concerned.
std::vector<Account> explainOp(mlir::Operation *root,
                               llvm::ArrayRef<mlir::Operation *> ops,
                               size_t index);

} // namespace etymon

#endif // ETYMON_PROVENANCE_ACCOUNT_H
