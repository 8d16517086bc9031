//===- Verification.h - Verifying ops from untrusted files ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_TOSAFLATBUFFER_VERIFICATION_H
#define ETYMON_LIB_TARGET_TOSAFLATBUFFER_VERIFICATION_H

#include "Wire.h"
#include "mlir/IR/Operation.h"

namespace etymon::wire {

/// Verifies `op`, whose operands and nested ops are verified already. What
/// upstream's verifiers take for granted is checked first.
mlir::LogicalResult verifyImported(mlir::Operation *op, const Place &place);

} // namespace etymon::wire

#endif // ETYMON_LIB_TARGET_TOSAFLATBUFFER_VERIFICATION_H
