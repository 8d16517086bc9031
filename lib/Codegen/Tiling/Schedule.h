//===- Schedule.h - How a loop nest is tiled ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILING_SCHEDULE_H
#define ETYMON_LIB_CODEGEN_TILING_SCHEDULE_H

#include "Target/VectorTarget.h"
#include "Tiling/LoopNest.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/Error.h"

namespace etymon {

/// How the loops of a `LoopNest` are tiled, ordered and shared. A tile is a
/// block of results that is computed at once, in registers.
struct Schedule {
  static Schedule choose(const LoopNest &nest, const VectorTarget &target);

  /// Fields that have their defaults are left out.
  mlir::DictionaryAttr toAttribute(mlir::MLIRContext *context) const;
  static llvm::Expected<Schedule> parse(mlir::Attribute attr);
  /// Fails if following it would not compute `nest`.
  llvm::Error verify(const LoopNest &nest) const;

  Neighbours neighbours;
  /// The size of a tile along each parallel loop. It exceeds 1 only on the last
  /// two, the tile's rows and columns.
  llvm::SmallVector<int64_t> tile;
  /// The parallel loops from the outermost to the innermost.
  llvm::SmallVector<int64_t> order;
  /// If not 0, so many tiles of rows form a panel that stays in the cache. The
  /// loop over the panels goes outside that over the columns.
  int64_t panel = 0;
  /// Whether threads share the tiles.
  bool isParallel = false;
  /// How many neighbouring columns share a vector; 1 for scalar code.
  int64_t lanes = 1;
  /// Whether the last tile of rows is moved back over the one before it, and so
  /// needs no code of its own.
  bool overlapsRows = false;
  /// Whether the innermost reduced loop is written out, so that the windows of
  /// neighbouring rows share their loads.
  bool unrollsWindow = false;
  /// Whether the innermost reduced loop is over two 16-bit integers or four
  /// bytes, which one instruction multiplies and adds.
  bool hasDots = false;
  /// How many elements of the next block of packed weights to prefetch at each
  /// step of the reduction.
  int64_t prefetch = 0;
  /// If above 1, the vectors lie along the last reduced loop instead, and hold
  /// so many partial results each.
  int64_t reducedLanes = 1;
};

/// Returns how to combine partial results of `op`, if they can be.
std::optional<mlir::vector::CombiningKind>
getCombiner(mlir::linalg::GenericOp op);

/// Whether the body of `op` can run on vectors.
bool isVectorizable(mlir::linalg::GenericOp op,
                    llvm::ArrayRef<Access> accesses);

/// Whether `nest` is a product that `Schedule::hasDots` can be set for.
bool isDotProduct(const LoopNest &nest);

/// Whether computing a row twice gives the same result.
bool mayOverlapRows(const LoopNest &nest);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_SCHEDULE_H
