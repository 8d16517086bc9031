// RUN: etymon-opt %s --etymon-select-entry=entry=decode | FileCheck %s --implicit-check-not=func.func
// RUN: etymon-opt %s --etymon-codegen-pipeline=entry=decode | FileCheck %s --check-prefix=LLVM
// RUN: not etymon-opt %s --etymon-select-entry=entry=encode 2>&1 | FileCheck %s --check-prefix=MISSING

// The named function wins over `main`, even if it is private.
// CHECK: func.func @main(%arg0: tensor<3xi1>
// LLVM: llvm.func @etymon_main(
// MISSING: error: no entry function: none is named 'encode'; name one of 'main', 'decode'
func.func @main(%x: tensor<?xf64>) {
  return
}
func.func private @decode(%x: tensor<3xi1>) -> tensor<3xi1> {
  %0 = tosa.logical_not %x : (tensor<3xi1>) -> tensor<3xi1>
  return %0 : tensor<3xi1>
}
