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

static void hold(OpOperand &output) {
  Value value = output.get();
  std::optional<Origin> origin = getPrimaryOrigin(value.getLoc());
  if (!origin || !isa<TensorType>(value.getType()) ||
      isa<BlockArgument>(value) || value.getDefiningOp<tosa::IdentityOp>())
    return;
  OpBuilder b(output.getOwner());
  output.set(
      tosa::IdentityOp::create(b, origin->getLoc(), value.getType(), value));
}

static void letGo(OpOperand &output) {
  auto holder = output.get().getDefiningOp<tosa::IdentityOp>();
  if (!holder || isa<BlockArgument>(holder.getInput1()) ||
      holder.getInput1().getType() != holder.getType())
    return;
  output.set(holder.getInput1());
  if (holder->use_empty())
    holder.erase();
}

namespace {
struct HoldOutputs : etymon::impl::HoldOutputsPassBase<HoldOutputs> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk([&](func::ReturnOp terminator) {
      llvm::for_each(terminator->getOpOperands(), release ? letGo : hold);
    });
  }
};
} // namespace
