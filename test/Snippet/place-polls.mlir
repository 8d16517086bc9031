// RUN: etymon-opt %s --etymon-infer-types --etymon-place-polls --mlir-print-debuginfo \
// RUN:   --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @main.0
// CHECK-SAME: py.long
module attributes {py.inputs = [{name = "n", type = !py.int, word = 4},
                                {name = "flag", type = !py.bool, word = 7},
                                {name = "f", type = !py.object, word = 10}]} {
  func.func @main() {
    %n = py.input 0
    %flag = py.input 1
    %range = py.known "builtins.range"
    %0 = py.call ""(%range, %n)
    // A counted loop has no poll in its body, so that it can be vectorised.
    // CHECK: py.intrinsic "iter"({{.*}}) {polls = "strips"}
    // CHECK-NOT: py.poll
    // CHECK: py.for {{.*}} {unlocks}
    %loop = py.intrinsic "iter"(%0)
    py.jump ^counted
  ^counted:
    py.for %loop, ^item, ^between
  ^item:
    %1 = py.intrinsic "item"(%loop)
    py.jump ^counted
  ^between:
    // CHECK: py.lock
    py.jump ^native
  ^native:
    // CHECK: py.poll 1 unlocks loc("user.py":3:1)
    py.branch %flag, ^native, ^after loc("user.py":3:1)
  ^after:
    // CHECK: py.lock
    py.jump ^objects
  ^objects:
    // A loop with an object keeps the GIL.
    // CHECK: py.poll 256 loc("user.py":5:1)
    // CHECK-NOT: py.lock
    %f = py.input 2
    %2 = py.call ""(%f)
    py.branch %flag, ^objects, ^done loc("user.py":5:1)
  ^done:
    %none = py.constant(unit)
    py.return %none
  }
}
