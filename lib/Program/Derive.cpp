//===- Derive.cpp - Programs made from another one ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Diagnostics.h"
#include "Executable.h"
#include "etymon/Program/Program.h"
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
  derived->options.debug = derived->options.debugInfo = false;
  if (llvm::Error error = derived->adopt(std::move(module)))
    return error;
  return derived;
}
