// DEFINE: %{lower} = --cse --convert-to-llvm --mlir-print-debuginfo
// DEFINE: %{scope} = --ensure-debug-info-scope-on-llvm-func
// DEFINE: %{check} = mlir-translate --mlir-to-llvmir | FileCheck %s --implicit-check-not='line: 0'

// MLIR translates a fusion of two lines to line 0. A merged op has the line of
// its primary origin instead, and the same holds for plain locations.
// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance %{lower} %{scope} | %{check}
// RUN: etymon-opt %s --etymon-track %{lower} %{scope} | %{check}

// A stock tool may add the scopes.
// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance %{lower} | mlir-opt %{scope} --mlir-print-debuginfo | %{check}

// The passes that lower need not be tracked.
// RUN: etymon-opt %s --etymon-attach-provenance --etymon-tracked=pipeline=cse %{lower} %{scope} | %{check}

// CHECK: fmul {{.*}} !dbg ![[MERGED:[0-9]+]]
// CHECK-NEXT: fadd {{.*}} !dbg ![[SUM:[0-9]+]]
// CHECK: ![[MERGED]] = !DILocation(line: 4, column: 8,
// CHECK: ![[SUM]] = !DILocation(line: 6, column: 8,

// The op still has both origins.
// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance %{lower} %{scope} --etymon-audit-strict --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=BOTH
// BOTH: llvm.fmul {{.*}} node = "a"{{.*}} node = "b"

func.func @f(%x: f32) -> f32 {
  %0 = arith.mulf %x, %x : f32 loc("a"("net.py":4:8))
  %1 = arith.mulf %x, %x : f32 loc("b"("net.py":5:8))
  %2 = arith.addf %0, %1 : f32 loc("sum"("net.py":6:8))
  return %2 : f32 loc("net.py":7:8)
} loc("net.py":3:0)
