// DEFINE: %{opt} = mlir-opt %s --load-pass-plugin=%plugin --mlir-print-debuginfo --mlir-print-local-scope
// DEFINE: %{short} = sed -Ef %S/../Inputs/short-origins.sed

// RUN: %{opt} --pass-pipeline='builtin.module(etymon-attach-provenance,etymon-tracked{pipeline="canonicalize,cse"})' \
// RUN:   | %{short} | FileCheck %s

// Loading it both ways is harmless.
// RUN: %{opt} --load-dialect-plugin=%plugin --pass-pipeline='builtin.module(etymon-attach-provenance,etymon-tracked{pipeline="canonicalize,cse"})' \
// RUN:   | %{short} | FileCheck %s

// The same passes lose origins when they are not tracked.
// RUN: %{opt} --pass-pipeline='builtin.module(etymon-attach-provenance,canonicalize,cse)' \
// RUN:   | %{short} | FileCheck %s --check-prefix=PLAIN --implicit-check-not='<b>' --implicit-check-not='<unused>'

// The audit names the pass that lost them.
// RUN: %{opt} --pass-pipeline='builtin.module(etymon-attach-provenance,etymon-audited{pipeline=cse output=%t.json})' -o /dev/null
// RUN: FileCheck %s --check-prefix=AUDIT < %t.json
// AUDIT: "pass": "cse"
// AUDIT: "lost"
// AUDIT: "node": "b"

!t = tensor<2x3xf32>

// CHECK-LABEL: func @merged
// CHECK-NEXT: tosa.abs {{.*}} loc(fused[<a>, <b>])
// CHECK-NEXT: tosa.add {{.*}} loc(<sum>)
// CHECK-NEXT: return
// CHECK-NEXT: } loc({{.*}}dead = [{origin = loc(<unused>), pass = "canonicalize{{[^"]*}}"}]
// PLAIN: tosa.abs {{.*}} loc(<a>)
func.func @merged(%x: !t) -> !t {
  %a = tosa.abs %x : (!t) -> !t loc("a")
  %b = tosa.abs %x : (!t) -> !t loc("b")
  %unused = tosa.cos %a : (!t) -> !t loc("unused")
  %sum = tosa.add %a, %b : (!t, !t) -> !t loc("sum")
  return %sum : !t
}

// CHECK-LABEL: func @folded
// CHECK-NEXT: arith.muli {{.*}} loc(fused[<square>, <first>])
// CHECK-NEXT: return
// PLAIN: arith.muli {{.*}} loc(<square>)
func.func @folded(%x: i32) -> i32 {
  %square = arith.muli %x, %x : i32 loc("square")
  %first = arith.andi %square, %square : i32 loc("first")
  return %first : i32
}
