// DEFINE: %{opt} = etymon-opt %s --etymon-track --etymon-attach-provenance --mlir-print-debuginfo --mlir-print-local-scope
// DEFINE: %{short} = sed -Ef %S/../Inputs/short-origins.sed
// DEFINE: %{bufferize} = --one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map'
// RUN: %{opt} %{bufferize} --etymon-audit-strict | %{short} | FileCheck %s --implicit-check-not=dead
// RUN: %{opt} %{bufferize} --buffer-results-to-out-params='hoist-static-allocs %if mlir-22 %{modify-public-functions%}' \
// RUN:     --buffer-deallocation-pipeline --convert-linalg-to-loops --canonicalize --etymon-audit-strict \
// RUN:   | %{short} | FileCheck %s --check-prefix=LOOPS --implicit-check-not=dead

!t = tensor<4xf32>

// A constant and its global have one origin.
// CHECK: memref.global {{.*}} loc(<table>)

// An op that no longer has a result keeps its origin, and gives it to no buffer.
// CHECK-LABEL: func @chain
// CHECK-NEXT: memref.alloc{{.*}} loc(<scratch>)
// CHECK-NEXT: linalg.abs {{.*}} loc(<abs>)
// CHECK-NEXT: memref.alloc{{.*}} loc(<result>)
// CHECK-NEXT: linalg.exp {{.*}} loc(<exp>)

// The buffer that becomes an argument goes to the op that writes it.
// LOOPS-LABEL: func @chain
// LOOPS: memref.alloc{{.*}} loc(<scratch>)
// LOOPS-NOT: <exp>
// LOOPS: math.absf {{.*}} loc(<abs>)
// LOOPS-NEXT: memref.store {{.*}} loc(<abs>)
// LOOPS-NEXT: } loc(<abs>)
// LOOPS-NOT: <abs>
// LOOPS: math.exp {{.*}} loc({{.*}}<exp>
// LOOPS: <result>
// LOOPS: memref.dealloc {{.*}} loc({{.*}}<scratch>
func.func @chain(%x: !t) -> !t {
  %0 = tensor.empty() : !t loc("scratch")
  %1 = linalg.abs ins(%x : !t) outs(%0 : !t) -> !t loc("abs")
  %2 = tensor.empty() : !t loc("result")
  %3 = linalg.exp ins(%1 : !t) outs(%2 : !t) -> !t loc("exp")
  return %3 : !t
}

// Reads and writes of elements become loads and stores, one for one.
// CHECK-LABEL: func @elements
// CHECK-NEXT: memref.get_global {{.*}} loc(<table>)
// CHECK-NEXT: memref.load {{.*}} loc(<read>)
// CHECK-NEXT: memref.store {{.*}} loc(<write>)
// CHECK-NEXT: memref.load {{.*}} loc(<again>)
func.func @elements(%x: !t, %i: index, %j: index) -> f32 {
  %0 = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : !t loc("table")
  %1 = tensor.extract %0[%i] : !t loc("read")
  %2 = tensor.insert %1 into %x[%i] : !t loc("write")
  %3 = tensor.extract %2[%j] : !t loc("again")
  return %3 : f32
}

// An update in place needs no copy. The view that is written takes its origin.
// LOOPS-LABEL: func @in_place
// LOOPS: memref.subview {{.*}} loc(fused[<slice>, <update>])
// LOOPS: memref.load {{.*}} loc(<read>)
func.func @in_place(%x: !t, %value: f32, %i: index) -> f32 {
  %0 = tensor.extract_slice %x[0] [2] [1] : !t to tensor<2xf32> loc("slice")
  %1 = linalg.fill ins(%value : f32) outs(%0 : tensor<2xf32>) -> tensor<2xf32> loc("fill")
  %2 = tensor.insert_slice %1 into %x[0] [2] [1] : tensor<2xf32> into !t loc("update")
  %3 = tensor.extract %2[%i] : !t loc("read")
  return %3 : f32
}
