//===- Attributes.h - What Etymon notes on TOSA's ops ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DIALECT_TOSA_ATTRIBUTES_H
#define ETYMON_DIALECT_TOSA_ATTRIBUTES_H

// These are unit attributes that only the JIT reads. The ops are valid without.

#include "llvm/ADT/StringRef.h"

namespace etymon {

/// On an op on int32 that was one on int64, and whose result may not fit.
constexpr llvm::StringLiteral kNarrowedAttr = "etymon.narrowed";

/// On a bilinear resize that gives a weight of zero to the elements to which
/// PyTorch gives it. That matters only if they are not finite.
constexpr llvm::StringLiteral kTorchTapsAttr = "etymon.torch_taps";

} // namespace etymon

#endif // ETYMON_DIALECT_TOSA_ATTRIBUTES_H
