// RUN: etymon-opt %s --split-input-file --etymon-plan-memory --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -E 's/ loc\((unknown|"[^"]*":[0-9:]+)\)//g' | FileCheck %s

// Calls on weights alone move to `prepare`. What `main` reads of them is kept,
// and the rest needs only the arena of that one run.
// CHECK-LABEL: module
// CHECK-SAME: etymon.abi = {arena_bytes = 0 : i64, prepare_arena_bytes = 64 : i64, prepared_bytes = 64 : i64, weights = [dense<[1, 2]> : tensor<2xi32>]}
// CHECK: func @prepare(%[[W:.*]]: memref<2xi32>, %[[KEPT:.*]]: memref<64xi8>, %[[ARENA:.*]]: memref<64xi8>)
// CHECK: %[[A:.*]] = memref.view %[[ARENA]]
// CHECK-NEXT: call @unary(%[[W]], %[[A]]) {etymon.site = 0 : i32} {{.*}} loc("a")
// CHECK: %[[B:.*]] = memref.view %[[KEPT]]
// CHECK-NEXT: call @unary(%{{.*}}, %[[B]]) {etymon.site = 1 : i32} {{.*}} loc("b")
// CHECK: func @main(%[[IN:.*]]: memref<2xi32>, %[[OUT:.*]]: memref<2xi32>, %{{.*}}: memref<2xi32>, %[[KEPT:.*]]: memref<64xi8>, %{{.*}}: memref<0xi8>)
// CHECK: %[[B:.*]] = memref.view %[[KEPT]]
// CHECK-NEXT: call @binary(%[[IN]], %[[B]], %[[OUT]]) {etymon.site = 2 : i32} {{.*}} loc("c")
// CHECK-NEXT: return
// CHECK: func private @unary(%{{.*}}: memref<2xi32>, %[[RESULT:.*]]: memref<2xi32>) {
// CHECK: bufferization.materialize_in_destination {{.*}} %[[RESULT]]
!t = tensor<2xi32>
func.func @main(%x: !t) -> !t {
  %w = "tosa.const"() <{values = dense<[1, 2]> : !t}> : () -> !t
  %0 = call @unary(%w) : (!t) -> !t loc("a")
  %1 = call @unary(%0) : (!t) -> !t loc("b")
  %2 = call @binary(%x, %1) : (!t, !t) -> !t loc("c")
  return %2 : !t
}
func.func private @unary(%x: !t) -> !t { return %x : !t }
func.func private @binary(%x: !t, %y: !t) -> !t { return %x : !t }

// -----

// Places are aligned to 64 bytes. One is used again after its last reader, and
// never for that reader's own result.
// CHECK-LABEL: module
// CHECK-SAME: {arena_bytes = 256 : i64,
// CHECK: func @main
// CHECK-NEXT: arith.constant 0 : index
// CHECK: loc("a")
// CHECK: arith.constant 128 : index
// CHECK: loc("b")
// CHECK-NEXT: arith.constant 128 : index
// CHECK: arith.constant 0 : index
// CHECK: loc("c")
!t = tensor<20xf32>
func.func @main(%x: !t) -> !t {
  %0 = call @step(%x) : (!t) -> !t loc("a")
  %1 = call @step(%0) : (!t) -> !t loc("b")
  %2 = call @step(%1) : (!t) -> !t loc("c")
  %3 = call @step(%2) : (!t) -> !t loc("d")
  return %3 : !t
}
func.func private @step(%x: !t) -> !t { return %x : !t }

// -----

// A reshape is a view, and a bool is a byte. An output that already has a place,
// as an input or as another output, is copied.
// CHECK-LABEL: module
// CHECK: func @main(%arg0: memref<2x2xi8>, %arg1: memref<4xi8>, %arg2: memref<4xi8>, %arg3: memref<2x2xi8>,
// CHECK-NEXT: %[[FLAT:.*]] = memref.reinterpret_cast %arg0
// CHECK-NEXT: call @step(%[[FLAT]], %arg1)
// CHECK-NEXT: memref.copy %arg1, %arg2 {{.*}} loc("a")
// CHECK-NEXT: memref.copy %arg0, %arg3
// CHECK: func private @step(%arg0: memref<4xi8>
!t = tensor<4xi1>
func.func @main(%x: tensor<2x2xi1>) -> (!t, !t, tensor<2x2xi1>) {
  %shape = tosa.const_shape {values = dense<[4]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.reshape %x, %shape : (tensor<2x2xi1>, !tosa.shape<1>) -> !t
  %1 = call @step(%0) : (!t) -> !t loc("a")
  return %1, %1, %x : !t, !t, tensor<2x2xi1>
}
func.func private @step(%x: !t) -> !t { return %x : !t }
