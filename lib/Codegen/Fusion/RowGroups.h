//===- RowGroups.h - Kernels that work on the same rows -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_FUSION_ROWGROUPS_H
#define ETYMON_LIB_CODEGEN_FUSION_ROWGROUPS_H

#include "Fusion/Clusters.h"

namespace etymon {

/// Clusters in which each row of a result depends only on the same row of the
/// others, as in a softmax, a layer norm or attention. They can run on a few
/// rows at a time, so that only the last result needs memory.
struct RowGroup {
  /// Their indices, in program order.
  llvm::SmallVector<size_t> clusters;
  /// The one that the kernel is named after.
  size_t main = 0;
  int64_t rows = 0;
  /// How many rows fit the cache.
  int64_t tile = 0;
};

/// `clusters` are in program order within each block.
std::vector<RowGroup> formRowGroups(llvm::ArrayRef<Cluster> clusters);

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_FUSION_ROWGROUPS_H
