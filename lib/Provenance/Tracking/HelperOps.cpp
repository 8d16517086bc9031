//===- HelperOps.cpp - Constants and address arithmetic -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HelperOps.h"

#include "etymon/Provenance/Locations.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

bool etymon::isHelperType(Type type) {
  return isa<IndexType, BaseMemRefType>(type) || type.isInteger(64) ||
         type.getDialect().getNamespace() == "llvm";
}

bool etymon::isHelper(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>() ||
         (op->getNumResults() && !op->getNumRegions() &&
          isHelperType(op->getResult(0).getType()) && isMemoryEffectFree(op));
}

Operation *etymon::findServedOp(Operation *op) {
  constexpr unsigned kMaxSteps = 32;
  for (unsigned steps = 0; op && isHelper(op); op = *op->user_begin())
    if (op->use_empty() || ++steps > kMaxSteps)
      return nullptr;
  return op && needsOrigin(op) ? op : nullptr;
}
