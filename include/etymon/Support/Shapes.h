//===- Shapes.h - Shapes as text ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SUPPORT_SHAPES_H
#define ETYMON_SUPPORT_SHAPES_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <string>

namespace etymon {

using Shape = llvm::SmallVector<int64_t>;

/// For messages: `[2, ?, 3]`.
std::string formatShape(llvm::ArrayRef<int64_t> shape);

/// For the option of a pass: `2x3`, or `-` for a scalar.
std::string spellShape(llvm::ArrayRef<int64_t> shape);
std::optional<Shape> parseShape(llvm::StringRef text);

} // namespace etymon

#endif // ETYMON_SUPPORT_SHAPES_H
