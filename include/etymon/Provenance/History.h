//===- History.h - Which pass moved an origin -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROVENANCE_HISTORY_H
#define ETYMON_PROVENANCE_HISTORY_H

#include "etymon/Provenance/Origin.h"
#include "mlir/IR/Operation.h"

namespace etymon {

enum class MoveKind : uint8_t {
  /// An equal op took the op's place.
  Merged,
  /// A value that was there already, or a constant, took its place.
  Folded,
  /// Its work became part of another op's.
  Absorbed,
};

llvm::StringRef stringifyMoveKind(MoveKind kind);

/// Says that a pass removed an op whose primary origin was `origin`, and that
/// another op got its origins. The strings live as long as the MLIR context.
struct Move {
  Origin origin;
  /// The primary origin of the other op, if it had one.
  std::optional<Origin> into;
  MoveKind kind;
  /// The name of the op that was removed, without its dialect, so that a search
  /// of the text for an op finds only ops.
  llvm::StringRef op;
  llvm::StringRef pass;
  /// Empty if no pattern did it, or if it is not known which.
  llvm::StringRef pattern;
};

/// Reads and extends the history in the location of a function, or of a module
/// whose function is gone. Earlier passes come first.
llvm::SmallVector<Move> getHistory(mlir::Operation *function);
void addHistory(mlir::Operation *function, llvm::ArrayRef<Move> moves);

} // namespace etymon

#endif // ETYMON_PROVENANCE_HISTORY_H
