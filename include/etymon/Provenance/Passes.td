//===- Passes.td - Provenance passes --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/Pass/PassBase.td"

def AttachProvenancePass : Pass<"etymon-attach-provenance"> {
  let summary = "Turn FX metadata and plain locations into origins";
  let description = [{
    An op with an `fx.meta` attribute gets the origin that it describes, and
    loses the attribute. Any other op that has a known location and no origin
    gets that location as its origin. The nodes in a function's `fx.removed`
    are recorded as dead, and those in its `fx.elided` as folded. Running the
    pass again changes nothing.
  }];
}

def VerifyProvenancePass : Pass<"etymon-verify-provenance"> {
  let summary = "Fail on an op with no origin, or with a malformed one";
  let description = [{
    Modules, functions and terminators need no origin.
  }];
}

def TrackedPass : Pass<"etymon-tracked"> {
  let summary = "Run a pipeline and keep the origins that it would drop";
  let description = [{
    The origins of an op that is folded, merged or replaced go to the op that
    now does its work. Those of an op with no path to an output are recorded in
    the function's location, as is the history. Each pass of the option
    `pipeline` is tracked on its own, and only locations differ from an
    untracked run.
  }];
}

def AuditedPass : Pass<"etymon-audited"> {
  let summary = "Run a pipeline and report the origins that each pass lost";
  let description = [{
    Prints a summary, and writes the report as JSON to the option `output`, if
    that is given. With `strict`, the pass fails on any finding. It changes
    nothing itself, and must run on the top-level op.
  }];
}
