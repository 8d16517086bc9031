//===- Access.h - Operands as offsets and strides -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILING_ACCESS_H
#define ETYMON_LIB_CODEGEN_TILING_ACCESS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace etymon {

/// The element that an iteration touches: `start` and `offset` plus, for each
/// loop, its index times its stride.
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
  /// The part of the offset that is known only at run time, or null.
  mlir::Value start = nullptr;
};

/// Reads the accesses of one op, in terms of its own loops.
class AccessReader {
public:
  explicit AccessReader(mlir::linalg::GenericOp op) : op(op) {}

  std::optional<Access> read(mlir::OpOperand &operand);
  /// Reads all that the body uses, but for `skipped`.
  bool readInputs(llvm::SmallVectorImpl<Access> &inputs,
                  mlir::Value skipped = nullptr);

  /// The loop that packed weights are cut along, and the width of a block.
  std::optional<std::pair<unsigned, int64_t>> blocked;

private:
  bool addTerm(Access &access, mlir::AffineExpr expr, int64_t factor);

  mlir::linalg::GenericOp op;
};

/// Returns the buffer that `view` is a view of.
mlir::Value getWhole(mlir::Value view);

/// Returns the ops that use `buffer` or a view of it, but for the views.
llvm::SmallVector<mlir::Operation *> getAccessors(mlir::Value buffer);

/// Returns `position + count * stride`. A null position is zero.
mlir::Value addProduct(mlir::ImplicitLocOpBuilder &b, mlir::Value position,
                       mlir::Value count, int64_t stride);

/// Returns a view of the dense `buffer` from `start + offset` on. `start` may
/// be null.
mlir::Value makeView(mlir::ImplicitLocOpBuilder &b, mlir::Value buffer,
                     mlir::Value start, int64_t offset,
                     llvm::ArrayRef<int64_t> sizes,
                     llvm::ArrayRef<int64_t> strides);

/// Prepares the ops of `function` to be read: a copy becomes a
/// `linalg.generic`, and a body uses its scalar operands directly.
void normalizeGenerics(mlir::Operation *function);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_ACCESS_H
