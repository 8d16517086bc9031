//===- Snippet.h - The snippet dialect ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SNIPPET_SNIPPET_H
#define ETYMON_SNIPPET_SNIPPET_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"

#include "etymon/Snippet/SnippetDialect.h.inc"

#define GET_OP_CLASSES
#include "etymon/Snippet/SnippetOps.h.inc"

#endif // ETYMON_SNIPPET_SNIPPET_H
