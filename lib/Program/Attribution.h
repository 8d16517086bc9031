//===- Attribution.h - Sharing out the time of kernels --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROGRAM_ATTRIBUTION_H
#define ETYMON_LIB_PROGRAM_ATTRIBUTION_H

#include "Executable.h"
#include "etymon/Profiler/Profiler.h"
#include "etymon/Program/Program.h"

namespace etymon {

/// Says whose work each kernel does, from the origins on its call and on the
/// TOSA ops alone. The rule is in docs/profiling.md.
class Attribution : public profiler::KernelTable {
public:
  /// `sites` has each call of a kernel that `entry` makes.
  Attribution(mlir::Operation *entry, llvm::ArrayRef<mlir::Operation *> ops,
              const llvm::DenseMap<int64_t, Site> &sites);

  /// Returns a cost for each op. The time of kernels without origins is on
  /// none.
  std::vector<OpCost> shareOut(const runtime::KernelTimes &times) const;

private:
  struct Estimate {
    double work = 0, flops = 0;
  };
  /// The ops that have one primary origin, and their sums.
  struct Group {
    llvm::SmallVector<size_t> ops;
    double work = 0, flops = 0;
    /// The part of those that is convolutions and matmuls.
    Estimate products;
    /// How many calls of kernels carry the origin, and how many of them are
    /// hosts.
    int64_t kernels = 0, hosts = 0;
  };
  /// An origin on a call, which is a host if it may hold that origin's
  /// products.
  struct Carried {
    size_t owner;
    bool isHost;
  };

  void estimate(mlir::Operation *entry, llvm::ArrayRef<mlir::Operation *> ops);
  std::vector<Share> divideKernel(llvm::ArrayRef<Carried> carried) const;

  /// By owner.
  std::vector<Group> groups;
  /// By op.
  std::vector<Estimate> estimates;
};

} // namespace etymon

#endif // ETYMON_LIB_PROGRAM_ATTRIBUTION_H
