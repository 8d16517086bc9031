//===- Baseline.h - The findings that a team has accepted -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_AUDIT_BASELINE_H
#define ETYMON_LIB_PROVENANCE_AUDIT_BASELINE_H

#include "Report.h"
#include "llvm/Support/Error.h"

namespace etymon {

/// An earlier report. Passes are added and source is edited, so a finding is
/// matched by its pass's name, its op, its node and its file's name. Each entry
/// excuses one finding, and that is one on the same line if there is such.
class Baseline {
public:
  static llvm::Expected<Baseline> parse(llvm::StringRef json);

  /// Sets `isKnown` in the findings of `passes`.
  void mark(llvm::ArrayRef<PassReport *> passes) const;

private:
  using Key = std::vector<std::string>;
  /// How many findings each line has.
  using Lines = std::map<unsigned, size_t>;

  static Key getKey(llvm::StringRef pass, bool isLost, const Finding &finding);

  std::map<Key, Lines> entries;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_AUDIT_BASELINE_H
