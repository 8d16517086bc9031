//===- Expressions.h - The values of symbolic sizes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_PREPAREATEN_EXPRESSIONS_H
#define ETYMON_LIB_CONVERSION_PREPAREATEN_EXPRESSIONS_H

#include "etymon/Dialect/Aten/Aten.h"
#include "llvm/ADT/StringMap.h"

namespace etymon::aten {

using Bindings = llvm::StringMap<int64_t>;

/// Returns an integer, a float or a bool. It is null if `term` has an unknown
/// symbol or function, overflows or divides by zero.
mlir::Attribute evaluate(mlir::Attribute term, const Bindings &symbols);
std::optional<int64_t> evaluateSize(mlir::Attribute term,
                                    const Bindings &symbols);

/// The names of the symbols in `term`, each once.
llvm::SmallVector<llvm::StringRef> getSymbols(mlir::Attribute term);

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_PREPAREATEN_EXPRESSIONS_H
