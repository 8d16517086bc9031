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
    are recorded as dead. Running the pass again changes nothing.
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
    the function's location. Only locations differ from an untracked run. The
    pipeline is tracked as one step, so one pass at a time is the most precise.
  }];
}
