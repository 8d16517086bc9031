//===- TileEmitter.h - The code for one register tile ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILEEMITTER_H
#define ETYMON_LIB_CODEGEN_TILEEMITTER_H

#include "Schedule.h"

namespace etymon {

/// Emits the loads, arithmetic and stores of tiles of one loop nest.
class TileEmitter {
public:
  /// Emits flat views of the nest's buffers at the insertion point of `b`.
  TileEmitter(mlir::ImplicitLocOpBuilder &b, const LoopNest &nest,
              const Schedule &schedule);

  /// Emits the tile that has the number `tileIndices[i]` and the size
  /// `sizes[i]` along each parallel loop.
  void emit(mlir::ValueRange tileIndices, llvm::ArrayRef<int64_t> sizes);

private:
  /// One accumulator: `width` neighbouring results, or a scalar if that is 1.
  struct Cell {
    int64_t row, column, width;
  };
  /// For each of a list of accesses, its position at the start of the tile.
  using Positions = llvm::SmallVector<mlir::Value>;

  int64_t limitWidth(int64_t width) const;
  mlir::Value index(int64_t value);
  mlir::Value advance(mlir::Value position, mlir::Value count, int64_t stride);
  mlir::Value advance(mlir::Value position, int64_t distance);
  Positions locate(llvm::ArrayRef<Access> accesses,
                   mlir::ValueRange tileIndices);
  int64_t getDistance(const Access &access, const Cell &cell) const;
  mlir::Value load(const Access &access, mlir::Value position, int64_t stride,
                   int64_t width);
  mlir::Value widen(mlir::Value value, int64_t width);
  mlir::Value evaluate(mlir::linalg::GenericOp op, mlir::IRMapping &mapping,
                       int64_t width);
  llvm::SmallVector<mlir::Value>
  apply(mlir::linalg::GenericOp op, llvm::ArrayRef<Access> accesses,
        const Positions &positions, mlir::Value accumulatorName,
        mlir::ValueRange accumulators, int64_t reducedWidth = 0);
  llvm::SmallVector<mlir::Value> reduce(unsigned loop,
                                        const Positions &positions,
                                        mlir::ValueRange accumulators);
  llvm::SmallVector<mlir::Value> reduceAcrossLanes(const Positions &positions,
                                                   mlir::ValueRange scalars);
  llvm::SmallVector<mlir::Value>
  emitLoop(unsigned loop, int64_t end, int64_t step, const Positions &positions,
           mlir::ValueRange accumulators,
           llvm::function_ref<llvm::SmallVector<mlir::Value>(const Positions &,
                                                             mlir::ValueRange)>
               body);

  mlir::ImplicitLocOpBuilder &b;
  const LoopNest &nest;
  const Schedule &schedule;
  llvm::DenseMap<mlir::Value, mlir::Value> flatBuffers;
  /// Those of the tile being emitted.
  llvm::SmallVector<Cell> cells;
};

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILEEMITTER_H
