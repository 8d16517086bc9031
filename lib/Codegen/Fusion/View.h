//===- View.h - Slices, transposes and reshapes as strides ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_FUSION_VIEW_H
#define ETYMON_LIB_CODEGEN_FUSION_VIEW_H

#include "etymon/Dialect/Tosa/TosaBuilder.h"

namespace etymon {

/// Where the elements of a tensor lie in the buffer of another.
struct View {
  /// Looks through as many slices, transposes and reshapes as it can.
  static View of(mlir::Value tensor);

  /// The position of the element at `subscripts`.
  mlir::AffineExpr locate(llvm::ArrayRef<mlir::AffineExpr> subscripts) const;

  mlir::Value source;
  int64_t offset = 0;
  Shape strides;
  /// How many of the ops on the way would each be a copy.
  unsigned copies = 0;
};

/// Returns the order in which the dimensions of `tensor` lie in memory, and
/// makes it the tensor that has them so.
Shape untranspose(TosaBuilder &b, mlir::Value &tensor);

/// Whether `use` is the first input of a reduction that takes the extents of
/// its loops from another, and so can read any view.
bool readsAnyView(mlir::OpOperand &use);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_FUSION_VIEW_H
