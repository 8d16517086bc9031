// DEFINE: %{opt} = etymon-opt %s --etymon-attach-provenance --mlir-print-debuginfo

// The report has every pass, and names what was lost. Dead code is no loss.
// RUN: %{opt} --cse --canonicalize --etymon-audit=%t.json -o %t.audited 2> %t.summary
// RUN: FileCheck %s --input-file=%t.json --check-prefix=JSON --match-full-lines
// JSON:      {
// JSON-NEXT:   "version": 1,
// JSON-NEXT:   "passes": [
// JSON-NEXT:     {
// JSON-NEXT:       "pass": "etymon-attach-provenance",
// JSON-NEXT:       "anchor": "builtin.module",
// JSON-NEXT:       "lost": [],
// JSON-NEXT:       "without_origin": [],
// JSON-NEXT:       "dead": [],
// JSON-NEXT:       "undecided": [],
// JSON-NEXT:       "unchecked": null
// JSON-NEXT:     },
// JSON-NEXT:     {
// JSON-NEXT:       "pass": "cse",
// JSON-NEXT:       "anchor": "builtin.module",
// JSON-NEXT:       "lost": [
// JSON-NEXT:         {
// JSON-NEXT:           "node": "abs_b",
// JSON-NEXT:           "graph": "main",
// JSON-NEXT:           "kind": "fx",
// JSON-NEXT:           "target": "aten.abs.default",
// JSON-NEXT:           "module": "head",
// JSON-NEXT:           "file": "net.py",
// JSON-NEXT:           "line": 5,
// JSON-NEXT:           "op": "tosa.abs",
// JSON-NEXT:           "function": "main",
// JSON-NEXT:           "pattern": null,
// JSON-NEXT:           "transform": null,
// JSON-NEXT:           "new": true
// JSON-NEXT:         }
// JSON-NEXT:       ],
// JSON-NEXT:       "without_origin": [],
// JSON-NEXT:       "dead": [
// JSON-NEXT:         {
// JSON-NEXT:           "node": "spare",
// JSON:                "reason": "its op had no path to an output"
// JSON-NEXT:         }
// JSON-NEXT:       ],
// JSON:            "pass": "canonicalize",
// JSON-NEXT:       "anchor": "builtin.module",
// JSON-NEXT:       "lost": [],
// JSON-NEXT:       "without_origin": [],
// JSON-NEXT:       "dead": [],

// RUN: FileCheck %s --input-file=%t.summary --check-prefix=SUMMARY --match-full-lines --implicit-check-not=spare
// SUMMARY:      etymon audit: findings in 1 of 3 passes
// SUMMARY-NEXT:   2. cse lost 1 origin and left 0 ops without one
// SUMMARY-NEXT:     lost: abs_b (aten.abs.default, module head, net.py:5), from tosa.abs in @main

// The audit changes nothing, not even a location.
// RUN: %{opt} --cse --canonicalize | diff - %t.audited

// Strictly, a finding fails the run. With tracking there is none.
// RUN: not %{opt} --cse --canonicalize --etymon-audit-strict 2>&1 > /dev/null | diff - %t.summary
// RUN: %{opt} --cse --canonicalize --etymon-audit-strict --etymon-track 2>&1 | FileCheck %s --check-prefix=CLEAN
// CLEAN: etymon audit: no findings in 3 passes

// Only the pass that is not tracked is blamed.
// RUN: %{opt} --etymon-tracked=pipeline=cse --strip-debuginfo --etymon-audit=%t.json 2>&1 > /dev/null \
// RUN:   | FileCheck %s --check-prefix=STRIPPED
// STRIPPED:      findings in 1 of
// STRIPPED-NEXT:   strip-debuginfo lost 3 origins and left 2 ops without one
// STRIPPED-DAG:      lost: abs_a
// STRIPPED-DAG:      lost: abs_b
// STRIPPED-DAG:      lost: sum
// STRIPPED-DAG:      no origin: tosa.abs in @main
// STRIPPED-DAG:      no origin: tosa.add in @main

!t = tensor<2xf32>

func.func @main(%x: !t) -> !t {
  %0 = tosa.abs %x {fx.meta = {name = "abs_a"}} : (!t) -> !t
  %1 = tosa.abs %x {fx.meta = {
    name = "abs_b", target = "aten.abs.default", stack_trace = "File \"net.py\", line 5, in forward",
    nn_module_stack = [{key = "L__self__head", path = "head", class = "net.Head"}]}} : (!t) -> !t
  %2 = tosa.abs %x {fx.meta = {name = "spare"}} : (!t) -> !t
  %3 = tosa.add %0, %1 {fx.meta = {name = "sum"}} : (!t, !t) -> !t
  return %3 : !t
}
