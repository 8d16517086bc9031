//===- Window.cpp - Sliding windows over NHWC -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Window.h"

using namespace mlir;
using namespace etymon;

aten::Layout aten::getChannelsLast(size_t rank, int64_t channel) {
  Layout layout = getPlainLayout(rank);
  std::rotate(layout.begin() + channel, layout.begin() + channel + 1,
              layout.end());
  return layout;
}

Shape aten::fitWindows(TosaBuilder &b, Value &input, ArrayRef<int64_t> extent,
                       ArrayRef<int64_t> stride, ArrayRef<int64_t> padBefore,
                       ArrayRef<int64_t> count) {
  Shape padding;
  for (int64_t i : {0, 1}) {
    int64_t size = getShape(input)[i + 1], before = padBefore[i];
    int64_t end = (count[i] - 1) * stride[i] + extent[i] - before;
    if (end <= 0) {
      // Every window lies in the padding, and a tensor cannot be empty.
      Shape front(8, 0);
      front[2 * (i + 1)] = before;
      input = b.pad(input, front, b.zeroPoint(getElementType(input)));
      size += before;
      end += std::exchange(before, 0);
    }
    input = b.slice(input, i + 1, 0, std::min(size, end));
    padding.append({before, std::max<int64_t>(end - size, 0)});
  }
  return padding;
}
