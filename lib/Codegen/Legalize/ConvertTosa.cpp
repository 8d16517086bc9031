//===- ConvertTosa.cpp - TOSA to linalg, without folding ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Passes.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Transforms/DialectConversion.h"

namespace etymon {
#define GEN_PASS_DEF_CONVERTTOSAPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;

namespace {
/// Upstream's lowering ends in a reshape, for which bufferization would put the
/// whole result into a temporary buffer first.
struct LowerBroadcast : OpConversionPattern<tosa::TileOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(tosa::TileOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto from = dyn_cast<RankedTensorType>(adaptor.getInput1().getType());
    auto to = dyn_cast<RankedTensorType>(op.getType());
    if (!from || !to || !from.hasStaticShape() || !to.hasStaticShape() ||
        from.getElementType() != to.getElementType())
      return failure();
    SmallVector<AffineExpr> subscripts;
    for (auto [dim, size] : llvm::enumerate(from.getShape())) {
      if (size != 1 && size != to.getShape()[dim])
        return failure();
      subscripts.push_back(size == 1 ? rewriter.getAffineConstantExpr(0)
                                     : rewriter.getAffineDimExpr(dim));
    }
    unsigned rank = subscripts.size();
    AffineMap maps[] = {AffineMap::get(rank, 0, subscripts, getContext()),
                        rewriter.getMultiDimIdentityMap(rank)};
    Value empty = tensor::EmptyOp::create(rewriter, op.getLoc(), to.getShape(),
                                          to.getElementType());
    rewriter.replaceOpWithNewOp<linalg::GenericOp>(
        op, to, adaptor.getInput1(), empty, maps,
        SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
        [](OpBuilder &b, Location loc, ValueRange elements) {
          linalg::YieldOp::create(b, loc, elements.front());
        });
    return success();
  }
};

struct ConvertTosa : etymon::impl::ConvertTosaPassBase<ConvertTosa> {
  void runOnOperation() override {
    TypeConverter types;
    tosa::populateTosaTypeConversion(types);
    RewritePatternSet patterns(&getContext());
    patterns.add<LowerBroadcast>(types, &getContext(), /*benefit=*/2);
    tosa::populateTosaToLinalgNamedConversionPatterns(types, &patterns, {});
    tosa::populateTosaToLinalgConversionPatterns(types, &patterns);
    tosa::populateTosaToTensorConversionPatterns(types, &patterns);
    tosa::populateTosaToArithConversionPatterns(&patterns);
    tosa::populateTosaRescaleToArithConversionPatterns(&patterns);

    ConversionTarget target(getContext());
    target.addIllegalDialect<tosa::TosaDialect>();
    target.addLegalOp<tosa::ConstShapeOp>();
    target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(patterns), config)))
      signalPassFailure();
  }
};
} // namespace
