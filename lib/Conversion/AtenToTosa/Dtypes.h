//===- Dtypes.h - PyTorch's dtypes in TOSA --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_ATENTOTOSA_DTYPES_H
#define ETYMON_LIB_CONVERSION_ATENTOTOSA_DTYPES_H

#include "etymon/Dialect/Tosa/TosaBuilder.h"

namespace etymon::aten {

// A "dtype" is an element type of the aten dialect. Unlike TOSA's types, it
// tells uint8 from int8.

/// The TOSA type that holds values of `dtype`.
mlir::Type getStorageType(mlir::Type dtype);
/// The type in which to do arithmetic on `dtype`: f32, i32 or i64.
mlir::Type getComputeType(mlir::Type dtype);
/// PyTorch's `promote_types`.
mlir::Type promoteDtypes(mlir::Type lhs, mlir::Type rhs);
/// Orders bool (0), the integers (1) and the floats (2).
int getCategory(mlir::Type dtype);

/// Converts as PyTorch does, with only the casts that strict TOSA allows.
mlir::Value convert(TosaBuilder &b, mlir::Value input, mlir::Type fromDtype,
                    mlir::Type toDtype);
/// Rounds floats toward zero.
mlir::Value truncate(TosaBuilder &b, mlir::Value input);

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_ATENTOTOSA_DTYPES_H
