// RUN: etymon-opt %s --etymon-attach-provenance --mlir-print-debuginfo -o %t.mlir
// RUN: etymon-translate --export-tosa %t.mlir -o %t.tosa
// RUN: etymon-translate --import-tosa %t.tosa \
// RUN:   | etymon-opt --etymon-verify-provenance --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefixes=CHECK,TEXT

// RUN: etymon-translate --export-tosa %t.mlir -o %t.bare.tosa --debug-json=%t.json
// RUN: not grep net.py %t.bare.tosa
// RUN: FileCheck %s --check-prefix=JSON < %t.json
// RUN: etymon-translate --import-tosa %t.bare.tosa --debug-json=%t.json \
// RUN:   | etymon-opt --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// The same input gives the same bytes, also through pipes.
// RUN: etymon-translate --export-tosa < %t.mlir | cmp - %t.tosa

// TEXT: tosa.const{{.*}}"net.py":3:0
// CHECK: tosa.add{{.*}}node = "plus"{{.*}}"net.py":4:0
// CHECK: tosa.tanh{{.*}}node = "squash"{{.*}}"net.py":5:0
// JSON: "node_name": "add_1"
// JSON: "node_name": "tanh_2"
func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {
  %one = "tosa.const"() {values = dense<1.0> : tensor<1xf32>}
      : () -> tensor<1xf32> loc("one"("net.py":3:0))
  %0 = tosa.add %x, %one : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32> loc("plus"("net.py":4:0))
  %1 = tosa.tanh %0 : (tensor<1xf32>) -> tensor<1xf32> loc("squash"("net.py":5:0))
  return %1 : tensor<1xf32>
}
