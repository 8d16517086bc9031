//===- Attributes.h - The decisions that passes hand on -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TARGET_ATTRIBUTES_H
#define ETYMON_LIB_CODEGEN_TARGET_ATTRIBUTES_H

#include "llvm/ADT/StringRef.h"

namespace etymon {

/// On a `tosa.scatter`: an `arith::AtomicRMWKind`, with which it combines each
/// update into its row.
constexpr llvm::StringLiteral kCombinerAttr = "etymon.combiner";

/// On a kernel that calls others: `{count, tile}`. Each tensor between the
/// calls has `count` rows, and at most `tile` of them are computed at a time.
constexpr llvm::StringLiteral kRowsAttr = "etymon.rows";

/// On a convolution: `{tile, width}`. It is computed by Winograd's method, in
/// squares of `tile` results, with weights that are packed in blocks of
/// `width`.
constexpr llvm::StringLiteral kWinogradAttr = "etymon.winograd";
/// On the argument of a kernel that holds those weights.
constexpr llvm::StringLiteral kWinogradWeightsAttr = "etymon.winograd_weights";

/// On the last arguments of the entry: each is a variable, whose new value is
/// the result that stands as far from the end.
constexpr llvm::StringLiteral kStateAttr = "etymon.state";
/// On the first argument of a kernel: the result is written over it.
constexpr llvm::StringLiteral kInPlaceAttr = "etymon.in_place";
/// On a call on weights alone: the key by which programs share its result.
constexpr llvm::StringLiteral kPreparedAttr = "etymon.prepared";

/// On a `linalg.generic` on buffers: its `Schedule`.
constexpr llvm::StringLiteral kScheduleAttr = "etymon.schedule";

/// On an `scf.if` in the body of such an op: it only reports a fault.
constexpr llvm::StringLiteral kGuardAttr = "etymon.guard";

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TARGET_ATTRIBUTES_H
