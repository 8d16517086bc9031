// DEFINE: %{print} = --mlir-print-debuginfo --mlir-print-local-scope
// DEFINE: %{resolve} = etymon-opt --etymon-resolve-locations=origins=%t/origins.mlir %{print}
// DEFINE: %{refuse} = not etymon-opt %t/short.mlir --etymon-resolve-locations=origins=%t/bad.mlir 2>&1
// RUN: rm -rf %t && mkdir %t
// RUN: etymon-opt %s --etymon-attach-provenance --etymon-shorten-locations=origins=%t/origins.mlir %{print} -o %t/short.mlir

// Names are resolved inside the call sites and fusions that stock passes build.
// RUN: mlir-opt %t/short.mlir --inline --canonicalize %{print} | %{resolve} -o %t/resolved.mlir
// RUN: sed -Ef %S/../Inputs/short-origins.sed %t/resolved.mlir | FileCheck %s --implicit-check-not='~'
// CHECK-LABEL: func @main
// CHECK: arith.muli {{.*}} loc(callsite(<square> at <call>))
// CHECK-NEXT: arith.addi {{.*}} loc(fused[<outer>, <one>])

// Names in a function's record are resolved too.
// RUN: etymon-opt %t/short.mlir --etymon-track --etymon-attach-provenance --inline --canonicalize %{print} \
// RUN:   | %{resolve} --etymon-verify-provenance | FileCheck %s --check-prefix=RECORD --implicit-check-not='~'
// RECORD: etymon.record

// Tracking and the audit leave both passes to do their work.
// RUN: etymon-opt %s --etymon-attach-provenance --etymon-shorten-locations=origins=%t/origins.mlir %{print} \
// RUN:     --etymon-track --etymon-audit-strict | diff %t/short.mlir -

// The result is what those passes make of the whole locations.
// RUN: etymon-opt %s --etymon-attach-provenance %{print} | mlir-opt --inline --canonicalize %{print} | diff %t/resolved.mlir -

// A module without names is left as it is.
// RUN: %{resolve} %t/resolved.mlir | diff %t/resolved.mlir -

// Origins that were attached to the names give way to what the names stand for.
// RUN: %{resolve} %t/short.mlir -o %t/whole.mlir
// RUN: etymon-opt %t/short.mlir --etymon-attach-provenance %{print} | %{resolve} | diff %t/whole.mlir -

// RUN: not etymon-opt %t/short.mlir --etymon-resolve-locations 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: error: etymon-resolve-locations needs the option origins=FILE

// RUN: %{refuse} | FileCheck %s --check-prefix=MISSING
// MISSING: error: cannot read the origins '{{.*}}bad.mlir': No such file or directory

// The table of another module is refused, though only one location differs.
// RUN: sed 's/"square"/"product"/' %s > %t/other.mlir
// RUN: etymon-opt %t/other.mlir --etymon-attach-provenance --etymon-shorten-locations=origins=%t/bad.mlir -o /dev/null
// RUN: %{refuse} | FileCheck %s --check-prefix=OTHER
// OTHER: error: its short locations are not those of '{{.*}}bad.mlir', which was saved with another module

// So is a module in the place of its table, or an empty file.
// RUN: cp %t/short.mlir %t/bad.mlir
// RUN: %{refuse} | FileCheck %s --check-prefix=NO-TABLE
// RUN: echo > %t/bad.mlir
// RUN: %{refuse} | FileCheck %s --check-prefix=NO-TABLE
// NO-TABLE: error: cannot read the origins '{{.*}}bad.mlir': it is not the file that is saved beside a module with short locations

// RUN: sed '/^}/,$d' %t/origins.mlir > %t/bad.mlir
// RUN: %{refuse} | FileCheck %s --check-prefix=CUT
// CUT: error: cannot read the origins '{{.*}}bad.mlir': line {{[0-9]+}}: the '{' is never closed

// RUN: sed 's/prefix = /suffix = /' %t/origins.mlir > %t/bad.mlir
// RUN: %{refuse} | FileCheck %s --check-prefix=FIELD
// FIELD: error: cannot read the origins '{{.*}}bad.mlir': 'prefix' is missing

// RUN: sed 's/ locations = \[/&1, /' %t/origins.mlir > %t/bad.mlir
// RUN: %{refuse} | FileCheck %s --check-prefix=ENTRY
// ENTRY: error: cannot read the origins '{{.*}}bad.mlir': 'locations' must hold locations

// RUN: sed 's/kind = "location"/kind = 3/' %t/origins.mlir > %t/bad.mlir
// RUN: %{refuse} | FileCheck %s --check-prefix=ORIGIN
// ORIGIN: error: cannot read the origins '{{.*}}bad.mlir': 'kind' must be a string

// RUN: sed 's/short_locations = 1/short_locations = 99/' %t/origins.mlir > %t/bad.mlir
// RUN: %{refuse} | FileCheck %s --check-prefix=NEWER
// NEWER: error: cannot read the origins '{{.*}}bad.mlir': it has format version 99, and the newest that this Etymon reads is 1

module {
  func.func private @square(%x: i32 loc("x")) -> i32 {
    %0 = arith.muli %x, %x : i32 loc("square")
    return %0 : i32 loc("net.py":3:4)
  } loc("net.py":1:0)

  func.func @main(%x: i32 loc("x")) -> i32 {
    %one = arith.constant 1 : i32 loc("one")
    %0 = call @square(%x) : (i32) -> i32 loc("call")
    %1 = arith.addi %0, %one : i32 loc("inner")
    %2 = arith.addi %1, %one : i32 loc("outer")
    return %2 : i32 loc("net.py":9:4)
  } loc("net.py":5:0)
} loc("net.py":0:0)
