// RUN: etymon-opt %s --etymon-infer-types --etymon-place-references --mlir-print-debuginfo \
// RUN:   --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @main.0
module attributes {py.inputs = [{name = "x", type = !py.object, word = 4}]} {
  func.func @main() {
    %a = py.variable : <"a">
    %b = py.variable : <"b">
    %x = py.input 0

    // An op's own reference goes after its last use, at its own location.
    // CHECK:      %[[MADE:.*]] = py.attribute "name"
    // CHECK-NEXT: py.store %[[A:.*]](%[[MADE]])
    // CHECK-NEXT: py.store %[[B:.*]](%[[MADE]])
    // CHECK-NEXT: py.release %[[MADE]] : !py.object loc("user.py":1:9)
    %0 = py.attribute "name"(%x) loc("user.py":1:9)
    py.store %a(%0) : <"a">
    py.store %b(%0) : <"b">

    // In `a, b = b, a` only the value whose variable is written first is retained.
    // CHECK-NEXT: %[[OLD_B:.*]] = py.load %[[B]]
    // CHECK-NEXT: %[[OLD_A:.*]] = py.load %[[A]]
    // CHECK-NEXT: py.retain %[[OLD_A]]
    // CHECK-NEXT: py.store %[[A]](%[[OLD_B]])
    // CHECK-NEXT: py.store %[[B]](%[[OLD_A]])
    // CHECK-NEXT: py.release %[[OLD_A]]
    // CHECK-NEXT: py.constant
    %1 = py.load %b : <"b">
    %2 = py.load %a : <"a">
    py.store %a(%1) : <"a">
    py.store %b(%2) : <"b">
    %none = py.constant(unit)
    py.return %none
  }
}
