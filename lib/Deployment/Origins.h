//===- Origins.h - Origins that the backend left out ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_DEPLOYMENT_ORIGINS_H
#define ETYMON_LIB_DEPLOYMENT_ORIGINS_H

#include "EtRecord.h"
#include "mlir/IR/Operation.h"

namespace etymon::deploy {

/// Gives the ops of one partition the origins of those of its `nodes` that are
/// on none of them. A table, which has no debug data, becomes its node's. A
/// node that was folded, such as a ReLU, goes to the op that makes its operand.
/// Returns the nodes for which there is no op.
llvm::SmallVector<const EdgeNode *>
placeNodes(llvm::ArrayRef<mlir::Operation *> ops,
           llvm::ArrayRef<const EdgeNode *> nodes);

/// Gives an op without a node the origin of the ops around it, where they leave
/// no doubt.
void adoptNeighbours(llvm::ArrayRef<mlir::Operation *> ops);

/// Arm's quantizer drops the stack of each matmul and attention that it
/// decomposes. Finds their lines between those of the ops before and after
/// them.
void inferLines(llvm::ArrayRef<mlir::Operation *> ops);

/// Returns the origin of `op` if that is a node of the model.
std::optional<Origin> getNodeOrigin(mlir::Operation *op);

/// Returns the op that makes the first operand of `op` that is no constant.
/// Null if that is an argument, or if there is none.
mlir::Operation *getProducer(mlir::Operation *op);

} // namespace etymon::deploy

#endif // ETYMON_LIB_DEPLOYMENT_ORIGINS_H
