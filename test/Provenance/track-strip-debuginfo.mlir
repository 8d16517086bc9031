// Stripping locations is no loss to repair: nothing of the source may be left.

// DEFINE: %{run} = etymon-opt %s --mlir-print-debuginfo --mlir-print-local-scope
// DEFINE: %{bare} = FileCheck %s --implicit-check-not=secret.py --implicit-check-not=etymon.

// RUN: %{run} --etymon-track --strip-debuginfo | %{bare}
// RUN: %{run} --etymon-track --etymon-attach-provenance --canonicalize --symbol-dce --strip-debuginfo --cse | %{bare}
// RUN: %{run} --etymon-track \
// RUN:   --pass-pipeline='builtin.module(etymon-attach-provenance,canonicalize,symbol-dce,func.func(strip-debuginfo))' | %{bare}
// RUN: %{run} --pass-pipeline='builtin.module(etymon-attach-provenance,etymon-tracked{pipeline="canonicalize,strip-debuginfo"})' | %{bare}
// RUN: %{run} --etymon-track --etymon-attach-provenance --composite-fixed-point-pass='pipeline=strip-debuginfo' | %{bare}

// Without the pass, the record has the lines that are dead.
// RUN: %{run} --etymon-track --etymon-attach-provenance --canonicalize --symbol-dce | FileCheck %s --check-prefix=KEPT
// KEPT: "secret.py":3:0{{.*}}etymon.record

// CHECK: tosa.abs {{.*}} loc(unknown)
func.func @main(%x: tensor<2xf32> loc("secret.py":1:0)) -> tensor<2xf32> {
  %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32> loc("secret.py":2:0)
  %dead = tosa.exp %x : (tensor<2xf32>) -> tensor<2xf32> loc("secret.py":3:0)
  return %0 : tensor<2xf32> loc("secret.py":4:0)
} loc("secret.py":1:0)

func.func private @unused(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.log %x : (tensor<2xf32>) -> tensor<2xf32> loc("secret.py":7:0)
  return %0 : tensor<2xf32>
}
