// RUN: rm -rf %t && split-file %s %t
// DEFINE: %{export} = not etymon-translate --export-tosa -o %t/out.tosa --debug-json=%t/out.json
// DEFINE: %{check} = 2>&1 | FileCheck %s --check-prefix

// RUN: %{export} %t/f64.mlir %{check}=F64
// F64: f64.mlir:2:{{[0-9]+}}: error: cannot export 'tensor<f64>' in 'tosa.abs': TOSA 1.0 has no such element type

// RUN: %{export} %t/dynamic.mlir %{check}=DYNAMIC
// DYNAMIC: dynamic.mlir:2:{{[0-9]+}}: error: cannot export 'tensor<?xf32>' in 'tosa.abs': TOSA 1.0 has only static shapes

// RUN: %{export} %t/long.mlir %{check}=LONG
// LONG: long.mlir:2:{{[0-9]+}}: error: {{.*}} each size must be from 1 to 2^31 - 1

// RUN: %{export} %t/input.mlir %{check}=INPUT
// INPUT: input.mlir:1:{{[0-9]+}}: error: cannot export 'tensor<i64>' in the function's inputs: TOSA 1.0 has no int64

// RUN: %{export} %t/draft.mlir %{check}=DRAFT
// DRAFT: draft.mlir:2:{{[0-9]+}}: error: cannot export 'tosa.dim': TOSA 1.0 has no such operator

// RUN: %{export} %t/foreign.mlir %{check}=FOREIGN
// FOREIGN: foreign.mlir:2:{{[0-9]+}}: error: cannot export 'math.exp': TOSA 1.0 has no such operator

// RUN: %{export} %t/profile.mlir %{check}=PROFILE
// PROFILE: profile.mlir:2:{{[0-9]+}}: error: cannot export as TOSA 1.0: 'tosa.abs' op illegal

// RUN: %{export} %t/entry.mlir %{check}=ENTRY
// ENTRY: entry.mlir: error: a TOSA file holds one function, but the module has no 'main' and 2 public ones

// RUN: %{export} %t/bodiless.mlir %{check}=BODILESS
// BODILESS: bodiless.mlir:1:{{[0-9]+}}: error: function 'main' has 0 blocks instead of one

// RUN: %{export} %t/missing.mlir %{check}=MISSING
// MISSING: missing.mlir:2:{{[0-9]+}}: error: the data of weight 'w' is missing

// RUN: %{export} %t/short.mlir %{check}=SHORT
// SHORT: short.mlir:2:{{[0-9]+}}: error: weight 'w' has 1 bytes, but 'tensor<2xf32>' needs 8

// RUN: %{export} %t/sparse.mlir %{check}=SPARSE
// SPARSE: sparse.mlir:2:{{[0-9]+}}: error: only dense and dense_resource constants can be exported

// RUN: %{export} %t/huge.mlir %{check}=HUGE
// HUGE: huge.mlir:2:{{[0-9]+}}: error: the file would pass 64 GiB, or hold one number in more than 2 GiB

// RUN: %{export} --narrow-int64 %t/big.mlir %{check}=BIG
// BIG: big.mlir:2:{{[0-9]+}}: error: the int64 constant 2147483648 does not fit in int32

// RUN: %{export} --narrow-int64 %t/left.mlir %{check}=LEFT
// LEFT: left.mlir:3:{{[0-9]+}}: error: 'tosa.logical_left_shift' by 32 or more cannot be narrowed

// RUN: %{export} --narrow-int64 %t/right.mlir %{check}=RIGHT
// RIGHT: right.mlir:2:{{[0-9]+}}: error: a logical right shift of int64 cannot be narrowed

// RUN: %{export} %t/region.mlir %{check}=REGION
// REGION: region.mlir:2:{{[0-9]+}}: error: cannot export 'tensor<*xi1>' in 'tosa.while_loop'

// Nothing is left behind.
// RUN: not ls %t/out.tosa
// RUN: not ls %t/out.json

// RUN: etymon-translate --export-tosa %t/level.mlir -o %t/level.tosa %{check}=LEVEL
// RUN: etymon-translate --import-tosa %t/level.tosa | grep tensor.1x1x1x1x1x1x1xf32
// LEVEL: level.mlir:2:{{[0-9]+}}: warning: the file is beyond TOSA's level 8K{{.*}}MAX_RANK

//--- f64.mlir
func.func @main(%x: tensor<f64>) {
  %0 = tosa.abs %x : (tensor<f64>) -> tensor<f64>
  return
}

//--- dynamic.mlir
func.func @main(%x: tensor<?xf32>) {
  %0 = tosa.abs %x : (tensor<?xf32>) -> tensor<?xf32>
  return
}

//--- long.mlir
func.func @main(%x: tensor<2147483648xf32>) {
  %0 = tosa.abs %x : (tensor<2147483648xf32>) -> tensor<2147483648xf32>
  return
}

//--- input.mlir
func.func @main(%x: tensor<i64>) {
  return
}

//--- draft.mlir
func.func @main(%x: tensor<2xf32>) {
  %0 = tosa.dim %x {axis = 0 : i32} : (tensor<2xf32>) -> !tosa.shape<1>
  return
}

//--- foreign.mlir
func.func @main(%x: tensor<f32>) {
  %0 = math.exp %x : tensor<f32>
  return
}

//--- profile.mlir
func.func @main(%x: tensor<i8>) {
  %0 = tosa.abs %x : (tensor<i8>) -> tensor<i8>
  return
}

//--- entry.mlir
func.func @a() { return }
func.func @b() { return }

//--- bodiless.mlir
func.func private @main()

//--- missing.mlir
func.func @main() {
  %c = "tosa.const"() {values = dense_resource<w> : tensor<2xf32>} : () -> tensor<2xf32>
  return
}

//--- short.mlir
func.func @main() {
  %c = "tosa.const"() {values = dense_resource<w> : tensor<2xf32>} : () -> tensor<2xf32>
  return
}
{-# dialect_resources: {builtin: {w: "0x0400000000"}} #-}

//--- sparse.mlir
func.func @main() {
  %c = "tosa.const"() {values = sparse<[[0]], [1.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  return
}

//--- huge.mlir
func.func @main() {
  %c = "tosa.const"() {values = dense<1.0> : tensor<1024x1024x1024xf32>} : () -> tensor<1024x1024x1024xf32>
  return
}

//--- big.mlir
func.func @main() {
  %c = "tosa.const"() {values = dense<[1, 2147483648]> : tensor<2xi64>} : () -> tensor<2xi64>
  return
}

//--- left.mlir
func.func @main(%x: tensor<1xi64>) {
  %c = "tosa.const"() {values = dense<32> : tensor<1xi64>} : () -> tensor<1xi64>
  %0 = tosa.logical_left_shift %x, %c : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  return
}

//--- right.mlir
func.func @main(%x: tensor<1xi64>) {
  %0 = tosa.logical_right_shift %x, %x : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi64>
  return
}

//--- level.mlir
func.func @main(%x: tensor<1x1x1x1x1x1x1xf32>) {
  %0 = tosa.abs %x : (tensor<1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1xf32>
  return
}

//--- region.mlir
func.func @main(%x: tensor<i1>) {
  %0 = "tosa.while_loop"(%x) ({
  ^bb0(%unused: tensor<*xi1>):
    tosa.yield %x : tensor<i1>
  }, {
  ^bb0(%y: tensor<i1>):
    tosa.yield %y : tensor<i1>
  }) : (tensor<i1>) -> tensor<i1>
  return
}
