//===- PlaceNodes.cpp - Ops without a node, and nodes without an op -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Origins.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::deploy;

static bool isConstant(Operation *op) {
  return op && op->hasTrait<OpTrait::ConstantLike>();
}

std::optional<Origin> deploy::getNodeOrigin(Operation *op) {
  std::optional<Origin> origin =
      op ? getPrimaryOrigin(op->getLoc()) : std::nullopt;
  return origin && origin->getInfo().kind == OriginKind::Fx ? origin
                                                            : std::nullopt;
}

Operation *deploy::getProducer(Operation *op) {
  for (Value operand : op->getOperands())
    if (!isConstant(operand.getDefiningOp()))
      return operand.getDefiningOp();
  return nullptr;
}

/// Whether the backend makes no op of the node if it can help it.
static bool mayVanish(StringRef target) {
  static constexpr StringLiteral kNames[] = {"relu",
                                             "hardtanh",
                                             "clamp",
                                             "view_copy",
                                             "permute_copy",
                                             "expand_copy",
                                             "squeeze_copy",
                                             "unsqueeze_copy",
                                             "alias_copy",
                                             "clone",
                                             "_clone_dim_order",
                                             "_to_dim_order_copy",
                                             "constant_pad_nd",
                                             "full",
                                             "full_like"};
  return llvm::is_contained(kNames, getOperatorName(target));
}

SmallVector<const EdgeNode *>
deploy::placeNodes(ArrayRef<Operation *> ops,
                   ArrayRef<const EdgeNode *> nodes) {
  llvm::StringMap<Operation *> lastOps;
  // By the name of the node that feeds them, or by the op if that has none.
  llvm::StringMap<std::deque<Operation *>> tablesByName;
  DenseMap<Operation *, std::deque<Operation *>> tablesByOp;
  for (Operation *op : ops) {
    if (std::optional<Origin> origin = getNodeOrigin(op)) {
      // What is folded into a node is done by its arithmetic, not by a move.
      Operation *&last = lastOps[getFirstName(*origin)];
      last = last && isa<tosa::TransposeOp, tosa::ReshapeOp>(op) ? last : op;
    } else if (isa<tosa::TableOp>(op)) {
      Operation *producer = getProducer(op);
      while (producer && !getNodeOrigin(producer) &&
             !isa<tosa::TableOp>(producer))
        producer = getProducer(producer);
      std::optional<Origin> source = getNodeOrigin(producer);
      (source ? tablesByName[getFirstName(*source)] : tablesByOp[producer])
          .push_back(op);
    }
  }
  lastOps.erase("");
  bool hasOrigins = !lastOps.empty();

  SmallVector<const EdgeNode *> left;
  // The op that holds the value of each node, and that op's own node.
  DenseMap<const EdgeNode *, std::pair<Operation *, StringRef>> holders;
  for (const EdgeNode *node : nodes) {
    StringRef name = getFirstName(node->origin);
    std::pair<Operation *, StringRef> holder;
    for (const EdgeNode *input : node->inputs)
      if (!holder.first)
        holder = holders.lookup(input);
    if (Operation *own = lastOps.lookup(name);
        own && !isConversion(node->target)) {
      holder = {own, name};
    } else if (!isConversion(node->target)) {
      auto &tables = holder.second.empty() ? tablesByOp[holder.first]
                                           : tablesByName[holder.second];
      if (hasOrigins && !tables.empty() && !mayVanish(node->target)) {
        holder = {tables.front(), ""};
        tables.pop_front();
        holder.first->setLoc(node->origin.getLoc());
      } else if (holder.first) {
        addOrigin(holder.first, node->origin);
      } else {
        left.push_back(node);
      }
    }
    holders[node] = holder;
  }
  return left;
}

void deploy::adoptNeighbours(ArrayRef<Operation *> ops) {
  DenseMap<Operation *, std::optional<Origin>> after;
  for (Operation *op : llvm::reverse(ops)) {
    std::optional<Origin> next = getNodeOrigin(op);
    for (Operation *user : op->getUsers())
      next = next ? next : after.lookup(user);
    after[op] = next;
  }
  for (Operation *op : ops) {
    if (isConstant(op) || getNodeOrigin(op))
      continue;
    std::optional<Origin> previous = getNodeOrigin(getProducer(op)),
                          next = after[op];
    // A move of data serves the op that reads it. Other work may be a node's
    // own.
    if (isa<tosa::ReshapeOp, tosa::TransposeOp, tosa::RescaleOp, tosa::PadOp>(
            op))
      next = next ? next : previous;
    else if (!previous || !next ||
             getFirstName(*previous) != getFirstName(*next))
      continue;
    if (next)
      op->setLoc(next->getLoc());
  }
}
