// This lowering puts the file, line and name of a location into the code.
// RUN: mlir-opt %s --convert-gpu-to-nvvm -o %t.stock
// RUN: FileCheck %s --input-file=%t.stock
// CHECK-DAG: @assert_file_{{.*}}("net.py\00")
// CHECK-DAG: @assert_file_{{.*}}("lib.py\00")
// CHECK-DAG: @assert_func_{{.*}}("guard\00")
// CHECK-DAG: @assert_func_{{.*}}("inner\00")

// Neither origins nor tracking change that code.
// RUN: etymon-opt %s --etymon-attach-provenance --convert-gpu-to-nvvm | diff %t.stock -
// RUN: etymon-opt %s --etymon-track --convert-gpu-to-nvvm | diff %t.stock -
// RUN: etymon-opt %s --etymon-track --etymon-attach-provenance --convert-gpu-to-nvvm | diff %t.stock -
// RUN: etymon-opt %s --etymon-attach-provenance --etymon-tracked='pipeline=gpu.module(convert-gpu-to-nvvm)' | diff %t.stock -

// Nor do origins that an earlier run attached.
// RUN: etymon-opt %s --etymon-attach-provenance --mlir-print-debuginfo | etymon-opt --convert-gpu-to-nvvm | diff %t.stock -

gpu.module @kernels {
  gpu.func @check(%ok: i1) kernel {
    cf.assert %ok, "a line" loc("net.py":4:8)
    cf.assert %ok, "a named line" loc("guard"("net.py":5:8))
    cf.assert %ok, "a call site" loc(callsite("inner"("lib.py":6:8) at "outer"("net.py":7:8)))
    cf.assert %ok, "a name" loc("bare")
    cf.assert %ok, "nothing" loc(unknown)
    gpu.return
  }
}
