//===- SplitBatch.cpp - Large layers, a part of the batch at a time -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Clusters.h"
#include "Target/VectorTarget.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

namespace etymon {
#define GEN_PASS_DEF_SPLITBATCHPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// Each part has calls of its own, so this bounds the time to compile.
static constexpr int64_t kMostParts = 8;

/// Returns the operand that has the sizes of the result of `op`, or null.
static OpOperand *getSizes(Operation *op) {
  if (auto reshape = dyn_cast<tosa::ReshapeOp>(op))
    return &reshape.getShapeMutable();
  auto slice = dyn_cast<tosa::SliceOp>(op);
  return slice ? &slice.getSizeMutable() : nullptr;
}

/// Whether each sample of the result needs only that sample of the operands
/// that are not `fixed`.
static bool keepsSamples(Operation *op, int64_t batch,
                         const DenseSet<Operation *> &fixed) {
  auto hasBatch = [&](Value value) {
    return areStaticTensors(value.getType()) && !getShape(value).empty() &&
           getShape(value).front() == batch;
  };
  if (op->getNumResults() != 1 || !hasBatch(op->getResult(0)) || mayFault(op))
    return false;
  bool takesMany = isElementwise(op) || isa<tosa::ConcatOp>(op);
  for (OpOperand &use : op->getOpOperands()) {
    bool isFixed = fixed.contains(use.get().getDefiningOp());
    if (isFixed
            ? takesMany && hasBatch(use.get())
            : !hasBatch(use.get()) || (!takesMany && use.getOperandNumber()))
      return false;
  }
  if (auto transpose = dyn_cast<tosa::TransposeOp>(op))
    return transpose.getPerms().front() == 0;
  if (auto axis = op->getAttrOfType<IntegerAttr>("axis"))
    return axis.getInt() != 0;
  return takesMany ||
         isa<tosa::AvgPool2dOp, tosa::Conv2DOp, tosa::DepthwiseConv2DOp,
             tosa::MaxPool2dOp, tosa::PadOp, tosa::RescaleOp, tosa::ReshapeOp,
             tosa::ResizeOp, tosa::SliceOp, tosa::TableOp,
             tosa::TransposeConv2DOp>(op);
}

static void split(ArrayRef<Operation *> ops, int64_t batch, int64_t parts) {
  TosaBuilder b(ops.back());
  b.setInsertionPointAfter(ops.back());
  int64_t size = batch / parts;
  DenseSet<Operation *> inside(llvm::from_range, ops);
  SmallVector<IRMapping> mappings(parts);
  for (auto [part, mapping] : llvm::enumerate(mappings)) {
    for (Operation *op : ops) {
      b.setLoc(op->getLoc());
      for (Value operand : op->getOperands())
        if (isa<BlockArgument>(operand) && !mapping.contains(operand))
          mapping.map(operand, b.slice(operand, 0, int64_t(part) * size, size));
      Shape shape(getShape(op->getResult(0)));
      shape.front() = size;
      Value sizes = getSizes(op) ? b.shapeConstant(shape) : nullptr;
      Operation *copy = b.clone(*op, mapping);
      copy->getResult(0).setType(
          cast<ShapedType>(op->getResult(0).getType()).clone(shape));
      if (sizes)
        getSizes(copy)->set(sizes);
    }
  }
  for (Operation *op : llvm::reverse(ops)) {
    if (!op->use_empty()) {
      b.setLoc(op->getLoc());
      Value result = op->getResult(0);
      result.replaceAllUsesWith(
          b.concat(llvm::map_to_vector(mappings,
                                       [&](const IRMapping &mapping) {
                                         return mapping.lookup(result);
                                       }),
                   0));
    }
    op->erase();
  }
}

/// Takes the ops from the start of `body`, as far as they keep the samples
/// apart and have results of more than `cacheBytes`.
static void splitBatch(Block &body, int64_t cacheBytes) {
  DenseSet<Operation *> fixed;
  SmallVector<Operation *> ops;
  size_t count = 0;
  int64_t batch = 0;
  for (Operation &op : body.without_terminator()) {
    if (op.getNumRegions() == 0 &&
        llvm::all_of(op.getOperands(), [&](Value operand) {
          return fixed.contains(operand.getDefiningOp());
        })) {
      fixed.insert(&op);
      continue;
    }
    if (ops.empty() && op.getNumResults() &&
        areStaticTensors(op.getResultTypes()) &&
        !getShape(op.getResult(0)).empty())
      batch = getShape(op.getResult(0)).front();
    if (batch < 2 || !keepsSamples(&op, batch, fixed))
      break;
    // What only finishes a result, or shrinks a large one, belongs with it.
    auto isLarge = [&](Value value) {
      return !fixed.contains(value.getDefiningOp()) &&
             getByteSize(value.getType()) > cacheBytes;
    };
    bool finishes = count == ops.size() && count &&
                    (isElementwise(&op) || isa<tosa::RescaleOp>(op));
    ops.push_back(&op);
    if (finishes || isLarge(op.getResult(0)) ||
        llvm::any_of(op.getOperands(), isLarge))
      count = ops.size();
  }
  ops.truncate(count);
  int64_t parts = std::min(batch, kMostParts);
  while (parts > 1 && batch % parts)
    --parts;
  // The copies at both ends must pay, so several layers must lie between them.
  constexpr int64_t kFewestLayers = 3;
  if (parts > 1 &&
      llvm::count_if(ops,
                     llvm::IsaPred<tosa::Conv2DOp, tosa::DepthwiseConv2DOp>) >=
          kFewestLayers)
    split(ops, batch, parts);
}

namespace {
struct SplitBatch : etymon::impl::SplitBatchPassBase<SplitBatch> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.getBody().hasOneBlock())
        splitBatch(function.front(), cacheBytes);
    eraseUnusedOps(getOperation());
  }
};
} // namespace
