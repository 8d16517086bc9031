//===- MergeTransposes.cpp - Transposes that meet across reshapes ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/View.h"
#include "etymon/Codegen/Passes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace etymon {
#define GEN_PASS_DEF_MERGETRANSPOSESPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

static void merge(tosa::TransposeOp op) {
  if (!hasStaticTensors(op))
    return;
  View view = View::of(op);
  if (view.copies < 2 || countElements(view.source) != countElements(op))
    return;
  TosaBuilder b(op);
  Value stored = op;
  Shape order = untranspose(b, stored);
  op.replaceAllUsesWith(b.transpose(stored, invertPermutationVector(order)));
  op.erase();
}

namespace {
struct MergeTransposes
    : etymon::impl::MergeTransposesPassBase<MergeTransposes> {
  void runOnOperation() override {
    getOperation().walk(merge);
    eraseUnusedOps(getOperation());
  }
};
} // namespace
