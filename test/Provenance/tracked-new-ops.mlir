// DEFINE: %{opt} = etymon-opt %s --etymon-attach-provenance --mlir-print-debuginfo --mlir-print-local-scope
// DEFINE: %{short} = sed -Ef %S/../Inputs/short-origins.sed

// The body of a named op is built without locations. Its ops take the origin of
// the op that they sit in.
// RUN: %{opt} --etymon-tracked='pipeline={func.func(tosa-to-linalg-named,linalg-generalize-named-ops)}' --etymon-verify-provenance \
// RUN:   | %{short} | FileCheck %s --check-prefix=BODY
// BODY: arith.mulf {{.*}} loc(<product>)
// BODY-NEXT: arith.addf {{.*}} loc(<product>)

// The view of a buffer is built without a location. It takes the origin of an
// op that it feeds, and so does its offset.
// RUN: %if full-build %{ %{opt} --etymon-tracked=pipeline=etymon-outline-kernels --etymon-tracked=pipeline=etymon-plan-memory \
// RUN:   | %{short} | FileCheck %s --check-prefix=FEEDS %}
// FEEDS-LABEL: func @main
// FEEDS-NEXT: arith.constant 0 : index loc(<product>)
// FEEDS-NEXT: memref.view {{.*}} loc(<product>)
// FEEDS-NEXT: call
// FEEDS-NEXT: arith.constant 0 : index loc(<sin>)

!t = tensor<1x2x2xf32>

func.func @main(%x: !t) -> !t {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32> loc("product")
  %0 = tosa.matmul %x, %x, %zero, %zero : (!t, !t, tensor<1xf32>, tensor<1xf32>) -> !t loc("product")
  %1 = tosa.sin %0 : (!t) -> !t loc("sin")
  return %1 : !t
}
