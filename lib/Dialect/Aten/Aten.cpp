//===- Aten.cpp - The aten dialect ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Dialect/Aten/Aten.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace etymon::aten;

#include "etymon/Dialect/Aten/AtenDialect.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "etymon/Dialect/Aten/AtenAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "etymon/Dialect/Aten/AtenOps.cpp.inc"

void AtenDialect::initialize() {
  addAttributes<OperandAttr>();
  addOperations<OperatorOp, ParameterOp>();
}

LogicalResult OperatorOp::verify() {
  for (NamedAttribute argument : getArgs()) {
    WalkResult result = argument.getValue().walk([&](OperandAttr operand) {
      if (operand.getIndex() < getNumOperands())
        return WalkResult::advance();
      emitOpError() << "argument " << argument.getName() << " names operand "
                    << operand.getIndex() << ", but the op has "
                    << getNumOperands();
      return WalkResult::interrupt();
    });
    if (result.wasInterrupted())
      return failure();
  }
  return success();
}
