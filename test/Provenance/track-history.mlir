// DEFINE: %{opt} = etymon-opt %s --etymon-track --etymon-attach-provenance --mlir-print-debuginfo --mlir-print-local-scope
// DEFINE: %{short} = sed -Ef %S/../Inputs/short-origins.sed
// RUN: %{opt} --cse --canonicalize | %{short} | FileCheck %s

// Another action handler costs the names of patterns, and nothing else.
// RUN: %{opt} --cse --canonicalize --mlir-debug-counter=unused-skip=1 | %{short} | FileCheck %s --check-prefix=UNNAMED
// UNNAMED: {into = [loc(<outer>)], kind = "absorbed", op = "clamp", origins = [loc(<inner>)], pass = "canonicalize"}

!t = tensor<2xf32>

// Moves that are alike share an entry, and earlier passes come first.
// CHECK-LABEL: func @two_passes
// CHECK: history = [{into = [loc(<a>), loc(<a>)], kind = "merged", op = "abs", origins = [loc(<b>), loc(<c>)], pass = "cse"},
// CHECK-SAME: {into = [loc(<a>)], kind = "folded", op = "cast", origins = [loc(<copy>)], pass = "canonicalize"}]
func.func @two_passes(%x: !t) -> (!t, !t, !t) {
  %0 = tosa.abs %x : (!t) -> !t loc("a")
  %1 = tosa.abs %x : (!t) -> !t loc("b")
  %2 = tosa.abs %x : (!t) -> !t loc("c")
  %3 = tosa.cast %2 : (!t) -> !t loc("copy")
  return %0, %1, %3 : !t, !t, !t
}

// A pattern that built an op is named, and not for a fold next to it.
// CHECK-LABEL: func @pattern
// CHECK-DAG: {into = [loc(<outer>)], kind = "absorbed", op = "clamp", origins = [loc(<inner>)], pass = "canonicalize", pattern = "ClampClampOptimization"}
// CHECK-DAG: {into = [loc(<sin>)], kind = "folded", op = "cast", origins = [loc(<copy>)], pass = "canonicalize"}
func.func @pattern(%x: !t) -> !t {
  %0 = tosa.sin %x : (!t) -> !t loc("sin")
  %1 = tosa.cast %0 : (!t) -> !t loc("copy")
  %2 = tosa.clamp %1 {min_val = 0.0 : f32, max_val = 9.0 : f32} : (!t) -> !t loc("inner")
  %3 = tosa.clamp %2 {min_val = -1.0 : f32, max_val = 6.0 : f32} : (!t) -> !t loc("outer")
  return %3 : !t
}

// A function in which nothing moved has no record.
// CHECK-LABEL: func @untouched
// CHECK: return
// CHECK-NEXT: } loc("f")
func.func @untouched(%x: !t) -> !t {
  %0 = tosa.sin %x : (!t) -> !t loc("sin")
  return %0 : !t
} loc("f")
