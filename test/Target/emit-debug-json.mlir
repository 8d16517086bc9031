// RUN: etymon-opt %s --etymon-attach-provenance --etymon-emit-debug-json=output=%t.json -o /dev/null
// RUN: FileCheck %s --strict-whitespace --match-full-lines < %t.json
// RUN: etymon-opt %s --etymon-attach-provenance --etymon-emit-debug-json=output=- -o /dev/null | diff %t.json -

// RUN: rm -f %t.unused
// RUN: etymon-opt %s --etymon-attach-provenance --etymon-emit-debug-json='mode=tosa output=%t.unused' \
// RUN:   | sed 's/\\22/"/g' | FileCheck %s --check-prefix=TOSA --implicit-check-not=tosa_info
// RUN: not ls %t.unused

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "tosa.const"() <{values = dense<1.0> : tensor<4xf32>}> : () -> tensor<4xf32> loc("one")
  %1 = tosa.add %x, %0 {fx.meta = {
    name = "add", target = "aten.add.Tensor", torch_fn = ["add_1", "method.add"],
    nn_module_stack = [{key = "self_b", path = "b", class = "Block"}],
    from_node = [{name = "add_0", target = "add", pass_name = "Export", action = "create", graph_id = 5000000000}],
    stack_trace = "File \"a \"b\"\\é.py\", line 3, in forward\n    return f(x)\n  File \"\FF.py\", line 8, in f\n    x + 1"
  }} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %2 = tosa.abs %1 : (tensor<4xf32>) -> tensor<4xf32> loc(fused["first", "second"])
  return %2 : tensor<4xf32>
}

// The other tools read this layout, so it is checked line by line. A constant
// has no event, but counts in the op's name. A byte that is not UTF-8 becomes
// the replacement character.
//      CHECK:[
// CHECK-NEXT:    {
// CHECK-NEXT:        "event_id": 0,
// CHECK-NEXT:        "aten_info": {
// CHECK-NEXT:            "node_name": "add",
// CHECK-NEXT:            "operator_name": "aten.add.Tensor"
// CHECK-NEXT:        },
// CHECK-NEXT:        "tosa_info": {
// CHECK-NEXT:            "node_name": "add_1",
// CHECK-NEXT:            "operator_name": "Op.ADD",
// CHECK-NEXT:            "operator_id": 15
// CHECK-NEXT:        },
// CHECK-NEXT:        "torch_info": {
// CHECK-NEXT:            "stack_trace": [
// CHECK-NEXT:                "File \"a \"b\"\\é.py\", line 3, in forward",
// CHECK-NEXT:                "    return f(x)",
// CHECK-NEXT:                "  File \"�.py\", line 8, in f",
// CHECK-NEXT:                "    x + 1"
// CHECK-NEXT:            ],
// CHECK-NEXT:            "node_trace": [
// CHECK-NEXT:                {
// CHECK-NEXT:                    "name": "add_0",
// CHECK-NEXT:                    "target": "add",
// CHECK-NEXT:                    "graph_id": 5000000000,
// CHECK-NEXT:                    "pass_name": "Export",
// CHECK-NEXT:                    "action": "create",
// CHECK-NEXT:                    "parent_graph_id": -1
// CHECK-NEXT:                }
// CHECK-NEXT:            ],
// CHECK-NEXT:            "nn_module_stack": {
// CHECK-NEXT:                "self_b": [
// CHECK-NEXT:                    "b",
// CHECK-NEXT:                    "Block"
// CHECK-NEXT:                ]
// CHECK-NEXT:            },
// CHECK-NEXT:            "torch_fn": [
// CHECK-NEXT:                "add_1",
// CHECK-NEXT:                "method.add"
// CHECK-NEXT:            ]
// CHECK-NEXT:        }
// CHECK-NEXT:    },

// Missing facts get ExecuTorch's placeholders. The event is the primary
// origin's, and the others follow under `also_from`.
// CHECK-NEXT:    {
// CHECK-NEXT:        "event_id": 1,
// CHECK-NEXT:        "aten_info": {
// CHECK-NEXT:            "node_name": "first",
//      CHECK:            "stack_trace": [
// CHECK-NEXT:                "No stack trace available"
// CHECK-NEXT:            ],
// CHECK-NEXT:            "node_trace": "No node trace available.",
// CHECK-NEXT:            "nn_module_stack": "No module stack trace available",
// CHECK-NEXT:            "torch_fn": "No torch_fn available"
// CHECK-NEXT:        },
// CHECK-NEXT:        "also_from": [
// CHECK-NEXT:            {
// CHECK-NEXT:                "aten_info": {
// CHECK-NEXT:                    "node_name": "second",
//      CHECK:            }
// CHECK-NEXT:        ]
// CHECK-NEXT:    }
// CHECK-NEXT:]

// In TOSA mode each event is one line on its op, and no file is written.
// TOSA: tosa.const
// TOSA-NOT: event_id
// TOSA: tosa.add {{.*}}"{"event_id":0,"aten_info":{"node_name":"add","operator_name":"aten.add.Tensor"},"torch_info":{
// TOSA-NEXT: tosa.abs {{.*}}"{"event_id":1,{{.*}}"also_from":[{"aten_info":{"node_name":"second"
