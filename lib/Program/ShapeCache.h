//===- ShapeCache.h - The programs for the shapes met last ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROGRAM_SHAPECACHE_H
#define ETYMON_LIB_PROGRAM_SHAPECACHE_H

#include "etymon/Program/Program.h"

#include <list>
#include <map>

namespace etymon {

class ShapeCache {
public:
  /// Returns null if it has none.
  std::shared_ptr<Program> find(llvm::ArrayRef<Shape> shapes) {
    std::lock_guard lock(mutex);
    auto found = llvm::find_if(recent, [&](const Entry &entry) {
      return llvm::ArrayRef(entry.shapes) == shapes;
    });
    if (found == recent.end())
      return nullptr;
    recent.splice(recent.begin(), recent, found);
    return found->program;
  }

  void add(llvm::ArrayRef<Shape> shapes, std::shared_ptr<Program> program) {
    std::lock_guard lock(mutex);
    recent.push_front({shapes.vec(), std::move(program), added++});
    if (recent.size() > Program::kMaxShapes)
      recent.pop_back();
  }

  /// In the order in which they were made.
  std::vector<std::shared_ptr<Program>> list() {
    std::lock_guard lock(mutex);
    std::map<size_t, std::shared_ptr<Program>> ordered;
    for (const Entry &entry : recent)
      ordered[entry.number] = entry.program;
    auto programs = llvm::make_second_range(ordered);
    return {programs.begin(), programs.end()};
  }

  void clear() {
    std::lock_guard lock(mutex);
    recent.clear();
  }

  /// Held while a program is made, so that two threads do not make the same. It
  /// guards what follows.
  std::mutex making;
  /// The general module as bytecode without weights, and the weights by name.
  std::string bytecode;
  llvm::StringMap<llvm::ArrayRef<char>> weights;

private:
  struct Entry {
    std::vector<Shape> shapes;
    std::shared_ptr<Program> program;
    size_t number;
  };

  std::mutex mutex;
  std::list<Entry> recent;
  size_t added = 0;
};

} // namespace etymon

#endif // ETYMON_LIB_PROGRAM_SHAPECACHE_H
