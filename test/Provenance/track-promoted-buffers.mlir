// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance --mem2reg --etymon-audit-strict \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --implicit-check-not='dead ='

// A value reaches its reader through a buffer whose address lies in another. No step is dead.
// CHECK-LABEL: func @indirect
// CHECK-NEXT: math.exp %arg0 {{.*}}node = "fill"
func.func @indirect(%x: f32) -> f32 {
  %cell = memref.alloca() : memref<f32> loc("cell")
  %pointer = memref.alloca() : memref<memref<f32>> loc("pointer")
  memref.store %x, %cell[] : memref<f32> loc("fill")
  memref.store %cell, %pointer[] : memref<memref<f32>> loc("point")
  %found = memref.load %pointer[] : memref<memref<f32>> loc("follow")
  %value = memref.load %found[] : memref<f32> loc("read")
  %0 = math.exp %value : f32 loc("exp")
  return %0 : f32
}
