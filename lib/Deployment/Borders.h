//===- Borders.h - The work that an op on the CPU causes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_DEPLOYMENT_BORDERS_H
#define ETYMON_LIB_DEPLOYMENT_BORDERS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

namespace etymon::deploy {

/// Returns the ops of an outline that only bring the operands of `fallback` out
/// of a partition, or its results into one: conversions on the CPU, and the
/// transposes at the partition's border. Those in `taken` are left out, and the
/// others are added to it.
llvm::SmallVector<mlir::Operation *>
findBorderWork(mlir::Operation *fallback,
               llvm::DenseSet<mlir::Operation *> &taken);

} // namespace etymon::deploy

#endif // ETYMON_LIB_DEPLOYMENT_BORDERS_H
