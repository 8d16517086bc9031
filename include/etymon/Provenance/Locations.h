//===- Locations.h - The origins in a location ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROVENANCE_LOCATIONS_H
#define ETYMON_PROVENANCE_LOCATIONS_H

#include "etymon/Provenance/Origin.h"
#include "mlir/IR/Operation.h"

namespace etymon {

/// The deepest nesting of locations that `verifyLocations` accepts.
constexpr unsigned kMaxLocationDepth = 2048;

/// Says that an op holds a result of its origin:
/// `reshape(transpose(op result, permutation), shape)` is the node's result.
struct ValueMark {
  unsigned nodeResult = 0;
  unsigned opResult = 0;
  /// Empty for the identity.
  llvm::SmallVector<int64_t> permutation;
  llvm::SmallVector<int64_t> shape;
};

struct MarkedOrigin {
  Origin origin;
  std::optional<ValueMark> mark;
};

/// Whether `op` does work of its own, unlike a module, function or terminator.
bool needsOrigin(mlir::Operation *op);

/// Returns the distinct origins in `loc`, the primary one first.
llvm::SmallVector<Origin> getOrigins(mlir::Location loc);
llvm::SmallVector<MarkedOrigin> getMarkedOrigins(mlir::Location loc);
std::optional<Origin> getPrimaryOrigin(mlir::Location loc);

/// Returns a flat fusion of `locs` in which each origin stands once, with its
/// first value mark. The primary origin of the first is primary in the result.
/// Fusing is linear in the result, so gather first and fuse once.
mlir::Location fuseLocations(mlir::MLIRContext *context,
                             llvm::ArrayRef<mlir::Location> locs);

/// Makes an origin of `loc`, or of each part of a plain fusion. An unknown
/// location stays as it is.
mlir::Location adoptLocation(mlir::Location loc);

/// Gives `op` the origin `origin`, after those that it has.
void addOrigin(mlir::Operation *op, Origin origin);

/// Puts `mark` on the primary origin of `loc`.
mlir::Location addValueMark(mlir::Location loc, const ValueMark &mark);
mlir::Location dropValueMarks(mlir::Location loc);

/// Rebuilds `loc` from the outside in. Where `replace` returns a location, that
/// takes the place of the whole part. Origins are not entered.
mlir::Location
mapLocation(mlir::Location loc,
            llvm::function_ref<mlir::LocationAttr(mlir::Location)> replace);

/// Returns a location that is `cover` to other tools and holds the origins of
/// `loc`. DWARF needs this: it turns a fusion of two lines into line 0.
mlir::Location coverLocation(mlir::Location loc, mlir::Location cover);

/// Returns the user's line behind `loc`, or `loc` if no origin has one. This is
/// where a diagnostic about the op belongs.
mlir::Location getSourceLocation(mlir::Location loc);

/// An origin that has no path to an output.
struct DeadOrigin {
  Origin origin;
  /// The pass that removed its last op.
  llvm::StringRef pass;
};

/// Reads and extends the record in the location of a function, or of a module
/// whose function is gone.
llvm::SmallVector<DeadOrigin> getDeadOrigins(mlir::Operation *function);
void addDeadOrigins(mlir::Operation *function, llvm::ArrayRef<DeadOrigin> dead);

/// Reports the first malformed origin, mark or record in the locations under
/// `root`. Locations that hold none of them are fine.
mlir::LogicalResult verifyLocations(mlir::Operation *root);
llvm::Error verifyLocation(mlir::Location loc);

} // namespace etymon

#endif // ETYMON_PROVENANCE_LOCATIONS_H
