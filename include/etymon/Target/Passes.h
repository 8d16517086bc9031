//===- Passes.h - Emission passes -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_TARGET_PASSES_H
#define ETYMON_TARGET_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace etymon {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "etymon/Target/Passes.h.inc"

} // namespace etymon

#endif // ETYMON_TARGET_PASSES_H
