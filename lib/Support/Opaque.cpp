//===- Opaque.cpp - Ops that are known by name alone ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/Opaque.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

static constexpr StringLiteral kPrefix = "opaque.";
static constexpr StringLiteral kReasonAttr = "opaque.reason";

OperationName etymon::getOpaqueName(MLIRContext *context, StringRef name) {
  if (!context->allowsUnregisteredDialects())
    context->allowUnregisteredDialects();
  return {(kPrefix + name).str(), context};
}

bool etymon::isOpaque(Operation *op) {
  return op->getName().getStringRef().starts_with(kPrefix);
}

StringRef etymon::getOpName(Operation *op) {
  StringRef name = op->getName().getStringRef();
  name.consume_front(kPrefix);
  return name;
}

Operation *etymon::makeOpaque(Operation *op, const Twine &reason) {
  OperationState state(op->getLoc(),
                       getOpaqueName(op->getContext(), getOpName(op)),
                       op->getOperands(), op->getResultTypes(),
                       op->getAttrDictionary().getValue(), op->getSuccessors());
  if (!op->isRegistered())
    state.propertiesAttr = op->getPropertiesAsAttribute();
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *opaque = OpBuilder(op).create(state);
  setOpaqueReason(opaque, reason);
  op->replaceAllUsesWith(opaque);
  op->erase();
  return opaque;
}

void etymon::setOpaqueReason(Operation *op, const Twine &reason) {
  op->setAttr(kReasonAttr, StringAttr::get(op->getContext(), reason));
}

StringRef etymon::getOpaqueReason(Operation *op) {
  auto reason = op->getAttrOfType<StringAttr>(kReasonAttr);
  return reason ? reason.getValue() : "";
}
