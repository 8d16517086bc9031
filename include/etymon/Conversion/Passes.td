//===- Passes.td - Conversion passes --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/Pass/PassBase.td"

def SpecializeSizesPass : Pass<"etymon-specialize-sizes", "::mlir::ModuleOp"> {
  let summary = "Give a function with symbolic sizes the shapes of one call";
  let description = [{
    The shapes of the arguments decide the symbols, which must lie in their
    ranges and meet the guards. Every expression then becomes a number, and a
    branch that the sizes decide is taken.

    ```mlir
    %0 = aten.op "aten.view.default"(%x) {size = [#aten.expr<mul(2, s0)>], ...}
        attributes {aten.sizes = [[#aten.expr<mul(2, s0)>]]}
        : (tensor<?x2xf32>) -> tensor<?xf32>
    // with shapes=3x2 becomes
    %0 = aten.op "aten.view.default"(%x) {size = [6], ...}
        : (tensor<3x2xf32>) -> tensor<6xf32>
    ```
  }];
  let options = [
    ListOption<"shapes", "shapes", "std::string",
               "The shape of each argument, as 3x2, or as - for a scalar "
               "(default: those of the example)">,
  ];
}

def ExpandComplexPass : Pass<"etymon-expand-complex", "::mlir::ModuleOp"> {
  let summary = "Compute on complex64 as two tensors of float32";
  let description = [{
    An op that moves or adds numbers runs on the real and on the imaginary
    parts, and products and the like are written out. A complex weight or input
    becomes floats with a last dimension of two. What is left stays complex.

    ```mlir
    %z = aten.op "aten.view_as_complex.default"(%x)
    %y = aten.op "aten.view_as_real.default"(aten.op "aten.neg.default"(%z))
    // becomes
    %y = cat(neg(select(%x, 0)), neg(select(%x, 1)))
    ```
  }];
}

def NarrowScalarsPass : Pass<"etymon-narrow-scalars", "::mlir::ModuleOp"> {
  let summary = "Give float32 to ops that take a float64 of no dimensions as that";
  let description = [{
    PyTorch rounds such a scalar to the dtype of the tensor that it meets.
    Arithmetic on constant ones is done here, in float64. An input of float64
    becomes float32 if all its users round it.
  }];
}

def ConvertAtenToTosaPass
    : Pass<"etymon-convert-aten-to-tosa", "::mlir::ModuleOp"> {
  let summary = "Lower the aten dialect to TOSA";
  let description = [{
    Each new op gets the location of its node, and the op that holds a node's
    result gets a value mark. A value stays in the layout that its producer
    wanted until a user needs another, so a chain of convolutions is transposed
    only at its ends. Every node that cannot be lowered gets an error, and then
    the pass fails. A buffer that the model changes becomes a `tosa.variable`.
  }];
  let dependentDialects = ["::mlir::tosa::TosaDialect"];
}

def HoldOutputsPass : Pass<"etymon-hold-outputs", "::mlir::ModuleOp"> {
  let summary = "Give an op to the nodes between an input and an output";
  let description = [{
    If all ops between an input and an output fold away, their origins have no
    op to go to. This pass puts a `tosa.identity` before each output to receive
    them. With `release`, it removes those that are not needed after all: the
    ones whose operand is not an input.
  }];
  let options = [
    Option<"release", "release", "bool", "false", "Remove unneeded holders">,
  ];
  let dependentDialects = ["::mlir::tosa::TosaDialect"];
}

def IsolateRegionsPass : Pass<"etymon-isolate-regions", "::mlir::ModuleOp"> {
  let summary = "Pass to TOSA's control flow what its regions use from outside";
  let description = [{
    The specification allows a region no other values. Constants are copied into
    it, and a loop carries the rest around unchanged.
  }];
}

def ValidateTosaPass : Pass<"etymon-validate-tosa", "::mlir::ModuleOp"> {
  let summary = "Validate strictly, but allow a variable any type";
  let description = [{
    This is `tosa-validate` with `strict-op-spec-alignment`. The specification
    lists only i8, f16 and f32 for variables, but models count in integers, and
    Arm's own tools write and run such variables.
  }];
}
