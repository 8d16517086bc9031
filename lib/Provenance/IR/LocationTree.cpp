//===- LocationTree.cpp - Walking nested locations ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LocationTree.h"

#include "StampEncoding.h"
#include "etymon/Provenance/Origin.h"

#include "llvm/ADT/DenseSet.h"

using namespace mlir;
using namespace etymon;

DictionaryAttr etymon::getTagged(Location loc, StringRef key) {
  auto fused = dyn_cast<FusedLocWith<DictionaryAttr>>(loc);
  return fused && fused.getMetadata().contains(key) ? fused.getMetadata()
                                                    : DictionaryAttr();
}

LocationAttr etymon::getAdopted(Location loc) {
  DictionaryAttr origin = getTagged(loc, kOriginKey);
  auto kind = origin ? origin.getAs<StringAttr>("kind") : nullptr;
  if (!kind || kind != stringifyOriginKind(OriginKind::Location))
    return nullptr;
  ArrayRef<Location> parts = cast<FusedLoc>(loc).getLocations();
  return parts.size() == 1 ? LocationAttr(parts.front()) : nullptr;
}

SmallVector<Location> etymon::getChildren(Location loc, size_t limit) {
  if (std::optional<Stamp> stamp = decodeStamp(loc))
    return {stamp->real};
  if (DictionaryAttr cover = getTagged(loc, kCoverKey))
    if (auto covered = cover.getAs<LocationAttr>("covered"))
      return {covered};
  if (auto fused = dyn_cast<FusedLoc>(loc))
    return llvm::to_vector(fused.getLocations().take_front(limit));
  if (auto call = dyn_cast<CallSiteLoc>(loc))
    return {call.getCallee(), call.getCaller()};
  if (auto name = dyn_cast<NameLoc>(loc))
    return {name.getChildLoc()};
  if (auto opaque = dyn_cast<OpaqueLoc>(loc))
    return {opaque.getFallbackLocation()};
  return {};
}

llvm::MapVector<Location, DictionaryAttr>
etymon::flatten(ArrayRef<Location> roots, function_ref<bool(Location)> isLeaf) {
  using Item = std::pair<Location, DictionaryAttr>;
  llvm::MapVector<Location, DictionaryAttr> leaves;
  leaves.reserve(roots.size());
  llvm::SmallDenseSet<Item> seen;
  SmallVector<Item> pending;
  for (Location root : roots) {
    for (pending.emplace_back(root, nullptr); !pending.empty();) {
      auto [loc, mark] = pending.pop_back_val();
      if (DictionaryAttr own = getTagged(loc, kMarkKey)) {
        mark = mark ? mark : own;
      } else if (isLeaf(loc)) {
        DictionaryAttr &known = leaves[loc];
        known = known ? known : mark;
        continue;
      }
      if (!seen.insert({loc, mark}).second)
        continue;
      SmallVector<Location> children = getChildren(loc);
      for (size_t index = children.size(); index-- > 0;)
        pending.emplace_back(children[index], index == 0 ? mark : nullptr);
    }
  }
  return leaves;
}
