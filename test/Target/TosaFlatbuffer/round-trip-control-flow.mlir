// RUN: etymon-translate --export-tosa %s -o %t.tosa
// RUN: etymon-translate --import-tosa %t.tosa --locations=false -o %t.mlir
// RUN: etymon-opt %s | grep . | diff - %t.mlir
// RUN: etymon-translate --import-tosa %t.tosa | etymon-opt --etymon-verify-provenance

// RUN: etymon-translate --export-tosa %s -o %t.bare.tosa --debug-json=%t.json
// RUN: etymon-translate --import-tosa %t.bare.tosa --debug-json=%t.json --locations=false \
// RUN:   | diff - %t.mlir

// Nested regions and variables come back as they were.

tosa.variable @unset : tensor<2xf32>
tosa.variable @total = dense<[1.0, 2.0]> : tensor<2xf32>

func.func @main(%count: tensor<i32>, %x: tensor<2xf32>) -> tensor<2xf32> {
  tosa.variable_write @unset, %x : tensor<2xf32>
  %0:2 = tosa.while_loop (%i = %count, %y = %x)
      : (tensor<i32>, tensor<2xf32>) -> (tensor<i32>, tensor<2xf32>) {
    %zero = "tosa.const"() {values = dense<0> : tensor<i32>} : () -> tensor<i32>
    %more = tosa.greater %i, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %kept = tosa.identity %y : (tensor<2xf32>) -> tensor<2xf32>
    tosa.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>, %y: tensor<2xf32>):
    %one = "tosa.const"() {values = dense<1> : tensor<i32>} : () -> tensor<i32>
    %last = tosa.equal %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %next = tosa.cond_if %last (%z = %y) : tensor<i1> (tensor<2xf32>) -> tensor<2xf32> {
    ^bb0(%z: tensor<2xf32>):
      %total = tosa.variable_read @total : tensor<2xf32>
      %sum = tosa.add %z, %total : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      tosa.variable_write @total, %sum : tensor<2xf32>
      tosa.yield %sum : tensor<2xf32>
    } else {
    ^bb0(%z: tensor<2xf32>):
      %twice = tosa.add %z, %z : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      tosa.yield %twice : tensor<2xf32>
    }
    %fewer = tosa.sub %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %fewer, %next : tensor<i32>, tensor<2xf32>
  }
  return %0#1 : tensor<2xf32>
}
