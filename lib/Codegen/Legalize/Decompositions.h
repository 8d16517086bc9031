//===- Decompositions.h - TOSA operators as simpler ones ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_LEGALIZE_DECOMPOSITIONS_H
#define ETYMON_LIB_CODEGEN_LEGALIZE_DECOMPOSITIONS_H

#include "etymon/Dialect/Tosa/TosaBuilder.h"

namespace etymon {

/// The values that replace the results of an op, or none to leave it. They are
/// then cast to the results' element types. A failure has been reported.
using Replacement = mlir::FailureOr<llvm::SmallVector<mlir::Value, 2>>;

inline Replacement replaceBy(llvm::ArrayRef<mlir::Value> values) {
  return llvm::SmallVector<mlir::Value, 2>(values);
}
inline Replacement keep() { return replaceBy({}); }

// FixedPoint.cpp
Replacement decompose(TosaBuilder &b, mlir::tosa::ArithmeticRightShiftOp op);
Replacement decompose(TosaBuilder &b, mlir::tosa::AvgPool2dOp op);
Replacement decompose(TosaBuilder &b, mlir::tosa::MulOp op);
Replacement decompose(TosaBuilder &b, mlir::tosa::NegateOp op);
Replacement decompose(TosaBuilder &b, mlir::tosa::RescaleOp op);

// Resampling.cpp
Replacement decompose(TosaBuilder &b, mlir::tosa::ResizeOp op);
Replacement decompose(TosaBuilder &b, mlir::tosa::TransposeConv2DOp op);

// Fourier.cpp
Replacement decompose(TosaBuilder &b, mlir::tosa::FFT2dOp op);
Replacement decompose(TosaBuilder &b, mlir::tosa::RFFT2dOp op);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_LEGALIZE_DECOMPOSITIONS_H
