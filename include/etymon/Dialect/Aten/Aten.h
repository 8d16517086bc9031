//===- Aten.h - The aten dialect ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DIALECT_ATEN_ATEN_H
#define ETYMON_DIALECT_ATEN_ATEN_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "etymon/Dialect/Aten/AtenDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "etymon/Dialect/Aten/AtenAttrs.h.inc"

#define GET_OP_CLASSES
#include "etymon/Dialect/Aten/AtenOps.h.inc"

namespace etymon::aten {
/// Says that an op is one step of a node's work, and does not hold its value.
constexpr llvm::StringLiteral kStepAttr = "etymon.step";
/// On a function whose shapes vary: the range of each symbol.
constexpr llvm::StringLiteral kSymbolsAttr = "aten.symbols";
} // namespace etymon::aten

#endif // ETYMON_DIALECT_ATEN_ATEN_H
