//===- Flops.cpp - The arithmetic of a TOSA op ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Program/Flops.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace etymon;

/// The product of the sizes of `tensor` from dimension `first` on, `count` of
/// them at most. It is 0 if the shape is not static.
static double multiplySizes(Value tensor, size_t first = 0,
                            size_t count = SIZE_MAX) {
  auto type = dyn_cast<ShapedType>(tensor.getType());
  if (!type || !type.hasStaticShape())
    return 0;
  double product = 1;
  for (int64_t size : type.getShape().drop_front(first).take_front(count))
    product *= double(size);
  return product;
}

double etymon::countFlops(Operation *op) {
  if (op->getNumResults() == 0)
    return 0;
  double results = multiplySizes(op->getResult(0));
  return TypeSwitch<Operation *, double>(op)
      .Case<tosa::Conv2DOp, tosa::Conv3DOp>([&](auto convolution) {
        return 2 * results * multiplySizes(convolution.getWeight(), 1);
      })
      .Case([&](tosa::DepthwiseConv2DOp convolution) {
        return 2 * results * multiplySizes(convolution.getWeight(), 0, 2);
      })
      .Case([&](tosa::TransposeConv2DOp convolution) {
        return 2 * multiplySizes(convolution.getInput()) *
               multiplySizes(convolution.getWeight(), 0, 3);
      })
      .Case([&](tosa::MatMulOp product) {
        return 2 * results * multiplySizes(product.getA(), 2);
      })
      .Case<tosa::AvgPool2dOp, tosa::MaxPool2dOp>([&](auto pool) {
        return results * pool.getKernel()[0] * pool.getKernel()[1];
      })
      .Case<tosa::ArgMaxOp, tosa::ReduceAllOp, tosa::ReduceAnyOp,
            tosa::ReduceMaxOp, tosa::ReduceMinOp, tosa::ReduceProductOp,
            tosa::ReduceSumOp>(
          [](auto reduction) { return multiplySizes(reduction.getInput()); })
      .Case<tosa::FFT2dOp, tosa::RFFT2dOp>([&](auto transform) {
        double points = multiplySizes(transform.getInputReal(), 1);
        return 5 * results * std::log2(std::max(points, 1.0));
      })
      .Case<tosa::MulOp, tosa::NegateOp, tosa::RescaleOp>(
          [&](auto) { return results; })
      .Default([&](Operation *other) {
        return other->hasTrait<OpTrait::tosa::TosaElementwiseOperator>()
                   ? results
                   : 0;
      });
}

/// The time for one result of `op`, in that of one FLOP of a matrix product.
static double getResultCost(Operation *op) {
  if (isa<tosa::PowOp>(op))
    return 250;
  if (isa<tosa::CosOp, tosa::ErfOp, tosa::ExpOp, tosa::LogOp, tosa::SigmoidOp,
          tosa::SinOp, tosa::TanhOp>(op))
    return 60;
  return isa<tosa::ReciprocalOp, tosa::RsqrtOp>(op) ? 20 : 1;
}

double etymon::estimateWork(Operation *op) {
  if (op->getNumResults() == 0 || op->getNumRegions() > 0 ||
      op->hasTrait<OpTrait::ConstantLike>() ||
      isa<tosa::ReshapeOp, tosa::VariableReadOp>(op))
    return 0;
  return std::max(countFlops(op),
                  getResultCost(op) * multiplySizes(op->getResult(0)));
}
