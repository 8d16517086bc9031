//===- Accessor.h - Addresses and loads in a loop nest --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_VECTOR_ACCESSOR_H
#define ETYMON_LIB_CODEGEN_VECTOR_ACCESSOR_H

#include "Tiling/LoopNest.h"

namespace etymon {

/// Emits the index arithmetic and the memory operations of one loop nest. A
/// position is an index into a buffer that is seen as flat.
class Accessor {
public:
  /// Emits flat views of the nest's buffers at the insertion point of `b`.
  Accessor(mlir::ImplicitLocOpBuilder &b, const LoopNest &nest);

  mlir::Value index(int64_t value);
  mlir::Value advance(mlir::Value position, mlir::Value count, int64_t stride);
  mlir::Value advance(mlir::Value position, int64_t distance);
  /// Where `access` is when the parallel loops are at `indices`, leaving out
  /// rows that are not evenly spaced. With packed weights, the last index
  /// counts blocks.
  mlir::Value locate(const Access &access, mlir::ValueRange indices);
  /// Adds the part of such a row.
  mlir::Value advanceToRow(mlir::Value position, const Access &access,
                           mlir::Value row);

  /// The widest vector, up to `width`, that the buffers allow.
  int64_t limitWidth(int64_t width) const;
  /// Returns a scalar if all lanes would be equal.
  mlir::Value load(const Access &access, mlir::Value position, int64_t stride,
                   int64_t width);
  /// Returns the neighbouring elements that fill 32 bits, `width` times over.
  mlir::Value loadWord(const Access &access, mlir::Value position,
                       int64_t width);
  /// Loads from `table` at `indices`, of which some are vectors.
  mlir::Value lookUp(mlir::Value table, mlir::ValueRange indices,
                     int64_t width);
  void store(const Access &access, mlir::Value position, mlir::Value value);
  /// Starts to load `count` elements into the L2 cache. They may lie beyond the
  /// buffer.
  void prefetch(const Access &access, mlir::Value position, int64_t count);

private:
  mlir::Value getFlat(const Access &access) const {
    return flatBuffers.lookup_or(access.buffer, access.buffer);
  }

  mlir::ImplicitLocOpBuilder &b;
  const LoopNest &nest;
  llvm::DenseMap<mlir::Value, mlir::Value> flatBuffers;
  /// The first lane of each vector of consecutive indices.
  llvm::DenseMap<mlir::Value, mlir::Value> rampStarts;
};

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_VECTOR_ACCESSOR_H
