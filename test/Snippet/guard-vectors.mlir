// RUN: etymon-opt %s --etymon-guard-vectors | FileCheck %s

// CHECK-LABEL: @rows
// CHECK:      %[[ROW:.*]] = arith.cmpi ult, %arg1, %{{.*}} : index
// CHECK-NEXT: cf.assert %[[ROW]], "an index is out of range"
// CHECK:      vector.step : vector<4xindex>
// CHECK:      %[[ALL:.*]] = vector.reduction <and>
// CHECK-NEXT: cf.assert %[[ALL]], "an index is out of range"
// CHECK-NEXT: vector.store
func.func @rows(%m: memref<?x?xf32>, %i: index, %v: vector<4xf32>) {
  vector.store %v, %m[%i, %i] : memref<?x?xf32>, vector<4xf32>
  return
}

// This read stops at the end by itself.
// CHECK-LABEL: @padded
// CHECK:      %[[START:.*]] = arith.cmpi sge
// CHECK-NEXT: cf.assert %[[START]]
// CHECK-NEXT: vector.transfer_read
func.func @padded(%m: memref<?xf32>, %i: index, %x: f32) -> vector<4xf32> {
  %0 = vector.transfer_read %m[%i], %x : memref<?xf32>, vector<4xf32>
  return %0 : vector<4xf32>
}
