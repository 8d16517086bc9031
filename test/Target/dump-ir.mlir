// Missing folders are made. The file has locations, whatever the flags of the
// run, and parses back.
// RUN: rm -rf %t
// RUN: etymon-opt %s --etymon-dump-ir=output=%t/new/dump.mlir --canonicalize -o /dev/null
// RUN: mlir-opt %t/new/dump.mlir --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// CHECK: arith.constant 7 : i32 loc("unused")

// By default it goes to the standard output.
// RUN: etymon-opt %s --etymon-dump-ir -o /dev/null | diff %t/new/dump.mlir -

// RUN: not etymon-opt %s --etymon-dump-ir=output=%t/new/dump.mlir/inside.mlir 2>&1 | FileCheck %s --check-prefix=ERROR
// ERROR: error: {{.*}}dump.mlir

func.func @f() {
  %0 = arith.constant 7 : i32 loc("unused")
  return
}
