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

def ShortenLocationsPass : Pass<"etymon-shorten-locations"> {
  let summary = "Swap each location for a short name";
  let description = [{
    Writes what the names stand for to the file `origins`. A compiler's dumps
    stay small with such names, and `etymon-resolve-locations` turns them back.
    It must run on the top-level op.
  }];
  let options = [
    Option<"origins", "origins", "std::string", "",
           "The file to write the locations to">
  ];
}

def ResolveLocationsPass : Pass<"etymon-resolve-locations"> {
  let summary = "Put back the locations that short names stand for";
  let description = [{
    A name is found wherever passes have put it, as in a fusion or a call site.
    The pass fails if the names are those of another file.
  }];
  let options = [
    Option<"origins", "origins", "std::string", "",
           "The file that `etymon-shorten-locations` wrote">
  ];
}
