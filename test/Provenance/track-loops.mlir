// DEFINE: %{opt} = etymon-opt %s --etymon-track --etymon-attach-provenance --mlir-print-debuginfo --mlir-print-local-scope
// DEFINE: %{short} = sed -Ef %S/../Inputs/short-origins.sed
// DEFINE: %{check} = FileCheck %s --implicit-check-not=dead

// An op that is hoisted takes its origin along, and nothing else.
// RUN: %{opt} --loop-invariant-code-motion | %{short} | %{check} --check-prefix=HOISTED
// HOISTED: math.sin {{.*}} loc(<sin>)
// HOISTED-NEXT: affine.for
// HOISTED-NEXT: arith.addf {{.*}} loc(<sum>)
// HOISTED: } loc(<for>)

// Each copy of a body has the body's origins. The last takes the loop's place.
// RUN: %{opt} --etymon-tracked='pipeline={func.func(affine-loop-unroll{%if mlir-22 %{unroll-factor=-1%} %else %{unroll-full%}},cse)}' \
// RUN:   | %{short} | %{check} --check-prefix=UNROLLED
// UNROLLED: math.sin {{.*}} loc(<sin>)
// UNROLLED-NEXT: arith.addf {{.*}} loc(<sum>)
// UNROLLED-NEXT: arith.addf {{.*}} loc(fused[<sum>, <for>])
// UNROLLED-NEXT: math.exp {{.*}} loc(<user>)

// The counter and the branches are the loop's work, down to the LLVM dialect.
// RUN: %{opt} --lower-affine --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts --etymon-audit-strict \
// RUN:   | %{short} | %{check} --check-prefix=LLVM
// LLVM: llvm.icmp {{.*}} loc(<for>)
// LLVM-NEXT: llvm.cond_br {{.*}} loc(<for>)
// LLVM: llvm.intr.sin{{.*}} loc(<sin>)
// LLVM-NEXT: llvm.fadd {{.*}} loc(<sum>)
// LLVM-NEXT: llvm.add {{.*}} loc(<for>)
// LLVM-NEXT: llvm.br {{.*}} loc(<for>)
// LLVM: llvm.intr.exp{{.*}} loc(<user>)
// LLVM-NEXT: llvm.return {{.*}} loc("end")

func.func @f(%x: f32) -> f32 {
  %0 = affine.for %i = 0 to 2 iter_args(%a = %x) -> f32 {
    %2 = math.sin %x : f32 loc("sin")
    %3 = arith.addf %a, %2 : f32 loc("sum")
    affine.yield %3 : f32
  } loc("for")
  %1 = math.exp %0 : f32 loc("user")
  return %1 : f32 loc("end")
}
