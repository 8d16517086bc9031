// etymon-opt has its own driver, and must behave as mlir-opt does.

// RUN: etymon-opt --show-dialects | FileCheck %s --check-prefixes=DIALECTS%if full-build %{,OURS%}
// DIALECTS: Available Dialects: {{.*}}arith,
// OURS-SAME: aten,
// DIALECTS-SAME: tosa

// RUN: etymon-opt --list-passes | FileCheck %s --check-prefix=PASSES
// PASSES-DAG: --canonicalize
// PASSES-DAG: --etymon-tracked

// The standard input is read, and the output is mlir-opt's.
// RUN: mlir-opt --cse --mlir-print-debuginfo < %s > %t.stock
// RUN: etymon-opt --cse --mlir-print-debuginfo < %s | diff %t.stock -

// RUN: not etymon-opt %t.missing 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: cannot open input file

// A run that fails leaves the output file as it was.
// RUN: echo precious > %t.out
// RUN: not etymon-opt %s --etymon-verify-provenance -o %t.out
// RUN: echo precious | diff - %t.out

// Bytecode keeps the origins and the record, for stock tools too.
// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance --cse --emit-bytecode -o %t.mlirbc
// RUN: mlir-opt %t.mlirbc --mlir-print-debuginfo --mlir-print-local-scope | sed -Ef %S/../Inputs/short-origins.sed \
// RUN:   | FileCheck %s --check-prefix=BYTECODE
// BYTECODE: math.sin {{.*}} loc(fused[<a>, <b>])
// BYTECODE: history = [{into = [loc(<a>)], kind = "merged"

// The passes inside etymon-tracked are timed and dumped under their own names.
// RUN: etymon-opt %s --etymon-tracked='pipeline={cse,func.func(canonicalize)}' --mlir-timing 2>&1 | FileCheck %s --check-prefix=TIMING
// TIMING: Execution time report
// TIMING: CSE
// TIMING: Canonicalizer
// RUN: etymon-opt %s --etymon-tracked='pipeline={cse,func.func(canonicalize)}' --mlir-print-ir-after-all --mlir-disable-threading \
// RUN:     2>&1 | FileCheck %s --check-prefix=DUMP
// DUMP: IR Dump After CSE
// DUMP: IR Dump After Canonicalizer

// A dump shows the locations as they are after the repair.
// RUN: etymon-opt %s --etymon-track --cse --mlir-print-ir-after=cse --mlir-print-debuginfo --mlir-print-local-scope -o /dev/null \
// RUN:     2>&1 | FileCheck %s --check-prefix=REPAIRED
// RUN: etymon-opt %s --etymon-tracked=pipeline=cse --mlir-print-ir-after=cse --mlir-print-debuginfo --mlir-print-local-scope -o /dev/null \
// RUN:     2>&1 | FileCheck %s --check-prefix=REPAIRED
// REPAIRED: math.sin {{.*}} loc(fused["a", "b"])

// A pipeline that is printed can be run again.
// RUN: etymon-opt %s --etymon-tracked='pipeline={cse,func.func(canonicalize{top-down=false})}' --dump-pass-pipeline \
// RUN:     --mlir-print-debuginfo -o %t.first 2> %t.pipeline
// RUN: sed '1s/.*/--pass-pipeline=/' %t.pipeline | tr -d '\n' | xargs -0 etymon-opt %s --mlir-print-debuginfo | diff %t.first -

func.func @f(%x: f32) -> (f32, f32) {
  %0 = math.sin %x : f32 loc("a")
  %1 = math.sin %x : f32 loc("b")
  return %0, %1 : f32, f32
}
