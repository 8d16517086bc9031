// RUN: etymon-opt %s --etymon-share-prepared --mlir-print-debuginfo --mlir-print-local-scope -o %t
// RUN: FileCheck %s < %t
// RUN: sed -nE 's/.*etymon.prepared = "([^"]*)".*loc."b".*/--etymon-share-prepared=known=\1/p' %t > %t.flag
// RUN: xargs etymon-opt %s --mlir-print-debuginfo --mlir-print-local-scope < %t.flag | FileCheck %s --check-prefix=KNOWN

// Each call on weights alone gets a key, and one that is known is not made again.
// CHECK: call @unary({{.*}}) {etymon.prepared = {{.*}} loc("a")
// CHECK-NEXT: call @unary({{.*}}) {etymon.prepared = {{.*}} loc("b")
// CHECK-NEXT: call @binary(%arg0, %{{[0-9]+}}) : {{.*}} loc("c")

// KNOWN-NOT: call @unary
// KNOWN: %[[SHARED:.*]] = "tosa.const"() <{values = dense_resource<prepared_{{.*}} loc("b")
// KNOWN-NEXT: call @binary(%arg0, %[[SHARED]]) {{.*}} loc("c")
!t = tensor<2xi32>
func.func @main(%x: !t) -> !t {
  %w = "tosa.const"() <{values = dense<[1, 2]> : !t}> : () -> !t
  %0 = call @unary(%w) : (!t) -> !t loc("a")
  %1 = call @unary(%0) : (!t) -> !t loc("b")
  %2 = call @binary(%x, %1) : (!t, !t) -> !t loc("c")
  return %2 : !t
}
func.func private @unary(%x: !t) -> !t { return %x : !t }
func.func private @binary(%x: !t, %y: !t) -> !t { return %x : !t }
