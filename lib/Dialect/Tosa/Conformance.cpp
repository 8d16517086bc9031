//===- Conformance.cpp - What the specification asks for ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Dialect/Tosa/Conformance.h"

#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace etymon;

/// A shape cannot be passed to a region, and a zero point must be a constant
/// where it is used.
static void copyConstants(Region &region) {
  SetVector<Value> outer;
  getUsedValuesDefinedAbove(region, region, outer);
  auto b = OpBuilder::atBlockBegin(&region.front());
  for (Value value : outer) {
    Operation *producer = value.getDefiningOp();
    if (isa_and_present<tosa::ConstOp, tosa::ConstShapeOp>(producer))
      replaceAllUsesInRegionWith(value, b.clone(*producer)->getResult(0),
                                 region);
  }
}

/// Passes what the regions of `op` take from outside as operands. A loop
/// carries it around unchanged.
static void isolate(Operation *op) {
  llvm::for_each(op->getRegions(), copyConstants);
  SetVector<Value> outer;
  getUsedValuesDefinedAbove(op->getRegions(), outer);
  if (outer.empty())
    return;
  auto loop = dyn_cast<tosa::WhileOp>(op);
  for (Region &region : op->getRegions()) {
    for (Value value : outer) {
      Value argument = region.addArgument(value.getType(), value.getLoc());
      replaceAllUsesInRegionWith(value, argument, region);
      Operation *yield = region.front().getTerminator();
      if (loop && &region == &loop.getBodyGraph())
        yield->insertOperands(yield->getNumOperands(), argument);
    }
  }
  op->insertOperands(op->getNumOperands(), outer.getArrayRef());
  if (!loop)
    return;
  OpBuilder b(op);
  auto wider = tosa::WhileOp::create(b, op->getLoc(), op->getOperandTypes(),
                                     op->getOperands());
  for (auto [to, from] : llvm::zip(wider->getRegions(), op->getRegions()))
    to.takeBody(from);
  op->replaceAllUsesWith(wider->getResults().take_front(op->getNumResults()));
  op->erase();
}

void etymon::isolateRegions(Operation *root) {
  root->walk([](Operation *op) {
    if (isa<tosa::IfOp, tosa::WhileOp>(op))
      isolate(op);
  });
}

SmallVector<tosa::VariableOp> etymon::findUnlistedVariables(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<tosa::VariableOp>(), [](tosa::VariableOp op) {
        return !op.getType().isInteger(8) &&
               !isa<Float16Type, Float32Type>(op.getType());
      });
}

/// Leaves ops of no dialect that the validation knows in place of the accesses.
static void hide(ArrayRef<tosa::VariableOp> variables, ModuleOp module) {
  DenseSet<StringAttr> names;
  for (tosa::VariableOp variable : variables) {
    names.insert(variable.getSymNameAttr());
    variable.erase();
  }
  module.walk([&](Operation *op) {
    if (!isa<tosa::VariableReadOp, tosa::VariableWriteOp>(op) ||
        !names.contains(op->getAttrOfType<StringAttr>("name")))
      return;
    OpBuilder b(op);
    if (op->getNumResults())
      op->replaceAllUsesWith(UnrealizedConversionCastOp::create(
          b, op->getLoc(), op->getResultTypes(), ValueRange()));
    op->erase();
  });
}

LogicalResult etymon::validateStrictly(ModuleOp module) {
  OwningOpRef<ModuleOp> copy;
  if (!findUnlistedVariables(module).empty()) {
    module = *(copy = module.clone());
    hide(findUnlistedVariables(module), module);
  }
  tosa::TosaValidationOptions options;
  options.strictOpSpecAlignment = true;
  PassManager pm(module->getName());
  pm.addPass(tosa::createTosaValidation(options));
  return pm.run(module);
}
