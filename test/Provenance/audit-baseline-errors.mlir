// DEFINE: %{flag} = not etymon-opt %s --cse --etymon-audit-baseline=%t/old.json 2>&1
// DEFINE: %{pass} = not etymon-opt %s --etymon-audited='pipeline=cse baseline=%t/old.json' 2>&1
// DEFINE: %{check} = FileCheck %s --implicit-check-not='etymon audit'
// RUN: rm -rf %t && mkdir %t

// A baseline that cannot be used fails the run before any pass, with its path.
// RUN: %{flag} | %{check} --check-prefix=MISSING
// RUN: %{pass} | %{check} --check-prefix=MISSING
// MISSING: error: cannot read the baseline '{{.*}}old.json': No such file or directory

// RUN: touch %t/old.json
// RUN: %{flag} | %{check} --check-prefix=EMPTY
// EMPTY: error: cannot read the baseline '{{.*}}old.json': it is empty

// RUN: echo '{"version": 1, "passes": [' > %t/old.json
// RUN: %{flag} | %{check} --check-prefix=CUT
// RUN: %{pass} | %{check} --check-prefix=CUT
// CUT: error: cannot read the baseline '{{.*}}old.json': it is not JSON

// RUN: echo '{"version": 1}' > %t/old.json
// RUN: %{flag} | %{check} --check-prefix=FIELD
// FIELD: error: {{.*}}old.json': it is not the report of an audit: missing value at report.passes

// RUN: echo '{"version": 1, "passes": [{"pass": "cse", "lost": [{"op": 3}], "without_origin": []}]}' > %t/old.json
// RUN: %{flag} | %{check} --check-prefix=TYPE
// TYPE: error: {{.*}}old.json': it is not the report of an audit: expected string at report.passes[0].lost[0].op

// A newer report may have any layout, so its version is what is wrong.
// RUN: echo '{"version": 99, "stages": []}' > %t/old.json
// RUN: %{flag} | %{check} --check-prefix=NEWER
// RUN: %{pass} | %{check} --check-prefix=NEWER
// NEWER: error: {{.*}}old.json': it has version 99, and needs a newer Etymon

// Such a file is not overwritten when it is the output too.
// RUN: cp %t/old.json %t/copy.json
// RUN: not etymon-opt %s --cse --etymon-audit-baseline=%t/old.json --etymon-audit=%t/old.json
// RUN: not etymon-opt %s --etymon-audited='pipeline=cse baseline=%t/old.json output=%t/old.json'
// RUN: diff %t/copy.json %t/old.json

func.func @f() {
  return
}
