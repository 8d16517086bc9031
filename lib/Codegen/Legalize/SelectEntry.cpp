//===- SelectEntry.cpp - Keep the entry function --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize/RefineShapes.h"
#include "Legalize/Runnable.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Unsupported.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/IRMapping.h"

namespace etymon {
#define GEN_PASS_DEF_SELECTENTRYPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// Inlining can double the size of a function at each level of calls.
static constexpr int64_t kMaxInlinedOps = 1 << 20;
static constexpr size_t kMaxCallDepth = 256;

namespace {
/// Upstream's inliner would also canonicalize, and TOSA's folders lose NaN.
class CallInliner {
public:
  explicit CallInliner(ModuleOp module) : symbols(module) {}

  /// Leaves no call in `function`, nor in those that it called.
  LogicalResult flatten(func::FuncOp function) {
    SmallVector<func::CallOp> calls;
    function.walk([&](func::CallOp call) { calls.push_back(call); });
    callers.push_back(function);
    for (func::CallOp call : calls)
      if (failed(inlineCall(call)))
        return failure();
    callers.pop_back();
    return success();
  }

private:
  LogicalResult inlineCall(func::CallOp call) {
    auto refuse = [&]() {
      return emitUnsupported(getSourceLocation(call.getLoc()))
             << "cannot run the call of '" << call.getCallee() << "': ";
    };
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callee || !callee.getBody().hasOneBlock())
      return refuse() << "it needs a body of one block";
    if (llvm::is_contained(callers, callee))
      return refuse() << "it is recursive";
    if (callers.size() > kMaxCallDepth)
      return refuse() << "calls nest more than " << kMaxCallDepth << " deep";
    if (failed(flatten(callee)))
      return failure();
    callee.walk([&](Operation *) { ++inlinedOps; });
    if (inlinedOps > kMaxInlinedOps)
      return refuse() << "inlining gives over " << kMaxInlinedOps << " ops";

    OpBuilder b(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator())
      b.clone(op, mapping);
    call.replaceAllUsesWith(llvm::map_to_vector(
        callee.front().getTerminator()->getOperands(),
        [&](Value value) { return mapping.lookup(value); }));
    call.erase();
    return success();
  }

  SymbolTable symbols;
  SmallVector<func::FuncOp> callers;
  int64_t inlinedOps = 0;
};

struct SelectEntry : etymon::impl::SelectEntryPassBase<SelectEntry> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp entry = findEntry(getOperation(), entryName).value_or(nullptr);
    if (!entry || failed(CallInliner(getOperation()).flatten(entry)) ||
        failed(refineShapes(entry, shapes)) || failed(checkRunnable(entry)))
      return signalPassFailure();

    for (Operation &op : llvm::make_early_inc_range(getOperation().getOps()))
      if (&op != entry && !isa<tosa::VariableOp>(op))
        op.erase();
    entry.setName("main");
    entry.setPublic();
  }
};
} // namespace
