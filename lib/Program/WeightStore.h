//===- WeightStore.h - Where the bytes of weights are kept ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROGRAM_WEIGHTSTORE_H
#define ETYMON_LIB_PROGRAM_WEIGHTSTORE_H

#include "Buffer.h"
#include "etymon/Program/Program.h"

namespace etymon {

/// A compiled program reads most weights only in their packed form, and needs
/// the originals just to be saved. So if they are large, they are kept in
/// temporary files without names, and the system need not hold them in memory.
class WeightStore {
public:
  /// Fewer bytes than this stay in memory.
  static constexpr uint64_t kMinFileSize = uint64_t(16) << 20;

  /// Fills `piece` with the bytes from `offset` on, for several threads at
  /// once.
  using Source = llvm::function_ref<llvm::Error(
      uint64_t offset, llvm::MutableArrayRef<char> piece)>;

  /// Keeps `size` bytes of `source`, in memory if there is no room for files.
  static llvm::Expected<std::shared_ptr<WeightStore>> create(uint64_t size,
                                                             Source source);
  /// Gives the resources of `context` copies of `weights`.
  static llvm::Expected<std::shared_ptr<WeightStore>>
  copy(mlir::MLIRContext &context, llvm::ArrayRef<Program::Weight> weights);
  /// Takes over the data that the resources have. Returns null if that is
  /// better left where it is.
  static std::shared_ptr<WeightStore> adopt(mlir::MLIRContext &context);

  char *data() const { return memory.data(); }
  /// Lets go of the pages of the files that have been read.
  void evict() const;
  /// Must come before a write to a weight, which the files will not have.
  void pin() { isPinned = true; }

private:
  Buffer memory;
  /// The parts of `memory` over which a file is mapped.
  llvm::SmallVector<llvm::MutableArrayRef<char>> mapped;
  bool isPinned = false;
};

} // namespace etymon

#endif // ETYMON_LIB_PROGRAM_WEIGHTSTORE_H
