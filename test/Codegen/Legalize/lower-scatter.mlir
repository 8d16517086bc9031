// RUN: etymon-opt %s --etymon-lower-scatter --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @scatter
// CHECK: scf.for %[[N:[a-z0-9]+]] = {{.*}} = %arg0)
// CHECK-NEXT: scf.for %[[W:[a-z0-9]+]] =
// CHECK-NEXT: scf.for %[[C:[a-z0-9]+]] =
// CHECK-NEXT: tensor.extract %arg1[%[[N]], %[[W]]]
// CHECK-NEXT: %[[K:.*]] = arith.index_cast
// CHECK-NEXT: %[[VALUE:.*]] = tensor.extract %arg2[%[[N]], %[[W]], %[[C]]]
// CHECK-NEXT: tensor.insert %[[VALUE]] into %{{.*}}[%[[N]], %[[K]], %[[C]]] {{.*}} loc("put")
func.func @scatter(%x: tensor<2x5x3xi8>, %at: tensor<2x4xi32>, %new: tensor<2x4x3xi8>) -> tensor<2x5x3xi8> {
  %0 = tosa.scatter %x, %at, %new : (tensor<2x5x3xi8>, tensor<2x4xi32>, tensor<2x4x3xi8>) -> tensor<2x5x3xi8> loc("put")
  return %0 : tensor<2x5x3xi8>
}
