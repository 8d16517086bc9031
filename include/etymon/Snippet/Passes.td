//===- Passes.td - Passes for snippets ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/Pass/PassBase.td"

def InferTypesPass : Pass<"etymon-infer-types", "::mlir::ModuleOp"> {
  let summary = "Give each value of the py dialect a type";
  let description = [{
    Starts at `@main`, and copies each function for the types that it is called
    with. Code that those types never reach is left out. What has no native form
    becomes a `!py.object`, and its op says why:

    ```mlir
    %1 = py.operator "+"(%n, %n)
    %2 = py.call ""(%print, %1)
    ```

    ```mlir
    %1 = py.operator "+"(%n, %n) : !py.int, !py.int -> !py.int
    %2 = py.call ""(%print, %1) {cause, objects = "print() has no native form"}
        : !py.known<"builtins.print">, !py.int -> !py.object
    ```

    A list or a closure is native only if no object ever refers to it. If one
    turns out to, the pass starts again with it as an object. In a function with
    `py.no_objects`, an object is an error.
  }];
  let dependentDialects = [
    "::etymon::py::PyDialect", "::etymon::snippet::SnippetDialect",
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::LLVM::LLVMDialect"];
}

def FuseArraysPass : Pass<"etymon-fuse-arrays", "::mlir::ModuleOp"> {
  let summary = "Choose the arrays of a snippet that never reach memory";
  let description = [{
    An elementwise op is marked `fused` if it has one user, in its own block,
    and nothing between the two may write to memory. That user then computes the
    elements in its own loops, so `(a * b + 1).sum()` is one sweep.

    ```mlir
    %0 = py.operator "*"(%a, %b) {elementwise, fused} ...
    %1 = py.call "sum"(%0) ...
    ```
  }];
}

def PlacePollsPass : Pass<"etymon-place-polls", "::mlir::ModuleOp"> {
  let summary = "Let a snippet's loops be interrupted, and release the GIL";
  let description = [{
    Each loop gets a `py.poll`, except that an innermost counted loop is polled
    before it starts or in long strips, so that it can be vectorised. In a loop
    or a function that touches no object, a poll `unlocks` the GIL, and a
    `py.lock` follows on each way out. Functions on a cycle of calls get
    `py.recursive`.
  }];
}

def PlaceReferencesPass
    : Pass<"etymon-place-references", "::mlir::ModuleOp"> {
  let summary = "Decide where a snippet takes and gives up references";
  let description = [{
    A variable owns its value, and an op owns what it makes. Other values, such
    as what a `py.load` gives, or a view, are borrowed and cost nothing. This
    pass adds a `py.release` where an owned value and all that borrow from it
    are dead, and a `py.retain` for a borrowed one that may outlive its owner,
    as in `a, b = b, a`:

    ```mlir
    %0 = py.load %a ...
    py.retain %0 ...
    py.store %a(%1) ...
    py.store %b(%0) ...
    py.release %0 ...
    ```

    A function gives up whatever is left when it returns or raises.
  }];
}

def LowerPyPass : Pass<"etymon-lower-py", "::mlir::ModuleOp"> {
  let summary = "Write the typed py dialect as arithmetic, loops and calls";
  let description = [{
    The result is in the snippet, arith, cf, func and LLVM dialects, and starts
    at `@etymon_main`. The module's `snippet.notes` tell the host what the sites
    mean, which objects and TOSA kernels the code refers to, and which lines use
    objects.
  }];
  let dependentDialects = [
    "::etymon::snippet::SnippetDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect"];
}

def LowerSnippetPass : Pass<"etymon-lower-snippet", "::mlir::ModuleOp"> {
  let summary = "Write the snippet dialect as arithmetic, branches and calls";
  let description = [{
    A check that fails calls the runtime. That does not return, unless the op has
    a `handler` to go to. `cf.assert` becomes such a check too, whose site is the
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
