// DEFINE: %{lower} = etymon-opt %s --etymon-capture-pipeline --mlir-print-debuginfo
// DEFINE: %{llc} = mlir-translate --mlir-to-llvmir | llc

// RUN: %{lower} --etymon-codegen-pipeline='vector-bits=512 vector-registers=32' \
// RUN:   | %{llc} -mtriple=x86_64-linux-gnu -mcpu=skylake-avx512 | FileCheck %s --check-prefix=AVX512
// RUN: %{lower} --etymon-codegen-pipeline='vector-bits=256 vector-registers=16' \
// RUN:   | %{llc} -mtriple=x86_64-linux-gnu -mcpu=haswell | FileCheck %s --check-prefix=AVX2
// RUN: %{lower} --etymon-codegen-pipeline='vector-bits=128 vector-registers=32' \
// RUN:   | %{llc} -mtriple=aarch64-linux-gnu -mcpu=neoverse-n1 | FileCheck %s --check-prefix=NEON

// AVX512-DAG: vfmadd{{.*}}ps {{.*}}%zmm
// AVX512-DAG: prefetcht1
// AVX2-DAG: vfmadd{{.*}}ps {{.*}}%ymm
// AVX2-DAG: prefetcht1
// NEON-DAG: fmla v{{[0-9]+}}.4s
// NEON-DAG: prfm pldl2keep

!image = tensor<1x19x7x7xf32>
!filter = tensor<133x19x3x3xf32>
!depthwise = tensor<133x1x3x3xf32>
!features = tensor<1x133x7x7xf32>

func.func @main(%x: !image) -> !features {
  %w = aten.parameter dense_resource<weight> : !filter
  %d = aten.parameter dense_resource<depthwise> : !depthwise
  %0 = aten.op "aten.convolution.default"(%x, %w)
      {input = #aten.operand<0>, weight = #aten.operand<1>, stride = [1], padding = [1], dilation = [1], transposed = false, groups = 1}
      : (!image, !filter) -> !features
  %1 = aten.op "aten.gelu.default"(%0) {self = #aten.operand<0>} : (!features) -> !features
  %2 = aten.op "aten.convolution.default"(%1, %d)
      {input = #aten.operand<0>, weight = #aten.operand<1>, stride = [1], padding = [1], dilation = [1], transposed = false, groups = 133}
      : (!features, !depthwise) -> !features
  %3 = aten.op "aten._softmax.default"(%2) {self = #aten.operand<0>, dim = 1} : (!features) -> !features
  return %3 : !features
}
