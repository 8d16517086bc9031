//===- Folder.h - Cache entries as files ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CACHE_FOLDER_H
#define ETYMON_LIB_CACHE_FOLDER_H

#include "etymon/Cache/Cache.h"

#include <optional>

namespace etymon::cache {

/// A folder of entries, in the layout of docs/formats.md. Any number of
/// processes may use one at once, without locks.
class Folder {
public:
  /// Reads the size limit, and the path if it is empty, from the environment.
  /// Touches no file.
  static llvm::Expected<Folder> find(llvm::StringRef path);

  const std::string &getPath() const { return path; }

  /// Returns the entry if it is whole and trusted, and marks it as used.
  std::optional<Entry> read(llvm::StringRef name) const;
  /// Creates the folder if need be, and evicts entries to keep its limit.
  llvm::Error write(llvm::StringRef name, const Entry &entry) const;

  llvm::Expected<Usage> measure() const;
  llvm::Expected<Usage> clear() const;

private:
  llvm::Error checkPrivate() const;
  llvm::Error evict() const;

  std::string path;
  uint64_t maxBytes = 0;
};

} // namespace etymon::cache

#endif // ETYMON_LIB_CACHE_FOLDER_H
