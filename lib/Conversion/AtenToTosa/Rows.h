//===- Rows.h - Tensors as tables of rows -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_ATENTOTOSA_ROWS_H
#define ETYMON_LIB_CONVERSION_ATENTOTOSA_ROWS_H

#include "Combiner.h"
#include "Node.h"

namespace etymon::aten {

/// Returns the plain layout with `dims` moved to the front.
Layout moveToFront(size_t rank, llvm::ArrayRef<int64_t> dims);
/// Returns the plain layout, of at least one dimension, with `dim` last.
Layout moveToBack(size_t rank, int64_t dim);

/// A view of a tensor as `batch` tables of `rows` rows, and the rows that an
/// index names in each. An index out of range is an error at run time.
class Rows {
public:
  Rows(Node &n, int64_t batch, int64_t rows, mlir::Value indices);

  mlir::Value read(mlir::Value values, llvm::ArrayRef<int64_t> resultShape);
  /// Of several updates of one row, the last counts.
  mlir::Value write(mlir::Value values, mlir::Value updates);
  /// Combines all updates of each row in their order, from the row's value in
  /// `start` on, or else from the neutral element.
  Term collect(Combiner combiner, mlir::Value updates,
               llvm::ArrayRef<int64_t> resultShape,
               mlir::Value start = nullptr);

private:
  mlir::Value asTables(mlir::Value values, int64_t size);
  mlir::Value getCheckedIndices();

  Node &n;
  int64_t batch, rows, count;
  mlir::Value indices;
};

/// The meaning of `self[indices]`, where each index is a tensor or None.
struct Subscript {
  /// Refuses the node if it fails. If `keepsOrder` and the indexed dimensions
  /// are adjacent, those before them are a batch, and nothing is transposed.
  static mlir::FailureOr<Subscript> read(Node &n, bool keepsOrder = false);

  /// Otherwise a layout of `self` with the indexed dimensions in front.
  Layout layout;
  Rows rows;
  /// The selection, with the dimensions of the indices in their place.
  Shape selectedShape;
  Layout selectedLayout;
};

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_ATENTOTOSA_ROWS_H
