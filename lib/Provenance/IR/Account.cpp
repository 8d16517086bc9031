//===- Account.cpp - What became of an origin -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Account.h"

#include "etymon/Support/Opaque.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace etymon;

static bool mayHaveRecord(Operation *op) {
  return isa<ModuleOp, FunctionOpInterface>(op);
}

Records::Records(Operation *root) {
  root->walk([&](Operation *op) {
    if (!mayHaveRecord(op))
      return;
    llvm::append_range(dead, getDeadOrigins(op));
    llvm::append_range(history, getHistory(op));
  });
}

/// The history has only the name of an op, without its dialect. An empty
/// tensor is as good as a constant: it does no work.
static bool isConstant(StringRef name) {
  return llvm::is_contained(
      {"const", "const_shape", "constant", "mlir.constant", "empty"}, name);
}

static bool isConstant(Operation *op) {
  return isConstant(getOpName(op).split('.').second);
}

namespace {
/// Picks the moves that are worth telling. A node has many ops, and most of its
/// moves are about one that nobody asked for.
class MovePicker {
public:
  explicit MovePicker(ArrayRef<Move> history) {
    for (const Move &move : history)
      if (move.into != move.origin)
        movesOf[move.origin.getLoc()].push_back(move);
  }

  /// Explains why the origin of `account` is on its ops, or on none.
  void pick(Account &account, ArrayRef<Operation *> ops) {
    auto known = movesOf.find(account.origin.getLoc());
    if (known == movesOf.end())
      return;
    // Constants count only for an origin that is on nothing else.
    bool onConstants =
        !account.ops.empty() && isConstant(ops[account.ops.front()]);
    auto leadsToOps = [&](const Move &move) {
      return llvm::any_of(account.ops, [&](size_t index) {
        return isConstant(ops[index]) == onConstants &&
               leadsTo(move, ops[index]);
      });
    };
    for (const Move &move : known->second)
      if (account.ops.empty() || !account.otherOps.empty() || leadsToOps(move))
        addOnce(account.moves, move);

    auto isAside = [&](const Move &move) {
      return isConstant(move.op) != onConstants;
    };
    // A merged op was like the one that is left, so it explains no other.
    bool hasBetter = !llvm::all_of(account.moves, isAside);
    llvm::erase_if(account.moves, [&](const Move &move) {
      return isAside(move) && (hasBetter || move.kind == MoveKind::Merged);
    });
  }

private:
  bool leadsTo(const Move &move, Operation *op) {
    if (move.kind == MoveKind::Merged && isConstant(op) &&
        move.op != getOpName(op).split('.').second)
      return false;
    auto [entry, isNew] = originsOf.try_emplace(op);
    if (isNew)
      for (Origin origin : getOrigins(op->getLoc()))
        entry->second.insert(origin.getLoc());
    return entry->second.front() != move.origin.getLoc() && move.into &&
           entry->second.contains(move.into->getLoc());
  }

  static void addOnce(SmallVectorImpl<Move> &moves, const Move &move) {
    auto getFacts = [](const Move &m) {
      return std::tie(m.into, m.kind, m.op, m.pass, m.pattern);
    };
    if (llvm::none_of(moves, [&](const Move &other) {
          return getFacts(other) == getFacts(move);
        }))
      moves.push_back(move);
  }

  DenseMap<Location, SmallVector<Move, 1>> movesOf;
  DenseMap<Operation *, llvm::SetVector<Location>> originsOf;
};
} // namespace

std::vector<Account> etymon::explainQuery(Operation *root,
                                          ArrayRef<Operation *> ops,
                                          const OriginQuery &query) {
  llvm::MapVector<Location, Account> all;
  auto getAccount = [&](Origin origin) -> Account & {
    return all.insert({origin.getLoc(), Account{origin}}).first->second;
  };
  for (bool constants : {false, true})
    for (auto [index, op] : llvm::enumerate(ops))
      if (isConstant(op) == constants && query.admits(op))
        for (Origin origin : getOrigins(op->getLoc()))
          getAccount(origin).ops.push_back(index);
  DenseSet<Operation *> listed(ops.begin(), ops.end());
  // Constants and terminators are named only for an origin that has no better.
  DenseSet<Location> working;
  for (bool idle : {false, true}) {
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (listed.contains(op) || mayHaveRecord(op) || !query.admits(op) ||
          idle != (isConstant(op) || op->hasTrait<OpTrait::IsTerminator>()))
        return;
      for (Origin origin : getOrigins(op->getLoc())) {
        Account &account = getAccount(origin);
        if (!idle)
          working.insert(origin.getLoc());
        if (!idle ||
            (account.ops.empty() && !working.contains(origin.getLoc())))
          account.otherOps.insert(getOpName(op));
      }
    });
  }
  Records records(root);
  // A query for a symbol is about the ops that are there.
  if (query.admits(root)) {
    for (auto [origin, pass] : records.dead)
      getAccount(origin).removedBy = pass;
    for (const Move &move : records.history)
      getAccount(move.origin);
  }

  MovePicker picker(records.history);
  std::vector<Account> accounts;
  for (Account &account : llvm::make_second_range(all)) {
    if (!query.matches(account.origin.getInfo()))
      continue;
    picker.pick(account, ops);
    accounts.push_back(std::move(account));
  }
  return accounts;
}

std::vector<Account>
etymon::explainOp(Operation *root, ArrayRef<Operation *> ops, size_t index) {
  MovePicker picker(Records(root).history);
  std::vector<Account> accounts;
  for (Origin origin : getOrigins(ops[index]->getLoc())) {
    accounts.push_back({origin, {index}});
    picker.pick(accounts.back(), ops);
  }
  return accounts;
}
