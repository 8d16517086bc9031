//===- ReductionBuilder.h - One reduction as a linalg.generic -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILING_REDUCTIONBUILDER_H
#define ETYMON_LIB_CODEGEN_TILING_REDUCTIONBUILDER_H

#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace etymon {

/// Lowers one op. The loops are the result's dimensions, then those reduced.
class ReductionBuilder : public TosaBuilder {
public:
  using Combiner = mlir::arith::AtomicRMWKind;

  explicit ReductionBuilder(mlir::Operation *op);

protected:
  /// An input of a reduction, and its subscripts in terms of the loops.
  struct Input {
    mlir::Value tensor;
    llvm::SmallVector<mlir::AffineExpr> subscripts;
  };

  /// Gives the second factor of a product from an element of each input but the
  /// first.
  using Factor = llvm::function_ref<mlir::Value(mlir::ImplicitLocOpBuilder &,
                                                mlir::ValueRange)>;

  mlir::AffineExpr loop(unsigned index) { return getAffineDimExpr(index); }
  Input slideWindow(mlir::Value input, llvm::ArrayRef<int64_t> padding,
                    mlir::Value fill, llvm::ArrayRef<int64_t> stride,
                    llvm::ArrayRef<int64_t> dilation, unsigned firstWindowLoop,
                    mlir::AffineExpr channel);
  /// A sum of several inputs is of the products of the first two. Otherwise the
  /// first input alone is combined, and a second only gives the reduced loops
  /// their extents.
  mlir::Value build(llvm::ArrayRef<Input> inputs, unsigned reducedLoops,
                    Combiner combiner, Factor factor = {});

  /// Of the reduction being built.
  Shape shape;
  /// What products are added up in.
  mlir::Type sumType;
};

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_REDUCTIONBUILDER_H
