//===- TestPasses.cpp - A user's plugin, for the tests of diverge ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

namespace {
template <typename Self>
using FunctionPass = PassWrapper<Self, OperationPass<func::FuncOp>>;

/// A wrong rewrite, which drops the location too.
struct TanhToSigmoid : FunctionPass<TanhToSigmoid> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TanhToSigmoid)
  StringRef getArgument() const override { return "tanh-to-sigmoid"; }

  void runOnOperation() override {
    getOperation().walk([](tosa::TanhOp op) {
      OpBuilder b(op);
      op->replaceAllUsesWith(tosa::SigmoidOp::create(
          b, b.getUnknownLoc(), op.getType(), op.getInput()));
      op.erase();
    });
  }
};

/// A right rewrite in place, after which `x * a` holds `x * b`.
struct SwapFactors : FunctionPass<SwapFactors> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SwapFactors)
  StringRef getArgument() const override { return "swap-factors"; }

  void runOnOperation() override {
    getOperation().walk([](tosa::MulOp outer) {
      auto inner = outer.getInput1().getDefiningOp<tosa::MulOp>();
      if (!inner || !inner->hasOneUse())
        return;
      Value first = inner.getInput2(), second = outer.getInput2();
      if (first.getDefiningOp<tosa::ConstOp>() &&
          second.getDefiningOp<tosa::ConstOp>()) {
        second.getDefiningOp()->moveAfter(first.getDefiningOp());
        inner.getInput2Mutable().set(second);
        outer.getInput2Mutable().set(first);
      }
    });
  }
};

struct AlwaysFail : FunctionPass<AlwaysFail> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(AlwaysFail)
  StringRef getArgument() const override { return "always-fail"; }

  void runOnOperation() override { signalPassFailure(); }
};
} // namespace

static void registerTestPasses() {
  PassRegistration<AlwaysFail>();
  PassRegistration<SwapFactors>();
  PassRegistration<TanhToSigmoid>();
  PassPipelineRegistration<>(
      "vendor-pipeline", "A right pass and a wrong one", [](OpPassManager &pm) {
        pm.addNestedPass<func::FuncOp>(std::make_unique<SwapFactors>());
        pm.addNestedPass<func::FuncOp>(std::make_unique<TanhToSigmoid>());
      });
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "EtymonTestPasses", "1", registerTestPasses};
}
