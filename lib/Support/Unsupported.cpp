//===- Unsupported.cpp - Errors about valid input -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/Unsupported.h"

using namespace mlir;

static constexpr StringLiteral kTag = "etymon.unsupported";

InFlightDiagnostic etymon::emitUnsupported(Location loc) {
  InFlightDiagnostic error = emitError(loc);
  error.getUnderlyingDiagnostic()->getMetadata().emplace_back(kTag);
  return error;
}

bool etymon::isUnsupported(Diagnostic &diagnostic) {
  return llvm::any_of(diagnostic.getMetadata(), [](DiagnosticArgument &tag) {
    return tag.getKind() ==
               DiagnosticArgument::DiagnosticArgumentKind::String &&
           tag.getAsString() == kTag;
  });
}
