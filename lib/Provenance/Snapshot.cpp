//===- Snapshot.cpp - The IR as it was before a pass ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Snapshot.h"

#include "etymon/Provenance/Passes.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace etymon;

MLIR_DECLARE_EXPLICIT_TYPE_ID(etymon::Snapshot)
MLIR_DEFINE_EXPLICIT_TYPE_ID(etymon::Snapshot)

llvm::hash_code Snapshot::hashResultTypes(Operation *op) {
  return llvm::hash_combine_range(op->getResultTypes());
}

llvm::hash_code Snapshot::getFingerprint(Operation *op) {
  return llvm::hash_combine(op->getName(), op->getRawDictionaryAttrs(),
                            op->hashProperties(), hashResultTypes(op));
}

Snapshot::Snapshot(Operation *root) {
  SmallVector<Operation *> originals;
  DenseMap<Operation *, Index> indices;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == root)
      return;
    indices[op] = ops.size();
    originals.push_back(op);
    ops.push_back({op, op->getName(), op->getLoc(), getFingerprint(op),
                   hashResultTypes(op), op->hasTrait<OpTrait::ConstantLike>(),
                   needsOrigin(op)});
  });
  auto find = [&](Operation *op) -> std::optional<Index> {
    auto found = indices.find(op);
    return found == indices.end() ? std::nullopt : std::optional(found->second);
  };

  for (auto [index, op] : llvm::enumerate(originals)) {
    ops[index].parent = find(op->getParentOp());
    for (Value value : op->getOperands()) {
      std::optional<Index> producer = find(value.getDefiningOp());
      unsigned result = producer ? cast<OpResult>(value).getResultNumber() : 0;
      ops[index].operands.push_back(
          {producer, result, value.getType(), value.getAsOpaquePointer()});
      if (producer)
        ops[*producer].users.push_back(index);
    }
    // The record's address also tells this snapshot's stamps from those of an
    // enclosing one.
    op->setLoc(OpaqueLoc::get(reinterpret_cast<uintptr_t>(&ops[index]),
                              TypeID::get<Snapshot>(), op->getLoc()));
  }
  markLive(originals);
}

void Snapshot::markLive(ArrayRef<Operation *> originals) {
  // An op that is kept for its own sake is live once its parent is.
  std::vector<SmallVector<Index, 1>> keptChildren(ops.size());
  SmallVector<Index> pending;
  for (auto [index, op] : llvm::enumerate(originals)) {
    if (wouldOpBeTriviallyDead(op))
      continue;
    if (std::optional<Index> parent = ops[index].parent)
      keptChildren[*parent].push_back(index);
    else
      pending.push_back(index);
  }
  while (!pending.empty()) {
    Index index = pending.pop_back_val();
    if (std::exchange(ops[index].isLive, true))
      continue;
    llvm::append_range(pending, keptChildren[index]);
    for (const Operand &operand : ops[index].operands)
      if (operand.producer)
        pending.push_back(*operand.producer);
  }
}

std::optional<Snapshot::Index> Snapshot::matchStamp(Location loc) const {
  auto opaque = dyn_cast<OpaqueLoc>(loc);
  if (!opaque || opaque.getUnderlyingTypeID() != TypeID::get<Snapshot>())
    return std::nullopt;
  uintptr_t offset =
      opaque.getUnderlyingLocation() - reinterpret_cast<uintptr_t>(ops.data());
  if (offset >= ops.size() * sizeof(Op))
    return std::nullopt;
  return offset / sizeof(Op);
}
