//===- Derive.cpp - Programs that come from no file -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Executable.h"
#include "ShapeCache.h"
#include "WeightStore.h"
#include "etymon/Program/Diagnostics.h"
#include "etymon/Program/Program.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace etymon;

Program::Program(std::shared_ptr<Shared> shared) : shared(std::move(shared)) {}

llvm::Error Program::inspect(function_ref<LogicalResult(func::FuncOp)> action) {
  std::lock_guard lock(mutex);
  return collectErrors(context, [&] {
    func::FuncOp entry = findEntry(*tosa, options.entry).value_or(nullptr);
    return entry ? action(entry) : failure();
  });
}

llvm::Expected<std::unique_ptr<Program>>
Program::derive(OwningOpRef<ModuleOp> module) {
  std::unique_ptr<Program> derived(new Program(shared));
  std::lock_guard lock(mutex);
  derived->store = store;
  derived->options = options;
  derived->options.sharesWeights = derived->options.debug =
      derived->options.debugInfo = false;
  if (llvm::Error error = derived->adopt(std::move(module)))
    return error;
  return derived;
}

llvm::Expected<std::unique_ptr<Program>> Program::build(
    function_ref<llvm::Expected<OwningOpRef<ModuleOp>>(MLIRContext &)> make,
    StringRef obstacle) {
  std::unique_ptr<Program> self(new Program(/*debug=*/false));
  OwningOpRef<ModuleOp> module;
  if (llvm::Error error = make(self->context).moveInto(module))
    return error;
  if (obstacle.empty()) {
    if (llvm::Error error = self->adopt(std::move(module)))
      return error;
    self->store = WeightStore::adopt(self->context);
    return self;
  }
  self->obstacle = obstacle;
  self->tosa = std::move(module);
  self->tosa->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (needsOrigin(op))
      self->ops.push_back(op);
  });
  return self;
}
