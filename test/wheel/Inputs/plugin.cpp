//===- plugin.cpp - A pass plugin that knows nothing of Etymon ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

namespace {
struct CountConstants : PassWrapper<CountConstants, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CountConstants)

  StringRef getArgument() const override { return "count-constants"; }

  void runOnOperation() override {
    int64_t count = 0;
    getOperation()->walk([&](arith::ConstantOp) { ++count; });
    getOperation()->setAttr("test.constants",
                            Builder(&getContext()).getI64IntegerAttr(count));
  }
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "CountConstants", "1",
          [] { PassRegistration<CountConstants>(); }};
}
