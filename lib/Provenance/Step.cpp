//===- Step.cpp - One tracked rewrite -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Step.h"

#include "Repair.h"

#include <mutex>

using namespace mlir;
using namespace etymon;

namespace {
/// Nested steps may belong to different pass managers and threads, which share
/// nothing but the IR.
struct ActiveSteps {
  static ActiveSteps &get() {
    static ActiveSteps instance;
    return instance;
  }

  std::mutex mutex;
  SmallVector<Step *> steps;
};
} // namespace

Step::Step(Operation *root, StringRef name, const Pass *pass,
           Workspace &workspace)
    : root(root), rootLoc(root->getLoc()), name(name), pass(pass),
      workspace(workspace), state(std::in_place, root, workspace) {
  auto &[mutex, steps] = ActiveSteps::get();
  std::lock_guard lock(mutex);
  for (Step *outer : steps)
    if (outer->root->isAncestor(root))
      outer->hasInnerSteps = true;
  steps.push_back(this);
}

Step::~Step() {
  auto &[mutex, steps] = ActiveSteps::get();
  std::lock_guard lock(mutex);
  llvm::erase(steps, this);
}

Step *Step::find(const Pass *pass, Operation *root) {
  auto &[mutex, steps] = ActiveSteps::get();
  std::lock_guard lock(mutex);
  for (Step *step : steps)
    if (step->pass == pass && step->root == root)
      return step;
  return nullptr;
}

/// Other compilers have passes of their own for this. No other pass takes the
/// location of the very op that it runs on.
bool Step::wasStrippedByPass() const {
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

void Step::finish(bool hasSucceeded) {
  if (!state)
    return;
  if (wasStrippedByPass()) {
    auto &[mutex, steps] = ActiveSteps::get();
    std::lock_guard lock(mutex);
    for (Step *step : steps)
      if (step->root->isAncestor(root))
        step->isStripped = true;
  }
  repairLocations(state->snapshot, state->stamps, state->patterns,
                  {name, hasSucceeded, hasInnerSteps});
  if (isStripped)
    stripLocations(root);
  workspace.storage = std::move(state->snapshot).takeStorage();
  state.reset();
}
