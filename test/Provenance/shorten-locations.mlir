// DEFINE: %{print} = --mlir-print-debuginfo --mlir-print-local-scope
// RUN: rm -rf %t && mkdir %t

// Each location of an op or a block argument becomes a name. Equal ones share
// it, and an unknown one stays.
// RUN: etymon-opt %s --etymon-shorten-locations=origins=%t/origins.mlir %{print} -o %t/short.mlir
// RUN: FileCheck %s --input-file=%t/short.mlir --implicit-check-not=etymon
// CHECK:      func @f(%arg0: tensor<4xf32> loc("[[P:~[a-z]{3}]]2"))
// CHECK-NEXT:   tosa.abs {{.*}} loc("[[P]]4")
// CHECK-NEXT:   tosa.exp {{.*}} loc("[[P]]5")
// CHECK-NEXT:   tosa.log {{.*}} loc("[[P]]5")
// CHECK-NEXT:   tosa.sin {{.*}} loc(unknown)
// CHECK-NEXT:   cf.br {{.*}} loc("[[P]]6")
// CHECK-NEXT: ^bb1({{.*}} loc("[[P]]3")):
// CHECK-NEXT:   return {{.*}} loc("[[P]]7")
// CHECK-NEXT: } loc("[[P]]1")
// CHECK-NEXT: } loc("[[P]]0")

// The round trip is exact: origins, value marks, records and block arguments.
// RUN: etymon-opt %s %{print} -o %t/whole.mlir
// RUN: etymon-opt %t/short.mlir --etymon-resolve-locations=origins=%t/origins.mlir %{print} | diff %t/whole.mlir -

// So it is in one run, and through the bytecode of a stock tool.
// RUN: etymon-opt %s --etymon-shorten-locations=origins=%t/again.mlir --etymon-resolve-locations=origins=%t/again.mlir %{print} \
// RUN:   | diff %t/whole.mlir -
// RUN: mlir-opt %t/short.mlir --emit-bytecode | etymon-opt --etymon-resolve-locations=origins=%t/origins.mlir %{print} \
// RUN:   | diff %t/whole.mlir -

// The same module gives the same table, which stock tools can read.
// RUN: diff %t/origins.mlir %t/again.mlir
// RUN: mlir-opt %t/origins.mlir %{print} | FileCheck %s --check-prefix=TABLE
// TABLE: etymon.short_locations = 1 : i64, locations = [loc("model"), {{.*}}, loc("end")], prefix = "~{{[a-z]+}}"

// RUN: not etymon-opt %s --etymon-shorten-locations 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: error: etymon-shorten-locations needs the option origins=FILE

// RUN: not etymon-opt %s --pass-pipeline='builtin.module(func.func(etymon-shorten-locations{origins=%t/nested.mlir}))' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NESTED
// NESTED: error: etymon-shorten-locations writes one file, so it must run on the top-level op

// RUN: not etymon-opt %s --etymon-shorten-locations=origins=%t/missing/origins.mlir 2>&1 | FileCheck %s --check-prefix=PATH
// PATH: error: cannot write '{{.*}}missing/origins.mlir'

// Shortening twice would overwrite the only copy of the locations.
// RUN: not etymon-opt %t/short.mlir --etymon-shorten-locations=origins=%t/origins.mlir 2>&1 | FileCheck %s --check-prefix=TWICE
// RUN: diff %t/origins.mlir %t/again.mlir
// TWICE: error: the locations are short already; resolve them first

// A malformed origin is refused here, and not when the table is read.
// RUN: sed 's/kind = "location"/kind = 3/' %s | not etymon-opt --etymon-shorten-locations=origins=%t/bad.mlir 2>&1 \
// RUN:   | FileCheck %s --check-prefix=MALFORMED
// RUN: not test -e %t/bad.mlir
// MALFORMED: error: {{.*}}'kind' must be a string

#a = loc(fused<{etymon.origin = 1, kind = "location", node = "a"}>["a"])
#b = loc(fused<{etymon.origin = 1, kind = "location", node = "b"}>["b"])
#gone = loc(fused<{etymon.origin = 1, kind = "location", node = "gone"}>["gone"])

module {
  func.func @f(%x: tensor<4xf32> loc("x")) -> tensor<4xf32> {
    %0 = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32> loc(fused<{etymon.value = 1, shape = [4]}>[#a])
    %1 = tosa.exp %0 : (tensor<4xf32>) -> tensor<4xf32> loc(fused[#b, #a])
    %2 = tosa.log %1 : (tensor<4xf32>) -> tensor<4xf32> loc(fused[#b, #a])
    %3 = tosa.sin %2 : (tensor<4xf32>) -> tensor<4xf32> loc(unknown)
    cf.br ^next(%3 : tensor<4xf32>) loc(callsite("in \"quotes\"\n\C3\A9.py":1:2 to 3:4 at "net.py":5:0))
  ^next(%y: tensor<4xf32> loc("y"("net.py":6:0))):
    return %y : tensor<4xf32> loc("end")
  } loc(fused<{etymon.record = 1, dead = [{origin = #gone, pass = "cse"}]}>["f"])
} loc("model")
