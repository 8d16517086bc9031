//===- Unsupported.h - Errors about valid input ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SUPPORT_UNSUPPORTED_H
#define ETYMON_SUPPORT_UNSUPPORTED_H

#include "mlir/IR/Diagnostics.h"

namespace etymon {

/// Starts an error about input that is valid but beyond what Etymon does.
mlir::InFlightDiagnostic emitUnsupported(mlir::Location loc);

/// Whether `diagnostic` came from `emitUnsupported`.
bool isUnsupported(mlir::Diagnostic &diagnostic);

/// A node of a graph that cannot be lowered, and why.
struct Refusal {
  std::string node;
  std::string reason;
};

/// Notes which node `error` is about, for callers that can run it elsewhere.
void attachRefusal(mlir::InFlightDiagnostic &error, const Refusal &refusal);

/// What `attachRefusal` noted on `diagnostic`, if anything.
std::optional<Refusal> getRefusal(mlir::Diagnostic &diagnostic);

} // namespace etymon

#endif // ETYMON_SUPPORT_UNSUPPORTED_H
