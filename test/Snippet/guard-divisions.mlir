// RUN: etymon-opt %s --etymon-guard-divisions --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s

// CHECK-LABEL: @signed
// CHECK:      cf.assert %{{.*}}, "division by zero" loc("f.mlir":2:5)
// CHECK:      arith.constant -128 : i8
// CHECK:      arith.constant -1 : i8
// CHECK:      cf.assert %{{.*}}, "the quotient overflows" loc("f.mlir":2:5)
// CHECK-NEXT: arith.remsi
func.func @signed(%a: i8, %b: i8) -> i8 {
  %0 = arith.remsi %a, %b : i8 loc("f.mlir":2:5)
  return %0 : i8
}

// CHECK-LABEL: @unsigned
// CHECK:      cf.assert %{{.*}}, "division by zero"
// CHECK-NEXT: arith.divui
// CHECK-NEXT: arith.divf
func.func @unsigned(%a: index, %b: index, %x: f32) -> (index, f32) {
  %0 = arith.divui %a, %b : index
  %1 = arith.divf %x, %x : f32
  return %0, %1 : index, f32
}

// CHECK-LABEL: @others
// CHECK:      %[[ALL:.*]] = vector.reduction <and>, %{{.*}} : vector<4xi1> into i1
// CHECK-NEXT: cf.assert %[[ALL]], "division by zero"
// CHECK-NEXT: arith.divui
// CHECK:      cf.assert %{{.*}}, "division by zero"
// CHECK-NEXT: index.remu
func.func @others(%a: vector<2x2xi8>, %b: index) -> (vector<2x2xi8>, index) {
  %0 = arith.divui %a, %a : vector<2x2xi8>
  %1 = index.remu %b, %b
  return %0, %1 : vector<2x2xi8>, index
}
