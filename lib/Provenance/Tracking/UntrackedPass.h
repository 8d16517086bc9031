//===- UntrackedPass.h - Origins around a pass that is not tracked --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_UNTRACKEDPASS_H
#define ETYMON_LIB_PROVENANCE_TRACKING_UNTRACKEDPASS_H

#include "mlir/IR/Operation.h"

namespace etymon {

/// Runs `pass` while each adopted location under `root` looks as it did before
/// it was adopted. Equal locations stay equal, and nothing is repaired.
void runUntracked(mlir::Operation *root, llvm::function_ref<void()> pass);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_UNTRACKEDPASS_H
