//===- FoldViews.cpp - Reductions that read views in place ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Clusters.h"
#include "Fusion/View.h"
#include "etymon/Codegen/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace etymon {
#define GEN_PASS_DEF_FOLDVIEWSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using linalg::GenericOp;

/// Returns the map into the flat source of `view`, or null if it would be just
/// one loop, whose extent linalg would then take from the source.
static AffineMap flatten(AffineMap map, const View &view) {
  AffineExpr position = view.locate(map.getResults());
  return isa<AffineDimExpr>(position)
             ? AffineMap()
             : AffineMap::get(map.getNumDims(), 0, position);
}

static Value getFlatSource(TosaBuilder &b, const View &view) {
  return b.reshape(skipReshapes(view.source), countElements(view.source));
}

static void readInPlace(GenericOp op) {
  OpOperand &use = op->getOpOperand(0);
  View view = View::of(use.get());
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  // With a stride along the last dimension, a copy is quicker.
  if (!view.copies || view.strides.empty() ||
      (view.strides.back() != 1 && getShape(use.get()).back() != 1))
    return;
  maps.front() = flatten(maps.front(), view);
  if (!maps.front())
    return;
  TosaBuilder b(op);
  use.set(getFlatSource(b, view));
  op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
}

/// Makes one copy of the chain of copies that leads to `tensor`.
static void copyOnce(Value tensor) {
  View view = View::of(tensor);
  if (view.copies < 2)
    return;
  TosaBuilder b(tensor.getDefiningOp());
  AffineMap identity = b.getMultiDimIdentityMap(view.strides.size());
  AffineMap map = flatten(identity, view);
  if (!map)
    return;
  Value source = getFlatSource(b, view);
  Value empty =
      tensor::EmptyOp::create(b, getShape(tensor), getElementType(tensor));
  auto copy = GenericOp::create(
      b, empty.getType(), source, empty, ArrayRef{map, identity},
      SmallVector<utils::IteratorType>(identity.getNumDims(),
                                       utils::IteratorType::parallel),
      [](OpBuilder &inner, Location loc, ValueRange elements) {
        linalg::YieldOp::create(inner, loc, elements.front());
      });
  tensor.replaceAllUsesWith(copy.getResult(0));
}

namespace {
struct FoldViews : etymon::impl::FoldViewsPassBase<FoldViews> {
  void runOnOperation() override {
    getOperation().walk([](GenericOp op) {
      if (!areStaticTensors(op->getOperandTypes()) ||
          !readsAnyView(op->getOpOperand(0)))
        return;
      readInPlace(op);
      copyOnce(skipReshapes(op->getOperand(1)));
    });
    eraseUnusedOps(getOperation());
  }
};
} // namespace
