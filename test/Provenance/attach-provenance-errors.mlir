// RUN: etymon-opt %s --split-input-file --etymon-attach-provenance --verify-diagnostics

// Each malformed op is reported, and the message names the field.
func.func @fields() {
  // expected-error @+1 {{malformed fx.meta on 'arith.constant': expected a dictionary}}
  %0 = arith.constant {fx.meta = "add"} 0 : i32
  // expected-error @+1 {{'name' is missing}}
  %1 = arith.constant {fx.meta = {}} 0 : i32
  // expected-error @+1 {{'name' is empty}}
  %2 = arith.constant {fx.meta = {name = ""}} 0 : i32
  // expected-error @+1 {{'name' must be a string}}
  %3 = arith.constant {fx.meta = {name = 3}} 0 : i32
  // expected-error @+1 {{'stack_trace' must be a string}}
  %4 = arith.constant {fx.meta = {name = "a", stack_trace = ["File"]}} 0 : i32
  // expected-error @+1 {{'torch_fn' must hold two strings}}
  %5 = arith.constant {fx.meta = {name = "a", torch_fn = ["add"]}} 0 : i32
  // expected-error @+1 {{'torch_fn' must hold only strings}}
  %6 = arith.constant {fx.meta = {name = "a", torch_fn = ["add", 1]}} 0 : i32
  // expected-error @+1 {{'nn_module_stack' must be an array}}
  %7 = arith.constant {fx.meta = {name = "a", nn_module_stack = {}}} 0 : i32
  // expected-error @+1 {{in nn_module_stack[1], 'path' is missing}}
  %8 = arith.constant {fx.meta = {name = "a", nn_module_stack = [{path = ""}, {key = "k"}]}} 0 : i32
  // expected-error @+1 {{in from_node[0], in from_node[0], 'graph_id' must be an integer}}
  %9 = arith.constant {fx.meta = {name = "a", from_node = [{from_node = [{graph_id = "1"}]}]}} 0 : i32
  // expected-error @+1 {{'graph_id' must be an integer}}
  %10 = arith.constant {fx.meta = {name = "a", from_node = [{graph_id = 99999999999999999999 : i128}]}} 0 : i32
  return
}

// -----

// expected-error @+1 {{malformed FX metadata: in fx.removed, 'name' is missing}}
func.func @removed() attributes {fx.removed = [{target = "aten.cos.default"}]} {
  return
}

// -----

// expected-error @+1 {{malformed FX metadata: 'fx.libraries' must be an array}}
func.func @libraries() attributes {fx.libraries = "/src/torch/"} {
  return
}

// -----

// An origin of a later format is refused, and not wrapped in another.
// expected-error @unknown {{it has format version 2, and the newest that this Etymon reads is 1}}
func.func @newer() {
  %0 = arith.constant 0 : i32 loc(fused<{etymon.origin = 2, kind = "fx", node = "a"}>["a"])
  return
}

// -----

// expected-error @+1 {{malformed FX metadata: in fx.elided, 'name' is missing}}
func.func @elided() attributes {fx.elided = [{target = "aten.dropout.default"}]} {
  return
}
