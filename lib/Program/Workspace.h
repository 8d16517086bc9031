//===- Workspace.h - Memory that the shapes of a program share ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROGRAM_WORKSPACE_H
#define ETYMON_LIB_PROGRAM_WORKSPACE_H

#include "Buffer.h"
#include "llvm/ADT/StringMap.h"

#include <mutex>

namespace etymon {

/// The prepared weights and the arenas of a program, for all of its shapes.
class Workspace {
public:
  /// By the keys of `etymon-share-prepared`.
  using Tensors = llvm::StringMap<std::shared_ptr<char>>;

  /// These two are for a caller that holds `compiling`. A tensor stays for as
  /// long as some code uses its buffer.
  Tensors getPrepared();
  void offer(llvm::StringRef key, const std::shared_ptr<char> &tensor) {
    prepared[key] = tensor;
  }

  /// Each concurrent run gets an arena of its own, which is kept for later
  /// runs.
  llvm::Error withArena(int64_t bytes,
                        llvm::function_ref<llvm::Error(const Buffer &)> run);

  std::mutex compiling;

private:
  struct Arena {
    Buffer buffer;
    int64_t bytes = -1;
  };

  llvm::StringMap<std::weak_ptr<char>> prepared;
  std::mutex mutex;
  llvm::SmallVector<Arena> idle;
};

} // namespace etymon

#endif // ETYMON_LIB_PROGRAM_WORKSPACE_H
