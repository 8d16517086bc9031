//===- WeightStore.h - Where the bytes of weights are kept ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROGRAM_WEIGHTSTORE_H
#define ETYMON_LIB_PROGRAM_WEIGHTSTORE_H

#include "Buffer.h"
#include "etymon/Program/Program.h"
#include "llvm/Support/FileSystem.h"

namespace etymon {

/// A compiled program reads most weights only in their packed form, and needs
/// the originals just to be saved. So if they are large, they are kept in a
/// temporary file without a name, and the system need not hold them in memory.
class WeightStore {
public:
  /// Gives the resources of `context` copies of `weights`.
  static llvm::Expected<std::shared_ptr<WeightStore>>
  copy(mlir::MLIRContext &context, llvm::ArrayRef<Program::Weight> weights);
  /// Takes over the data that the resources have. Returns null if that is
  /// better left where it is.
  static std::shared_ptr<WeightStore> adopt(mlir::MLIRContext &context);

  /// Lets go of the pages of the file that have been read.
  void evict() const;
  /// Must come before a write to a weight, which the file will not have.
  void pin() { isPinned = true; }

private:
  struct Slot;
  /// Returns false, having changed nothing, if the slots are too small for a
  /// file or there is no room for one.
  bool writeToFile(llvm::ArrayRef<Slot> slots, uint64_t size);
  static void assign(const std::shared_ptr<WeightStore> &store,
                     llvm::ArrayRef<Slot> slots, char *start);

  Buffer memory;
  llvm::sys::fs::mapped_file_region file;
  bool isPinned = false;
};

} // namespace etymon

#endif // ETYMON_LIB_PROGRAM_WEIGHTSTORE_H
