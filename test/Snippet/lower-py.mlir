// RUN: etymon-opt %s --etymon-infer-types --etymon-place-references --etymon-lower-py \
// RUN:   --split-input-file --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// Numbers need nothing of the host. The notes give each check its line and column.
// CHECK: snippet.notes = {{.*}}sites = {{\[\[}}0, 4, 8,{{.*}} uses_objects = false
// CHECK-NOT: etymon_host
// CHECK: snippet.add {{.*}} site 1 : i64 loc("user.py":4:8)
// CHECK-NOT: etymon_host
// CHECK: @etymon_main
module attributes {py.inputs = [{name = "n", type = !py.int, word = 4}]} {
  func.func @main() {
    %n = py.input 0
    %0 = py.operator "+"(%n, %n) loc("user.py":4:8)
    %none = py.constant(unit)
    py.return %none
  }
}

// -----

// CHECK: snippet.notes
// CHECK: snippet.add %{{[^ ]*}}, %{{[^ ]*}} : i64
module attributes {py.inputs = [{name = "n", type = !py.int, word = 4}]} {
  func.func @main() attributes {py.unchecked} {
    %n = py.input 0
    %0 = py.operator "+"(%n, %n)
    %none = py.constant(unit)
    py.return %none
  }
}

// -----

// An object goes to the host, and its failure to the block's `unwind`.
// CHECK: snippet.notes = {constants = ["text:size"]{{.*}} uses_objects = true
// CHECK-DAG: snippet.try 1,
// CHECK-DAG: llvm.call @etymon_host_catch
// CHECK-DAG: llvm.call @etymon_host_release_all
// CHECK-DAG: llvm.call @etymon_host_get_attribute{{.*}} loc("user.py":2:5)
// CHECK-DAG: snippet.fail_unless {{.*}} {handler = 1 : i64} loc("user.py":2:5)
module attributes {py.inputs = [{name = "x", type = !py.object, word = 4}]} {
  func.func @main() {
    %none = py.constant(unit)
    py.jump ^body
  ^body:
    %x = py.input 0
    %0 = py.attribute "size"(%x) loc("user.py":2:5)
    py.jump ^done unwind ^handler
  ^handler:
    %1 = py.intrinsic "catch"()
    py.jump ^done
  ^done:
    py.return %none
  }
}

// -----

// With C's rules, a float scales each part, and a product that is all NaN is mended.
// CHECK: snippet.notes
// CHECK-COUNT-6: arith.mulf
// CHECK-NOT: arith.mulf
// CHECK: llvm.call @etymon_mend_complex{{.*}} loc("user.py":3:1)
module attributes {py.complex_of_c, py.inputs = [
    {name = "z", type = !py.complex, word = 4}, {name = "x", type = !py.float, word = 8}]} {
  func.func @main() {
    %z = py.input 0
    %x = py.input 1
    %0 = py.operator "*"(%z, %x) loc("user.py":2:1)
    %1 = py.operator "*"(%0, %z) loc("user.py":3:1)
    py.return %1
  }
}
