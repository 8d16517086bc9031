// RUN: etymon-opt %s --split-input-file --etymon-verify-provenance --verify-diagnostics

// A plain location is no origin. Every such op is reported, in regions too.
func.func @none() {
  // expected-error @+1 {{op 0 ('arith.constant') has no origin}}
  %0 = arith.constant true
  // expected-error @+1 {{('scf.if') has no origin}}
  scf.if %0 {
    // expected-error @unknown {{op 1 ('arith.constant') has no origin}}
    %1 = arith.constant 1 : i32 loc(unknown)
  }
  return
}

// -----

// expected-error @unknown {{malformed provenance on op 0 ('arith.constant'): 'guess' is not a kind of origin}}
arith.constant 0 : i32 loc(fused<{etymon.origin = 1, kind = "guess"}>["a"])

// -----

// expected-error @unknown {{'node' is missing}}
arith.constant 0 : i32 loc(fused<{etymon.origin = 1, kind = "fx"}>["a"])

// -----

// expected-error @unknown {{'etymon.origin' must be an integer}}
arith.constant 0 : i32 loc(fused<{etymon.origin = "1", kind = "location"}>["a"])

// -----

// expected-error @unknown {{it must wrap exactly one location}}
arith.constant 0 : i32 loc(fused<{etymon.origin = 1, kind = "location"}>["a", "b"])

// -----

// expected-error @unknown {{'text' must hold one string for each frame}}
arith.constant 0 : i32 loc(fused<{etymon.origin = 1, kind = "location", text = ["x", "y"]}>["a.py":1:0])

// -----

// expected-error @unknown {{'library_frames' is not a count of its frames}}
arith.constant 0 : i32 loc(fused<{etymon.origin = 1, kind = "location", library_frames = -1}>["a.py":1:0])

// -----

// A sound primary origin does not excuse the others.
#a = loc(fused<{etymon.origin = 1, kind = "location"}>["a"])
// expected-error @unknown {{it has format version 9}}
arith.constant 0 : i32 loc(fused[#a, fused<{etymon.origin = 9, kind = "location"}>["b"]])

// -----

#a = loc(fused<{etymon.origin = 1, kind = "location"}>["a"])
// expected-error @unknown {{'shape' is missing}}
arith.constant 0 : i32 loc(fused<{etymon.value = 1}>[#a])

// -----

#a = loc(fused<{etymon.origin = 1, kind = "location"}>["a"])
// expected-error @unknown {{it has format version 2}}
arith.constant 0 : i32 loc(fused<{etymon.value = 2, shape = []}>[#a])

// -----

// Readers of a mark index with its fields, so they must make sense.
#a = loc(fused<{etymon.origin = 1, kind = "location"}>["a"])
// expected-error @unknown {{'permutation'}}
arith.constant dense<0> : tensor<2x2xi32> loc(fused<{etymon.value = 1, permutation = [5, 5], shape = [2, 2]}>[#a])

// -----

// expected-error @unknown {{('func.func'): in dead[0], 'origin' must be an origin}}
func.func @record() {
  return
} loc(fused<{etymon.record = 1, dead = [{origin = loc("a")}]}>["f"])

// -----

// expected-error @unknown {{it has format version 3}}
func.func @newer_record() {
  return
} loc(fused<{etymon.record = 3}>["f"])
