//===- Products.h - Convolutions and matmuls, with packed weights ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILING_PRODUCTS_H
#define ETYMON_LIB_CODEGEN_TILING_PRODUCTS_H

#include "Target/VectorTarget.h"
#include "Tiling/ComputedFactor.h"
#include "Tiling/ReductionBuilder.h"

namespace etymon {

class ProductBuilder : public ReductionBuilder {
public:
  /// When the second factor is packed.
  enum class Weights : uint8_t {
    /// In each run.
    Varying,
    /// Once, so Winograd's method may pay.
    Fixed,
    /// Once for all shapes of the first factor, so it must not depend on those.
    Shared,
  };

  ProductBuilder(mlir::Operation *op, const VectorTarget &target,
                 Weights weights)
      : ReductionBuilder(op), factorType(sumType), target(target),
        weights(weights) {}

  mlir::Value lower(mlir::tosa::Conv2DOp op);
  mlir::Value lower(mlir::tosa::Conv3DOp op);
  mlir::Value lower(mlir::tosa::DepthwiseConv2DOp op);
  mlir::Value lower(mlir::tosa::MatMulOp op);
  mlir::Value lowerGroups(llvm::ArrayRef<mlir::tosa::Conv2DOp> groups);

private:
  void chooseFactorType(mlir::Value lhs, mlir::Value rhs);
  void chooseBytes(mlir::Value lhsZeroPoint, mlir::Value rhsZeroPoint);
  /// How many products one instruction adds to a sum.
  int64_t getDotSize() const {
    return factorType == sumType ? 1 : 32 / factorType.getIntOrFloatBitWidth();
  }
  bool hasDots() const { return getDotSize() > 1; }
  mlir::Value center(mlir::Value tensor, mlir::Value zeroPoint);
  mlir::Value centerInput(mlir::Value tensor, mlir::Value zeroPoint);
  mlir::Value getInputZero();
  mlir::Value getSurplus(mlir::Value matrix, unsigned axis);
  mlir::Value addBias(mlir::Value result, mlir::Value bias);
  mlir::Value extend(mlir::Value tensor, int64_t axis, int64_t size);
  Input splitDots(Input input, int64_t axis, mlir::AffineExpr within);
  int64_t chooseWidth(int64_t rows, int64_t columns, int64_t depth) const;
  template <typename ConvOp>
  int64_t chooseWinogradTile(ConvOp op) const;
  Input pack(Input input, int64_t axis, int64_t position, int64_t rows,
             int64_t dotAxis = -1);
  Input packInBlocks(Input input, int64_t axis, int64_t position, int64_t width,
                     int64_t dotAxis = -1);
  bool isWorthComputing(const ComputedFactor &factor) const;
  mlir::Value lowerComputed(mlir::Value lhs, const ComputedFactor &factor);
  template <typename ConvOp>
  mlir::Value lowerConvolution(ConvOp op);
  mlir::Value lowerByWinograd(mlir::tosa::Conv2DOp op, int64_t tile);
  mlir::Value sumProducts(llvm::ArrayRef<Input> inputs, unsigned reducedLoops);

  /// Bytes less their zero points are multiplied in 16 bits, two at a time,
  /// or stay bytes and go four at a time.
  mlir::Type factorType;
  /// In the second case, the unsigned byte that stands for an input of zero.
  int64_t inputZero = 0;
  const VectorTarget &target;
  Weights weights;
};

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_PRODUCTS_H
