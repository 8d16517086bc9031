//===- HelperOps.h - Constants and address arithmetic ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_TRACKING_HELPEROPS_H
#define ETYMON_LIB_PROVENANCE_TRACKING_HELPEROPS_H

#include "mlir/IR/Operation.h"

namespace etymon {

/// Helpers are merged and copied pass after pass, so that each would end up
/// with the origins of half the program. They keep this many, if other ops can
/// have the rest.
constexpr size_t kMaxHelperOrigins = 4;

/// Whether values of `type` are sizes, offsets, addresses or views.
bool isHelperType(mlir::Type type);
/// Whether `op` is a constant, or computes such a value and does nothing else.
bool isHelper(mlir::Operation *op);
/// Returns `op`, or if that is a helper, a working op that it leads to. Returns
/// null if none is near.
mlir::Operation *findServedOp(mlir::Operation *op);

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_TRACKING_HELPEROPS_H
