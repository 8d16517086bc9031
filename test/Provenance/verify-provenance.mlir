// RUN: etymon-opt %s --etymon-verify-provenance --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -Ef %S/../Inputs/short-origins.sed | FileCheck %s

#a = loc(fused<{etymon.origin = 1, kind = "location", node = "a"}>["a"])
#b = loc(fused<{etymon.origin = 1, kind = "location", node = "b"}>["b"])

// An origin counts wherever another pass has put it, and no location changes.
// The function and its terminator need none.
// CHECK-LABEL: func @wrapped
// CHECK-NEXT: loc(<a>)
// CHECK-NEXT: loc(fused["other", <a>, <b>])
// CHECK-NEXT: loc(callsite(<a> at "caller"))
// CHECK-NEXT: loc("renamed"(<b>))
// CHECK-NEXT: loc(value<a>{shape = []})
// CHECK-NEXT: return loc(unknown)
func.func @wrapped() {
  %0 = arith.constant 0 : i32 loc(#a)
  %1 = arith.constant 1 : i32 loc(fused["other", #a, #b])
  %2 = arith.constant 2 : i32 loc(callsite(#a at "caller"))
  %3 = arith.constant 3 : i32 loc("renamed"(#b))
  %4 = arith.constant 4 : i32 loc(fused<{etymon.value = 1, shape = []}>[#a])
  return loc(unknown)
} loc(unknown)
