// RUN: etymon-opt %s --split-input-file --etymon-expand-float8 --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=f8E

// CHECK: func @main(%[[X:[^:]*]]: tensor<4xi8>
// CHECK-NEXT: tosa.reverse %[[X]] {{.*}} -> tensor<4xi8> loc("reverse")
!t = tensor<4xf8E5M2>
func.func @main(%x: !t) -> !t {
  %0 = tosa.reverse %x {axis = 0 : i32} : (!t) -> !t loc("reverse")
  return %0 : !t
}

// -----

// CHECK: func @main(%{{[^:]*}}: tensor<4xi8> {{.*}}) -> tensor<4xf32>
// CHECK: tensor<{{(1x)?}}256{{(x1)?}}xf32>{{.*}} loc("widen")
func.func @main(%x: tensor<4xf8E4M3FN>) -> tensor<4xf32> {
  %0 = tosa.cast %x : (tensor<4xf8E4M3FN>) -> tensor<4xf32> loc("widen")
  return %0 : tensor<4xf32>
}

// -----

// CHECK: func @main(%{{[^:]*}}: tensor<4xf32> {{.*}}) -> tensor<4xi8>
// CHECK: linalg.generic
// CHECK: } -> tensor<4xi8> loc("round")
func.func @main(%x: tensor<4xf32>) -> tensor<4xf8E4M3FN> {
  %0 = tosa.cast %x : (tensor<4xf32>) -> tensor<4xf8E4M3FN> loc("round")
  return %0 : tensor<4xf8E4M3FN>
}
