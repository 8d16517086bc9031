// RUN: rm -rf %t && mkdir %t

// A report that cannot be written fails the run, with the path.
// RUN: not etymon-opt %s --cse --etymon-audit=%t/missing/audit.json 2>&1 | FileCheck %s --check-prefix=PATH
// RUN: not etymon-opt %s --etymon-audited='pipeline=cse output=%t/missing/audit.json' 2>&1 | FileCheck %s --check-prefix=PATH
// PATH: error: {{.*}}missing/audit.json

// RUN: not etymon-opt %s --etymon-audit= 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: --etymon-audit needs the name of a file

// After a failure, the report holds the passes that ran, the failed one last.
// RUN: not etymon-opt %s --cse --etymon-verify-provenance --canonicalize --etymon-audit=%t/flag.json
// RUN: FileCheck %s --input-file=%t/flag.json --check-prefix=FAILED
// RUN: not etymon-opt %s --etymon-audited='pipeline={cse,etymon-verify-provenance,canonicalize} output=%t/pass.json'
// RUN: diff %t/flag.json %t/pass.json
// FAILED: "pass": "cse"
// FAILED: "node": "b"
// FAILED: "pass": "etymon-verify-provenance"
// FAILED-NEXT: "anchor"
// FAILED-NEXT: "lost": [],
// FAILED-NEXT: "without_origin": []
// FAILED-NOT: "pass"

// The pass audits a whole run, so it cannot be nested.
// RUN: not etymon-opt %s --pass-pipeline='builtin.module(func.func(etymon-audited{pipeline=cse}))' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NESTED
// NESTED: error: {{.*}}top-level

// RUN: not etymon-opt %s --etymon-audited=pipeline=no-such-pass 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: 'no-such-pass' does not refer to a registered pass

func.func @f(%x: f32) -> (f32, f32) {
  %0 = math.sin %x : f32 loc("a")
  %1 = math.sin %x : f32 loc("b")
  return %0, %1 : f32, f32
}
