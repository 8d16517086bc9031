// RUN: etymon-opt %s --etymon-capture-pipeline --etymon-debug-pipeline='mode=json output=%t.json' -o /dev/null
// RUN: FileCheck %s < %t.json
// RUN: etymon-opt %s --etymon-capture-pipeline --etymon-debug-pipeline=mode=tosa | FileCheck %s --check-prefix=TOSA

// Two equal nodes give one event, with both lines.
// CHECK: "event_id": 0,
// CHECK: "operator_name": "Op.ABS",
// CHECK: "File \"net.py\", line 1, in forward"
// CHECK: "also_from"
// CHECK: "File \"net.py\", line 2, in forward"
// CHECK-NOT: event_id
// TOSA: tosa.abs {{.*}}event_id{{.*}}line 1{{.*}}also_from{{.*}}line 2

// Origins are verified first, and a failure writes no file.
// RUN: rm -f %t.none
// RUN: not etymon-opt %s --etymon-convert-aten-to-tosa --etymon-debug-pipeline=output=%t.none 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: not ls %t.none
// ERROR: error: op 0 ('tosa.abs') has no origin

!t = tensor<4xf32>

func.func @main(%x: !t) -> (!t, !t) {
  %0 = aten.op "aten.abs.default"(%x) {self = #aten.operand<0>}
      attributes {fx.meta = {name = "a", stack_trace = "File \"net.py\", line 1, in forward"}} : (!t) -> !t
  %1 = aten.op "aten.abs.default"(%x) {self = #aten.operand<0>}
      attributes {fx.meta = {name = "b", stack_trace = "File \"net.py\", line 2, in forward"}} : (!t) -> !t
  return %0, %1 : !t, !t
}
