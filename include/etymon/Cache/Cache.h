//===- Cache.h - The cache of compiled code -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_CACHE_CACHE_H
#define ETYMON_CACHE_CACHE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SHA256.h"

#include <memory>
#include <vector>

namespace etymon::cache {

/// Names an entry by all that changes its code. It starts from the host's CPU
/// and the builds of LLVM, MLIR and Etymon.
class Key {
public:
  Key();

  /// Parts are delimited, so no two lists of them give one key.
  Key &add(llvm::StringRef part);
  /// 64 hexadecimal digits.
  std::string getName() const;

private:
  llvm::SHA256 hash;
};

struct Entry {
  std::string object;
  /// What the compiler's caller needs to use the object.
  std::string notes;
};

struct Options {
  /// If empty, `ETYMON_CACHE_DIR`, or else `etymon` in the XDG cache folder.
  std::string folder = {};
  /// Compiles even if there is an entry, and replaces it.
  bool force = false;
};

/// Returns the entry from memory, or else from the folder, or else from
/// `compile`, and keeps it in both. Threads that ask for one key at once
/// compile it once. Only `compile` can fail: trouble with the folder is a miss,
/// and a warning.
llvm::Expected<std::shared_ptr<const Entry>>
getOrCompile(const Key &key, const Options &options,
             llvm::function_ref<llvm::Expected<Entry>()> compile);

/// Returns and forgets the warnings of this thread.
std::vector<std::string> takeWarnings();

/// What this process has done.
struct Statistics {
  uint64_t memoryHits;
  uint64_t diskHits;
  uint64_t compiles;
};
Statistics getStatistics();
/// For a caller that has kept the code of an entry, and uses it again.
void countMemoryHit();

struct Usage {
  std::string folder;
  uint64_t entries = 0;
  uint64_t bytes = 0;
  uint64_t maxBytes = 0;
};
/// Measures the folder that `Options::folder` would name.
llvm::Expected<Usage> measure(llvm::StringRef folder);
/// Removes its entries and no other file, and returns what they took.
llvm::Expected<Usage> clear(llvm::StringRef folder);

} // namespace etymon::cache

#endif // ETYMON_CACHE_CACHE_H
