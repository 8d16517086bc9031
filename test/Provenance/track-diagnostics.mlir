// DEFINE: %{remark} = --transform-preload-library=transform-library-paths=%S/Inputs/remark-at-sines.mlir \
// DEFINE:     --transform-interpreter --mlir-print-op-on-diagnostic=false -o /dev/null

// A diagnostic points at the line that it points at without tracking.
// RUN: mlir-opt %s --cse --canonicalize %{remark} 2> %t.stock
// RUN: FileCheck %s --input-file=%t.stock
// RUN: etymon-opt %s --etymon-track --cse --canonicalize %{remark} 2>&1 | diff %t.stock -
// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance --cse --canonicalize %{remark} 2>&1 | diff %t.stock -

// So does that of a stock tool that reads the result.
// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance --cse --canonicalize --mlir-print-debuginfo \
// RUN:   | mlir-opt %{remark} 2>&1 | diff %t.stock -

// CHECK: net.py:4:8: remark: a sine
func.func @merged(%x: f32) -> (f32, f32) {
  %0 = math.sin %x : f32 loc("a"("net.py":4:8))
  %1 = math.sin %x : f32 loc("b"("net.py":5:8))
  return %0, %1 : f32, f32
}

// CSE keeps the first twin, though only the second was used.
// CHECK: net.py:14:8: remark: a sine
func.func @unused_twin(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("spare"("net.py":14:8))
  %1 = math.cos %0 : f32 loc("user"("net.py":15:8))
  %2 = math.sin %x : f32 loc("used"("net.py":16:8))
  return %2 : f32
}

// The ops that were folded into this one come from earlier lines.
// CHECK: net.py:26:8: remark: a sine
func.func @folded(%x: f32) -> f32 {
  %0 = arith.negf %x : f32 loc("n1"("net.py":24:8))
  %1 = arith.negf %0 : f32 loc("n2"("net.py":25:8))
  %2 = math.sin %1 : f32 loc("sin"("net.py":26:8))
  return %2 : f32
}
