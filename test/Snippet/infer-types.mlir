// RUN: etymon-opt %s --etymon-infer-types --split-input-file --verify-diagnostics \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// s = 0
// while n: s += 0.5
// The variable keeps both types where paths meet, and ops keep their locations.
// CHECK-LABEL: func.func @main.0
// CHECK: py.load {{.*}} -> !py.union<!py.float, !py.int>
// CHECK: py.operator "+="{{.*}} -> !py.float loc("user.py":2:10)
module attributes {py.inputs = [{name = "n", type = !py.bool, word = 4}]} {
  func.func @main() {
    %s = py.variable : <"s">
    %zero = py.constant(0)
    py.store %s(%zero) : <"s">
    py.jump ^test
  ^test:
    %n = py.input 0
    py.branch %n, ^body, ^done
  ^body:
    %old = py.load %s : <"s">
    %half = py.constant(0.5)
    %new = py.operator "+="(%old, %half) loc("user.py":2:10)
    py.store %s(%new) : <"s">
    py.jump ^test
  ^done:
    %none = py.constant(unit)
    py.return %none
  }
}

// -----

// A function is copied for each type that it is called with.
// CHECK-LABEL: func.func @main.0
// CHECK-DAG: py.call {{.*}} !py.int -> !py.int
// CHECK-DAG: py.call {{.*}} !py.float -> !py.float
// CHECK-DAG: func.func @twice.{{.}}(%arg0: !py.int {{.*}}) -> !py.int
// CHECK-DAG: func.func @twice.{{.}}(%arg0: !py.float {{.*}}) -> !py.float
module attributes {py.inputs = []} {
  func.func @main() {
    %f = py.closure "twice"()
    %int = py.constant(1)
    %float = py.constant(1.0)
    %0 = py.call ""(%f, %int)
    %1 = py.call ""(%f, %float)
    %none = py.constant(unit)
    py.return %none
  }
  func.func @twice(%x: !py.any) attributes {py.parameters = ["x"], py.defaults = [],
                                            py.positions = array<i64: 0, 1>} {
    %0 = py.operator "+"(%x, %x)
    py.return %0
  }
}

// -----

// Only the list that an object gets is an object.
// CHECK-LABEL: func.func @main.0
// CHECK: py.build "list"{{.*}} -> !py.list<{{.*}}, !py.int>
// CHECK: py.build "list"{{.*}} objects = "the list is needed as an object: print() has no native form"
// CHECK: py.call {{.*}} objects = "print() has no native form"{{.*}} -> !py.object
module attributes {py.inputs = []} {
  func.func @main() {
    %one = py.constant(1)
    %kept = py.build "list"(%one)
    %shown = py.build "list"(%one)
    %print = py.known "builtins.print"
    %0 = py.call ""(%print, %shown)
    %none = py.constant(unit)
    py.return %none
  }
}

// -----

module attributes {py.inputs = []} {
  func.func @main() attributes {py.no_objects} {
    %print = py.known "builtins.print"
    // expected-error @+1 {{print() has no native form, and the option 'objects' is off}}
    %0 = py.call ""(%print)
    %none = py.constant(unit)
    py.return %none
  }
}

// -----

module attributes {py.inputs = []} {
  func.func @main() {
    // expected-error @+1 {{belongs to a later stage}}
    py.poll 1
    py.unreachable
  }
}

// -----

module attributes {py.inputs = []} {
  // expected-error @+1 {{must take its values with py.input}}
  func.func @main(%x: !py.any) {
    py.return %x
  }
}
