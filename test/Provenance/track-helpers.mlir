// RUN: etymon-opt %s --etymon-track --etymon-audit-strict --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:     --pass-pipeline='builtin.module(etymon-attach-provenance,func.func(tosa-to-linalg), \
// RUN:         one-shot-bufferize{bufferize-function-boundaries},cse,convert-linalg-to-loops,canonicalize,cse, \
// RUN:         expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts,canonicalize,cse)' \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed > %t

// All eight ops share their loop bounds and the size of their buffers, yet no op
// ends up with more than four origins.
// RUN: FileCheck %s --input-file=%t --check-prefix=FEW --implicit-check-not='{{fused\[(<[a-z]+>, ){4}[<]}}'
// FEW: llvm.mlir.constant(64 : index) {{.*}}fused[<abs>, <exp>, <sin>, <log>]
// FEW: llvm.getelementptr {{.*}}fused[<abs>, <exp>, <sin>, <log>]

// None is lost or written off: each is on the op that does its work, alone.
// RUN: FileCheck %s --input-file=%t --implicit-check-not=dead
// CHECK: llvm.intr.fabs{{.*}} loc(<abs>)
// CHECK: llvm.intr.exp{{.*}} loc(<exp>)
// CHECK: llvm.intr.sin{{.*}} loc(<sin>)
// CHECK: llvm.intr.log{{.*}} loc(<log>)
// CHECK: llvm.intr.ceil{{.*}} loc(<ceil>)
// CHECK: llvm.intr.floor{{.*}} loc(<floor>)
// CHECK: llvm.intr.cos{{.*}} loc(<cos>)
// CHECK: llvm.intr.sqrt{{.*}} loc(<rsqrt>)

!t = tensor<4x8xf32>

func.func @f(%x: !t) -> !t {
  %0 = tosa.abs %x : (!t) -> !t loc("abs")
  %1 = tosa.exp %0 : (!t) -> !t loc("exp")
  %2 = tosa.sin %1 : (!t) -> !t loc("sin")
  %3 = tosa.log %2 : (!t) -> !t loc("log")
  %4 = tosa.ceil %3 : (!t) -> !t loc("ceil")
  %5 = tosa.floor %4 : (!t) -> !t loc("floor")
  %6 = tosa.cos %5 : (!t) -> !t loc("cos")
  %7 = tosa.rsqrt %6 : (!t) -> !t loc("rsqrt")
  return %7 : !t
}
