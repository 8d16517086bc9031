//===- ReductionBuilder.cpp - One reduction as a linalg.generic -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/ReductionBuilder.h"
#include "Tiling/Nests.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace etymon;

ReductionBuilder::ReductionBuilder(Operation *op)
    : TosaBuilder(op), shape(getShape(op->getResult(0))),
      sumType(getElementType(op->getResult(0))) {
  if (isa<FloatType>(sumType))
    sumType = getF32Type();
}

Value ReductionBuilder::build(ArrayRef<Input> inputs, unsigned reducedLoops,
                              Combiner combiner, Factor factor) {
  unsigned loops = shape.size() + reducedLoops;
  SmallVector<Value> tensors;
  SmallVector<AffineMap> maps;
  for (const Input &input : inputs) {
    tensors.push_back(input.tensor);
    maps.push_back(AffineMap::get(loops, 0, input.subscripts, getContext()));
  }
  maps.push_back(getMultiDimIdentityMap(loops).getMajorSubMap(shape.size()));
  SmallVector<utils::IteratorType> iterators(shape.size(),
                                             utils::IteratorType::parallel);
  iterators.resize(loops, utils::IteratorType::reduction);

  bool isProduct = inputs.size() > 1 &&
                   (combiner == Combiner::addf || combiner == Combiner::addi);
  Type type = isProduct ? sumType : getElementType(tensors.front());
  Value identity = arith::getIdentityValue(combiner, type, *this, getLoc());
  Value empty = tensor::EmptyOp::create(*this, shape, type);
  Value init = linalg::FillOp::create(*this, identity, empty).getResult(0);
  auto body = [&](OpBuilder &b, Location loc, ValueRange args) {
    ImplicitLocOpBuilder inner(loc, b);
    Value second =
        factor ? factor(inner, args.drop_front().drop_back()) : args[1];
    Value result =
        isProduct
            ? addProductOf(b, loc, args.back(), args[0], second)
            : arith::getReductionOp(combiner, b, loc, args.back(), args[0]);
    linalg::YieldOp::create(b, loc, result);
  };
  return linalg::GenericOp::create(*this, init.getType(), tensors, init, maps,
                                   iterators, body)
      .getResult(0);
}

ReductionBuilder::Input
ReductionBuilder::slideWindow(Value input, ArrayRef<int64_t> padding,
                              Value fill, ArrayRef<int64_t> stride,
                              ArrayRef<int64_t> dilation,
                              unsigned firstWindowLoop, AffineExpr channel) {
  Shape amounts(padding.size() + 4, 0);
  llvm::copy(padding, amounts.begin() + 2);
  SmallVector<AffineExpr> subscripts = {loop(0)};
  for (unsigned dim = 0; dim < stride.size(); ++dim)
    subscripts.push_back(loop(dim + 1) * stride[dim] +
                         loop(firstWindowLoop + dim) * dilation[dim]);
  subscripts.push_back(channel);
  return {pad(input, amounts, fill), subscripts};
}
