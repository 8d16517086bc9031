//===- ExportRecord.h - What the hook wrote during an export --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_DEPLOYMENT_EXPORTRECORD_H
#define ETYMON_LIB_DEPLOYMENT_EXPORTRECORD_H

#include "llvm/Support/Error.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace etymon::deploy {

/// The file of `etymon.record_export`. docs/formats.md has its layout.
struct ExportRecord {
  /// Returns nothing if `folder` has no such file.
  static llvm::Expected<std::optional<ExportRecord>>
  read(llvm::StringRef folder);

  /// Whether it knows that the TOSA with one fingerprint was not compiled into
  /// the blob with the other. A record of an earlier export knows neither.
  bool contradicts(llvm::StringRef tosa, llvm::StringRef blob) const;

  std::vector<std::map<std::string, std::string>> refused, compiled;
};

} // namespace etymon::deploy

#endif // ETYMON_LIB_DEPLOYMENT_EXPORTRECORD_H
