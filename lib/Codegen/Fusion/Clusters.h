//===- Clusters.h - Which ops form one kernel -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_FUSION_CLUSTERS_H
#define ETYMON_LIB_CODEGEN_FUSION_CLUSTERS_H

#include "mlir/IR/Block.h"
#include "mlir/IR/Operation.h"

#include <vector>

namespace etymon {

/// Ops that become one kernel. Only the last one's result is used outside.
struct Cluster {
  /// In program order.
  llvm::SmallVector<mlir::Operation *> ops;
  /// The reduction among them, if any.
  mlir::Operation *reduction = nullptr;
  /// Whether it depends on weights alone.
  bool isFixed = false;
};

/// Whether each element of the result depends only on the elements at the same
/// place in the operands.
bool isElementwise(mlir::Operation *op);

/// Whether the data can make `op` report an error at run time.
bool mayFault(mlir::Operation *op);

/// Returns the value whose buffer `value` shares.
mlir::Value skipReshapes(mlir::Value value);

/// Whether the value of `use` is cheap enough, or must be known well enough,
/// to be made again inside the kernel of its user.
bool isInlined(mlir::OpOperand &use);

/// Moves the ops that depend on weights alone out of the control flow in
/// `block`, but for those that may fault and might never have run.
void hoistWorkOnWeights(mlir::Block &block);

/// TOSA divides by way of a reciprocal, which rounds twice. This gives each
/// such product a reciprocal of its own, which joins its cluster, so that the
/// two can become one division.
void pairDivisions(mlir::Operation *root);

/// Makes a tree of each concat with many operands. Bufferizing it as one kernel
/// would take time in the fourth power of their number.
void splitLongConcats(mlir::Operation *root);

/// Groups the ops of `block`, not those of its regions. Constants, reshapes and
/// control flow belong to no cluster.
std::vector<Cluster> formClusters(mlir::Block &block);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_FUSION_CLUSTERS_H
