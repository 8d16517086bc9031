// DEFINE: %{opt} = etymon-opt %s --split-input-file --etymon-lower-reductions='vector-bits=128 vector-registers=16' \
// DEFINE:   --mlir-print-debuginfo --mlir-print-local-scope
// RUN: %{opt} --etymon-outline-kernels | FileCheck %s --check-prefixes=CHECK,SHARED
// RUN: %{opt} --etymon-outline-kernels=share=false | FileCheck %s --check-prefixes=CHECK,OWN

// A reduction takes in the elementwise ops on both sides, and leads the call's
// location. A second reduction starts another kernel.
// CHECK-LABEL: func @main
// CHECK-NEXT: %[[A:.*]] = call @kernel0(%arg0) {{.*}} loc(fused["sum", "exp", "log"])
// CHECK-NEXT: %[[B:.*]] = call @kernel1(%[[A]]) {{.*}} loc("max")
// CHECK-NEXT: return %[[A]], %[[B]]
// CHECK: func private @kernel0
// CHECK-NEXT: tosa.exp
// CHECK: linalg.generic
// CHECK: tosa.log
func.func @main(%x: tensor<4x8xf32>) -> (tensor<4x1xf32>, tensor<1x1xf32>) {
  %0 = tosa.exp %x : (tensor<4x8xf32>) -> tensor<4x8xf32> loc("exp")
  %1 = tosa.reduce_sum %0 {axis = 1 : i32} : (tensor<4x8xf32>) -> tensor<4x1xf32> loc("sum")
  %2 = tosa.log %1 : (tensor<4x1xf32>) -> tensor<4x1xf32> loc("log")
  %3 = tosa.reduce_max %2 {axis = 0 : i32} : (tensor<4x1xf32>) -> tensor<1x1xf32> loc("max")
  return %2, %3 : tensor<4x1xf32>, tensor<1x1xf32>
}

// -----

// Equal kernels are one function, which can hold neither call's location.
// CHECK-LABEL: func @main
// CHECK-NEXT: call @kernel0(%arg0) {{.*}} loc("first")
// SHARED-NEXT: call @kernel0(%arg1) {{.*}} loc("second")
// OWN-NEXT: call @kernel1(%arg1) {{.*}} loc("second")
// SHARED: tosa.abs {{.*}} loc(unknown)
// SHARED-NOT: tosa.abs
// OWN: tosa.abs {{.*}} loc("first")
// OWN: tosa.abs {{.*}} loc("second")
!t = tensor<4xf32>
func.func @main(%x: !t, %y: !t) -> (!t, !t) {
  %0 = tosa.abs %x : (!t) -> !t loc("first")
  %1 = tosa.abs %y : (!t) -> !t loc("second")
  return %0, %1 : !t, !t
}

// -----

// A single number is part of the code, so kernels that differ in it stay apart.
// A table is passed in, since a read from a constant would go unchecked.
// CHECK-LABEL: func @main
// CHECK-NEXT: %[[TABLE:.*]] = "tosa.const"() <{values = dense<0.0
// CHECK-NEXT: call @kernel0(%arg0) :
// CHECK-NEXT: call @kernel1(%arg0) :
// CHECK-NEXT: call @kernel2(%[[TABLE]], %arg1) :
!t = tensor<4xf32>
!one = tensor<1x1x1xf32>
func.func @main(%x: !t, %at: tensor<1x1xi32>) -> (!t, !t, !one) {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %table = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %two = "tosa.const"() <{values = dense<2.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %three = "tosa.const"() <{values = dense<3.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.mul %x, %two, %shift : (!t, tensor<1xf32>, tensor<1xi8>) -> !t
  %1 = tosa.mul %x, %three, %shift : (!t, tensor<1xf32>, tensor<1xi8>) -> !t
  %2 = tosa.gather %table, %at : (!one, tensor<1x1xi32>) -> !one
  return %0, %1, %2 : !t, !t, !one
}

// -----

// Work on weights alone gets its own kernel, so that it can run once. So does
// an op whose result is broadcast, which fusion would repeat.
// CHECK-LABEL: func @main
// CHECK-NEXT: %[[W:.*]] = "tosa.const"
// CHECK-NEXT: call @kernel0(%[[W]]) {{.*}} loc("weights")
// CHECK-NEXT: call @kernel1(%arg1) {{.*}} loc("small")
// CHECK-NEXT: call @kernel2({{.*}} loc(fused["sub", "add"])
!t = tensor<2xf32>
func.func @main(%x: !t, %y: tensor<1xf32>) -> !t {
  %w = "tosa.const"() <{values = dense<[1.0, 2.0]> : !t}> : () -> !t
  %0 = tosa.rsqrt %w : (!t) -> !t loc("weights")
  %1 = tosa.exp %y : (tensor<1xf32>) -> tensor<1xf32> loc("small")
  %2 = tosa.add %x, %0 : (!t, !t) -> !t loc("add")
  %3 = tosa.sub %2, %1 : (!t, tensor<1xf32>) -> !t loc("sub")
  return %3 : !t
}

// -----

// A kernel of its own is named after the module and node of its primary origin.
// CHECK-LABEL: func @main
// SHARED-NEXT: call @kernel0(
// OWN-NEXT: call @kernel0.heads.a_b.abs_1(
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32>
      loc(fused<{etymon.origin = 1, kind = "fx", node = "abs_1", modules = [{path = ""}, {path = "heads.a b"}]}>["abs_1"])
  return %0 : tensor<4xf32>
}

// -----

// Each division has its reciprocal in its own kernel, even that of a weight.
// CHECK-LABEL: func @main
// CHECK: call @kernel{{.*}} loc(fused["first", "inverse"])
// CHECK: call @kernel{{.*}} loc(fused["second", "inverse"])
// CHECK-NEXT: return
func.func @main(%x: tensor<3x2xf32>, %y: tensor<5x2xf32>) -> (tensor<3x2xf32>, tensor<5x2xf32>) {
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %w = "tosa.const"() {values = dense<[[3.0, 7.0]]> : tensor<1x2xf32>} : () -> tensor<1x2xf32>
  %r = tosa.reciprocal %w : (tensor<1x2xf32>) -> tensor<1x2xf32> loc("inverse")
  %0 = tosa.mul %x, %r, %shift : (tensor<3x2xf32>, tensor<1x2xf32>, tensor<1xi8>) -> tensor<3x2xf32> loc("first")
  %1 = tosa.mul %y, %r, %shift : (tensor<5x2xf32>, tensor<1x2xf32>, tensor<1xi8>) -> tensor<5x2xf32> loc("second")
  return %0, %1 : tensor<3x2xf32>, tensor<5x2xf32>
}

// -----

// A pad joins the kernel before it. A window's own padding leaves its origin
// with the window's kernel.
// CHECK-LABEL: func @main
// CHECK-NEXT: call @kernel0{{.*}}(%arg0) {{.*}} -> tensor<1x6x6x8xf32> loc("exp")
// CHECK-NEXT: call @kernel1{{.*}} -> tensor<1x6x4x8xf32> loc(fused["pool", "pad"])
// CHECK-NEXT: return
!image = tensor<1x4x4x8xf32>
func.func @main(%x: !image) -> tensor<1x6x4x8xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %sides = tosa.const_shape {values = dense<[0, 0, 1, 1, 0, 0, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %0 = tosa.exp %x : (!image) -> !image loc("exp")
  %1 = tosa.max_pool2d %0 {kernel = array<i64: 3, 3>, stride = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>}
      : (!image) -> !image loc("pool")
  %2 = tosa.pad %1, %sides, %zero : (!image, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x6x4x8xf32> loc("pad")
  return %2 : tensor<1x6x4x8xf32>
}

// -----

// A long concat becomes a tree of kernels.
// CHECK-LABEL: func @main
// CHECK-NEXT: %[[FIRST:.*]] = call @kernel0{{.*}}(%arg0) {{.*}} -> tensor<32xf32> loc("cat")
// CHECK-NEXT: %[[REST:.*]] = call @kernel1{{.*}}(%arg0, %arg1) {{.*}} -> tensor<2xf32> loc("cat")
// CHECK-NEXT: call @kernel2{{.*}}(%[[FIRST]], %[[REST]]) {{.*}} -> tensor<34xf32> loc("cat")
// CHECK-NEXT: return
!t = tensor<1xf32>
func.func @main(%x: !t, %y: !t) -> tensor<34xf32> {
  %0 = tosa.concat %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x,
      %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %y {axis = 0 : i32}
      : (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t,
         !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t) -> tensor<34xf32> loc("cat")
  return %0 : tensor<34xf32>
}
