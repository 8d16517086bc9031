//===- DecomposePadding.cpp - Pads as fills and a copy --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace etymon {
#define GEN_PASS_DEF_DECOMPOSEPADDINGPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;

/// Returns the buffer that the result of `op` goes to, or else a new tensor.
/// Upstream would put that buffer in the place of only one use of a new tensor,
/// and allocate the whole of it for the first border.
static Value getDestination(PatternRewriter &rewriter, tensor::PadOp op) {
  auto store = op->hasOneUse()
                   ? dyn_cast<bufferization::MaterializeInDestinationOp>(
                         *op->user_begin())
                   : nullptr;
  RankedTensorType type = op.getResultType();
  if (!store || !store.getRestrict() ||
      !llvm::is_contained(op->getBlock()->getArguments(), store.getDest()))
    return tensor::EmptyOp::create(rewriter, op.getLoc(), type.getShape(),
                                   type.getElementType());
  rewriter.modifyOpInPlace(store, [&] { store.setRestrict(false); });
  return bufferization::ToTensorOp::create(rewriter, op.getLoc(), type,
                                           store.getDest(), /*restrict=*/true,
                                           /*writable=*/true);
}

static LogicalResult decomposePad(tensor::PadOp op, PatternRewriter &rewriter) {
  Value fill = op.getConstantPaddingValue();
  RankedTensorType type = op.getResultType();
  auto before = getConstantIntValues(op.getMixedLowPad());
  if (!fill || !before || !type.hasStaticShape() ||
      !op.getSourceType().hasStaticShape())
    return failure();

  // With the border filled first, the source can be computed in its place.
  if (matchPattern(fill, m_Constant())) {
    rewriter.setInsertionPointToStart(op->getBlock());
    fill = rewriter.clone(*fill.getDefiningOp())->getResult(0);
  }
  Value result = getDestination(rewriter, op);
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto attrs = [&](ArrayRef<int64_t> values) {
    return getAsIndexOpFoldResult(b.getContext(), values);
  };
  SmallVector<int64_t> offsets(type.getRank(), 0), sizes(type.getShape());
  SmallVector<OpFoldResult> strides(type.getRank(), b.getIndexAttr(1));

  // Peel the two borders off each dimension; the source's place is left.
  for (auto [dim, inner] : llvm::enumerate(op.getSourceType().getShape())) {
    int64_t start = (*before)[dim], end = start + inner;
    for (auto [offset, size] : {std::pair(int64_t(0), start),
                                std::pair(end, type.getDimSize(dim) - end)}) {
      if (size <= 0)
        continue;
      offsets[dim] = offset;
      sizes[dim] = size;
      Value border = tensor::ExtractSliceOp::create(b, result, attrs(offsets),
                                                    attrs(sizes), strides);
      border = linalg::FillOp::create(b, fill, border).getResult(0);
      result = tensor::InsertSliceOp::create(b, border, result, attrs(offsets),
                                             attrs(sizes), strides);
    }
    offsets[dim] = start;
    sizes[dim] = inner;
  }
  rewriter.setInsertionPoint(op);
  rewriter.replaceOpWithNewOp<tensor::InsertSliceOp>(
      op, op.getSource(), result, attrs(offsets), attrs(sizes), strides);
  return success();
}

namespace {
struct DecomposePadding
    : etymon::impl::DecomposePaddingPassBase<DecomposePadding> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(decomposePad);
    tensor::populateDecomposeTensorConcatPatterns(patterns);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace
