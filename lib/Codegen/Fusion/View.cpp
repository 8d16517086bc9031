//===- View.cpp - Slices, transposes and reshapes as strides --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/View.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;

/// Fails if a new dimension would span old ones that are not contiguous.
static std::optional<Shape> reshapeStrides(ArrayRef<int64_t> strides,
                                           ArrayRef<int64_t> from,
                                           ArrayRef<int64_t> to) {
  Shape result(to.size(), 0);
  // The run of evenly spaced elements that the next dimension is cut from.
  int64_t length = 1, stride = 0;
  size_t old = from.size();
  for (size_t dim = to.size(); dim-- > 0;) {
    while (length % to[dim]) {
      --old;
      if (length == 1)
        stride = strides[old];
      else if (from[old] != 1 && strides[old] != stride * length)
        return std::nullopt;
      length *= from[old];
    }
    result[dim] = to[dim] == 1 ? 0 : stride;
    stride *= to[dim];
    length /= to[dim];
  }
  return result;
}

/// Turns the view of the input of `op` into that of its result.
static bool follow(View &view, Operation *op) {
  if (auto transpose = dyn_cast<tosa::TransposeOp>(op)) {
    view.strides = applyPermutation(
        view.strides, llvm::to_vector_of<int64_t>(transpose.getPerms()));
  } else if (auto slice = dyn_cast<tosa::SliceOp>(op)) {
    Shape start;
    if (!tosa::getConstShapeValues(slice.getStart().getDefiningOp(), start))
      return false;
    for (auto [first, size, whole] :
         llvm::zip(start, getShape(slice), getShape(slice.getInput1())))
      if (first < 0 || first > whole - size)
        return false;
    view.offset += linearize(start, view.strides);
  } else {
    std::optional<Shape> strides = reshapeStrides(
        view.strides, getShape(op->getOperand(0)), getShape(op->getResult(0)));
    view.strides = strides.value_or(Shape());
    return strides.has_value();
  }
  ++view.copies;
  return true;
}

View View::of(Value tensor) {
  auto getWhole = [](Value value) {
    return View{value, 0, computeStrides(getShape(value))};
  };
  SmallVector<Operation *> chain;
  for (Operation *op = tensor.getDefiningOp();
       isa_and_present<tosa::ReshapeOp, tosa::SliceOp, tosa::TransposeOp>(op) &&
       areStaticTensors(op->getOperand(0).getType()) && countElements(tensor);
       op = tensor.getDefiningOp()) {
    chain.push_back(op);
    tensor = op->getOperand(0);
  }
  View view = getWhole(tensor);
  for (Operation *op : llvm::reverse(chain)) {
    if (follow(view, op))
      continue;
    // The input of a reshape is copied, and the reshape itself is free.
    view = getWhole(op->getResult(0));
  }
  return view;
}

AffineExpr View::locate(ArrayRef<AffineExpr> subscripts) const {
  AffineExpr position = getAffineConstantExpr(offset, source.getContext());
  for (auto [subscript, stride] : llvm::zip(subscripts, strides))
    position = position + subscript * stride;
  return position;
}

Shape etymon::untranspose(TosaBuilder &b, Value &tensor) {
  ArrayRef<int64_t> from = getShape(tensor);
  Shape order = llvm::to_vector(llvm::seq<int64_t>(0, int64_t(from.size())));
  if (View view = View::of(tensor);
      countElements(view.source) == countElements(tensor)) {
    llvm::sort(order, [&](int64_t lhs, int64_t rhs) {
      return std::pair(-view.strides[lhs], lhs) <
             std::pair(-view.strides[rhs], rhs);
    });
    tensor = b.reshape(view.source, applyPermutation(from, order));
  }
  return order;
}

bool etymon::readsAnyView(OpOperand &use) {
  auto reduction = dyn_cast<linalg::GenericOp>(use.getOwner());
  return reduction && reduction.getNumDpsInputs() >= 2 &&
         use.getOperandNumber() == 0 &&
         inversePermutation(concatAffineMaps(
             ArrayRef(reduction.getIndexingMapsArray()).drop_front(),
             reduction.getContext()));
}
