//===- Window.h - Sliding windows over NHWC -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_ATENTOTOSA_WINDOW_H
#define ETYMON_LIB_CONVERSION_ATENTOTOSA_WINDOW_H

#include "Node.h"

namespace etymon::aten {

/// The layout of `rank` dimensions with dimension `channel` last.
Layout getChannelsLast(size_t rank, int64_t channel);

/// TOSA requires the last window to end exactly at the end of the padding.
/// Given where windows start and how many there are in height and width, this
/// crops the NHWC `input` if need be and returns TOSA's four paddings.
Shape fitWindows(TosaBuilder &b, mlir::Value &input,
                 llvm::ArrayRef<int64_t> extent, llvm::ArrayRef<int64_t> stride,
                 llvm::ArrayRef<int64_t> padBefore,
                 llvm::ArrayRef<int64_t> count);

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_ATENTOTOSA_WINDOW_H
