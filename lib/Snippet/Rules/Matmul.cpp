//===- Matmul.cpp - The operator @ ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static View multiply(Emitter &b, const View &left, const View &right,
                     Source source, const Dtype *dtype) {
  auto getBatch = [](const View &view) {
    return Sizes(ArrayRef(view.shape).drop_back(2));
  };
  Sizes shape = broadcast(b, {getBatch(left), getBatch(right)});
  shape.append({left.shape.end()[-2], right.shape.back()});
  View result = allocate(b, source, dtype, shape, /*isZeroed=*/true);
  auto compute = [&](StringRef op, const Val &x, const Val &y) {
    ElementType type = result.type.getElement();
    return computeElement(b, op, /*isTorch=*/false,
                          {castElement(b, x, type), castElement(b, y, type)});
  };
  runMatmul(b, left, right, result, [&] {
    llvm::SaveAndRestore unchecked(b.checks, false);
    View lhs = left.stretch(b, true), rhs = right.stretch(b, true);
    shape.back() = left.shape.back();
    // The columns go innermost, where both they and the result have no gaps.
    b.loops(shape, [&](ValueRange outer) {
      Val factor = lhs.load(b, outer);
      b.loop(right.shape.back(), [&](Value column) {
        Sizes at(outer), from(outer.drop_back(2));
        at.back() = column;
        from.append({outer.back(), column});
        result.store(b, at,
                     compute("+", result.load(b, at),
                             compute("*", factor, rhs.load(b, from))));
      });
    });
  });
  return result;
}

Val py::multiplyMatrices(Emitter &b, const Val &first, const Val &second) {
  for (const Val &value : {first, second})
    if (!value.isArray() || !value.as<ArrayType>().getRank())
      return b.decline("a product with a " + describe(value.type) +
                       " has no native form");
  Source source = getSource({first, second});
  const Dtype *dtype =
      promote(b, "*", {first, second}, hasTorchRules({first, second})).back();
  View left = View::of(force(b, first)), right = View::of(force(b, second));
  bool isColumn = right.shape.size() == 1;
  Value ours = left.shape.back(),
        theirs = right.shape.end()[isColumn ? -1 : -2];
  b.require(b.compare(Int::eq, ours, theirs), "ValueError",
            "'@' needs equal inner sizes, not {0} and {1}", {ours, theirs});
  const Dtype *wide = getLevel(dtype) == Level::Float && dtype->bytes == 2
                          ? Dtype::find("float32")
                          : dtype;
  View result;
  if (isColumn) {
    right.shape = {ours};
    Tree products = {
        wide,         left.shape,
        {},           "*",
        {wide, wide}, {Tree::of(left.getVal()), Tree::of(right.getVal())}};
    result =
        foldAxes(b, "+", products, int(left.shape.size()) - 1, source, wide);
  } else if (left.shape.size() == 1) {
    result =
        multiply(b, left.withAxes(b, {View::kNewAxis, 0}), right, source, wide);
    auto axes = llvm::to_vector(llvm::seq(int(result.shape.size())));
    axes.erase(axes.end() - 2);
    result = result.withAxes(b, axes);
  } else {
    result = multiply(b, left, right, source, wide);
  }
  return readView(b, wide == dtype ? result : copy(b, result.getVal(), dtype));
}
