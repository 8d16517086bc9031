//===- Passes.h - Passes for snippets -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DIALECT_SNIPPET_PASSES_H
#define ETYMON_DIALECT_SNIPPET_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace etymon {

/// The messages by which `etymon-lower-snippet` knows the assertions of
/// `etymon-guard-divisions`.
constexpr llvm::StringLiteral kZeroDivisorMessage = "division by zero";
constexpr llvm::StringLiteral kQuotientMessage = "the quotient overflows";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "etymon/Dialect/Snippet/Passes.h.inc"

} // namespace etymon

#endif // ETYMON_DIALECT_SNIPPET_PASSES_H
