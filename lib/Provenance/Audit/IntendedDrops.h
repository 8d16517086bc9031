//===- IntendedDrops.h - The drops that a pass has announced --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_AUDIT_INTENDEDDROPS_H
#define ETYMON_LIB_PROVENANCE_AUDIT_INTENDEDDROPS_H

#include "mlir/IR/Operation.h"

namespace etymon {

/// Collects the calls of `markIntendedDrop` on ops under a root, from any
/// thread, while it lives.
class IntendedDrops {
public:
  struct Drop {
    /// For comparison only: the op may be gone.
    mlir::Operation *op;
    mlir::Location loc;
    std::string reason;
  };

  explicit IntendedDrops(mlir::Operation *root);
  IntendedDrops(const IntendedDrops &) = delete;
  IntendedDrops &operator=(const IntendedDrops &) = delete;
  ~IntendedDrops();

  static void announce(mlir::Operation *op, llvm::StringRef reason);
  /// The pass must have ended.
  llvm::ArrayRef<Drop> get() const { return drops; }

private:
  mlir::Operation *root;
  std::vector<Drop> drops;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_AUDIT_INTENDEDDROPS_H
