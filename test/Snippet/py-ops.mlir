// RUN: etymon-opt %s --split-input-file --verify-diagnostics | etymon-opt --split-input-file \
// RUN:   | FileCheck %s

// Types are left out while they are all `!py.any`.
// CHECK-LABEL: @untyped
func.func @untyped() {
  // CHECK: %[[X:.*]] = py.variable : <"x">
  %x = py.variable : <"x">
  // CHECK: %[[N:.*]] = py.input 0{{ *$}}
  %n = py.input 0
  // CHECK: %[[CALL:.*]] = py.call "get"(%[[N]], %[[N]]) {keywords = ["key"]}{{ *$}}
  %0 = py.call "get"(%n, %n) {keywords = ["key"]}
  // CHECK: py.store %[[X]](%[[CALL]]) : <"x">{{ *$}}
  py.store %x(%0) : <"x">
  // CHECK: py.branch %[[N]], ^bb1, ^bb1 unwind ^bb2
  py.branch %n, ^rest, ^rest unwind ^handler
^rest:
  py.return %n
^handler:
  py.unreachable
}

// CHECK-LABEL: @types
// CHECK-SAME: !py.array<torch float32, 2, readonly, strided>
// CHECK-SAME: !py.list<3, !py.element<numpy uint8>>
// CHECK-SAME: !py.union<!py.float, !py.record<"tuple", !py.int, !py.object>>
func.func private @types(!py.array<torch float32, 2, readonly, strided>,
                         !py.list<3, !py.element<numpy uint8>>,
                         !py.union<!py.float, !py.record<"tuple", !py.int, !py.object>>)

// -----

// expected-error @+1 {{expected a source and a dtype}}
func.func private @unknown(!py.element<numpy float7>)
