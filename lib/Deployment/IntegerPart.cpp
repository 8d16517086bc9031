//===- IntegerPart.cpp - The part of a program that an NPU can take -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "NpuWeights.h"
#include "etymon/Deployment/Deployment.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace etymon;

static bool isFloat(Type type) {
  return isa<FloatType>(getElementTypeOrSelf(type));
}

/// Returns the ops on floats, and those that finish a quantization in 32 bits.
static DenseSet<Operation *> findCpuOps(Block &body) {
  DenseSet<Operation *> found;
  auto isUnfinished = [&](Value operand) {
    return found.contains(operand.getDefiningOp()) &&
           getElementTypeOrSelf(operand).isInteger(32);
  };
  for (Operation &op : body.without_terminator())
    if (llvm::any_of(op.getOperandTypes(), isFloat) ||
        llvm::any_of(op.getResultTypes(), isFloat) ||
        llvm::any_of(op.getOperands(), isUnfinished))
      found.insert(&op);
  return found;
}

/// Returns null if there is no op but those of `cpu` and constants.
static OwningOpRef<ModuleOp> cloneWithout(Block &body,
                                          const DenseSet<Operation *> &cpu) {
  Operation *terminator = body.getTerminator();
  OpBuilder b(terminator->getContext());
  Location loc = b.getUnknownLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  b.setInsertionPointToEnd(module->getBody());
  auto function =
      func::FuncOp::create(b, loc, "main", b.getFunctionType({}, {}));
  Block *block = function.addEntryBlock();
  b.setInsertionPointToEnd(block);

  IRMapping mapping;
  auto provide = [&](Value value) {
    Operation *maker = value.getDefiningOp();
    if (mapping.contains(value) || value.getParentBlock() != &body)
      return;
    if (maker && maker->hasTrait<OpTrait::ConstantLike>())
      b.clone(*maker, mapping);
    else
      mapping.map(value, block->addArgument(value.getType(), loc));
  };
  SmallVector<Value> results;
  for (Operation &op : body.without_terminator()) {
    if (cpu.contains(&op) || op.hasTrait<OpTrait::ConstantLike>())
      continue;
    op.walk([&](Operation *inner) {
      llvm::for_each(inner->getOperands(), provide);
    });
    b.clone(op, mapping);
    for (Value result : op.getResults())
      if (llvm::any_of(result.getUsers(), [&](Operation *user) {
            return user == terminator ||
                   cpu.contains(body.findAncestorOpInBlock(*user));
          }))
        results.push_back(mapping.lookup(result));
  }
  if (results.empty())
    return nullptr;
  func::ReturnOp::create(b, loc, results);
  function.setType(b.getFunctionType(block->getArgumentTypes(),
                                     ValueRange(results).getTypes()));
  return module;
}

llvm::Expected<std::unique_ptr<Program>>
deploy::extractIntegerPart(Program &program) {
  OwningOpRef<ModuleOp> module;
  if (llvm::Error error =
          program.inspect([&](func::FuncOp entry) -> LogicalResult {
            DenseSet<Operation *> cpu = findCpuOps(entry.front());
            if (cpu.empty())
              return success();
            module = cloneWithout(entry.front(), cpu);
            // A float model has integers too, such as indices, but no rescale.
            if (module && !entry.getOps<tosa::RescaleOp>().empty())
              return prepareWeightsForNpu(*module);
            module = nullptr;
            return emitError(UnknownLoc::get(entry.getContext()))
                   << "the program computes in floating point, and an Ethos-U "
                      "only in integers: "
                      "quantize the model first";
          }))
    return error;
  if (!module)
    return nullptr;
  return program.derive(std::move(module));
}
