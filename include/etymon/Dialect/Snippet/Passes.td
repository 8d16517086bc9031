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
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::vector::VectorDialect"];
}

def GuardVectorsPass : Pass<"etymon-guard-vectors"> {
  let summary = "Assert that vector loads and stores stay within their memref";
  let description = [{
    Upstream's `generate-runtime-verification` leaves the vector dialect out.
    Lanes that a mask switches off may lie anywhere.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::memref::MemRefDialect"];
}

def GuardControlFlowPass
    : Pass<"etymon-guard-control-flow", "::mlir::ModuleOp"> {
  let summary = "Let loops be interrupted, and stop before the stack is full";
  let description = [{
    Each loop gets a `snippet.poll`. A `snippet.check_stack` goes before each
    call that may recurse, and before each large `memref.alloca`:

    ```mlir
    snippet.check_stack %c0 site -3
    %0 = call @self(%n) : (i64) -> i64
    ```

    A site is the negated line of the op's location.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::etymon::snippet::SnippetDialect"];
}
