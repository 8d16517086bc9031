//===- PassNames.h - Telling passes apart ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_PASSNAMES_H
#define ETYMON_LIB_PROVENANCE_TRACKING_PASSNAMES_H

#include "mlir/Pass/Pass.h"

namespace etymon {

/// The name by which users know `pass`.
inline llvm::StringRef getPassName(const mlir::Pass &pass) {
  return pass.getArgument().empty() ? pass.getName() : pass.getArgument();
}

/// Whether `pass` does nothing but run other passes.
inline bool onlyRunsOthers(const mlir::Pass &pass) {
  // The class that runs nested pipelines is private to MLIR.
  llvm::StringRef name = getPassName(pass);
  return name.ends_with("::OpToOpPassAdaptor") || name == "etymon-tracked" ||
         name == "etymon-audited";
}

/// Whether `pass` is meant to put other locations in the place of all.
inline bool swapsLocations(const mlir::Pass &pass) {
  llvm::StringRef name = getPassName(pass);
  return name == "etymon-shorten-locations" ||
         name == "etymon-resolve-locations";
}

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_PASSNAMES_H
