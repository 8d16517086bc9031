// As a dialect plugin it brings the aten dialect and the passes. Each pipeline
// then gives what it gives in etymon-opt.
// REQUIRES: full-build

// DEFINE: %{stock} = mlir-opt --load-dialect-plugin=%plugin
// DEFINE: %{run} =

// REDEFINE: %{run} = %s --mlir-print-debuginfo --pass-pipeline='builtin.module(etymon-capture-pipeline)'
// RUN: etymon-opt %{run} -o %t.tosa
// RUN: %{stock} %{run} | diff %t.tosa -
// RUN: FileCheck %s --check-prefix=TOSA < %t.tosa
// TOSA: tosa.abs

// Loading it both ways is harmless.
// RUN: %{stock} --load-pass-plugin=%plugin %{run} | diff %t.tosa -

// REDEFINE: %{run} = %t.tosa -o /dev/null --pass-pipeline='builtin.module(etymon-debug-pipeline{output=-})'
// RUN: etymon-opt %{run} > %t.json
// RUN: %{stock} %{run} | diff %t.json -
// RUN: FileCheck %s --check-prefix=JSON < %t.json
// JSON: "node_name": "magnitude"

// REDEFINE: %{run} = %t.tosa --mlir-print-debuginfo --pass-pipeline='builtin.module(etymon-codegen-pipeline)'
// RUN: etymon-opt %{run} -o %t.llvm
// RUN: %{stock} %{run} | diff %t.llvm -
// RUN: FileCheck %s --check-prefix=LLVM < %t.llvm
// LLVM: llvm.intr.fabs

!t = tensor<4xf32>

func.func @main(%x: !t) -> !t {
  %0 = aten.op "aten.abs.default"(%x) {self = #aten.operand<0>} : (!t) -> !t loc("magnitude")
  return %0 : !t
}
