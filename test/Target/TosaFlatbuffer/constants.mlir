// RUN: etymon-translate --export-tosa %s -o %t.tosa
// RUN: etymon-translate --import-tosa %t.tosa -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: etymon-opt %t.mlir --etymon-verify-provenance --canonicalize | FileCheck %s --check-prefix=FOLDED
// RUN: %flatc --json -o %t.dir %schema -- %t.tosa
// RUN: cat %t.dir/*.json | tr -d ' \n' | FileCheck %s --check-prefix=WIRE

func.func @main(%x: tensor<1xf32>) -> (tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) {
  // CHECK: dense<[1, -2, 7]> : tensor<3xi4>
  // WIRE: type:"INT4",data:[225,7]
  %i4 = "tosa.const"() {values = dense<[1, -2, 7]> : tensor<3xi4>} : () -> tensor<3xi4>
  // CHECK: dense<-1> : tensor<3xi4>
  // WIRE: type:"INT4",data:[255,15]
  %splat = "tosa.const"() {values = dense<-1> : tensor<3xi4>} : () -> tensor<3xi4>
  // CHECK: dense<[1, -2]> : tensor<2xi48>
  // WIRE: type:"INT48",data:[1,0,0,0,0,0,254,255,255,255,255,255]
  %i48 = "tosa.const"() {values = dense<[1, -2]> : tensor<2xi48>} : () -> tensor<2xi48>
  // CHECK: dense<[true, false, true]>
  // WIRE: type:"BOOL",data:[1,0,1]
  %bool = "tosa.const"() {values = dense<[true, false, true]> : tensor<3xi1>} : () -> tensor<3xi1>
  // CHECK: dense<1.000000e+00> : tensor<f16>
  // WIRE: shape:[],type:"FP16",data:[0,60]
  %f16 = "tosa.const"() {values = dense<1.0> : tensor<f16>} : () -> tensor<f16>
  // CHECK: dense_resource<const_5> : tensor<2xbf16>
  // WIRE: type:"BF16",data:[128,63,128,63]
  %bf16 = "tosa.const"() {values = dense<1.0> : tensor<2xbf16>} : () -> tensor<2xbf16>
  // CHECK: dense<1.000000e+00> : tensor<1xf8E4M3FN>
  // WIRE: type:"FP8E4M3",data:[56]
  %e4m3 = "tosa.const"() {values = dense<1.0> : tensor<1xf8E4M3FN>} : () -> tensor<1xf8E4M3FN>
  // CHECK: dense<1.000000e+00> : tensor<1xf8E5M2>
  // WIRE: type:"FP8E5M2",data:[60]
  %e5m2 = "tosa.const"() {values = dense<1.0> : tensor<1xf8E5M2>} : () -> tensor<1xf8E5M2>

  // A weight keeps its name and its bytes, those of a NaN too.
  // CHECK: dense_resource<fc.weight> : tensor<2xf32>
  %weight = "tosa.const"() {values = dense_resource<fc.weight> : tensor<2xf32>} : () -> tensor<2xf32>

  // No product with zero is folded, whether or not the zero was hidden before.
  // CHECK: %[[ZERO:.*]] = "tosa.const"() <{values = dense_resource<zero>
  // CHECK-NEXT: %[[HIDDEN:.*]] = tosa.identity %[[ZERO]]
  // CHECK-NEXT: tosa.const
  // CHECK-NEXT: tosa.mul %arg0, %[[HIDDEN]]
  // FOLDED-COUNT-3: tosa.mul %arg0
  %zero = "tosa.const"() {values = dense_resource<zero> : tensor<1xf32>} : () -> tensor<1xf32>
  %hidden = tosa.identity %zero : (tensor<1xf32>) -> tensor<1xf32>
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.mul %x, %hidden, %shift : (tensor<1xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<1xf32>

  // As a zero point, it must stay dense.
  // CHECK: %[[BARE:.*]] = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>
  // CHECK: tosa.negate %{{.*}}, %[[BARE]], %[[BARE]]
  %bare = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %1 = tosa.mul %x, %bare, %shift : (tensor<1xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<1xf32>
  %2 = tosa.negate %1, %bare, %bare : (tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>

  %one = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %scalar = "tosa.const"() {values = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %3 = tosa.reshape %scalar, %one : (tensor<f32>, !tosa.shape<1>) -> tensor<1xf32>
  %4 = tosa.mul %x, %3, %shift : (tensor<1xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<1xf32>

  // Upstream's folder would crash on this slice of a resource.
  // CHECK: dense<[3.000000e+00, 4.000000e+00]>
  %pair = "tosa.const"() {values = dense<[3.0, 4.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %5 = tosa.slice %pair, %one, %one : (tensor<2xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<1xf32>
  return %0, %2, %4, %5 : tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>
}

// CHECK: fc.weight: "0x080000000000803F3412C07F"
{-#
  dialect_resources: {
    builtin: {
      fc.weight: "0x040000000000803F3412C07F",
      zero: "0x0400000000000000"
    }
  }
#-}
