// RUN: etymon-opt %s | etymon-opt | FileCheck %s

// CHECK-LABEL: @ops
func.func @ops(%i: i64, %x: f64, %ok: i1) {
  // CHECK: snippet.add %{{.*}}, %{{.*}} site 1 : i64
  %0 = snippet.add %i, %i site 1 : i64
  // CHECK: snippet.floordiv %{{[^ ]*}}, %{{[^ ]*}} : f64
  %1 = snippet.floordiv %x, %x : f64
  // CHECK: snippet.div %{{.*}} site 2 : i64
  %2 = snippet.div %i, %i site 2 : i64
  // CHECK: snippet.math "pow"(%{{.*}}, %{{.*}}) overflows site 3
  %3 = snippet.math "pow"(%x, %2) overflows site 3
  // CHECK: snippet.check %{{.*}}(%{{.*}}, %{{.*}}) site 4
  snippet.check %ok(%i, %0) site 4
  // CHECK: snippet.check_stack %{{.*}} site -5
  snippet.check_stack %i site -5
  // CHECK: snippet.reference %{{.*}} by -1
  snippet.reference %i by -1
  return
}
