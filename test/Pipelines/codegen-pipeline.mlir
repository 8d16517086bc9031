// DEFINE: %{opt} = etymon-opt %s --etymon-capture-pipeline --mlir-print-debuginfo
// DEFINE: %{translate} = mlir-translate --mlir-to-llvmir

// RUN: %{opt} --etymon-codegen-pipeline='vector-bits=256 vector-registers=16' -o %t.mlir
// RUN: %{translate} %t.mlir -o %t.ll
// RUN: FileCheck %s < %t.ll
// RUN: %{opt} --etymon-codegen-pipeline='vector-bits=256 vector-registers=16 debug=true' \
// RUN:   | %{translate} | FileCheck %s --check-prefixes=CHECK,DEBUG

// A second process writes the same bytes.
// RUN: %{opt} --etymon-codegen-pipeline='vector-bits=256 vector-registers=16' | diff %t.mlir -

// Weights are arguments, and the two entry points are all that is exported.
// RUN: grep -E '^(@|define)' %t.ll | grep -v 'define internal' | FileCheck %s --check-prefix=SYMBOLS --implicit-check-not=@
// SYMBOLS: define void @etymon_main(ptr
// SYMBOLS: define void @etymon_prepare(ptr

// A call has the line of its kernel's main op. The ops that were fused into it
// get their own lines only with `debug`.
// CHECK-DAG: fmul contract <8 x float>
// CHECK-DAG: call void @etymon_{{.*}}parallel_for(
// CHECK-DAG: call void @etymon_{{.*}}report_fault(
// CHECK-DAG: !DILocation(line: 11,
// CHECK-DAG: !DILocation(line: 13,
// DEBUG-DAG: !DILocation(line: 12,

!image = tensor<1x16x12x12xf32>
!filter = tensor<16x16x3x3xf32>

func.func @main(%x: !image, %rows: tensor<3xi64>) -> tensor<1x3x12x12xf32> {
  %w = aten.parameter dense_resource<weight> : !filter loc("weight")
  %0 = aten.op "aten.convolution.default"(%x, %w)
      {input = #aten.operand<0>, weight = #aten.operand<1>, stride = [1], padding = [1], dilation = [1], transposed = false, groups = 1}
      : (!image, !filter) -> !image loc("net.py":11:0)
  %1 = aten.op "aten.gelu.default"(%0) {self = #aten.operand<0>} : (!image) -> !image loc("net.py":12:0)
  %2 = aten.op "aten._softmax.default"(%1) {self = #aten.operand<0>, dim = 1} : (!image) -> !image loc("net.py":13:0)
  %3 = aten.op "aten.index_select.default"(%2, %rows) {self = #aten.operand<0>, dim = 1, index = #aten.operand<1>}
      : (!image, tensor<3xi64>) -> tensor<1x3x12x12xf32> loc("net.py":14:0)
  return %3 : tensor<1x3x12x12xf32>
}
