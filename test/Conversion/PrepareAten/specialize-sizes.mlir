// DEFINE: %{show} = --mlir-print-debuginfo --mlir-print-local-scope
// RUN: split-file %s %t
// RUN: etymon-opt %t/rows --etymon-specialize-sizes=shapes=6x2,3 %{show} | FileCheck %s
// RUN: etymon-opt %t/rows --etymon-specialize-sizes %{show} | FileCheck %s --check-prefix=EXAMPLE
// RUN: not etymon-opt %t/rows --etymon-specialize-sizes=shapes=18x2,9 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: not etymon-opt %t/rows --etymon-specialize-sizes=shapes=6x2,4 2>&1 | FileCheck %s --check-prefix=RELATED
// RUN: not etymon-opt %t/rows --etymon-specialize-sizes=shapes=10x2,5 2>&1 | FileCheck %s --check-prefix=GUARD
// RUN: not etymon-opt %t/zero --etymon-specialize-sizes 2>&1 | FileCheck %s --check-prefix=ZERO

// CHECK: func @main(%[[X:[^:]*]]: tensor<6x2xf32> {{.*}}: tensor<3xf32> {{.*}}) -> tensor<12xf32>
// CHECK-NEXT: %[[FLAT:.*]] = aten.op "aten.view.default"(%[[X]]) {self = #aten.operand<0>, size = [12]}
// CHECK-SAME: -> tensor<12xf32> loc("view")
// CHECK-NEXT: %[[SIN:.*]] = aten.op "aten.sin.default"(%[[FLAT]]) {{.*}} loc("sin")
// CHECK-NOT: aten.cos
// CHECK: return

// EXAMPLE: func @main({{.*}}) -> tensor<8xf32>
// EXAMPLE-NOT: aten.sin
// EXAMPLE: aten.op "aten.cos.default"{{.*}} loc("cos")

// RANGE: error: {{.*}} is 9, but {{.*}}8
// RELATED: error: {{.*}} is 6, but {{.*}}8
// GUARD: error: {{.*}}len(y) != 5
// ZERO: error: loc("view"): the sizes of aten.view.default cannot be computed for these inputs

//--- rows
#flat = #aten.expr<mul(4, s0)>
!t = tensor<?xf32>
func.func @main(
    %x: tensor<?x2xf32> {aten.example = [4, 2], aten.sizes = [#aten.expr<mul(2, s0)>, 2]} loc("x"),
    %y: !t {aten.example = [2], aten.sizes = [#aten.expr<s0>]} loc("y")) -> !t
    attributes {aten.symbols = {s0 = {min = 2, max = 8}},
                aten.guards = [{holds = #aten.expr<ne(s0, 5)>, text = "len(y) != 5"}]} {
  %0 = aten.op "aten.view.default"(%x) {self = #aten.operand<0>, size = [#flat]}
      attributes {aten.sizes = [[#flat]]} : (tensor<?x2xf32>) -> !t loc("view")
  %1 = aten.cond() -> (!t) {
    %2 = aten.op "aten.sin.default"(%0) {self = #aten.operand<0>}
        attributes {aten.sizes = [[#flat]]} : (!t) -> !t loc("sin")
    aten.yield %2 : !t
  } else {
    %2 = aten.op "aten.cos.default"(%0) {self = #aten.operand<0>}
        attributes {aten.sizes = [[#flat]]} : (!t) -> !t loc("cos")
    aten.yield %2 : !t
  } attributes {choice = #aten.expr<gt(s0, 2)>, aten.sizes = [[#flat]]} loc("cond")
  return %1 : !t
}

//--- zero
!t = tensor<?xf32>
func.func @main(%x: !t {aten.example = [4], aten.sizes = [#aten.expr<s0>]}) -> !t
    attributes {aten.symbols = {s0 = {}}, aten.guards = []} {
  %0 = aten.op "aten.view.default"(%x) {self = #aten.operand<0>, size = [-1]}
      attributes {aten.sizes = [[#aten.expr<floordiv(s0, 0)>]]} : (!t) -> !t loc("view")
  return %0 : !t
}
