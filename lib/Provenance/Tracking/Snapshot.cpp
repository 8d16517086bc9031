//===- Snapshot.cpp - The IR as it was before a pass ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Snapshot.h"

#include "IR/OriginReader.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace etymon;

static uint32_t hashAttributes(Operation *op) {
  uint32_t hash =
      llvm::DenseMapInfo<Attribute>::getHashValue(op->getRawDictionaryAttrs());
  if (op->getPropertiesStorageSize())
    hash ^= static_cast<uint32_t>(op->hashProperties());
  return hash;
}

Snapshot::Snapshot(Operation *root, Storage storage)
    : ops(std::move(storage.ops)), values(std::move(storage.values)),
      operands(std::move(storage.operands)) {
  ops.clear();
  values.clear();
  operands.clear();
  add(root);
  DenseMap<const void *, Index> places = findValues(pendingValues);
  for (auto [operand, value] : llvm::zip(pendingOperands, pendingValues))
    operands[operand].value = places.at(value.getAsOpaquePointer());
  for (auto [index, op] : llvm::enumerate(ops))
    op.isInvariant = op.numResults && op.firstInside == index &&
                     llvm::all_of(getOperands(op), [&](const Operand &operand) {
                       Index producer = values[operand.value].producer;
                       return producer != kNone && ops[producer].isInvariant;
                     });
  markLive();
}

Snapshot::Traits Snapshot::getTraits(Operation *op) {
  auto [known, isNew] = traits.try_emplace(op->getName());
  if (isNew)
    known->second = {op->hasTrait<OpTrait::ConstantLike>(),
                     isa<FunctionOpInterface>(op),
                     op->hasTrait<OpTrait::IsTerminator>(),
                     needsOrigin(op),
                     isa<BranchOpInterface, RegionBranchOpInterface>(op),
                     isa<UnrealizedConversionCastOp>(op),
                     op->hasTrait<OpTrait::AlwaysSpeculatableImplTrait>(),
                     isa<CallOpInterface>(op)};
  return known->second;
}

void Snapshot::addValue(mlir::Value value, Index producer) {
  getRecent(value.getAsOpaquePointer()) = values.size();
  values.push_back({value.getAsOpaquePointer(), value.getType(), producer});
}

void Snapshot::addSymbol(Operation *op, Index index) {
  if (auto call = dyn_cast<CallOpInterface>(op)) {
    if (auto callee =
            dyn_cast_if_present<SymbolRefAttr>(call.getCallableForCallee()))
      symbols[index] = {callee.getLeafReference()};
  } else if (auto symbol = dyn_cast<SymbolOpInterface>(op)) {
    symbols[index] = {symbol.getNameAttr(), symbol.isPublic()};
  }
}

Snapshot::Index Snapshot::add(Operation *op) {
  Index firstInside = ops.size();
  bool hasSeveralBlocks = false;
  for (auto [number, region] : llvm::enumerate(op->getRegions())) {
    for (Block &block : region) {
      hasSeveralBlocks |= &block != &region.front();
      for (BlockArgument argument : block.getArguments())
        addValue(argument, kNone);
      for (Operation &child : block) {
        Index place = add(&child);
        ops[place].region = number;
      }
    }
  }

  Index index = ops.size();
  for (Index end = index; end > firstInside; end = ops[end - 1].firstInside)
    ops[end - 1].parent = index;
  ops.push_back({op, op->getName(), op->getLoc(), hashAttributes(op),
                 firstInside, Index(operands.size()), Index(values.size()),
                 op->getNumOperands(), op->getNumResults(), getTraits(op),
                 op->hasSuccessors()});
  if (ops.back().traits.isBranch || hasSeveralBlocks)
    branches.push_back(index);
  if (ops.back().traits.isFunction || ops.back().traits.isCall)
    addSymbol(op, index);

  for (mlir::Value value : op->getOperands()) {
    Index place = getRecent(value.getAsOpaquePointer());
    if (place >= values.size() ||
        values[place].address != value.getAsOpaquePointer()) {
      pendingOperands.push_back(operands.size());
      pendingValues.push_back(value);
    }
    operands.push_back({place});
  }
  for (OpResult result : op->getResults())
    addValue(result, index);
  return index;
}

DenseMap<const void *, Snapshot::Index>
Snapshot::findValues(ArrayRef<mlir::Value> wanted) {
  DenseMap<const void *, Index> places;
  if (wanted.empty())
    return places;
  for (mlir::Value value : wanted)
    places.try_emplace(value.getAsOpaquePointer(), kNone);
  for (auto [index, value] : llvm::enumerate(values))
    if (auto found = places.find(value.address); found != places.end())
      found->second = index;
  for (mlir::Value value : wanted) {
    if (Index &place = places[value.getAsOpaquePointer()]; place == kNone) {
      place = values.size();
      addValue(value, kNone);
    }
  }
  return places;
}

Snapshot::Index Snapshot::find(const Operation *op) const {
  if (indices.empty()) {
    indices.reserve(ops.size());
    for (auto [index, each] : llvm::enumerate(ops))
      indices[each.address] = index;
  }
  return indices.lookup_or(op, kNone);
}

SmallVector<Snapshot::Index> Snapshot::getChildren(Index index) const {
  SmallVector<Index> children;
  for (Index end = index; end > ops[index].firstInside;
       end = ops[end - 1].firstInside)
    children.push_back(end - 1);
  return children;
}

ArrayRef<Snapshot::Forwarder> Snapshot::getForwarders(Index value) const {
  auto found = forwarders.find(value);
  return found == forwarders.end() ? ArrayRef<Forwarder>() : found->second;
}

bool Snapshot::hasOrigins() const {
  return llvm::any_of(ops, [](const Op &op) { return holdsOrigin(op.loc); });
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
