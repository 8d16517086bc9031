//===- LoopNest.h - linalg ops as strided loops ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILING_LOOPNEST_H
#define ETYMON_LIB_CODEGEN_TILING_LOOPNEST_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <optional>

namespace etymon {

/// The element that an iteration touches: `offset` plus, for each loop, its
/// index times its stride.
struct Access {
  /// What the body calls it: a block argument, or the result of `linalg.index`.
  mlir::Value name;
  /// A dense buffer, or null if the position is itself the value.
  mlir::Value buffer;
  int64_t offset = 0;
  llvm::SmallVector<int64_t> strides = {};
  /// For packed weights, the distance between blocks of the last parallel loop.
  /// That loop's stride then holds within a block.
  std::optional<int64_t> blockStride = std::nullopt;
  /// If the rows are not evenly spaced, a stride for each of `rowExtents`. The
  /// stride of their loop is then zero.
  llvm::SmallVector<int64_t, 3> rowStrides = {};
};

/// A `linalg.generic` on buffers with one result, and for a reduction also the
/// ops that set and use its accumulator. Views and transposes are all strides
/// here, loops of one iteration are dropped, and loops that run on through
/// memory are merged.
struct LoopNest {
  static std::optional<LoopNest> match(mlir::linalg::GenericOp op);

  bool hasReduction() const { return extents.size() > numParallel; }
  /// The last parallel loop runs over the columns of the result. If the nest is
  /// a product, these are its factor that is the same for all columns and the
  /// one that is not; otherwise both are null.
  std::pair<const Access *, const Access *> getFactors() const;

  mlir::linalg::GenericOp op;
  /// If set, the fill that gives the accumulator the value `initial`.
  mlir::linalg::GenericOp fill;
  mlir::Value initial;
  /// If set, the elementwise op whose argument `accumulator` is the result of
  /// `op`, which is then never stored.
  mlir::linalg::GenericOp epilogue;
  mlir::Value accumulator;

  /// The parallel loops in the order of the output, then the reduced ones.
  /// There is at least one parallel loop.
  llvm::SmallVector<int64_t> extents;
  unsigned numParallel = 0;
  /// The width of the blocks of packed weights, or 0.
  int64_t blockWidth = 0;
  /// The loops that were joined into the last parallel loop but one, if any.
  llvm::SmallVector<int64_t, 3> rowExtents;

  llvm::SmallVector<Access, 2> inputs;
  llvm::SmallVector<Access, 2> epilogueInputs;
  /// Its name is null unless `op` starts from what the output holds.
  Access output;
};

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_LOOPNEST_H
