//===- IntendedDrops.cpp - The drops that a pass has announced ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "IntendedDrops.h"

#include "etymon/Provenance/Audit.h"

#include <mutex>

using namespace mlir;
using namespace etymon;

namespace {
struct Listeners {
  static Listeners &get() {
    static Listeners instance;
    return instance;
  }

  std::mutex mutex;
  SmallVector<IntendedDrops *> all;
};
} // namespace

IntendedDrops::IntendedDrops(Operation *root) : root(root) {
  auto &[mutex, all] = Listeners::get();
  std::lock_guard lock(mutex);
  all.push_back(this);
}

IntendedDrops::~IntendedDrops() {
  auto &[mutex, all] = Listeners::get();
  std::lock_guard lock(mutex);
  llvm::erase(all, this);
}

void IntendedDrops::announce(Operation *op, StringRef reason) {
  auto &[mutex, all] = Listeners::get();
  std::lock_guard lock(mutex);
  for (IntendedDrops *listener : all)
    if (listener->root->isAncestor(op))
      op->walk([&](Operation *each) {
        listener->drops.push_back({each, each->getLoc(), reason.str()});
      });
}

void etymon::markIntendedDrop(Operation *op, StringRef reason) {
  IntendedDrops::announce(op, reason);
}
