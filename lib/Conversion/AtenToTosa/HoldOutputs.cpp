//===- HoldOutputs.cpp - An op between an input and an output -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Conversion/Passes.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace etymon {
#define GEN_PASS_DEF_HOLDOUTPUTSPASS
#include "etymon/Conversion/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

static void holdOutputs(func::ReturnOp terminator) {
  if (!getPrimaryOrigin(terminator.getLoc()))
    return;
  OpBuilder b(terminator);
  Location loc = fuseLocations(
      b.getContext(),
      llvm::map_to_vector(getOrigins(terminator.getLoc()),
                          [](Origin origin) { return origin.getLoc(); }));
  for (OpOperand &output : terminator->getOpOperands()) {
    if (!isa<BlockArgument>(output.get()) ||
        !isa<TensorType>(output.get().getType()))
      continue;
    output.set(
        tosa::IdentityOp::create(b, loc, output.get().getType(), output.get()));
    terminator->setLoc(b.getUnknownLoc());
  }
}

namespace {
struct HoldOutputs : etymon::impl::HoldOutputsPassBase<HoldOutputs> {
  void runOnOperation() override { getOperation().walk(holdOutputs); }
};
} // namespace
