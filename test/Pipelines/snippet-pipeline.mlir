// RUN: etymon-opt %s --etymon-snippet-pipeline | mlir-translate --mlir-to-llvmir | FileCheck %s

// CHECK-LABEL: define double @ratio
// CHECK: call void @etymon_stop
// CHECK: fdiv double
// CHECK: call double @etymon_divide
func.func @ratio(%a: i64, %b: i64) -> f64 {
  %0 = snippet.div %a, %b site 1 : i64
  return %0 : f64
}
