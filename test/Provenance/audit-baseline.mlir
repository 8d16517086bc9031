// DEFINE: %{opt} = etymon-opt --etymon-attach-provenance -o /dev/null
// RUN: %{opt} %s --cse --etymon-audit=%t.json

// A finding that the baseline has does not fail the run, and is only counted.
// RUN: %{opt} %s --cse --etymon-audit-baseline=%t.json --etymon-audit-strict 2>&1 | FileCheck %s --check-prefix=KNOWN
// RUN: %{opt} %s --etymon-audited='pipeline=cse baseline=%t.json strict' 2>&1 | FileCheck %s --check-prefix=KNOWN
// KNOWN:      etymon audit: no new findings in
// KNOWN-NEXT:   2 findings are in the baseline

// It still matches after its line and its folder have changed, or its pass's place.
// RUN: sed 's|"net.py":|"src/net.py":1|' %s | %{opt} --cse --etymon-audit-baseline=%t.json 2>&1 | FileCheck %s --check-prefix=KNOWN
// RUN: %{opt} %s --symbol-dce --cse --etymon-audit-baseline=%t.json 2>&1 | FileCheck %s --check-prefix=KNOWN

// A finding that has been fixed is no error.
// RUN: %{opt} %s --cse --etymon-track --etymon-audit-baseline=%t.json 2>&1 | FileCheck %s --check-prefix=FIXED --implicit-check-not=baseline
// FIXED: etymon audit: no new findings in

// A new one fails the run even without `strict`, and is the only one listed.
// RUN: sed 's/"b"/"renamed"/' %s > %t.new.mlir
// RUN: not %{opt} %t.new.mlir --cse --etymon-audit-baseline=%t.json --etymon-audit=%t.new.json 2>&1 | FileCheck %s --check-prefix=NEW
// RUN: not %{opt} %t.new.mlir --etymon-audited='pipeline=cse baseline=%t.json' 2>&1 | FileCheck %s --check-prefix=NEW
// NEW:      etymon audit: new findings in 1 of
// NEW-NEXT:   cse lost 1 origin and left 0 ops without one
// NEW-NEXT:     lost: renamed (net.py:5), from math.sin in @f
// NEW-NEXT:   1 finding is in the baseline

// The report has both, and tells them apart.
// RUN: FileCheck %s --input-file=%t.new.json --check-prefix=JSON
// JSON: "node": "renamed"
// JSON: "new": true
// JSON: "line": 7
// JSON: "new": false

// The same loss in another file is new, and so is one by another pass.
// RUN: sed 's/"net.py"/"other.py"/' %s | not %{opt} --cse --etymon-audit-baseline=%t.json 2>&1 | FileCheck %s --check-prefix=OTHER
// RUN: not %{opt} %s --strip-debuginfo --etymon-audit-baseline=%t.json 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: etymon audit: new findings in 1 of
// OTHER-NOT: in the baseline

// An entry excuses one finding: that on its own line, though another comes first.
// RUN: sed 's/math.tan/math.cos/' %s | not %{opt} --cse --etymon-audit-baseline=%t.json 2>&1 | FileCheck %s --check-prefix=ONCE
// ONCE:      cse lost 1 origin
// ONCE-NEXT:   lost: net.py:6, from math.cos in @f
// ONCE-NEXT: 2 findings are in the baseline

// The baseline is read before the report replaces it. So the run that finds
// something new fails, and the next passes.
// RUN: cp %t.json %t.flag.json && cp %t.json %t.pass.json
// RUN: not %{opt} %t.new.mlir --cse --etymon-audit-baseline=%t.flag.json --etymon-audit=%t.flag.json 2>&1 | FileCheck %s --check-prefix=NEW
// RUN: %{opt} %t.new.mlir --cse --etymon-audit-baseline=%t.flag.json 2>&1 | FileCheck %s --check-prefix=KNOWN
// RUN: not %{opt} %t.new.mlir --etymon-audited='pipeline=cse baseline=%t.pass.json output=%t.pass.json' 2>&1 | FileCheck %s --check-prefix=NEW
// RUN: %{opt} %t.new.mlir --etymon-audited='pipeline=cse baseline=%t.pass.json' 2>&1 | FileCheck %s --check-prefix=KNOWN

// Ops that were left without an origin are excused too.
// RUN: %{opt} %s --strip-debuginfo --etymon-audit=%t.bare.json
// RUN: %{opt} %s --strip-debuginfo --etymon-audit-baseline=%t.bare.json 2>&1 | FileCheck %s --check-prefix=BARE
// BARE: 10 findings are in the baseline

func.func @f(%x: f32) -> (f32, f32, f32, f32, f32) {
  %0 = math.sin %x : f32 loc("a"("net.py":3:8))
  %1 = math.sin %x : f32 loc("b"("net.py":5:8))
  %2 = math.cos %x : f32 loc("net.py":4:8)
  %3 = math.tan %x : f32 loc("net.py":6:8)
  %4 = math.cos %x : f32 loc("net.py":7:8)
  return %0, %1, %2, %3, %4 : f32, f32, f32, f32, f32
}
