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

} // namespace etymon

#endif // ETYMON_SUPPORT_UNSUPPORTED_H
