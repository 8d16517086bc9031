//===- LocationTree.h - Walking nested locations --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_IR_LOCATIONTREE_H
#define ETYMON_LIB_PROVENANCE_IR_LOCATIONTREE_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"
#include "llvm/ADT/MapVector.h"

namespace etymon {

constexpr llvm::StringLiteral kOriginKey = "etymon.origin";
constexpr llvm::StringLiteral kMarkKey = "etymon.value";
constexpr llvm::StringLiteral kCoverKey = "etymon.cover";
constexpr llvm::StringLiteral kRecordKey = "etymon.record";

/// Returns the metadata of `loc` if it is a dictionary with `key`.
mlir::DictionaryAttr getTagged(mlir::Location loc, llvm::StringRef key);

/// If `loc` is an origin that wraps a plain location, returns that one.
mlir::LocationAttr getAdopted(mlir::Location loc);

/// The parts of `loc`, the one that matters most first. Of a fusion, which may
/// be long, it returns no more than `limit`.
llvm::SmallVector<mlir::Location> getChildren(mlir::Location loc,
                                              size_t limit = SIZE_MAX);

/// Returns the distinct outermost parts of `roots` that satisfy `isLeaf`, in
/// order, each with its first value mark.
llvm::MapVector<mlir::Location, mlir::DictionaryAttr>
flatten(llvm::ArrayRef<mlir::Location> roots,
        llvm::function_ref<bool(mlir::Location)> isLeaf);

/// Whether `loc` is a fusion that means no more than its parts.
inline bool isPlainFusion(mlir::Location loc) {
  auto fused = llvm::dyn_cast<mlir::FusedLoc>(loc);
  return fused && !fused.getMetadata();
}

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_IR_LOCATIONTREE_H
