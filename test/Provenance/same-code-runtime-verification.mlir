// This pass prints the location of an op into the message of its check.
// RUN: mlir-opt %s --generate-runtime-verification -o %t.stock
// RUN: FileCheck %s --input-file=%t.stock
// CHECK: cf.assert {{.*}}Location: loc(\22net.py\22:4:8)"
// CHECK: cf.assert {{.*}}Location: loc(\22load\22(\22net.py\22:5:8))"
// CHECK: cf.assert {{.*}}Location: loc(callsite(\22lib.py\22:6:8 at \22net.py\22:7:8))"

// Neither origins nor tracking change the messages.
// RUN: etymon-opt %s --etymon-attach-provenance --generate-runtime-verification | diff %t.stock -
// RUN: etymon-opt %s --etymon-track --generate-runtime-verification | diff %t.stock -
// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance --generate-runtime-verification | diff %t.stock -
// RUN: etymon-opt %s --etymon-attach-provenance --etymon-tracked=pipeline=generate-runtime-verification | diff %t.stock -

// The pass sees plain locations, but the ops that it builds get the origins.
// RUN: etymon-opt %s --etymon-attach-provenance --generate-runtime-verification --etymon-verify-provenance -o /dev/null

func.func @f(%m: memref<?xf32>, %i: index) -> (f32, f32, f32) {
  %0 = memref.load %m[%i] : memref<?xf32> loc("net.py":4:8)
  %1 = memref.load %m[%i] : memref<?xf32> loc("load"("net.py":5:8))
  %2 = memref.load %m[%i] : memref<?xf32> loc(callsite("lib.py":6:8 at "net.py":7:8))
  return %0, %1, %2 : f32, f32, f32
}
