//===- Twins.h - Partitions of the same operators -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_DEBUGJSON_TWINS_H
#define ETYMON_LIB_TARGET_DEBUGJSON_TWINS_H

#include "etymon/Target/TosaOrigins.h"

namespace etymon {

/// Two partitions of repeated layers have the same operators, names and order,
/// so the `debug.json` of one fits the other. This is what else the files say.
struct TwinEvidence {
  /// Why the events are not those of the operators, or empty.
  std::string contradiction;
  /// Whether the model may have a twin, and nothing says which this is.
  bool isAmbiguous = false;
};

/// `locs` holds the origins that the events give each of `operators`.
TwinEvidence checkForTwin(llvm::ArrayRef<ImportedOperator> operators,
                          llvm::ArrayRef<mlir::Location> locs);

} // namespace etymon

#endif // ETYMON_LIB_TARGET_DEBUGJSON_TWINS_H
