// RUN: etymon-translate --export-tosa %s -o %t.tosa
// RUN: etymon-translate --import-tosa %t.tosa --locations=false -o %t.mlir
// RUN: etymon-opt %s | grep . | diff - %t.mlir

// Each elementwise operator comes back as it was.

func.func @main(%f: tensor<2x3xf32>,
                %g: tensor<1x3xf32>,
                %i: tensor<2x3xi32>,
                %j: tensor<2x1xi32>,
                %p: tensor<2x3xi1>,
                %q: tensor<1x1xi1>,
                %b: tensor<2x3xi8>,
                %table: tensor<256xi8>,
                %h: tensor<2xf16>,
                %bf: tensor<2xbf16>,
                %s: tensor<2xi16>) -> tensor<2x3xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %shift = "tosa.const"() {values = dense<3> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.abs %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.ceil %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = tosa.cos %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %3 = tosa.erf %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %4 = tosa.exp %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %5 = tosa.floor %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %6 = tosa.identity %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %7 = tosa.log %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %8 = tosa.reciprocal %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %9 = tosa.rsqrt %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %10 = tosa.sigmoid %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %11 = tosa.sin %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %12 = tosa.tanh %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %13 = tosa.bitwise_not %i : (tensor<2x3xi32>) -> tensor<2x3xi32>
  %14 = tosa.clz %i : (tensor<2x3xi32>) -> tensor<2x3xi32>
  %15 = tosa.logical_not %p : (tensor<2x3xi1>) -> tensor<2x3xi1>
  %16 = tosa.negate %f, %zero, %zero
      : (tensor<2x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3xf32>
  %17 = tosa.add %f, %g : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  %18 = tosa.sub %f, %g : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  %19 = tosa.pow %f, %g : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  %20 = tosa.maximum %f, %g {nan_mode = IGNORE}
      : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  %21 = tosa.minimum %f, %g : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  %22 = tosa.bitwise_and %i, %j : (tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  %23 = tosa.bitwise_or %i, %j : (tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  %24 = tosa.bitwise_xor %i, %j : (tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  %25 = tosa.intdiv %i, %j : (tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  %26 = tosa.logical_left_shift %i, %j : (tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  %27 = tosa.logical_right_shift %i, %j : (tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  %28 = tosa.arithmetic_right_shift %i, %j {round = true}
      : (tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  %29 = tosa.mul %i, %j, %shift
      : (tensor<2x3xi32>, tensor<2x1xi32>, tensor<1xi8>) -> tensor<2x3xi32>
  %30 = tosa.logical_and %p, %q : (tensor<2x3xi1>, tensor<1x1xi1>) -> tensor<2x3xi1>
  %31 = tosa.logical_or %p, %q : (tensor<2x3xi1>, tensor<1x1xi1>) -> tensor<2x3xi1>
  %32 = tosa.logical_xor %p, %q : (tensor<2x3xi1>, tensor<1x1xi1>) -> tensor<2x3xi1>
  %33 = tosa.equal %f, %g : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xi1>
  %34 = tosa.greater %f, %g : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xi1>
  %35 = tosa.greater_equal %f, %g : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xi1>
  %36 = tosa.select %p, %f, %g
      : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  %37 = tosa.table %b, %table : (tensor<2x3xi8>, tensor<256xi8>) -> tensor<2x3xi8>
  %38 = tosa.clamp %f {min_val = 0xFF800000 : f32, max_val = 6.0 : f32}
      : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %39 = tosa.clamp %h {min_val = -1.5 : f16, max_val = 2.0 : f16, nan_mode = IGNORE}
      : (tensor<2xf16>) -> tensor<2xf16>
  %40 = tosa.clamp %bf {min_val = -1.5 : bf16, max_val = 2.0 : bf16}
      : (tensor<2xbf16>) -> tensor<2xbf16>
  %41 = tosa.clamp %b {min_val = -128 : i8, max_val = 5 : i8} : (tensor<2x3xi8>) -> tensor<2x3xi8>
  %42 = tosa.clamp %s {min_val = -300 : i16, max_val = 300 : i16} : (tensor<2xi16>) -> tensor<2xi16>
  %43 = tosa.cast %f : (tensor<2x3xf32>) -> tensor<2x3xf8E4M3FN>
  %44 = tosa.cast %f : (tensor<2x3xf32>) -> tensor<2x3xf8E5M2>
  return %0 : tensor<2x3xf32>
}
