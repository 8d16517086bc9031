// RUN: etymon-opt %s --etymon-attach-provenance --etymon-tracked='pipeline={func.func(tosa-to-linalg),convert-arith-to-llvm}' --etymon-audit-strict \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s --implicit-check-not=dead

// A conversion folds one op away, and expands its neighbour to several.

// The folded op goes to the part that reads its operand, not to the last part.
// CHECK-LABEL: func @before_reduction
// CHECK: linalg.fill {{.*}} loc(<sum>)
// CHECK-NEXT: linalg.reduce
// CHECK: } loc(fused[<sum>, <cast>])
// CHECK-NEXT: tensor.expand_shape {{.*}} loc(<sum>)
func.func @before_reduction(%x: tensor<2x4xf32>) -> tensor<2x1xf32> {
  %0 = tosa.cast %x : (tensor<2x4xf32>) -> tensor<2x4xf32> loc("cast")
  %1 = tosa.reduce_sum %0 {axis = 1 : i32} : (tensor<2x4xf32>) -> tensor<2x1xf32> loc("sum")
  return %1 : tensor<2x1xf32>
}

// CHECK-LABEL: func @before_division
// CHECK: llvm.sub {{.*}} loc(<div>)
// CHECK-NEXT: llvm.udiv {{.*}} loc(fused[<div>, <plus>])
// CHECK-NEXT: llvm.add {{.*}} loc(<div>)
// CHECK-NEXT: llvm.select {{.*}} loc(<div>)
func.func @before_division(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32 loc(unknown)
  %0 = arith.addi %x, %zero : i32 loc("plus")
  %1 = arith.ceildivui %y, %0 : i32 loc("div")
  return %1 : i32
}

// After the expansion, it goes to the part whose value took its place.
// CHECK-LABEL: func @after_division
// CHECK: llvm.udiv {{.*}} loc(<div>)
// CHECK-NEXT: llvm.add {{.*}} loc(<div>)
// CHECK-NEXT: llvm.select {{.*}} loc(fused[<div>, <plus>])
// CHECK-NEXT: math.absi {{.*}} loc(<user>)
func.func @after_division(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32 loc(unknown)
  %0 = arith.ceildivui %x, %y : i32 loc("div")
  %1 = arith.addi %0, %zero : i32 loc("plus")
  %2 = math.absi %1 : i32 loc("user")
  return %2 : i32
}
