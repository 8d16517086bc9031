// A pass that is run alone, on input from the wrong stage, may fail or do
// nothing, but may not crash. The dump at the end, or an error, shows which.

// RUN: split-file %s %t
// DEFINE: %{check} = --etymon-dump-ir -o /dev/null > %t/log 2>&1 || true; FileCheck %s --implicit-check-not='Stack dump' < %t/log
// CHECK: {{^module|error: }}

// RUN: etymon-opt %t/scalars --etymon-outline-kernels %{check}
// RUN: etymon-opt %t/dynamic --etymon-outline-kernels %{check}
// RUN: etymon-opt %t/regions --etymon-outline-kernels %{check}
// RUN: etymon-opt %t/blocks --etymon-outline-kernels %{check}
// RUN: etymon-opt %t/scalars --etymon-plan-memory %{check}
// RUN: etymon-opt %t/dynamic-output --etymon-plan-memory %{check}
// RUN: etymon-opt %t/scalar-kernel --etymon-plan-memory %{check}
// RUN: etymon-opt %t/external-kernel --etymon-plan-memory %{check}
// RUN: etymon-opt %t/blocks --etymon-plan-memory %{check}
// RUN: etymon-opt %t/dynamic --etymon-assign-storage-types %{check}
// RUN: etymon-opt %t/dynamic --etymon-decompose-operators %{check}
// RUN: etymon-opt %t/regions --etymon-open-regions %{check}
// RUN: etymon-opt %t/dynamic --etymon-lower-reductions %{check}
// RUN: etymon-opt %t/dynamic --etymon-merge-transposes --etymon-sink-reshapes %{check}
// RUN: etymon-opt %t/vectors --etymon-guard-kernels %{check}
// RUN: etymon-opt %t/dynamic --etymon-raise-idioms --etymon-split-batch %{check}
// RUN: etymon-opt %t/blocks --etymon-raise-idioms --etymon-split-batch %{check}
// RUN: etymon-opt %t/scalars --etymon-split-batch --etymon-tile-rows --etymon-expand-winograd %{check}
// RUN: etymon-opt %t/scalars --etymon-choose-schedules --etymon-emit-loops --etymon-lower-dots %{check}
// RUN: etymon-opt %t/scalars --etymon-lower-variables --etymon-expand-float8 %{check}
// RUN: etymon-opt %t/scalars --etymon-update-in-place --etymon-share-prepared %{check}
// RUN: etymon-opt %t/dynamic --etymon-lower-variables --etymon-expand-float8 %{check}
// RUN: etymon-opt %t/dynamic --etymon-update-in-place --etymon-share-prepared %{check}
// RUN: etymon-opt %t/blocks --etymon-lower-variables --etymon-expand-float8 %{check}
// RUN: etymon-opt %t/blocks --etymon-update-in-place --etymon-share-prepared %{check}
// RUN: etymon-opt %t/external-kernel --etymon-lower-variables --etymon-expand-float8 %{check}
// RUN: etymon-opt %t/external-kernel --etymon-update-in-place --etymon-share-prepared %{check}
// RUN: etymon-opt %t/loose-loop --etymon-outline-tasks %{check}
// RUN: etymon-opt %t/loose-calls --etymon-link-runtime %{check}
// RUN: etymon-opt %t/scalars --etymon-emit-debug-info %{check}

//--- scalars
func.func @main(%x: f32) -> f32 {
  %0 = math.sin %x : f32
  return %0 : f32
}

//--- dynamic
func.func @main(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = tosa.abs %x : (tensor<*xf32>) -> tensor<*xf32>
  %1 = tosa.exp %0 : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

//--- dynamic-output
func.func @main(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}

//--- regions
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = scf.execute_region -> tensor<2xf32> {
    scf.yield %x : tensor<2xf32>
  }
  return %0 : tensor<2xf32>
}

//--- blocks
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  cf.br ^next(%x : tensor<2xf32>)
^next(%y: tensor<2xf32>):
  return %y : tensor<2xf32>
}

//--- scalar-kernel
func.func @main() {
  return
}
func.func private @helper(%x: f32) -> f32 {
  return %x : f32
}

//--- external-kernel
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = call @kernel(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
func.func private @kernel(tensor<2xf32>) -> tensor<2xf32>

//--- vectors
func.func @main(%x: vector<4xi32>) -> vector<4xi32> {
  %0 = arith.divsi %x, %x : vector<4xi32>
  return %0 : vector<4xi32>
}

//--- loose-loop
%c1 = arith.constant 1 : index
scf.for %i = %c1 to %c1 step %c1 {
} {etymon.parallel}

//--- loose-calls
llvm.func @main() {
  llvm.call @main() {etymon.parallel} : () -> ()
  llvm.return
}
