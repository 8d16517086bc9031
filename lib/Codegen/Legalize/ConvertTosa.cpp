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
struct ConvertTosa : etymon::impl::ConvertTosaPassBase<ConvertTosa> {
  void runOnOperation() override {
    TypeConverter types;
    tosa::populateTosaTypeConversion(types);
    RewritePatternSet patterns(&getContext());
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
