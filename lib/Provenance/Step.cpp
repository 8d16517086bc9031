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
    : root(root), name(name), pass(pass), workspace(workspace),
      state(std::in_place, root, workspace) {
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

void Step::finish(bool hasSucceeded) {
  if (!state)
    return;
  repairLocations(state->snapshot, state->stamps, state->patterns,
                  {name, hasSucceeded, hasInnerSteps});
  workspace.storage = std::move(state->snapshot).takeStorage();
  state.reset();
}
