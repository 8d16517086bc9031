//===- Elements.h - Element types and their bytes -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_TOSAFLATBUFFER_ELEMENTS_H
#define ETYMON_LIB_TARGET_TOSAFLATBUFFER_ELEMENTS_H

#include "Wire.h"
#include "mlir/IR/BuiltinAttributes.h"

namespace etymon::wire {

/// Returns null for SHAPE and for a number that names no type.
mlir::Type getElementType(mlir::MLIRContext *context, DType dtype);

/// Returns UNKNOWN for a type that TOSA 1.0 lacks.
DType getDType(mlir::Type elementType);

/// How many bits an element takes in a file.
unsigned getWireBits(mlir::Type elementType);

/// How many bytes the elements of `type` take in a file.
uint64_t getWireSize(mlir::ShapedType type);

/// Returns the part of `data` that holds the elements of `type`, or reports
/// that it does not fit.
mlir::FailureOr<llvm::ArrayRef<uint8_t>> trimData(mlir::ShapedType type,
                                                  llvm::ArrayRef<uint8_t> data,
                                                  const Place &place);

/// Reads trimmed data of integers, indices or floats.
mlir::DenseElementsAttr decodeElements(mlir::ShapedType type,
                                       llvm::ArrayRef<uint8_t> data);

/// Returns `values` as a file has them, or reports at `loc` why it cannot.
mlir::FailureOr<std::vector<uint8_t>> encodeElements(mlir::Attribute values,
                                                     mlir::Location loc);

} // namespace etymon::wire

#endif // ETYMON_LIB_TARGET_TOSAFLATBUFFER_ELEMENTS_H
