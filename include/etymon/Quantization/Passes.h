//===- Passes.h - Passes on quantized models ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_QUANTIZATION_PASSES_H
#define ETYMON_QUANTIZATION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace etymon {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "etymon/Quantization/Passes.h.inc"

} // namespace etymon

#endif // ETYMON_QUANTIZATION_PASSES_H
