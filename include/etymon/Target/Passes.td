//===- Passes.td - Emission passes ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/Pass/PassBase.td"

def EmitDebugJsonPass : Pass<"etymon-emit-debug-json", "::mlir::ModuleOp"> {
  let summary = "Write debug events in the layout of ExecuTorch's Arm backend";
  let options = [
    Option<"mode", "mode", "std::string", "\"json\"",
           "'json' writes a file; 'tosa' puts each event on its op, for the "
           "location text of a flatbuffer">,
    Option<"output", "output", "std::string", "\"debug.json\"",
           "The file to write, or '-' for the standard output">,
  ];
}

def DumpIRPass : Pass<"etymon-dump-ir", "::mlir::ModuleOp"> {
  let summary = "Write the module to a file, with its locations";
  let options = [
    Option<"output", "output", "std::string", "\"-\"",
           "The file to write; missing folders are made">,
  ];
}
