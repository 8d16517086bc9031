//===- Padding.cpp - Padding, and folding of overlapping blocks -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"
#include "Window.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

/// PyTorch lists the last dimension first. A negative amount crops.
static LogicalResult
padWith(Node &n, StringRef amountsName,
        function_ref<Value(Value x, ArrayRef<int64_t> amounts)> grow) {
  Layout layout = n.layout("self");
  Shape amounts = n.integers(amountsName);
  if (amounts.size() > 2 * layout.size())
    return n.refuse("'" + amountsName +
                    "' is longer than the operand has dimensions");
  Shape added(2 * layout.size(), 0), crop = added;
  for (auto [index, amount] : llvm::enumerate(amounts)) {
    int64_t axis = getAxis(layout, int64_t(layout.size() - 1 - index / 2));
    (amount > 0 ? added : crop)[2 * axis + index % 2] = std::abs(amount);
  }
  Value x = grow(n.stored("self", layout), added);
  for (int64_t axis : getPlainLayout(layout.size()))
    x = n.take(x, axis, crop[2 * axis],
               getShape(x)[axis] - crop[2 * axis] - crop[2 * axis + 1]);
  return n.setResult(x, layout);
}

static LogicalResult lowerConstantPad(Node &n) {
  if (n.isEmpty("self"))
    return n.setResult(n.as("value", n.resultDtype(), {}));
  return padWith(n, "pad", [&](Value x, ArrayRef<int64_t> amounts) {
    return n.pad(x, amounts, n.as("value", n.resultDtype(), {0}));
  });
}

template <bool reflects>
static LogicalResult lowerPadFromEdge(Node &n) {
  return padWith(n, "padding", [&](Value x, ArrayRef<int64_t> amounts) {
    for (int64_t axis : getPlainLayout(amounts.size() / 2)) {
      int64_t size = getShape(x)[axis];
      auto border = [&](int64_t amount, bool isEnd) {
        if (reflects)
          return n.reverse(
              n.take(x, axis, isEnd ? size - 1 - amount : 1, amount), axis);
        Shape multiples(getShape(x).size(), 1);
        multiples[axis] = amount;
        return n.tile(n.slice(x, axis, isEnd ? size - 1 : 0, 1), multiples);
      };
      SmallVector<Value> parts = {x};
      if (int64_t before = amounts[2 * axis])
        parts.insert(parts.begin(), border(before, /*isEnd=*/false));
      if (int64_t after = amounts[2 * axis + 1])
        parts.push_back(border(after, /*isEnd=*/true));
      x = n.concat(parts, axis);
    }
    return x;
  });
}

/// Adds up the taps of the windows, each spread out to its places.
static LogicalResult lowerCol2Im(Node &n) {
  Slides slides;
  for (auto [size, kernel, stride, before, dilation] :
       llvm::zip(n.resultShape().take_back(2), n.integers("kernel_size", 2),
                 n.integers("stride", 2), n.integers("padding", 2),
                 n.integers("dilation", 2)))
    slides.push_back({size, 1, kernel, stride, before, dilation});
  if (slides.size() != 2 || !areValid(slides))
    return n.refuse("its window must have 2 dimensions, of positive size");
  for (Slide &slide : slides)
    slide.count =
        (slide.size + 2 * slide.before - slide.getExtent()) / slide.stride + 1;
  Shape shape = {ShapedType::getNumElements(n.resultShape().drop_back(2)),
                 slides[0].kernel, slides[1].kernel, slides[0].count,
                 slides[1].count};
  Value x = n.widened("self", n.resultDtype(),
                      getPlainLayout(n.shape("self").size()));
  if (*llvm::min_element(shape) < 1 ||
      ShapedType::getNumElements(shape) != countElements(x))
    return n.refuse("its operand does not fit its windows");

  x = n.transpose(n.reshape(x, shape), {0, 3, 4, 1, 2});
  for (int64_t dim : {1, 0}) {
    const Slide &slide = slides[dim];
    x = n.overlapAdd(x, 1 + dim, 3 + dim,
                     {slide.stride, slide.dilation, -slide.before, slide.size});
  }
  return n.setResult(n.reshape(x, n.resultShape()));
}

void aten::addPaddingLowerings(LoweringTable &table) {
  table["aten.constant_pad_nd.default"] = {
      "Tensor self, int[] pad, Scalar value", lowerConstantPad, kTakesEmpty};
  StringRef fromEdge = "Tensor self, int[] padding";
  for (std::string overload : {"1d.default", "2d.default", "3d.default"}) {
    table["aten.reflection_pad" + overload] = {fromEdge,
                                               lowerPadFromEdge<true>};
    table["aten.replication_pad" + overload] = {fromEdge,
                                                lowerPadFromEdge<false>};
  }
  table["aten.col2im.default"] = {"Tensor self, int[] kernel_size, "
                                  "int[] dilation, int[] padding, int[] stride",
                                  lowerCol2Im};
}
