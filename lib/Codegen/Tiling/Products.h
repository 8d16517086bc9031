//===- Products.h - Convolutions and matmuls, with packed weights ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILING_PRODUCTS_H
#define ETYMON_LIB_CODEGEN_TILING_PRODUCTS_H

#include "Target/VectorTarget.h"
#include "Tiling/ReductionBuilder.h"

namespace etymon {

class ProductBuilder : public ReductionBuilder {
public:
  ProductBuilder(mlir::Operation *op, const VectorTarget &target)
      : ReductionBuilder(op), factorType(sumType), target(target) {}

  /// Weights that `areFixed` are transformed once, so Winograd's method may
  /// pay.
  mlir::Value lower(mlir::tosa::Conv2DOp op, bool areFixed);
  mlir::Value lower(mlir::tosa::Conv3DOp op);
  mlir::Value lower(mlir::tosa::DepthwiseConv2DOp op);
  mlir::Value lower(mlir::tosa::MatMulOp op);
  mlir::Value lowerGroups(llvm::ArrayRef<mlir::tosa::Conv2DOp> groups);

private:
  void chooseFactorType(mlir::Value lhs, mlir::Value rhs);
  bool isInPairs() const { return factorType != sumType; }
  mlir::Value center(mlir::Value tensor, mlir::Value zeroPoint);
  mlir::Value addBias(mlir::Value result, mlir::Value bias);
  mlir::Value extend(mlir::Value tensor, int64_t axis, int64_t size);
  Input splitPairs(Input input, int64_t axis, mlir::AffineExpr within);
  Input pack(Input input, int64_t axis, int64_t position, int64_t rows,
             int64_t pairAxis = -1);
  template <typename ConvOp>
  mlir::Value lowerConvolution(ConvOp op);
  mlir::Value lowerByWinograd(mlir::tosa::Conv2DOp op, int64_t tile);
  mlir::Value sumProducts(llvm::ArrayRef<Input> inputs, unsigned reducedLoops);

  /// Bytes less their zero points are multiplied in 16 bits, two at a time.
  mlir::Type factorType;
  const VectorTarget &target;
};

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_PRODUCTS_H
