//===- Passes.h - Conversion passes ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_CONVERSION_PASSES_H
#define ETYMON_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace etymon {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "etymon/Conversion/Passes.h.inc"

} // namespace etymon

#endif // ETYMON_CONVERSION_PASSES_H
