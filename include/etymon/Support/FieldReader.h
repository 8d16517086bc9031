//===- FieldReader.h - Checked reads of a dictionary ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SUPPORT_FIELDREADER_H
#define ETYMON_SUPPORT_FIELDREADER_H

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>

namespace etymon {

/// Reads a dictionary attribute that may come from any file. A field of the
/// wrong type reads as missing, and the first such problem is kept for
/// `takeError`, so a caller reads all that it needs and checks once.
class FieldReader {
public:
  explicit FieldReader(mlir::Attribute attr);

  bool has(llvm::StringRef key) const { return dict && dict.contains(key); }
  /// Records a problem unless `key` is present.
  FieldReader &require(llvm::StringRef key);

  std::optional<llvm::StringRef> getString(llvm::StringRef key);
  std::optional<int64_t> getInteger(llvm::StringRef key);
  llvm::SmallVector<llvm::StringRef> getStrings(llvm::StringRef key);
  llvm::SmallVector<int64_t> getIntegers(llvm::StringRef key);
  llvm::ArrayRef<mlir::Attribute> getArray(llvm::StringRef key);
  mlir::Attribute get(llvm::StringRef key) const;

  /// Calls `read` on each dictionary of the array `key`, and adopts the
  /// problems that it meets.
  void forEach(llvm::StringRef key,
               llvm::function_ref<void(FieldReader &)> read);

  /// Requires `key` to hold a format version from 1 to `newest`.
  void checkVersion(llvm::StringRef key, int64_t newest);

  void fail(const llvm::Twine &message);
  llvm::Error takeError();

private:
  mlir::DictionaryAttr dict;
  std::string problem;
};

} // namespace etymon

#endif // ETYMON_SUPPORT_FIELDREADER_H
