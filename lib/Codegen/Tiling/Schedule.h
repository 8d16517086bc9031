//===- Schedule.h - How a loop nest is tiled ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILING_SCHEDULE_H
#define ETYMON_LIB_CODEGEN_TILING_SCHEDULE_H

#include "Tiling/LoopNest.h"
#include "Target/VectorTarget.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace etymon {

/// A tile is a block of results that is computed at once, in registers.
struct Schedule {
  static Schedule choose(const LoopNest &nest, const VectorTarget &target);

  /// The size of a tile along each parallel loop. It exceeds 1 only on the last
  /// two, the tile's rows and columns.
  llvm::SmallVector<int64_t> tile;
  /// The parallel loops from the outermost to the innermost.
  llvm::SmallVector<unsigned> order;
  /// How many neighbouring columns share a vector; 1 for scalar code.
  int64_t lanes = 1;
  /// Whether the last tile of rows is moved back over the one before it, and so
  /// needs no code of its own.
  bool overlapsRows = false;
  /// Whether the innermost reduced loop is written out, so that the windows of
  /// neighbouring rows share their loads.
  bool unrollsWindow = false;
  /// The elements to prefetch at each step of the reduction, from where and how
  /// many.
  std::optional<Access> ahead;
  int64_t aheadCount = 0;

  /// If set, the vectors lie along the last reduced loop instead, hold
  /// `reducedLanes` partial results each, and are combined in this way.
  std::optional<mlir::vector::CombiningKind> acrossLanes;
  int64_t reducedLanes = 1;
};

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_SCHEDULE_H
