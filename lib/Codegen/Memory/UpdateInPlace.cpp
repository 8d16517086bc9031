//===- UpdateInPlace.cpp - Scatters into the state itself -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Clusters.h"
#include "Memory/MemoryPlan.h"
#include "Target/Attributes.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"

namespace etymon {
#define GEN_PASS_DEF_UPDATEINPLACEPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// Whether `kernel` only scatters into its first argument. Bools are converted
/// on their way to and from a buffer, so they are copied in any case.
static bool isScatter(func::FuncOp kernel) {
  if (!kernel.getBody().hasOneBlock() || kernel.getNumResults() != 1)
    return false;
  auto scatter =
      kernel.front().back().getOperand(0).getDefiningOp<tosa::ScatterOp>();
  return scatter && kernel.getNumArguments() &&
         scatter.getValuesIn() == kernel.getArgument(0) &&
         kernel.getArgument(0).hasOneUse() &&
         !getElementType(scatter).isInteger(1);
}

/// Whether the first operand of `call` is the last use of the buffer of
/// `tensor`.
static bool isLastUse(Value tensor, func::CallOp call) {
  return llvm::all_of(tensor.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<tosa::ReshapeOp>(user))
      return isLastUse(user->getResult(0), call);
    if (user == call)
      return use.getOperandNumber() == 0;
    return call->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(
        call);
  });
}

/// Returns the scatters that lead from `state` to `result`, if all can work in
/// place.
static SmallVector<func::CallOp> findUpdates(Value state, Value result,
                                             SymbolTable &symbols) {
  SmallVector<func::CallOp> calls;
  for (Value value = skipReshapes(result); value != state;) {
    auto call = value.getDefiningOp<func::CallOp>();
    if (!call || !isScatter(symbols.lookup<func::FuncOp>(call.getCallee())))
      return {};
    value = skipReshapes(call.getOperand(0));
    if (!isLastUse(value, call))
      return {};
    calls.push_back(call);
  }
  return calls;
}

namespace {
struct UpdateInPlace : etymon::impl::UpdateInPlacePassBase<UpdateInPlace> {
  void runOnOperation() override {
    func::FuncOp entry = findEntry(getOperation()).value_or(nullptr);
    if (!entry)
      return signalPassFailure();
    unsigned count = countStates(entry);
    if (!count || !entry.getBody().hasOneBlock())
      return markAllAnalysesPreserved();
    SymbolTable symbols(getOperation());
    llvm::MapVector<func::FuncOp, SetVector<Operation *>> updates;
    for (auto [state, result] :
         llvm::zip(entry.getArguments().take_back(count),
                   entry.front().back().getOperands().take_back(count)))
      for (func::CallOp call : findUpdates(state, result, symbols))
        updates[symbols.lookup<func::FuncOp>(call.getCallee())].insert(call);

    DenseMap<StringRef, size_t> callers;
    entry.walk([&](func::CallOp call) { ++callers[call.getCallee()]; });
    for (auto [kernel, calls] : updates) {
      // The other callers of a shared kernel still need a new buffer.
      func::FuncOp own = kernel;
      if (callers[kernel.getName()] != calls.size()) {
        own = kernel.clone();
        symbols.insert(own);
      }
      own.setArgAttr(0, kInPlaceAttr, UnitAttr::get(&getContext()));
      for (Operation *call : calls)
        cast<func::CallOp>(call).setCallee(own.getName());
    }
  }
};
} // namespace
