// RUN: etymon-opt %s --etymon-tracked=pipeline=canonicalize --etymon-tracked=pipeline=cse \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s

!t = tensor<4xf32>
#a = loc(fused<{etymon.origin = 1, kind = "location", node = "a"}>["a"])
#b = loc(fused<{etymon.origin = 1, kind = "location", node = "b"}>["b"])
#value_a = loc(fused<{etymon.value = 1, shape = [4]}>[#a])
#value_b = loc(fused<{etymon.value = 1, shape = [4]}>[#b])

// Equal ops hold equal values, so one op keeps both marks.
// CHECK-LABEL: func @merged
// CHECK-NEXT: tosa.sin {{.*}} loc(fused[value<a>{shape = [4]}, value<b>{shape = [4]}])
func.func @merged(%x: !t) -> (!t, !t) {
  %0 = tosa.sin %x : (!t) -> !t loc(#value_a)
  %1 = tosa.sin %x : (!t) -> !t loc(#value_b)
  return %0, %1 : !t, !t
}

// The mark of an op that folds away moves, even if its node has other ops.
// CHECK-LABEL: func @folded
// CHECK-NEXT: tosa.sin {{.*}} loc(fused[value<a>{shape = [4]}, value<b>{shape = [4]}])
// CHECK-NEXT: tosa.cos {{.*}} loc(<b>)
func.func @folded(%x: !t) -> (!t, !t) {
  %zero = "tosa.const"() <{values = dense<0.0> : !t}> : () -> !t loc(#b)
  %0 = tosa.sin %x : (!t) -> !t loc(#value_a)
  %1 = tosa.add %0, %zero : (!t, !t) -> !t loc(#value_b)
  %2 = tosa.cos %x : (!t) -> !t loc(#b)
  return %1, %2 : !t, !t
}

// The value between two merged clamps no longer exists.
// CHECK-LABEL: func @absorbed
// CHECK-NEXT: tosa.clamp {{.*}} loc(fused[value<b>{shape = [4]}, <a>])
func.func @absorbed(%x: !t) -> !t {
  %0 = tosa.clamp %x {min_val = 0.0 : f32, max_val = 9.0 : f32} : (!t) -> !t loc(#value_a)
  %1 = tosa.clamp %0 {min_val = -1.0 : f32, max_val = 6.0 : f32} : (!t) -> !t loc(#value_b)
  return %1 : !t
}

// A user inherits the origin, but does not hold its value.
// CHECK-LABEL: func @inherited
// CHECK-NEXT: tosa.sin {{.*}} loc(fused[value<b>{shape = [4]}, <a>])
func.func @inherited(%x: !t) -> !t {
  %zero = "tosa.const"() <{values = dense<0.0> : !t}> : () -> !t loc(#a)
  %0 = tosa.add %x, %zero : (!t, !t) -> !t loc(#value_a)
  %1 = tosa.sin %0 : (!t) -> !t loc(#value_b)
  return %1 : !t
}

// (x + 1) + 2 becomes x + 3: x stands where x + 1 stood, and is another value.
// CHECK-LABEL: func @reassociated
// CHECK: arith.muli {{.*}} loc(unknown)
// CHECK-NEXT: arith.addi {{.*}} loc(fused[value<b>{shape = []}, <a>])
func.func @reassociated(%x: i32) -> i32 {
  %one = arith.constant 1 : i32 loc(#a)
  %two = arith.constant 2 : i32 loc(#b)
  %0 = arith.muli %x, %x : i32 loc(unknown)
  %1 = arith.addi %0, %one : i32 loc(fused<{etymon.value = 1, shape = []}>[#a])
  %2 = arith.addi %1, %two : i32 loc(fused<{etymon.value = 1, shape = []}>[#b])
  return %2 : i32
}

// A fold in place skips the inner of two casts, and keeps the outer op.
// CHECK-LABEL: func @folded_in_place
// CHECK-NEXT: arith.muli {{.*}} loc(unknown)
// CHECK-NEXT: arith.extsi {{.*}} loc(fused[value<b>{shape = [4]}, <a>])
func.func @folded_in_place(%x: tensor<4xi8>) -> tensor<4xi32> {
  %0 = arith.muli %x, %x : tensor<4xi8> loc(unknown)
  %1 = arith.extsi %0 : tensor<4xi8> to tensor<4xi16> loc(#value_a)
  %2 = arith.extsi %1 : tensor<4xi16> to tensor<4xi32> loc(#value_b)
  return %2 : tensor<4xi32>
}

// A reshape that skips the one before it reads another value than it did.
// CHECK-LABEL: func @skipped
// CHECK: tosa.sin {{.*}} loc(unknown)
// CHECK-NEXT: tosa.reshape {{.*}} loc(fused[value<b>{shape = [4]}, <a>])
func.func @skipped(%x: tensor<2x2xf32>) -> !t {
  %row = tosa.const_shape {values = dense<[1, 4]> : tensor<2xindex>} : () -> !tosa.shape<2> loc(#a)
  %flat = tosa.const_shape {values = dense<4> : tensor<1xindex>} : () -> !tosa.shape<1> loc(#b)
  %0 = tosa.sin %x : (tensor<2x2xf32>) -> tensor<2x2xf32> loc(unknown)
  %1 = tosa.reshape %0, %row : (tensor<2x2xf32>, !tosa.shape<2>) -> tensor<1x4xf32> loc(#value_a)
  %2 = tosa.reshape %1, %flat : (tensor<1x4xf32>, !tosa.shape<1>) -> !t loc(#value_b)
  return %2 : !t
}

// A select of a negated condition swaps its branches in place. The comparison
// holds the opposite of the negation, even if the branches changed too.
// CHECK-LABEL: func @swapped_branches
// CHECK-NEXT: tosa.greater {{.*}} loc(unknown)
// CHECK-NEXT: tosa.select {{.*}} loc(fused[value<b>{shape = [4]}, <a>])
func.func @swapped_branches(%x: !t, %y: !t) -> !t {
  %zero = "tosa.const"() <{values = dense<0.0> : !t}> : () -> !t loc(unknown)
  %0 = tosa.greater %x, %y : (!t, !t) -> tensor<4xi1> loc(unknown)
  %1 = tosa.logical_not %0 : (tensor<4xi1>) -> tensor<4xi1> loc(#value_a)
  %2 = tosa.add %x, %zero : (!t, !t) -> !t loc(unknown)
  %3 = tosa.add %y, %zero : (!t, !t) -> !t loc(unknown)
  %4 = tosa.select %1, %2, %3 : (tensor<4xi1>, !t, !t) -> !t loc(#value_b)
  return %4 : !t
}
