// Scripts read the report, so it keeps each field of the one that was saved, and may add more.
// RUN: etymon-opt %S/Inputs/lossy.mlir --etymon-attach-provenance --cse --etymon-audit=%t.json -o /dev/null
// RUN: sed 's/,$//; s/^/CHECK: /' %S/Inputs/audit.v1.json | FileCheck - --input-file=%t.json

// A saved report is a baseline.
// RUN: etymon-opt %S/Inputs/lossy.mlir --etymon-attach-provenance --cse --etymon-audit-strict \
// RUN:     --etymon-audit-baseline=%S/Inputs/audit.v1.json -o /dev/null

// A saved record is read whole, and later passes keep it.
// RUN: etymon-opt %S/Inputs/history.v1.mlir --etymon-verify-provenance --etymon-track --tosa-to-linalg-pipeline \
// RUN:     --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// CHECK: dead = [{origin = {{.*}}"sin"{{.*}}, pass = "cse"}], etymon.record = 1 : i64, history = [{into = {{.*}}"abs_a"{{.*}}, kind = "merged", op = "abs", origins = {{.*}}"abs_b"{{.*}}, pass = "cse"}

// A saved table resolves the module that was saved with it.
// RUN: etymon-opt %S/Inputs/history.v1.mlir --mlir-print-debuginfo -o %t.whole
// RUN: etymon-opt %S/Inputs/short.v1.mlir --etymon-resolve-locations=origins=%S/Inputs/short.v1.origins.mlir \
// RUN:     --mlir-print-debuginfo | diff %t.whole -
