//===- Passes.h - Passes for snippets -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SNIPPET_PASSES_H
#define ETYMON_SNIPPET_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace etymon {

/// The messages by which `etymon-lower-snippet` knows the assertions of
/// the passes that guard ops.
constexpr llvm::StringLiteral kZeroDivisorMessage = "division by zero";
constexpr llvm::StringLiteral kQuotientMessage = "the quotient overflows";
constexpr llvm::StringLiteral kIndexMessage = "an index is out of range";

/// The name under which a snippet calls the entry of the user's MLIR.
constexpr llvm::StringLiteral kForeignEntry = "etymon_foreign";
/// The attribute in which `etymon-lower-py` describes the code to the host.
constexpr llvm::StringLiteral kNotesAttr = "snippet.notes";

/// The site of an op that the user wrote: its negated line, or 0.
inline int64_t getLineSite(mlir::Location loc) {
  auto place = loc->findInstanceOf<mlir::FileLineColLoc>();
  return place ? -int64_t(place.getLine()) : 0;
}

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "etymon/Snippet/Passes.h.inc"

} // namespace etymon

#endif // ETYMON_SNIPPET_PASSES_H
