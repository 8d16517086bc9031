//===- Passes.td - Conversion passes --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/Pass/PassBase.td"

def ConvertAtenToTosaPass
    : Pass<"etymon-convert-aten-to-tosa", "::mlir::ModuleOp"> {
  let summary = "Lower the aten dialect to TOSA";
  let description = [{
    Each new op gets the location of its node, and the op that holds a node's
    result gets a value mark. A value stays in the layout that its producer
    wanted until a user needs another, so a chain of convolutions is transposed
    only at its ends. Every node that cannot be lowered gets an error, and then
    the pass fails.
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
