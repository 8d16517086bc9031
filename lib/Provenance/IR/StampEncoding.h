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
///
/// Some passes read locations, as the lowering of `cf.assert` does to put a
/// line in its message. So a stamp looks like the location that the op would
/// have without Etymon, and hides its facts in the type of the innermost
/// string, which is never printed:
///
///   real:   fused[fused<{etymon.origin}>["a"("f.py":1:2)], ...]
///   stamp:  "a"("f.py":1:2), where "f.py" is a tensor<7xi1, loc(real)>
///
/// A location that has no such string at its core, like an origin from PyTorch,
/// is wrapped in an `OpaqueLoc`.
struct Stamp {
  mlir::Location real;
  uint32_t number;
};

mlir::Location encodeStamp(const Stamp &stamp);
/// Returns the stamp that `loc` itself is; does not look inside `loc`.
std::optional<Stamp> decodeStamp(mlir::Location loc);
/// Takes away what Etymon adds: the wrapper of an adopted location, the origins
/// after the primary one, marks, covers and records.
mlir::Location getPlainLocation(mlir::Location real);

/// Whether a pass would see another location in the stamp of `real`.
bool isHiddenByStamp(mlir::Location real);

/// If a pass took `loc` out of a stamp, returns it with its plain string.
/// Returns null for anything else.
mlir::LocationAttr cleanPartOfStamp(mlir::Location loc);
/// Returns `loc` with the real location in place of each stamp.
mlir::Location removeStamps(mlir::Location loc);
/// Makes plain the strings that a pass copied from stamps into the attributes
/// of ops under `root`.
void cleanAttributes(mlir::Operation *root);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_IR_STAMPENCODING_H
