// RUN: etymon-opt %s --etymon-decompose-operators --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// Only a shift above 31 rounds twice.
// CHECK-LABEL: func @rescale
// CHECK: tosa.cast %arg0 {{.*}} -> tensor<3x2xi64> loc("rescale")
// CHECK-DAG: dense<{{\[\[}}8, 3221225472]]>
// CHECK-DAG: dense<{{\[\[}}8, 1073741824]]>
// CHECK: tosa.select
// CHECK: tosa.arithmetic_right_shift {{.*}} loc("rescale")
// CHECK: tosa.clamp {{.*}}max_val = 255 : i64, min_val = 0 : i64
// CHECK-NEXT: tosa.cast {{.*}} -> tensor<3x2xi8> loc("rescale")
func.func @rescale(%x: tensor<3x2xi16>) -> tensor<3x2xi8> {
  %multiplier = "tosa.const"() <{values = dense<[3, 5]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %shift = "tosa.const"() <{values = dense<[4, 32]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %from = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %to = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.rescale %x, %multiplier, %shift, %from, %to {input_unsigned = false, output_unsigned = true, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true}
      : (tensor<3x2xi16>, tensor<2xi32>, tensor<2xi8>, tensor<1xi16>, tensor<1xi8>) -> tensor<3x2xi8> loc("rescale")
  return %0 : tensor<3x2xi8>
}

// CHECK-LABEL: func @resize
// CHECK: dense<{{\[\[}}0, 1, 1, 1]]>
// CHECK-COUNT-2: tosa.gather {{.*}} loc("resize")
// CHECK-NOT: tosa.resize
func.func @resize(%x: tensor<1x2x2x1xi8>) -> tensor<1x4x4x1xi8> {
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR}
      : (tensor<1x2x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x4x4x1xi8> loc("resize")
  return %0 : tensor<1x4x4x1xi8>
}

// Each tap is an output channel. The third overlaps the next window's first.
// CHECK-LABEL: func @transposed
// CHECK: tosa.conv2d %arg0, {{.*}}, %arg3, %arg3 {{.*}} -> tensor<1x2x1x3xi32> loc("up")
// CHECK-COUNT-2: tosa.slice {{.*}} loc("up")
// CHECK-NEXT: tosa.add {{.*}} loc("up")
// CHECK: tosa.add {{.*}} -> tensor<1x4x1x1xi32> loc("up")
func.func @transposed(%x: tensor<1x2x1x1xi8>, %w: tensor<1x3x1x1xi8>, %bias: tensor<1xi32>, %zp: tensor<1xi8>) -> tensor<1x4x1x1xi32> {
  %0 = tosa.transpose_conv2d %x, %w, %bias, %zp, %zp {acc_type = i32, out_pad = array<i64: -1, 0, 0, 0>, stride = array<i64: 2, 1>}
      : (tensor<1x2x1x1xi8>, tensor<1x3x1x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x1x1xi32> loc("up")
  return %0 : tensor<1x4x1x1xi32>
}

// CHECK-LABEL: func @sigmoid
// CHECK: tosa.sigmoid {{.*}} -> tensor<2xf32> loc("half")
// CHECK: tosa.sigmoid %arg1 {{.*}} -> tensor<?xf16>
func.func @sigmoid(%x: tensor<2xf16>, %y: tensor<?xf16>) -> (tensor<2xf16>, tensor<?xf16>) {
  %0 = tosa.sigmoid %x : (tensor<2xf16>) -> tensor<2xf16> loc("half")
  %1 = tosa.sigmoid %y : (tensor<?xf16>) -> tensor<?xf16>
  return %0, %1 : tensor<2xf16>, tensor<?xf16>
}
