//===- TrackingScope.cpp - One tracked rewrite ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TrackingScope.h"

#include "IR/Covers.h"
#include "IR/Record.h"
#include "RepairLocations.h"

#include <mutex>

using namespace mlir;
using namespace etymon;

namespace {
/// Nested scopes may belong to different pass managers and threads, which share
/// nothing but the IR.
struct ActiveScopes {
  static ActiveScopes &get() {
    static ActiveScopes instance;
    return instance;
  }

  std::mutex mutex;
  SmallVector<TrackingScope *> scopes;
};
} // namespace

TrackingScope::TrackingScope(Operation *root, StringRef name, const Pass *pass,
                             Workspace &workspace)
    : root(root), rootLoc(root->getLoc()), name(name), pass(pass),
      workspace(workspace), state(std::in_place, root, workspace) {
  auto &[mutex, scopes] = ActiveScopes::get();
  std::lock_guard lock(mutex);
  for (TrackingScope *outer : scopes)
    if (outer->root->isAncestor(root))
      outer->hasInnerPasses = true;
  scopes.push_back(this);
}

TrackingScope::~TrackingScope() {
  auto &[mutex, scopes] = ActiveScopes::get();
  std::lock_guard lock(mutex);
  llvm::erase(scopes, this);
}

TrackingScope *TrackingScope::find(const Pass *pass, Operation *root) {
  auto &[mutex, scopes] = ActiveScopes::get();
  std::lock_guard lock(mutex);
  for (TrackingScope *scope : scopes)
    if (scope->pass == pass && scope->root == root)
      return scope;
  return nullptr;
}

bool TrackingScope::isInsideOne(Operation *op, const TrackingScope *except) {
  auto &[mutex, scopes] = ActiveScopes::get();
  std::lock_guard lock(mutex);
  return llvm::any_of(scopes, [&](TrackingScope *scope) {
    return scope != except && scope->root->isAncestor(op);
  });
}

/// Other compilers have passes of their own for this. No other pass takes the
/// location of the very op that it runs on.
bool TrackingScope::wasStrippedByPass() const {
  if (name == "strip-debuginfo")
    return true;
  auto isBare = [](Operation *op) {
    return WalkResult(success(isa<UnknownLoc>(op->getLoc())));
  };
  return !isa<UnknownLoc>(rootLoc) &&
         !root->walk<WalkOrder::PreOrder>(isBare).wasInterrupted();
}

static void stripLocations(Operation *root) {
  Location unknown = UnknownLoc::get(root->getContext());
  root->walk([&](Operation *op) { op->setLoc(unknown); });
  root->walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      argument.setLoc(unknown);
  });
}

void TrackingScope::finish(bool hasSucceeded) {
  if (!state)
    return;
  if (wasStrippedByPass()) {
    auto &[mutex, scopes] = ActiveScopes::get();
    std::lock_guard lock(mutex);
    for (TrackingScope *scope : scopes)
      if (scope->root->isAncestor(root))
        scope->isStripped = true;
  }
  repairLocations(
      state->snapshot, state->stamps, state->patterns,
      {name, hasSucceeded, hasInnerPasses, workspace.options.trace});
  if (hasSucceeded && hasInnerPasses && !isInsideOne(root, this))
    reviveSharedOrigins(root);
  if (isStripped)
    stripLocations(root);
  else if (!isInsideOne(root, this))
    coverFusionsForDwarf(root, /*alsoPlain=*/true);
  workspace.storage = std::move(state->snapshot).takeStorage();
  state.reset();
}
