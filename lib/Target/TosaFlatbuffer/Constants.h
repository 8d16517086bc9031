//===- Constants.h - How imported constants are stored --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_TOSAFLATBUFFER_CONSTANTS_H
#define ETYMON_LIB_TARGET_TOSAFLATBUFFER_CONSTANTS_H

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace etymon::wire {

/// A `tosa.const` that has all its users, but no values yet.
struct PendingConstant {
  mlir::tosa::ConstOp op;
  llvm::StringRef name;
  llvm::ArrayRef<uint8_t> data;
};

/// Gives each constant under `root` its values. A weight becomes a resource, as
/// in a captured program, except where upstream cannot read one. The ops need
/// not be valid. With `skipsWeights`, the resources have no data.
void storeConstants(mlir::Operation *root,
                    llvm::ArrayRef<PendingConstant> constants,
                    bool skipsWeights);

} // namespace etymon::wire

#endif // ETYMON_LIB_TARGET_TOSAFLATBUFFER_CONSTANTS_H
