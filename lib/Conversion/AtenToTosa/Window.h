//===- Window.h - Sliding windows over channels-last tensors ----*- C++ -*-===//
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

/// How `count` windows move over one dimension of `size` elements.
struct Slide {
  int64_t size = 1, count = 1;
  /// Zero for the uneven windows of an adaptive pool.
  int64_t kernel = 1;
  int64_t stride = 1, before = 0, dilation = 1;

  int64_t getExtent() const { return dilation * (kernel - 1) + 1; }
  /// The positions of a window that lie inside the input.
  llvm::SmallVector<int32_t> getWindow(int64_t index) const;
};
using Slides = llvm::SmallVector<Slide, 3>;

/// Whether the numbers of each are in the range that windows allow.
bool areValid(llvm::ArrayRef<Slide> slides);

/// TOSA requires the last window to end exactly at the end of the padding. This
/// crops `input`, whose dimensions from 1 on have the `slides`, if need be, and
/// returns TOSA's paddings.
Shape fitWindows(TosaBuilder &b, mlir::Value &input,
                 llvm::ArrayRef<Slide> slides);

/// Replaces `axis` by two dimensions: the windows, and the elements of each.
/// Those that are shorter than others end in `fill`.
mlir::Value takeWindows(TosaBuilder &b, mlir::Value input, int64_t axis,
                        llvm::ArrayRef<llvm::SmallVector<int32_t>> windows,
                        mlir::Value fill);
mlir::Value takeWindows(TosaBuilder &b, mlir::Value input, int64_t axis,
                        const Slide &slide, mlir::Value fill);
/// Removes `axis`, which has size one.
mlir::Value dropAxis(TosaBuilder &b, mlir::Value input, int64_t axis);

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_ATENTOTOSA_WINDOW_H
