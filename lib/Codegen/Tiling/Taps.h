//===- Taps.h - Convolutions as sums of smaller ones ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILING_TAPS_H
#define ETYMON_LIB_CODEGEN_TILING_TAPS_H

#include "etymon/Dialect/Tosa/TosaBuilder.h"

namespace etymon {

/// A tap is one place in a window. If the taps of `op` lie in the padding often
/// enough, as those of a widely dilated window do, returns its sums in
/// `sumType` and without the bias. Each tap is then a 1x1 convolution of only
/// the pixels that it meets, which `lower` is given. Otherwise returns null.
mlir::Value
sumByTaps(TosaBuilder &b, mlir::tosa::Conv2DOp op, mlir::Type sumType,
          llvm::function_ref<mlir::Value(mlir::tosa::Conv2DOp)> lower);

/// The same for the taps along the depth, each of which is a convolution in two
/// dimensions. Returns null if there are too many.
mlir::Value
sumByPlanes(TosaBuilder &b, mlir::tosa::Conv3DOp op, mlir::Type sumType,
            llvm::function_ref<mlir::Value(mlir::tosa::Conv2DOp)> lower);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_TAPS_H
