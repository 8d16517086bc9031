//===- NpuWeights.cpp - Weights in the form that Vela takes ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "NpuWeights.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace etymon;

/// Whether `value` is a constant, or one that was rearranged.
static bool isWeight(Value value) {
  while (isa_and_present<tosa::TransposeOp, tosa::ReshapeOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value.getDefiningOp<tosa::ConstOp>() != nullptr;
}

static void convolveInstead(tosa::MatMulOp product) {
  auto type = dyn_cast<RankedTensorType>(product.getType());
  auto weightType = dyn_cast<RankedTensorType>(product.getB().getType());
  if (!type || !weightType || !type.hasStaticShape() ||
      !weightType.hasStaticShape() || type.getDimSize(0) != 1 ||
      !weightType.getElementType().isInteger(8) || !isWeight(product.getB()))
    return;
  int64_t rows = type.getDimSize(1), depth = weightType.getDimSize(1),
          columns = type.getDimSize(2);
  ImplicitLocOpBuilder b(product.getLoc(), product);
  auto reshape = [&](Value value, ArrayRef<int64_t> shape) -> Value {
    return tosa::ReshapeOp::create(
        b, cast<ShapedType>(value.getType()).clone(shape), value,
        tosa::getTosaConstShape(b, shape));
  };
  Value turned = tosa::TransposeOp::create(
      b, weightType.clone({1, columns, depth}), product.getB(),
      b.getDenseI32ArrayAttr({0, 2, 1}));
  Value weight = reshape(turned, {columns, 1, 1, depth});
  Value input = reshape(product.getA(), {1, rows, 1, depth});
  RankedTensorType biasType = type.clone({columns});
  Value bias = tosa::ConstOp::create(
      b, biasType, cast<ElementsAttr>(b.getZeroAttr(biasType)));
  Value sums = tosa::Conv2DOp::create(
      b, type.clone({1, rows, 1, columns}), input, weight, bias,
      product.getAZp(), product.getBZp(), ArrayRef<int64_t>{0, 0, 0, 0},
      ArrayRef<int64_t>{1, 1}, ArrayRef<int64_t>{1, 1}, type.getElementType());
  product.replaceAllUsesWith(reshape(sums, type.getShape()));
  product.erase();
}

/// Upstream folds only dense constants that have one user.
static void takeOwnCopy(Operation *move) {
  auto constant = move->getOperand(0).getDefiningOp<tosa::ConstOp>();
  if (!constant)
    return;
  auto own = cast<tosa::ConstOp>(OpBuilder(move).clone(*constant));
  auto resource = dyn_cast<DenseResourceElementsAttr>(own.getValues());
  if (resource && resource.getRawHandle().getBlob())
    own.setValuesAttr(DenseElementsAttr::getFromRawBuffer(resource.getType(),
                                                          resource.getData()));
  move->setOperand(0, own);
}

LogicalResult deploy::prepareWeightsForNpu(ModuleOp module) {
  module.walk(convolveInstead);
  SmallVector<Operation *> moves;
  module.walk([&](Operation *op) {
    if (isa<tosa::TransposeOp, tosa::ReshapeOp>(op) &&
        isWeight(op->getOperand(0)))
      moves.push_back(op);
  });
  RewritePatternSet patterns(module.getContext());
  tosa::populateTosaFoldConstantTransposePatterns(module.getContext(),
                                                  patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  for (Operation *move : moves) {
    takeOwnCopy(move);
    if (failed(
            applyOpPatternsGreedily(move, frozen,
                                    GreedyRewriteConfig().setStrictness(
                                        GreedyRewriteStrictness::ExistingOps))))
      return failure();
  }
  module.walk([](Operation *op) {
    if (op->hasTrait<OpTrait::ConstantLike>() && op->use_empty())
      op->erase();
  });
  return success();
}
