// RUN: not etymon-opt %s --split-input-file --etymon-verify-provenance 2>&1 | FileCheck %s

// CHECK: error: malformed provenance {{.*}}'history' must be an array
module {} loc(fused<{etymon.record = 1, history = "cse"}>["m"])

// -----

// CHECK: error: malformed provenance {{.*}}in history[0], 'kind' is missing
module {} loc(fused<{etymon.record = 1, history = [{origins = [], into = []}]}>["m"])

// -----

// CHECK: error: malformed provenance {{.*}}'lost' is not a kind of move
module {} loc(fused<{etymon.record = 1, history = [{kind = "lost", origins = [], into = []}]}>["m"])

// -----

// CHECK: error: malformed provenance {{.*}}'pass' must be a string
module {} loc(fused<{etymon.record = 1, history = [{kind = "merged", pass = 1, origins = [], into = []}]}>["m"])

// -----

// CHECK: error: malformed provenance {{.*}}'origins' and 'into' must hold as many locations
module {} loc(fused<{etymon.record = 1, history = [{kind = "merged", origins = [loc("a")], into = []}]}>["m"])

// -----

// CHECK: error: malformed provenance {{.*}}'origins' and 'into' must hold as many locations
module {} loc(fused<{etymon.record = 1, history = [{kind = "merged", origins = ["a"], into = ["b"]}]}>["m"])

// -----

// CHECK: error: malformed provenance {{.*}}it has format version 9
module {} loc(fused<{etymon.record = 1, history = [{kind = "merged", origins = [loc("a")], into = [loc(fused<{etymon.origin = 9}>["b"])]}]}>["m"])
