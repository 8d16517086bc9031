//===- Workspace.cpp - Memory that the shapes of a program share ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Workspace.h"

using namespace etymon;

Workspace::Tensors Workspace::getPrepared() {
  Tensors live;
  for (auto &entry : llvm::make_early_inc_range(prepared)) {
    if (std::shared_ptr<char> tensor = entry.second.lock())
      live[entry.first()] = std::move(tensor);
    else
      prepared.erase(entry.first());
  }
  return live;
}

llvm::Error
Workspace::withArena(int64_t bytes,
                     llvm::function_ref<llvm::Error(const Buffer &)> run) {
  Arena arena;
  if (std::lock_guard lock(mutex); !idle.empty())
    arena = idle.pop_back_val();
  if (arena.bytes < bytes) {
    arena = {Buffer(), bytes};
    if (llvm::Error error = Buffer::allocate(bytes).moveInto(arena.buffer))
      return error;
  }
  llvm::Error error = run(arena.buffer);
  std::lock_guard lock(mutex);
  idle.push_back(std::move(arena));
  return error;
}
