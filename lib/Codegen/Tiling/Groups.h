//===- Groups.h - Convolutions that are the groups of one -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILING_GROUPS_H
#define ETYMON_LIB_CODEGEN_TILING_GROUPS_H

#include "etymon/Dialect/Tosa/TosaBuilder.h"

namespace etymon {

/// TOSA has no groups, so a grouped convolution is a concat of convolutions,
/// each of its own slice of the channels. Returns them, or none if `concat` is
/// anything else.
llvm::SmallVector<mlir::tosa::Conv2DOp>
matchGroups(mlir::tosa::ConcatOp concat);

/// Returns the concatenation of one operand of all `groups`: the tensor that
/// they were cut from, if there is one.
mlir::Value joinOperands(TosaBuilder &b,
                         llvm::ArrayRef<mlir::tosa::Conv2DOp> groups,
                         unsigned operand, int64_t axis);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_GROUPS_H
