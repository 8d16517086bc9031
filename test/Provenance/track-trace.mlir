// DEFINE: %{opt} = etymon-opt %s --etymon-attach-provenance --mlir-print-debuginfo

// The trace says why each op is gone, and where its origin went. The flag
// turns tracking on.
// RUN: %{opt} --etymon-track-trace --canonicalize --cse -o %t.traced 2> %t.trace
// RUN: FileCheck %s --input-file=%t.trace --match-full-lines --strict-whitespace --implicit-check-not='{{[a-z]}}'
//      CHECK:canonicalize on builtin.module:
// CHECK-NEXT:  math.tan [spare]: it was dead before the pass
// CHECK-NEXT:    spare is recorded as dead
// CHECK-NEXT:  tosa.clamp [wide]: its user no longer reads it, and so does its work (ClampClampOptimization)
// CHECK-NEXT:    wide goes to tosa.clamp [narrow]
// CHECK-NEXT:  tosa.clamp [narrow]: its users read {{.*}} instead
// CHECK-NEXT:  memref.copy [copy]: no op does its work any more
// CHECK-NEXT:    copy is recorded as dead
// CHECK-NEXT:cse on builtin.module:
// CHECK-NEXT:  math.sin [net.py:7]: its users read an equal op instead
// CHECK-NEXT:    net.py:7 goes to math.sin [first]

// It changes nothing, and there is none unless it is asked for.
// RUN: %{opt} --etymon-track --canonicalize --cse 2>&1 | diff %t.traced -
// RUN: %{opt} --etymon-tracked='pipeline={canonicalize,cse}' 2>&1 | diff %t.traced -

// The pass has it as an option.
// RUN: %{opt} --etymon-tracked='trace pipeline={canonicalize,cse}' 2>&1 > /dev/null | diff %t.trace -

// A nested pass is named with its function. Where it removes nothing, it is silent.
// RUN: %{opt} --etymon-tracked='trace pipeline=func.func(cse)' 2>&1 > /dev/null \
// RUN:   | FileCheck %s --check-prefix=NESTED --implicit-check-not=' on '
// NESTED: cse on func.func @twins:

func.func @twins(%x: f32) -> (f32, f32) {
  %0 = math.tan %x : f32 loc("spare")
  %1 = math.sin %x : f32 loc("first")
  %2 = math.sin %x : f32 loc("net.py":7:8)
  return %1, %2 : f32, f32
}

func.func @clamps(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.clamp %x {min_val = 0.0 : f32, max_val = 9.0 : f32} : (tensor<4xf32>) -> tensor<4xf32> loc("wide")
  %1 = tosa.clamp %0 {min_val = 1.0 : f32, max_val = 6.0 : f32} : (tensor<4xf32>) -> tensor<4xf32> loc("narrow")
  return %1 : tensor<4xf32>
}

func.func @copy(%m: memref<4xf32>) {
  memref.copy %m, %m : memref<4xf32> to memref<4xf32> loc("copy")
  return
}
