//===- Snippet.cpp - The snippet dialect ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Snippet/Snippet.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

using namespace mlir;
using namespace etymon::snippet;

#include "etymon/Snippet/SnippetDialect.cpp.inc"

#define GET_OP_CLASSES
#include "etymon/Snippet/SnippetOps.cpp.inc"

void SnippetDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "etymon/Snippet/SnippetOps.cpp.inc"
      >();
}
