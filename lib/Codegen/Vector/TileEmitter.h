//===- TileEmitter.h - The code of one register tile ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_VECTOR_TILEEMITTER_H
#define ETYMON_LIB_CODEGEN_VECTOR_TILEEMITTER_H

#include "Tiling/Schedule.h"
#include "Vector/Accessor.h"

namespace etymon {

/// Emits the loads, arithmetic and stores of tiles of one loop nest.
class TileEmitter : private Accessor {
public:
  TileEmitter(mlir::ImplicitLocOpBuilder &b, const LoopNest &nest,
              const Schedule &schedule);

  /// Allocates, before `op`, the stack memory that the tiles need.
  void reserveScratch(mlir::Operation *op);
  /// Emits the tile that has the number `tileIndices[i]` and the size
  /// `sizes[i]` along each parallel loop.
  void emit(mlir::ValueRange tileIndices, llvm::ArrayRef<int64_t> sizes);

private:
  using Values = llvm::SmallVector<mlir::Value>;
  /// One accumulator: `width` neighbouring results, or a scalar if that is 1.
  struct Cell {
    int64_t row, column, width;
  };
  /// An access within the tile.
  struct Cursor {
    const Access *access;
    /// Its position at the first row, or if rows are not evenly spaced, at
    /// each.
    Values rows;
  };
  using Cursors = llvm::SmallVector<Cursor, 3>;

  void setCells(int64_t height, int64_t width, int64_t joined = 1);
  Cursors place(llvm::ArrayRef<Access> accesses, mlir::ValueRange starts);
  std::pair<mlir::Value, int64_t> getPosition(const Cursor &cursor,
                                              const Cell &cell) const;
  mlir::Value widen(mlir::Value value, int64_t width);
  mlir::Value evaluate(mlir::linalg::GenericOp op, mlir::IRMapping &mapping,
                       int64_t width);
  Values apply(mlir::linalg::GenericOp op, llvm::ArrayRef<Cursor> cursors,
               mlir::ValueRange accumulators, int64_t reducedWidth = 0,
               int64_t steps = 1);
  Values addDots(const Cursors &cursors, mlir::ValueRange accumulators);
  Cursors move(Cursors cursors, unsigned loop, mlir::Value count);
  Values
  emitLoop(int64_t end, int64_t step, mlir::ValueRange carried,
           llvm::function_ref<Values(mlir::Value, mlir::ValueRange)> body);
  Values reduce(unsigned loop, const Cursors &cursors,
                mlir::ValueRange accumulators);
  Values reduceAcrossLanes(const Cursors &cursors, mlir::ValueRange scalars);
  void forEachRow(mlir::ValueRange starts,
                  llvm::function_ref<void(mlir::Value, mlir::ValueRange)> body);
  void prefetchResults(mlir::ValueRange starts, int64_t width);
  void finish(mlir::ValueRange starts, Values values);
  void finishByRow(mlir::ValueRange starts, mlir::ValueRange values);

  mlir::ImplicitLocOpBuilder &b;
  const LoopNest &nest;
  const Schedule &schedule;
  /// Where the accumulators wait for the epilogue. Its buffer may be null.
  Access scratch;
  /// What is prefetched, and how far apart the parts of two tiles are.
  Access ahead;
  int64_t partAhead = 0;
  /// Those of the tile being emitted, row by row.
  llvm::SmallVector<Cell> cells;
};

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_VECTOR_TILEEMITTER_H
