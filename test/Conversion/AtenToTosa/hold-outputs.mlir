// RUN: etymon-opt %s --etymon-hold-outputs --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../../Inputs/short-origins.sed | FileCheck %s

#a = loc(fused<{etymon.origin = 1, kind = "location", node = "a"}>["a"])
#b = loc(fused<{etymon.origin = 1, kind = "location", node = "b"}>["b"])

// The origins move from the terminator to an op. A result with an op stays.
// CHECK-LABEL: func @passed_through
// CHECK-NEXT: %[[ABS:.*]] = tosa.abs {{.*}} loc("abs")
// CHECK-NEXT: %[[HELD:.*]] = tosa.identity %arg0 {{.*}} loc(fused[<a>, <b>])
// CHECK-NEXT: return %[[ABS]], %[[HELD]]
// CHECK-NOT: <a>
func.func @passed_through(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0 = tosa.abs %x : (tensor<f32>) -> tensor<f32> loc("abs")
  return %0, %x : tensor<f32>, tensor<f32> loc(fused["end", #a, #b])
}

// With no node in between there is nothing to hold.
// CHECK-LABEL: func @no_nodes
// CHECK-NEXT: return %arg0 {{.*}} loc("end")
func.func @no_nodes(%x: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32> loc("end")
}

// An identity takes only tensors.
// CHECK-LABEL: func @scalar
// CHECK-NEXT: return %arg0
func.func @scalar(%x: i32) -> i32 {
  return %x : i32 loc(#a)
}
