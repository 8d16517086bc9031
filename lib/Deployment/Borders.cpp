//===- Borders.cpp - The work that an op on the CPU causes ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Borders.h"
#include "etymon/Deployment/Pte.h"
#include "etymon/Support/Opaque.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace etymon;

/// The backend's transposes change between PyTorch's layout and its own.
static bool isBorderWork(Operation *op) {
  return isa<tosa::TransposeOp, tosa::ReshapeOp>(op) ||
         (isOpaque(op) && deploy::isConversion(getOpName(op)));
}

/// Returns the TOSA of a partition, if that is at hand.
static Block *getBody(Operation *op) {
  if (!isOpaque(op) || op->getNumRegions() != 1 || op->getRegion(0).empty())
    return nullptr;
  Block &body = op->getRegion(0).front();
  bool isWhole = body.mightHaveTerminator() &&
                 body.getNumArguments() == op->getNumOperands() &&
                 body.back().getNumOperands() == op->getNumResults() &&
                 body.back().hasTrait<OpTrait::IsTerminator>();
  return isWhole ? &body : nullptr;
}

SmallVector<Operation *> deploy::findBorderWork(Operation *fallback,
                                                DenseSet<Operation *> &taken) {
  SmallVector<Operation *> found;
  auto take = [&](Operation *op) {
    if (!isBorderWork(op) || !taken.insert(op).second)
      return false;
    if (!isa<tosa::ReshapeOp>(op))
      found.push_back(op);
    return true;
  };

  for (SmallVector<Value> pending(fallback->getOperands()); !pending.empty();) {
    auto result = dyn_cast<OpResult>(pending.pop_back_val());
    if (!result)
      continue;
    if (Block *body = getBody(result.getOwner()))
      pending.push_back(body->back().getOperand(result.getResultNumber()));
    else if (take(result.getOwner()))
      llvm::append_range(pending, result.getOwner()->getOperands());
  }
  for (SmallVector<Value> pending(fallback->getResults()); !pending.empty();) {
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      if (Block *body = getBody(use.getOwner()))
        pending.push_back(body->getArgument(use.getOperandNumber()));
      else if (take(use.getOwner()))
        llvm::append_range(pending, use.getOwner()->getResults());
    }
  }
  return found;
}
