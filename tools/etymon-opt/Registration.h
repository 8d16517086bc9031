//===- Registration.h - The dialects and passes of etymon-opt -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_TOOLS_ETYMON_OPT_REGISTRATION_H
#define ETYMON_TOOLS_ETYMON_OPT_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace etymon {

/// Registers upstream's dialects and passes, and those of Etymon that this
/// build has.
void registerEverything(mlir::DialectRegistry &registry);

} // namespace etymon

#endif // ETYMON_TOOLS_ETYMON_OPT_REGISTRATION_H
