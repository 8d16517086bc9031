//===- Blame.cpp - Which pattern dropped an origin ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Blame.h"

#include "mlir/IR/Operation.h"

#include "mlir/IR/OperationSupport.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace etymon;

void Culprits::noteRemoved(Location origin, StringRef culprit) {
  removed[origin] = culprit;
}

void Culprits::noteBuilt(Operation *op, StringRef culprit) {
  built[{op, op->getName()}] = culprit;
}

std::string Culprits::forOrigin(Location origin) const {
  return removed.lookup(origin);
}

std::string Culprits::forOp(Operation *op) const {
  return built.lookup({op, op->getName()});
}

Blame::Blame(Operation *root, StringRef pass, OriginReader reader)
    : ActionObserver(Role::Audit), root(root), reader(reader),
      awaitsTransforms(pass.contains("transform") &&
                       pass.contains("interpreter")) {}

namespace {
/// An op as it was before a pattern ran. The pattern may have freed it, so
/// `address` is only compared until the op has been found again.
struct Sighting {
  explicit Sighting(Operation *op)
      : address(op), name(op->getName()), loc(op->getLoc()) {}
  bool isOf(Operation &op) const {
    return &op == address && op.getName() == name && op.getLoc() == loc;
  }

  Operation *address;
  OperationName name;
  Location loc;
};
} // namespace

static llvm::hash_code hashState(Operation *op) {
  return llvm::hash_combine(
      op->getPrevNode(), op->getNextNode(), op->use_empty(),
      op->getRawDictionaryAttrs(),
      llvm::hash_combine_range(op->operand_begin(), op->operand_end()));
}

/// Returns `op` and the nearest ops that lead to it, users before producers.
static SmallVector<Sighting, 16> listSources(Operation *op) {
  constexpr size_t kMaxSources = 16;
  llvm::SmallSetVector<Operation *, kMaxSources> ops;
  ops.insert(op);
  for (size_t next = 0; next < ops.size(); ++next)
    for (Value operand : ops[next]->getOperands().take_front(kMaxSources))
      if (Operation *producer = operand ? operand.getDefiningOp() : nullptr;
          producer && ops.size() < kMaxSources)
        ops.insert(producer);
  return llvm::to_vector_of<Sighting, 16>(ops);
}

/// Goes down from `root` along `path` for as long as its ops are still there,
/// and calls `visit` on each op beside them until that returns true.
static bool searchAlong(Operation *root, ArrayRef<Operation *> path,
                        function_ref<bool(Operation &)> visit) {
  for (Operation *parent = root; parent; path = path.drop_back()) {
    Operation *next = nullptr;
    for (Region &region : parent->getRegions())
      for (Operation &op : region.getOps()) {
        if (visit(op))
          return true;
        next = !path.empty() && &op == path.back() ? &op : next;
      }
    if (path.empty())
      break;
    parent = next;
  }
  return false;
}

void Blame::observePattern(Operation *op, const tracing::Action &action,
                           function_ref<void()> run) {
  if (budget < 0 || !root->isProperAncestor(op))
    return run();
  SmallVector<Operation *> path;
  for (Operation *up = op->getParentOp(); up != root; up = up->getParentOp())
    path.push_back(up);
  SmallVector<Sighting, 16> sources = listSources(op);
  SmallVector<Location> inside;
  if (op->getNumRegions() == 1 && op->getRegion(0).hasOneBlock())
    for (Operation &child : op->getRegion(0).front())
      inside.push_back(child.getLoc());
  budget -= int64_t(inside.size());
  Operation *previous = op->getPrevNode(), *next = op->getNextNode();
  llvm::hash_code state = hashState(op);

  run();

  bool isThere = searchAlong(root, path, [&](Operation &each) {
    --budget;
    return sources.front().isOf(each);
  });
  if (isThere && hashState(op) == state)
    return;

  // The pattern matched.
  std::string name = tidyPatternName(getRawPatternName(action));
  DenseSet<Operation *> present, dropped;
  searchAlong(root, path, [&](Operation &each) {
    if (&each == next || &each == previous ||
        llvm::any_of(sources, [&](auto &old) { return old.isOf(each); }))
      present.insert(&each);
    budget -= int64_t(sources.size());
    return false;
  });
  auto blameFor = [&](Location loc) {
    for (Location origin : reader.get(loc, /*doesWork=*/true))
      patterns.noteRemoved(origin, name);
  };
  // A conversion builds the new ops first, and erases the old one at its end.
  if (!isThere || op->getPrevNode() != previous)
    dropped.insert(op);
  auto isDropped = [&](Operation *user) { return dropped.contains(user); };
  for (const Sighting &old : sources) {
    if (!isDropped(old.address) && present.contains(old.address) &&
        (!old.address->getNumResults() ||
         !llvm::all_of(old.address->getUsers(), isDropped)))
      continue;
    dropped.insert(old.address);
    blameFor(old.loc);
  }
  if (isDropped(op))
    llvm::for_each(inside, blameFor);

  constexpr unsigned kMaxBuilt = 1024;
  Operation *each = present.contains(next) ? next->getPrevNode() : nullptr;
  for (unsigned count = 0; each && each != previous && count < kMaxBuilt &&
                           (!previous || present.contains(previous));
       each = each->getPrevNode(), ++count)
    if (!isThere || each != op)
      each->walk([&](Operation *built) {
        if (--budget; !reader.getPrimary(built->getLoc(), /*doesWork=*/true))
          patterns.noteBuilt(built, name);
      });
}
