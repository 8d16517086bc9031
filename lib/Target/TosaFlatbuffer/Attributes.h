//===- Attributes.h - The attributes of operators -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_TOSAFLATBUFFER_ATTRIBUTES_H
#define ETYMON_LIB_TARGET_TOSAFLATBUFFER_ATTRIBUTES_H

#include "Wire.h"
#include "mlir/IR/Operation.h"

namespace etymon::wire {

/// Returns UNKNOWN for an op that no version of the format has.
Opcode getOpcode(mlir::Operation *op);

/// Adds the attributes of `source` to `state`, which has its operands. The
/// names of its regions go to `regionNames`.
mlir::LogicalResult
readAttributes(const Operator &source, mlir::OperationState &state,
               llvm::SmallVectorImpl<llvm::StringRef> &regionNames,
               const Place &place);

/// Writes the table of attributes of `op`, which is the operator `id`.
mlir::FailureOr<flatbuffers::Offset<void>>
writeAttributes(flatbuffers::FlatBufferBuilder &builder, Opcode id,
                mlir::Operation *op, llvm::ArrayRef<std::string> regionNames);

} // namespace etymon::wire

#endif // ETYMON_LIB_TARGET_TOSAFLATBUFFER_ATTRIBUTES_H
