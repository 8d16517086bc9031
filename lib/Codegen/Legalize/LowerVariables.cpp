//===- LowerVariables.cpp - Variables as arguments and results ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Clusters.h"
#include "Target/Attributes.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Unsupported.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace etymon {
#define GEN_PASS_DEF_LOWERVARIABLESPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// The present value of each variable, by its name.
using Values = llvm::MapVector<StringAttr, Value>;

static LogicalResult follow(Block &block, Values &values);

static SetVector<StringAttr> findWritten(Operation *root) {
  SetVector<StringAttr> names;
  root->walk(
      [&](tosa::VariableWriteOp write) { names.insert(write.getNameAttr()); });
  return names;
}

/// Gives a branch or a loop one more result for each variable that it writes.
static LogicalResult carry(Operation *op, Values &values) {
  SetVector<StringAttr> written = findWritten(op);
  auto loop = dyn_cast<tosa::WhileOp>(op);
  auto get = [&](Values &from) {
    return llvm::map_to_vector(written,
                               [&](StringAttr name) { return from[name]; });
  };
  for (Region &region : op->getRegions()) {
    Values inner = values;
    if (loop)
      for (StringAttr name : written)
        inner[name] = region.addArgument(values[name].getType(), op->getLoc());
    SmallVector<Value> before = get(inner);
    if (failed(follow(region.front(), inner)))
      return failure();
    Operation *yield = region.front().getTerminator();
    if (!loop || &region == &loop.getBodyGraph())
      yield->insertOperands(yield->getNumOperands(), get(inner));
    else if (get(inner) != before)
      return emitUnsupported(getSourceLocation(op->getLoc()))
             << "cannot run 'tosa.while_loop': its condition writes a variable";
  }
  if (written.empty())
    return success();

  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes());
  SmallVector<Value> initial = get(values);
  state.addTypes(ValueRange(initial).getTypes());
  if (loop)
    state.addOperands(initial);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  ValueRange results = OpBuilder(op).create(state)->getResults();
  op->replaceAllUsesWith(results.drop_back(written.size()));
  op->erase();
  for (auto [name, result] :
       llvm::zip(written, results.take_back(written.size())))
    values[name] = result;
  return success();
}

static LogicalResult follow(Block &block, Values &values) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto read = dyn_cast<tosa::VariableReadOp>(op)) {
      read.replaceAllUsesWith(values[read.getNameAttr()]);
      read.erase();
    } else if (auto write = dyn_cast<tosa::VariableWriteOp>(op)) {
      values[write.getNameAttr()] = write.getInput1();
      write.erase();
    } else if (isa<tosa::IfOp, tosa::WhileOp>(op) &&
               failed(carry(&op, values))) {
      return failure();
    }
  }
  return success();
}

namespace {
struct LowerVariables : etymon::impl::LowerVariablesPassBase<LowerVariables> {
  void runOnOperation() override {
    auto variables = llvm::to_vector(getOperation().getOps<tosa::VariableOp>());
    if (variables.empty())
      return markAllAnalysesPreserved();
    func::FuncOp entry = findEntry(getOperation()).value_or(nullptr);
    if (!entry)
      return signalPassFailure();
    if (!entry.getBody().hasOneBlock() ||
        !llvm::hasSingleElement(getOperation().getOps<func::FuncOp>())) {
      entry.emitError("must be the only function, and one block");
      return signalPassFailure();
    }
    Operation *terminator = entry.front().getTerminator();
    OpBuilder b(terminator);
    auto marker = b.getDictionaryAttr({{kStateAttr, b.getUnitAttr()}});
    Values values;
    for (tosa::VariableOp variable : variables) {
      if (failed(entry.insertArgument(entry.getNumArguments(),
                                      tosa::getVariableType(variable), marker,
                                      b.getUnknownLoc())))
        return signalPassFailure();
      values[variable.getSymNameAttr()] = entry.getArguments().back();
    }
    Values initial = values;
    if (failed(follow(entry.front(), values)))
      return signalPassFailure();
    for (auto [variable, old, last] :
         llvm::zip(variables, llvm::make_second_range(initial),
                   llvm::make_second_range(values))) {
      Value value = last;
      // The old value of another variable may be overwritten first.
      if (value != old && isa<BlockArgument>(skipReshapes(value)))
        value = tosa::IdentityOp::create(b, variable.getLoc(), value.getType(),
                                         value);
      terminator->insertOperands(terminator->getNumOperands(), value);
      if (failed(
              entry.insertResult(entry.getNumResults(), value.getType(), {})))
        return signalPassFailure();
      variable.erase();
    }
    eraseUnusedOps(entry);
  }
};
} // namespace
