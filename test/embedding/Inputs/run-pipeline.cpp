//===- run-pipeline.cpp - A host that names Etymon's passes ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// It uses no part of MLIR that Etymon::Provenance does not bring along.

#include "etymon/Provenance/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

int main(int argc, char **argv) {
  if (argc != 3) {
    llvm::errs() << "usage: run-pipeline PIPELINE TEXT\n";
    return 2;
  }
  etymon::registerProvenancePasses();
  MLIRContext context;
  context.loadDialect<func::FuncDialect>();
  auto module = parseSourceString<ModuleOp>(argv[2], &context);
  PassManager pm(&context);
  if (!module || failed(parsePassPipeline(argv[1], pm)) ||
      failed(pm.run(*module)))
    return 1;
  module->print(llvm::outs(), OpPrintingFlags().enableDebugInfo());
}
