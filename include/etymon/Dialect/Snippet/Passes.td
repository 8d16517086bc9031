//===- Passes.td - Passes for snippets ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/Pass/PassBase.td"

def LowerSnippetPass : Pass<"etymon-lower-snippet", "::mlir::ModuleOp"> {
  let summary = "Write the snippet dialect as arithmetic, branches and calls";
  let description = [{
    A check that fails calls the runtime, which does not return, so no function
    passes an error on. `cf.assert` becomes such a check too, whose site is the
    negated line of its location. The ops must lie directly in a `func.func`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::LLVM::LLVMDialect"];
}

def GuardDivisionsPass : Pass<"etymon-guard-divisions"> {
  let summary = "Assert that no integer division traps";
  let description = [{
    Upstream's `generate-runtime-verification` checks indices and sizes, but a
    division by zero, or of the least integer by -1, would end the process.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect"];
}
