// RUN: etymon-opt %s --etymon-attach-provenance --mlir-print-debuginfo --mlir-print-local-scope -o %t.once
// RUN: FileCheck %s --implicit-check-not=fx.meta --implicit-check-not=fx.removed --implicit-check-not=fx.libraries < %t.once

// A second run changes nothing.
// RUN: etymon-opt %t.once --etymon-attach-provenance --mlir-print-debuginfo --mlir-print-local-scope | diff %t.once -

// Origins are builtin locations, so stock tools keep them, in bytecode too.
// RUN: mlir-opt %t.once --emit-bytecode | mlir-opt --mlir-print-debuginfo --mlir-print-local-scope | diff %t.once -

// Every field is kept. The frames become a chain of call sites, innermost
// first, and the graph is named after the function.
// CHECK-LABEL: func @all_fields
// CHECK: tosa.abs
// CHECK-SAME: loc(fused<{call = 0 : i64, etymon.origin = 1 : i64,
// CHECK-SAME: from_node = [{action = "create", graph_id = 7 : i64, name = "abs_0", parent_graph_id = -1 : i64, pass_name = "Export", target = "abs"}],
// CHECK-SAME: graph = "all_fields", kind = "fx",
// CHECK-SAME: modules = [{class = "Net", key = "self", path = ""}, {class = "Gate", key = "self_gate", path = "gate"}],
// CHECK-SAME: node = "abs_1", target = "aten.abs.default",
// CHECK-SAME: text = ["return self.gate(x)", "y = x.abs()"],
// CHECK-SAME: torch_fn = ["abs_1", "method.abs"]}>
// CHECK-SAME: ["abs_1"(callsite("run"("gate.py":4:0) at "forward"("net.py":12:0)))])
func.func @all_fields(%x: tensor<f32>) -> tensor<f32> {
  %0 = tosa.abs %x {fx.meta = {
    name = "abs_1", op = "call_function", target = "aten.abs.default",
    torch_fn = ["abs_1", "method.abs"],
    nn_module_stack = [{key = "self", path = "", class = "Net"},
                       {key = "self_gate", path = "gate", class = "Gate"}],
    from_node = [{name = "abs_0", target = "abs", pass_name = "Export", action = "create", graph_id = 7}],
    stack_trace = "File \"net.py\", line 12, in forward\n    return self.gate(x)\n  File \"gate.py\", line 4, in run\n    y = x.abs()"
  }} : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// A missing fact stays missing: it comes neither from the op before nor from
// the op's old location.
// CHECK-LABEL: func @missing_fields
// CHECK: tosa.abs {{.*}}"net.py":3:0
// CHECK-NEXT: tosa.exp {{.*}} loc(fused<{etymon.origin = 1 : i64, graph = "missing_fields", kind = "fx", node = "bare"}>["bare"])
func.func @missing_fields(%x: tensor<f32>) -> tensor<f32> {
  %0 = tosa.abs %x {fx.meta = {name = "full", stack_trace = "File \"net.py\", line 3, in forward"}} : (tensor<f32>) -> tensor<f32>
  %1 = tosa.exp %0 {fx.meta = {name = "bare"}} : (tensor<f32>) -> tensor<f32> loc("old.py":9:1)
  return %1 : tensor<f32>
}

// A placeholder is a parameter, which belongs to no one call of its module.
// CHECK-LABEL: func @parameter
// CHECK: tosa.const
// CHECK-SAME: loc(fused<{etymon.origin = 1 : i64, graph = "exported", kind = "parameter", modules = [{key = "fc@1", path = "fc"}], node = "p_bias", target = "fc.bias"}>["p_bias"])
func.func @parameter() -> tensor<f32> {
  %0 = "tosa.const"() <{values = dense<1.0> : tensor<f32>}> {fx.meta = {
    name = "p_bias", op = "placeholder", target = "fc.bias", graph = "exported",
    nn_module_stack = [{key = "fc@1", path = "fc"}]}} : () -> tensor<f32>
  return %0 : tensor<f32>
}

// The key of the innermost module tells its calls apart.
// CHECK-LABEL: func @calls
// CHECK: tosa.abs {{.*}}{call = 2 : i64,
// CHECK: tosa.exp {{.*}}{call = 0 : i64,
func.func @calls(%x: tensor<f32>) -> tensor<f32> {
  %0 = tosa.abs %x {fx.meta = {name = "a", nn_module_stack = [{key = "fc@2", path = "fc"}]}} : (tensor<f32>) -> tensor<f32>
  %1 = tosa.exp %0 {fx.meta = {name = "b", nn_module_stack = [{key = "net@1", path = "net"}, {key = "e@mail", path = "net.e"}]}} : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// The tree of sources is flattened depth first, the last source first.
// CHECK-LABEL: func @from_node
// CHECK: from_node = [{graph_id = 5000000000 : i64, name = "second", parent_graph_id = -1 : i64},
// CHECK-SAME: {graph_id = 3 : i64, name = "inner", parent_graph_id = 5000000000 : i64},
// CHECK-SAME: {graph_id = 1 : i64, name = "first", parent_graph_id = -1 : i64}]
func.func @from_node(%x: tensor<f32>) -> tensor<f32> {
  %0 = tosa.abs %x {fx.meta = {name = "a", from_node = [
    {name = "first", graph_id = 1},
    {name = "second", graph_id = 5000000000, from_node = [{name = "inner", graph_id = 3}]}
  ]}} : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// Only the first line under a header is source. Carets, the rest of a long
// statement and a trace with no header give nothing.
// CHECK-LABEL: func @traces
// CHECK: tosa.abs {{.*}} text = ["y = f(x,", "", "x.abs()"]}>
// CHECK-SAME: ["a"(callsite("g"("c.py":3:0) at callsite("<lambda>"("<string>":2:0) at "forward"("a.py":1:0))))])
// CHECK: tosa.exp {{.*}} node = "b"}>["b"])
func.func @traces(%x: tensor<f32>) -> tensor<f32> {
  %0 = tosa.abs %x {fx.meta = {name = "a", stack_trace = "  File \"a.py\", line 1, in forward\n    y = f(x,\n        ^^^^\n      z)\n  File \"<string>\", line 2, in <lambda>\n  File \"c.py\", line 3, in g\n    x.abs()\n    ~~~~~^^\n"}} : (tensor<f32>) -> tensor<f32>
  %1 = tosa.exp %0 {fx.meta = {name = "b", stack_trace = "not a trace\nFile \"a.py\", line ten"}} : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// Python does not escape the path in a header.
// CHECK-LABEL: func @odd_file_names
// CHECK: tosa.abs {{.*}}("C:\\my \22models\22\\caf\C3\A9.py":7:0)
// CHECK: tosa.exp {{.*}}("a\22, line 1, in b.py":8:0)
func.func @odd_file_names(%x: tensor<f32>) -> tensor<f32> {
  %0 = tosa.abs %x {fx.meta = {name = "a", stack_trace = "File \"C:\\my \"models\"\\café.py\", line 7, in forward"}} : (tensor<f32>) -> tensor<f32>
  %1 = tosa.exp %0 {fx.meta = {name = "b", stack_trace = "File \"a\", line 1, in b.py\", line 8, in forward"}} : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// Library frames are counted from the inside, up to the user's first frame.
// An installed torch is a library wherever it is; torchvision is not.
// CHECK-LABEL: func @library_frames
// CHECK: tosa.abs {{.*}} library_frames = 2 : i64,
// CHECK: tosa.exp {{.*}} kind = "fx", node = "b",
func.func @library_frames(%x: tensor<f32>) -> tensor<f32> attributes {fx.libraries = ["/src/torch/"]} {
  %0 = tosa.abs %x {fx.meta = {name = "a", stack_trace = "File \"/src/torch/module.py\", line 1\nFile \"net.py\", line 2\nFile \"/src/torch/conv.py\", line 3\nFile \"/env/site-packages/torch/ops.py\", line 4"}} : (tensor<f32>) -> tensor<f32>
  %1 = tosa.exp %0 {fx.meta = {name = "b", stack_trace = "File \"/env/site-packages/torchvision/resnet.py\", line 1"}} : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// Other locations are adopted as they are. Each part of a plain fusion is an
// origin of its own; a fusion with metadata is someone's unit and stays whole.
// CHECK-LABEL: func @adoption
// CHECK-NEXT: tosa.abs {{.*}} loc(fused<[[PLAIN:{etymon.origin = 1 : i64, kind = "location"}]]>["a.py":1:2])
// CHECK-NEXT: tosa.abs {{.*}} loc(fused<{etymon.origin = 1 : i64, kind = "location", node = "n"}>["n"("a.py":3:4)])
// CHECK-NEXT: tosa.abs {{.*}} loc(fused<[[PLAIN]]>[callsite("in.py":1:0 at "out.py":2:0)])
// CHECK-NEXT: tosa.abs {{.*}} loc(fused[fused<[[PLAIN]]>["a.py":5:0], fused<[[PLAIN]]>["b.py":6:0]])
// CHECK-NEXT: tosa.abs {{.*}} loc(fused<[[PLAIN]]>[fused<"tag">["a.py":5:0, "b.py":6:0]])
// CHECK-NEXT: tosa.abs {{.*}} loc(unknown)
// CHECK-NEXT: return {{.*}} loc("end")
// CHECK-NEXT: } loc("function")
func.func @adoption(%x: tensor<f32>) -> tensor<f32> {
  %0 = tosa.abs %x : (tensor<f32>) -> tensor<f32> loc("a.py":1:2)
  %1 = tosa.abs %0 : (tensor<f32>) -> tensor<f32> loc("n"("a.py":3:4))
  %2 = tosa.abs %1 : (tensor<f32>) -> tensor<f32> loc(callsite("in.py":1:0 at "out.py":2:0))
  %3 = tosa.abs %2 : (tensor<f32>) -> tensor<f32> loc(fused["a.py":5:0, "b.py":6:0])
  %4 = tosa.abs %3 : (tensor<f32>) -> tensor<f32> loc(fused<"tag">["a.py":5:0, "b.py":6:0])
  %5 = tosa.abs %4 : (tensor<f32>) -> tensor<f32> loc(unknown)
  return %5 : tensor<f32> loc("end")
} loc("function")

// Nodes that the front end removed are recorded as dead, each once.
// CHECK-LABEL: func @removed
// CHECK: } loc(fused<{dead = [{origin = loc(fused<{etymon.origin = 1 : i64, graph = "removed", kind = "fx", node = "cos"}>["cos"]), pass = "decomposition"}], etymon.record = 1 : i64}>["function"])
func.func @removed() attributes {fx.removed = [{name = "cos"}, {name = "cos"}]} {
  return
} loc("function")

// Live nodes that it found to do nothing are in the history, and are not dead.
// CHECK-LABEL: func @elided() {
// CHECK: } loc(fused<{etymon.record = 1 : i64, history = [{into = [loc(unknown)], kind = "folded", origins = [loc(fused<{etymon.origin = 1 : i64, graph = "elided", kind = "fx", node = "dropout"}>["dropout"])], pass = "decomposition"}]}>["function"])
func.func @elided() attributes {fx.elided = [{name = "dropout"}]} {
  return
} loc("function")
