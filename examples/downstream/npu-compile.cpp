//===- npu-compile.cpp - A little backend that embeds Etymon --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/DebugEvents.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Passes.h"
#include "etymon/Provenance/Tracking.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace {
/// Turns `a * b + c` into one instruction, and takes no care of locations.
struct SelectMac : PassWrapper<SelectMac, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SelectMac)
  StringRef getArgument() const override { return "npu-select-mac"; }

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](arith::AddFOp add) {
      auto mul = add.getLhs().getDefiningOp<arith::MulFOp>();
      if (!mul || !mul->hasOneUse())
        return;
      OperationState mac(rewriter.getUnknownLoc(), "npu.mac",
                         {mul.getLhs(), mul.getRhs(), add.getRhs()},
                         add.getType());
      rewriter.setInsertionPoint(add);
      rewriter.replaceOp(add, rewriter.create(mac));
      rewriter.eraseOp(mul);
    });
  }
};
} // namespace

static void printOrigin(etymon::Origin origin) {
  etymon::OriginInfo info = origin.getInfo();
  llvm::outs() << ' ' << info.node;
  if (const etymon::Frame *source = info.getSource())
    llvm::outs() << '@' << source->file << ':' << source->line;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    llvm::errs() << "usage: npu-compile INPUT.mlir DEBUG.json\n";
    return 2;
  }
  MLIRContext context;
  context.loadDialect<arith::ArithDialect, func::FuncDialect>();
  context.allowUnregisteredDialects(); // A real backend defines its dialect.
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics(sources, &context);
  auto module = parseSourceFile<ModuleOp>(argv[1], sources, &context);
  if (!module)
    return 1;

  PassManager pm(&context);
  etymon::enableTracking(pm);
  pm.addPass(etymon::createAttachProvenancePass());
  pm.addNestedPass<func::FuncOp>(createCSEPass());
  pm.addNestedPass<func::FuncOp>(std::make_unique<SelectMac>());
  pm.addPass(etymon::createVerifyProvenancePass());
  if (failed(pm.run(*module)))
    return 1;

  for (func::FuncOp function : module->getOps<func::FuncOp>()) {
    function.walk([](Operation *op) {
      if (!etymon::needsOrigin(op))
        return;
      llvm::outs() << op->getName() << " from";
      llvm::for_each(etymon::getOrigins(op->getLoc()), printOrigin);
      llvm::outs() << '\n';
    });
    for (etymon::DeadOrigin dead : etymon::getDeadOrigins(function)) {
      llvm::outs() << dead.pass << " removed";
      printOrigin(dead.origin);
      llvm::outs() << '\n';
    }
  }

  llvm::ExitOnError exitOnError("npu-compile: ");
  exitOnError(llvm::writeToOutput(argv[2], [&](raw_ostream &os) {
    etymon::writeDebugEvents(*module, os);
    return llvm::Error::success();
  }));
}
