//===- Record.h - What a function's location records ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_IR_RECORD_H
#define ETYMON_LIB_PROVENANCE_IR_RECORD_H

#include "etymon/Provenance/History.h"
#include "etymon/Provenance/Locations.h"

namespace etymon {

bool hasRecord(mlir::Location loc);
llvm::SmallVector<DeadOrigin> readDeadOrigins(mlir::Location loc);
mlir::Location dropRecords(mlir::Location loc);
/// Adds the dead origins and the history that `from` holds to `function`.
void copyRecords(mlir::Location from, mlir::Operation *function);

/// A pass on one function cannot see the others. This takes out of the records
/// under `module` the dead origins that an op in another function still has.
void reviveSharedOrigins(mlir::Operation *module);

/// Checks the layout of `record`, and calls `verifyPart` on its locations.
llvm::Error
verifyRecord(mlir::DictionaryAttr record,
             llvm::function_ref<llvm::Error(mlir::Location)> verifyPart);

/// Gathers moves for the history. A pass may make one for each op, so moves
/// that are alike share an entry.
class HistoryWriter {
public:
  struct Cause {
    MoveKind kind;
    llvm::StringRef op;
    llvm::StringRef pass;
    llvm::StringRef pattern;
  };

  /// The locations are origins or plain ones, and `into` may be unknown.
  void add(const Cause &cause, mlir::Location origin, mlir::Location into);
  void appendTo(mlir::Operation *function) const;

private:
  struct Entry {
    Cause cause;
    llvm::SmallVector<mlir::Attribute, 0> origins;
    llvm::SmallVector<mlir::Attribute, 0> into;
  };
  llvm::SmallVector<Entry, 0> entries;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_IR_RECORD_H
