// DEFINE: %{opt} = etymon-opt %s --etymon-attach-provenance -o /dev/null

// Dead origins are only counted, unless all is asked for. Then each has its reason.
// RUN: %{opt} --etymon-track --symbol-dce --canonicalize --etymon-audit-strict 2>&1 | FileCheck %s --check-prefix=COUNTED
// COUNTED:      etymon audit: no findings in 3 passes
// COUNTED-NEXT:   4 origins were written off as dead

// RUN: %{opt} --etymon-track --symbol-dce --canonicalize --etymon-audit-all --etymon-audit=%t.json 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DEAD --match-full-lines
// DEAD:      etymon audit: no findings in 3 passes
// DEAD-NEXT:   2. symbol-dce
// DEAD-NEXT:     dead: orphan, from math.cos in @orphan: nothing referred to its function
// DEAD-NEXT:   3. canonicalize
// DEAD-NEXT:     dead: copy, from memref.copy in @copy: tracking found no op that does its work
// DEAD-NEXT:     dead: spare, from math.tan in @f: its op had no path to an output
// DEAD-NEXT:     dead: not_taken, from math.exp in @f: its op had no path to an output
// DEAD-NEXT:   4 origins were written off as dead

// RUN: FileCheck %s --input-file=%t.json --check-prefix=JSON
// JSON: "node": "orphan"
// JSON: "reason": "nothing referred to its function"
// JSON: "node": "copy"
// JSON: "reason": "tracking found no op that does its work"
// JSON: "node": "spare"
// JSON: "reason": "its op had no path to an output"

// Without tracking, nothing vouches for the live op that vanished.
// RUN: %{opt} --canonicalize --etymon-audit-all 2>&1 | FileCheck %s --check-prefix=UNTRACKED
// UNTRACKED: lost: copy, from memref.copy in @copy
// UNTRACKED: dead: spare

// A list of findings ends after five, unless all is asked for.
// RUN: %{opt} --cse --etymon-audit=%t.cse.json 2>&1 | FileCheck %s --check-prefixes=FIVE,CUT
// RUN: %{opt} --cse --etymon-audit-all 2>&1 | FileCheck %s --check-prefixes=FIVE,ALL
// RUN: %{opt} --etymon-audited='pipeline=cse all' 2>&1 | FileCheck %s --check-prefixes=FIVE,ALL
// FIVE:         cse lost 6 origins
// FIVE-COUNT-5:   lost: twin{{[1-5]}},
// CUT-NEXT:       and 1 more
// ALL-NEXT:       lost: twin6,
// ALL-NEXT:       dead: spare,

// All includes what the baseline has.
// RUN: %{opt} --cse --etymon-audit-all --etymon-audit-baseline=%t.cse.json 2>&1 | FileCheck %s --check-prefix=KNOWN
// KNOWN:         no new findings
// KNOWN-COUNT-6:   lost: twin{{.}}, from math.sin in @twins (in the baseline)

func.func private @orphan(%x: f32) -> f32 {
  %0 = math.cos %x : f32 loc("orphan")
  return %0 : f32
}

func.func @f(%x: f32) -> f32 {
  %true = arith.constant true loc(unknown)
  %spare = math.tan %x : f32 loc("spare")
  %0 = scf.if %true -> f32 {
    %1 = math.sin %x : f32 loc("taken")
    scf.yield %1 : f32
  } else {
    %1 = math.exp %x : f32 loc("not_taken")
    scf.yield %1 : f32
  } loc("if")
  return %0 : f32
}

func.func @copy(%m: memref<4xf32>) {
  memref.copy %m, %m : memref<4xf32> to memref<4xf32> loc("copy")
  return
}

func.func @twins(%x: f32) -> (f32, f32, f32, f32, f32, f32, f32) {
  %0 = math.sin %x : f32 loc("twin0")
  %1 = math.sin %x : f32 loc("twin1")
  %2 = math.sin %x : f32 loc("twin2")
  %3 = math.sin %x : f32 loc("twin3")
  %4 = math.sin %x : f32 loc("twin4")
  %5 = math.sin %x : f32 loc("twin5")
  %6 = math.sin %x : f32 loc("twin6")
  return %0, %1, %2, %3, %4, %5, %6 : f32, f32, f32, f32, f32, f32, f32
}
