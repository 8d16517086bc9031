//===- Dtypes.h - The element types of arrays -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SUPPORT_DTYPES_H
#define ETYMON_SUPPORT_DTYPES_H

#include "mlir/IR/Types.h"

namespace etymon {

/// An element type, as PyTorch, NumPy and MLIR know it.
struct Dtype {
  /// The letters are NumPy's, which has no bfloat16 and saves it as opaque.
  enum class Kind : char {
    Bool = 'b',
    Signed = 'i',
    Unsigned = 'u',
    Float = 'f',
    BFloat = 'V',
    Complex = 'c',
  };

  /// Each of these returns null if there is no such dtype.
  static const Dtype *find(llvm::StringRef name);
  static const Dtype *find(Kind kind, unsigned bytes);
  static const Dtype *find(mlir::Type elementType);
  static llvm::ArrayRef<Dtype> getAll();

  mlir::Type getType(mlir::MLIRContext *context) const;

  /// PyTorch's name, such as "float32".
  llvm::StringLiteral name;
  /// How MLIR writes the type, such as "f32".
  llvm::StringLiteral spelling;
  Kind kind;
  unsigned bytes;
};

/// Returns PyTorch's name of an element type, or an empty string.
llvm::StringRef getDtypeName(mlir::Type elementType);

} // namespace etymon

#endif // ETYMON_SUPPORT_DTYPES_H
