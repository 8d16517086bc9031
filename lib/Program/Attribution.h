//===- Attribution.h - Sharing out the time of kernels --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROGRAM_ATTRIBUTION_H
#define ETYMON_LIB_PROGRAM_ATTRIBUTION_H

#include "etymon/Profiler/Profiler.h"
#include "etymon/Program/Program.h"

namespace etymon {

/// Says whose work each kernel does, from the origins on its call and on the
/// TOSA ops alone. The rule is in docs/profiling.md.
class Attribution : public profiler::KernelTable {
public:
  /// `sites` has the location of each call of a kernel that `entry` makes.
  Attribution(mlir::Operation *entry, llvm::ArrayRef<mlir::Operation *> ops,
              const llvm::DenseMap<int64_t, mlir::LocationAttr> &sites);

  /// Returns a cost for each op. The time of kernels without origins is on
  /// none.
  std::vector<OpCost> shareOut(const runtime::KernelTimes &times) const;

private:
  /// The ops that have one primary origin, and their sums.
  struct Group {
    llvm::SmallVector<size_t> ops;
    double work = 0, flops = 0;
    /// How many calls of kernels carry the origin.
    int64_t kernels = 0;
  };
  struct Estimate {
    double work = 0, flops = 0;
  };

  void estimate(mlir::Operation *entry, llvm::ArrayRef<mlir::Operation *> ops);
  std::vector<Share> divideKernel(llvm::ArrayRef<size_t> carried) const;

  /// By owner.
  std::vector<Group> groups;
  /// By op.
  std::vector<Estimate> estimates;
};

} // namespace etymon

#endif // ETYMON_LIB_PROGRAM_ATTRIBUTION_H
