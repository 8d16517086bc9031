//===- StampEncoding.h - Locations that stand in for real ones ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_IR_STAMPENCODING_H
#define ETYMON_LIB_PROVENANCE_IR_STAMPENCODING_H

#include "mlir/IR/Location.h"

#include <optional>

namespace etymon {

/// While a pass runs, an op may have a stamp in place of its real location. The
/// number tells apart the stamps of one location.
struct Stamp {
  mlir::Location real;
  uint32_t number;
};

mlir::Location encodeStamp(const Stamp &stamp);
/// Returns the stamp that `loc` itself is; does not look inside `loc`.
std::optional<Stamp> decodeStamp(mlir::Location loc);
/// Returns `loc` with the real location in place of each stamp.
mlir::Location removeStamps(mlir::Location loc);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_IR_STAMPENCODING_H
