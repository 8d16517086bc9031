//===- Ranges.h - What narrowing int64 may change -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_TOSAFLATBUFFER_RANGES_H
#define ETYMON_LIB_TARGET_TOSAFLATBUFFER_RANGES_H

#include "mlir/IR/Operation.h"

namespace etymon::wire {

/// Returns the ops under `root` whose int64 result may not be what they give on
/// int32, provided that the inputs and all earlier results fit in that.
llvm::SmallVector<mlir::Operation *> findOverflows(mlir::Operation *root);

} // namespace etymon::wire

#endif // ETYMON_LIB_TARGET_TOSAFLATBUFFER_RANGES_H
