//===- Nests.h - Building loops, and linalg ops on strides ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILING_NESTS_H
#define ETYMON_LIB_CODEGEN_TILING_NESTS_H

#include "Tiling/Access.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace etymon {

/// Builds code on buffers that are seen as flat.
class NestBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit NestBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  mlir::Value index(int64_t value);
  /// Returns `position + count * stride`.
  mlir::Value advance(mlir::Value position, mlir::Value count, int64_t stride);
  /// Returns the start of the part `number` of `extent`. The last part is moved
  /// back, so that it is whole.
  mlir::Value getStart(mlir::Value number, int64_t size, int64_t extent);

  /// Opens a loop, which the guard of the caller closes.
  mlir::scf::ForOp enterLoop(mlir::Value first, int64_t end,
                             bool isParallel = false,
                             mlir::ValueRange carried = {});

  mlir::Value load(mlir::Value buffer, mlir::Value position, int64_t distance,
                   int64_t lanes);
  void store(mlir::Value value, mlir::Value buffer, mlir::Value position,
             int64_t distance);

  /// Builds a `linalg.generic` whose last `numReduced` loops are reduced. The
  /// last of `operands` is its output. They need only a buffer, a place and
  /// strides.
  mlir::linalg::GenericOp
  buildGeneric(llvm::ArrayRef<int64_t> extents, unsigned numReduced,
               llvm::ArrayRef<Access> operands,
               llvm::function_ref<mlir::Value(mlir::ValueRange)> body);

  /// Builds the fill and the reduction of a sum of products.
  mlir::linalg::GenericOp buildProduct(llvm::ArrayRef<int64_t> extents,
                                       unsigned numReduced, const Access &lhs,
                                       const Access &rhs, const Access &sums);

private:
  mlir::Value flatten(mlir::Value buffer);
};

/// Returns `sum + lhs * rhs`. Integers are widened to the type of the sum.
/// Of two bytes the first is unsigned, as the instructions for them have it.
mlir::Value addProductOf(mlir::OpBuilder &b, mlir::Location loc,
                         mlir::Value sum, mlir::Value lhs, mlir::Value rhs);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_NESTS_H
