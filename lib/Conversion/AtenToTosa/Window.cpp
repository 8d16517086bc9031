//===- Window.cpp - Sliding windows over channels-last tensors ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Window.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

Layout aten::getChannelsLast(size_t rank, int64_t channel) {
  Layout layout = getPlainLayout(rank);
  std::rotate(layout.begin() + channel, layout.begin() + channel + 1,
              layout.end());
  return layout;
}

SmallVector<int32_t> Slide::getWindow(int64_t index) const {
  if (kernel == 0)
    return llvm::to_vector(llvm::seq<int32_t>(
        int32_t(index * size / count),
        int32_t(llvm::divideCeilSigned((index + 1) * size, count))));
  SmallVector<int32_t> window;
  for (int64_t tap : llvm::seq(kernel))
    if (int64_t at = index * stride - before + tap * dilation;
        at >= 0 && at < size)
      window.push_back(int32_t(at));
  return window;
}

bool aten::areValid(ArrayRef<Slide> slides) {
  return llvm::all_of(slides, [](const Slide &slide) {
    return std::min({slide.kernel, slide.stride, slide.dilation}) > 0 &&
           slide.before >= 0 &&
           llvm::isInt<32>(
               std::max({slide.size, slide.count, slide.kernel, slide.stride,
                         slide.before, slide.dilation}));
  });
}

Shape aten::fitWindows(TosaBuilder &b, Value &input, ArrayRef<Slide> slides) {
  Shape padding;
  for (auto [dim, slide] : llvm::enumerate(slides)) {
    auto axis = int64_t(dim + 1);
    int64_t size = getShape(input)[axis], before = slide.before;
    int64_t end = (slide.count - 1) * slide.stride + slide.getExtent() - before;
    if (end <= 0) {
      // Every window lies in the padding, and a tensor cannot be empty.
      input = b.padAlong(input, axis, before, 0,
                         b.zeroPoint(getElementType(input)));
      size += before;
      end += std::exchange(before, 0);
    }
    input = b.slice(input, axis, 0, std::min(size, end));
    padding.append({before, std::max<int64_t>(end - size, 0)});
  }
  return padding;
}

Value aten::takeWindows(TosaBuilder &b, Value input, int64_t axis,
                        ArrayRef<SmallVector<int32_t>> windows, Value fill) {
  size_t length = 1;
  for (ArrayRef<int32_t> window : windows)
    length = std::max(length, window.size());
  Shape shape(getShape(input));
  auto filler = int32_t(std::exchange(shape[axis], windows.size()));
  shape.insert(shape.begin() + axis + 1, int64_t(length));
  SmallVector<int32_t> indices;
  for (ArrayRef<int32_t> window : windows) {
    llvm::append_range(indices, window);
    indices.append(length - window.size(), filler);
  }
  if (llvm::is_contained(indices, filler))
    input = b.padAlong(input, axis, 0, 1, fill);
  return b.reshape(b.pick(input, axis, indices), shape);
}

Value aten::takeWindows(TosaBuilder &b, Value input, int64_t axis,
                        const Slide &slide, Value fill) {
  SmallVector<SmallVector<int32_t>, 0> windows;
  for (int64_t index : llvm::seq(slide.count))
    windows.push_back(slide.getWindow(index));
  return takeWindows(b, input, axis, windows, fill);
}

Value aten::dropAxis(TosaBuilder &b, Value input, int64_t axis) {
  Shape shape(getShape(input));
  shape.erase(shape.begin() + axis);
  return b.reshape(input, shape);
}
