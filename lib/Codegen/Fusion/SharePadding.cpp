//===- SharePadding.cpp - One padded buffer for all readers ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Clusters.h"
#include "Fusion/View.h"
#include "etymon/Codegen/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"

namespace etymon {
#define GEN_PASS_DEF_SHAREPADDINGPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// Whether a slice in the place of `use` would need no copy.
static bool readsInPlace(OpOperand &use) {
  Operation *user = use.getOwner();
  if (isa<tosa::SliceOp>(user))
    return llvm::all_of(user->getUses(), readsInPlace);
  return readsAnyView(use) ||
         (isElementwise(user) && hasStaticTensors(user) &&
          getShape(user->getResult(0)) == getShape(use.get()));
}

static void share(tosa::PadOp pad) {
  Value input = pad.getInput1();
  Operation *producer = input.getDefiningOp();
  Shape padding;
  auto others = llvm::filter_to_vector(
      llvm::make_pointer_range(input.getUses()),
      [&](OpOperand *use) { return use->getOwner() != pad; });
  if (others.empty() || !producer || !areStaticTensors(input.getType()) ||
      !(isElementwise(producer) || isa<linalg::GenericOp>(producer)) ||
      producer->getBlock() != pad->getBlock() ||
      !pad.getPadConst().getDefiningOp<tosa::ConstOp>() ||
      !tosa::getConstShapeValues(pad.getPadding().getDefiningOp(), padding) ||
      llvm::any_of(padding, [](int64_t amount) { return amount < 0; }) ||
      !llvm::all_of(llvm::make_pointee_range(others), readsInPlace))
    return;

  pad->moveAfter(producer);
  for (OpOperand &use : pad->getOpOperands().drop_front())
    use.set(OpBuilder(pad).clone(*use.get().getDefiningOp())->getResult(0));
  Shape start;
  for (size_t side = 0; side < padding.size(); side += 2)
    start.push_back(padding[side]);
  // A slice with one user joins that user's kernel.
  for (OpOperand *use : others) {
    TosaBuilder b(use->getOwner());
    Value first = b.shapeConstant(start);
    use->set(tosa::SliceOp::create(b, input.getType(), pad, first,
                                   b.shapeConstant(getShape(input))));
  }
}

namespace {
struct SharePadding : etymon::impl::SharePaddingPassBase<SharePadding> {
  void runOnOperation() override {
    SmallVector<tosa::PadOp> pads;
    getOperation().walk([&](tosa::PadOp pad) { pads.push_back(pad); });
    llvm::for_each(pads, share);
    eraseUnusedOps(getOperation());
  }
};
} // namespace
