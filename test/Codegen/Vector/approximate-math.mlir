// RUN: etymon-opt %s --etymon-approximate-math --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=math.exp --implicit-check-not=math.erf --implicit-check-not=math.tanh

// CHECK-LABEL: func @expanded
// CHECK: math.fma {{.*}} : vector<4xf32> loc("exp")
// CHECK: math.fma {{.*}} : vector<4xf32> loc("erf")
// CHECK: math.fma {{.*}} : vector<4xf32> loc("tanh")
func.func @expanded(%x: vector<4xf32>) -> vector<4xf32> {
  %0 = math.exp %x : vector<4xf32> loc("exp")
  %1 = math.erf %0 : vector<4xf32> loc("erf")
  %2 = math.tanh %1 : vector<4xf32> loc("tanh")
  return %2 : vector<4xf32>
}

// The polynomials are for f32.
// CHECK-LABEL: func @half
// CHECK: arith.extf %arg0 : f16 to f32
// CHECK: arith.truncf {{.*}} : f32 to f16
func.func @half(%x: f16) -> f16 {
  %0 = math.erf %x : f16
  return %0 : f16
}

// Rare arguments, such as a huge angle, take a branch to the C library.
// CHECK-LABEL: func @elementary
// CHECK: math.fma {{.*}} loc("sin")
// CHECK: } else {
// CHECK-NEXT: math.sin %arg0 {etymon.library}
// CHECK: math.fma {{.*}} loc("log")
// CHECK-NOT: math.log
// CHECK: math.rsqrt
func.func @elementary(%x: vector<8xf32>) -> vector<8xf32> {
  %0 = math.sin %x : vector<8xf32> loc("sin")
  %1 = math.log %0 : vector<8xf32> loc("log")
  %2 = math.rsqrt %1 : vector<8xf32>
  return %2 : vector<8xf32>
}

// CHECK-LABEL: func @divisions
// CHECK: %[[Q:.*]] = arith.divf %arg0, %arg1 : vector<4xf32> loc("first")
// CHECK-NEXT: %[[ALL:.*]] = vector.broadcast %arg2
// CHECK-NEXT: arith.divf %[[Q]], %[[ALL]] : vector<4xf32> loc("second")
func.func @divisions(%x: vector<4xf32>, %y: vector<4xf32>, %z: f32) -> vector<4xf32> {
  %one = arith.constant 1.0 : f32
  %ones = arith.constant dense<1.0> : vector<4xf32>
  %0 = arith.divf %ones, %y : vector<4xf32>
  %1 = arith.mulf %x, %0 : vector<4xf32> loc("first")
  %2 = arith.divf %one, %z : f32
  %3 = vector.broadcast %2 : f32 to vector<4xf32>
  %4 = arith.mulf %3, %1 : vector<4xf32> loc("second")
  return %4 : vector<4xf32>
}

// Beside 1, a tiny exponential counts for nothing, so one step scales it.
// CHECK-LABEL: func @sigmoid
// CHECK: arith.shli
// CHECK-NOT: arith.shli
// CHECK: return
func.func @sigmoid(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %0 = math.exp %x : f32
  %1 = arith.addf %0, %one : f32
  return %1 : f32
}
