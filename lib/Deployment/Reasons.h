//===- Reasons.h - Why a partitioner refused a node -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_DEPLOYMENT_REASONS_H
#define ETYMON_LIB_DEPLOYMENT_REASONS_H

#include "ExportRecord.h"

namespace etymon::deploy {

class Reasons {
public:
  /// Takes those in `hooked`, or if that is null reads the last table for the
  /// TOSA `specification` in Arm's `partition_report.txt`.
  static llvm::Expected<Reasons> read(llvm::StringRef folder,
                                      llvm::StringRef specification,
                                      const ExportRecord *hooked);

  /// Whether the folder had either file.
  bool isRecorded() const { return recorded; }

  /// Returns the reason for the node, or else the one that all nodes of its
  /// operator share. Empty if there is none.
  llvm::StringRef find(llvm::StringRef node, llvm::StringRef target) const;

private:
  void add(llvm::StringRef node, llvm::StringRef target,
           llvm::StringRef reason);
  void readReport(llvm::StringRef text, llvm::StringRef specification);

  bool recorded = false;
  /// By the operator's name and the node's, which is empty for the shared one.
  std::map<std::pair<std::string, std::string>, std::string> reasons;
};

} // namespace etymon::deploy

#endif // ETYMON_LIB_DEPLOYMENT_REASONS_H
