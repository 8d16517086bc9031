//===- Snapshot.cpp - The IR as it was before a pass ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Snapshot.h"

#include "etymon/Provenance/Passes.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace etymon;

static uint32_t hashAttributes(Operation *op) {
  uint32_t hash =
      llvm::DenseMapInfo<Attribute>::getHashValue(op->getRawDictionaryAttrs());
  if (op->getPropertiesStorageSize())
    hash ^= static_cast<uint32_t>(op->hashProperties());
  return hash;
}

Snapshot::Snapshot(Operation *root) {
  size_t numOps = 0, numOperands = 0, numValues = 0;
  root->walk([&](Operation *op) {
    ++numOps;
    numOperands += op->getNumOperands();
    numValues += op->getNumResults();
    for (Region &region : op->getRegions())
      for (Block &block : region)
        numValues += block.getNumArguments();
  });
  ops.reserve(numOps);
  indices.reserve(numOps);
  operands.reserve(numOperands);
  values.reserve(numValues);

  add(root);
  for (auto [operand, value] : pendingOperands)
    operands[operand].value = getValue(value);
  markLive();
}

Snapshot::Traits Snapshot::getTraits(Operation *op) {
  auto [known, isNew] = traits.try_emplace(op->getName());
  if (isNew)
    known->second = {op->hasTrait<OpTrait::ConstantLike>(),
                     isa<FunctionOpInterface>(op),
                     op->hasTrait<OpTrait::IsTerminator>(), needsOrigin(op)};
  return known->second;
}

Snapshot::Index Snapshot::add(Operation *op) {
  Index firstInside = ops.size();
  for (auto [number, region] : llvm::enumerate(op->getRegions()))
    for (Operation &child : region.getOps())
      ops[add(&child)].region = number;

  Index index = ops.size();
  for (Index end = index; end > firstInside; end = ops[end - 1].firstInside)
    ops[end - 1].parent = index;
  ops.push_back({op, op->getName(), op->getLoc(), hashAttributes(op),
                 firstInside, Index(operands.size()), Index(values.size()),
                 op->getNumOperands(), op->getNumResults(), getTraits(op),
                 op->hasSuccessors()});
  indices[op] = index;
  if (op->getNumRegions() || op->hasSuccessors())
    branches.push_back(index);
  for (OpResult result : op->getResults())
    values.push_back({result.getAsOpaquePointer(), result.getType(), index});

  for (mlir::Value value : op->getOperands()) {
    auto result = dyn_cast<OpResult>(value);
    Index producer = result ? find(result.getOwner()) : kNone;
    if (producer == kNone)
      pendingOperands.emplace_back(operands.size(), value);
    operands.push_back({producer == kNone ? kNone
                                          : ops[producer].firstResult +
                                                result.getResultNumber()});
  }
  return index;
}

Snapshot::Index Snapshot::getValue(mlir::Value value) {
  if (auto result = dyn_cast<OpResult>(value))
    if (Index producer = find(result.getOwner()); producer != kNone)
      return ops[producer].firstResult + result.getResultNumber();
  auto [known, isNew] = otherValues.try_emplace(value, values.size());
  if (isNew)
    values.push_back({value.getAsOpaquePointer(), value.getType(), kNone});
  return known->second;
}

ArrayRef<Snapshot::Forwarder> Snapshot::getForwarders(Index value) const {
  auto found = forwarders.find(value);
  return found == forwarders.end() ? ArrayRef<Forwarder>() : found->second;
}

bool Snapshot::hasSameKind(const Op &old, Operation *op) const {
  if (old.name != op->getName() || old.numResults != op->getNumResults())
    return false;
  for (uint32_t number = 0; number < old.numResults; ++number)
    if (values[old.firstResult + number].type !=
        op->getResult(number).getType())
      return false;
  return true;
}

bool Snapshot::looksSame(const Op &old, Operation *op) const {
  return hasSameKind(old, op) && old.attributeHash == hashAttributes(op);
}

bool Snapshot::hasSameOperands(const Op &old, Operation *op) const {
  return llvm::equal(getOperands(old), op->getOperands(),
                     [&](const Operand &was, mlir::Value now) {
                       return values[was.value].address ==
                              now.getAsOpaquePointer();
                     });
}
