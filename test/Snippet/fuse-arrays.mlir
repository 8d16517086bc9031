// RUN: etymon-opt %s --etymon-infer-types --etymon-fuse-arrays --mlir-print-debuginfo \
// RUN:   --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @main.0
module attributes {py.inputs = [{name = "a", type = !py.array<numpy float64, 1>, word = 4}]} {
  func.func @main() {
    %a = py.input 0
    %zero = py.constant(0)

    // (a * a + a).sum() is one sweep.
    // CHECK: py.operator "*"({{.*}}) {elementwise, fused{{.*}} loc("user.py":1:2)
    // CHECK: py.operator "+"({{.*}}) {elementwise, fused
    %0 = py.operator "*"(%a, %a) loc("user.py":1:2)
    %1 = py.operator "+"(%0, %a)
    %2 = py.call "sum"(%1)

    // What is used twice is computed once.
    // CHECK: py.operator "-"
    // CHECK-NOT: fused
    // CHECK: py.operator "@"
    %3 = py.operator "-"(%a, %a)
    %4 = py.operator "@"(%3, %3)

    // The quotient must be of the elements before the write.
    // CHECK: py.operator "/"
    // CHECK-NOT: fused
    // CHECK: py.call "sum"
    %5 = py.operator "/"(%a, %a)
    %6 = py.operator "[]="(%a, %zero, %zero)
    %7 = py.call "sum"(%5)
    %none = py.constant(unit)
    py.return %none
  }
}
