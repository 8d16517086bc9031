// RUN: rm -rf %t && mkdir %t
// RUN: etymon-opt %s --etymon-capture-pipeline=dump-dir=%t/stages --mlir-print-debuginfo --mlir-print-local-scope -o %t/out.mlir
// RUN: sed -Ef %S/../Inputs/short-origins.sed %t/out.mlir | FileCheck %s --implicit-check-not=aten.

// Stock tools validate the output and keep its locations, and a second process
// writes the same bytes.
// RUN: mlir-opt %t/out.mlir --tosa-validate=strict-op-spec-alignment --mlir-print-debuginfo --mlir-print-local-scope | diff %t/out.mlir -
// RUN: etymon-opt %s --etymon-capture-pipeline --mlir-print-debuginfo --mlir-print-local-scope | diff %t/out.mlir -

// Each stage is a numbered file, and the first one reproduces the run.
// RUN: ls %t/stages | FileCheck %s --check-prefix=STAGES
// RUN: etymon-opt %t/stages/00-input.mlir --etymon-capture-pipeline --mlir-print-debuginfo --mlir-print-local-scope | diff %t/out.mlir -
// STAGES: 00-input.mlir
// STAGES-NEXT: 01-attach-provenance.mlir
// STAGES-NEXT: 02-convert-aten-to-tosa.mlir
// STAGES: {{[0-9]+}}-output.mlir

// CHECK: tosa.target_env = {{.*}} "1.1.draft"{{.*}} extensions = [int16, int64, bf16, variable, controlflow]

!t = tensor<4xf32>

// Equal nodes become one op that holds both values. A node that nothing uses is
// recorded, and is on no op.
// CHECK-LABEL: func @merged
// CHECK-NEXT: tosa.abs {{.*}} loc(fused[value<a>{shape = [4]}, value<b>{shape = [4]}])
// CHECK-NEXT: tosa.add {{.*}} loc(value<sum>{shape = [4]})
// CHECK-NEXT: return
// CHECK-NEXT: } loc(fused<{dead = [{origin = loc(<unused>), pass = "etymon-convert-aten-to-tosa"}]
func.func @merged(%x: !t) -> !t {
  %a = aten.op "aten.abs.default"(%x) {self = #aten.operand<0>} : (!t) -> !t loc("a")
  %b = aten.op "aten.abs.default"(%x) {self = #aten.operand<0>} : (!t) -> !t loc("b")
  %unused = aten.op "aten.cos.default"(%a) {self = #aten.operand<0>} : (!t) -> !t loc("unused")
  %sum = aten.op "aten.add.Tensor"(%a, %b) {self = #aten.operand<0>, other = #aten.operand<1>} : (!t, !t) -> !t loc("sum")
  return %sum : !t
}

// Nodes that do nothing between an input and an output still get an op.
// CHECK-LABEL: func @nothing_left
// CHECK-NEXT: tosa.identity %arg0
// CHECK-DAG: <clone>
// CHECK-DAG: <plus>
// CHECK: return
// CHECK-NOT: dead
func.func @nothing_left(%x: !t) -> !t {
  %0 = aten.op "aten.clone.default"(%x) {self = #aten.operand<0>} : (!t) -> !t loc("clone")
  %1 = aten.op "aten.add.Scalar"(%0) {self = #aten.operand<0>, other = 0} : (!t) -> !t loc("plus")
  return %1 : !t
}

// Each output gets only the nodes on its own path.
// CHECK-LABEL: func @two_paths
// CHECK-NEXT: tosa.identity %arg0 {{.*}} loc({{(value)?}}<left>{{[^<]*$}}
// CHECK-NEXT: tosa.identity %arg1 {{.*}} loc({{(value)?}}<right>{{[^<]*$}}
func.func @two_paths(%x: !t, %y: !t) -> (!t, !t) {
  %0 = aten.op "aten.clone.default"(%x) {self = #aten.operand<0>} : (!t) -> !t loc("left")
  %1 = aten.op "aten.clone.default"(%y) {self = #aten.operand<0>} : (!t) -> !t loc("right")
  return %0, %1 : !t, !t
}

// Clean-up drops the negation in `!=`. The comparison that is left holds the
// opposite of the node's value, so it must not get the mark.
// CHECK-LABEL: func @negation_absorbed
// CHECK: tosa.equal {{.*}} loc(<ne>)
// CHECK: tosa.select {{.*}}value<where>{shape = [4]}
func.func @negation_absorbed(%x: !t, %y: !t) -> !t {
  %0 = aten.op "aten.ne.Tensor"(%x, %y) {self = #aten.operand<0>, other = #aten.operand<1>} : (!t, !t) -> tensor<4xi1> loc("ne")
  %1 = aten.op "aten.where.self"(%0) {condition = #aten.operand<0>, self = 1.0, other = 2.0} : (tensor<4xi1>) -> !t loc("where")
  return %1 : !t
}
