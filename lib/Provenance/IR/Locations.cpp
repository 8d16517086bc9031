//===- Locations.cpp - The origins in a location --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Locations.h"

#include "LocationTree.h"
#include "Record.h"
#include "StampEncoding.h"
#include "etymon/Support/FieldReader.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace etymon;

//===----------------------------------------------------------------------===//
// Origins and value marks
//===----------------------------------------------------------------------===//

bool etymon::needsOrigin(Operation *op) {
  return !isa<FunctionOpInterface>(op) &&
         !op->hasTrait<OpTrait::SymbolTable>() &&
         !op->hasTrait<OpTrait::IsTerminator>();
}

static bool isOrigin(Location loc) { return Origin::match(loc).has_value(); }

static ValueMark decodeMark(FieldReader &reader) {
  reader.checkVersion(kMarkKey, kLocationFormatVersion);
  ValueMark mark;
  auto getResultNumber = [&](StringRef key) {
    int64_t number = reader.getInteger(key).value_or(0);
    if (!llvm::isUInt<32>(number))
      reader.fail("'" + key + "' is not the number of a result");
    return static_cast<unsigned>(number);
  };
  mark.nodeResult = getResultNumber("node_result");
  mark.opResult = getResultNumber("op_result");
  mark.permutation = reader.getIntegers("permutation");
  mark.shape = reader.require("shape").getIntegers("shape");
  auto axes = llvm::seq(static_cast<int64_t>(mark.permutation.size()));
  if (!std::is_permutation(axes.begin(), axes.end(), mark.permutation.begin()))
    reader.fail("'permutation' is not a permutation");
  return mark;
}

SmallVector<MarkedOrigin> etymon::getMarkedOrigins(Location loc) {
  if (std::optional<Origin> origin = Origin::match(loc))
    return {{*origin, std::nullopt}};
  SmallVector<MarkedOrigin> origins;
  for (auto [leaf, mark] : flatten(loc, isOrigin)) {
    std::optional<Origin> origin = Origin::match(leaf);
    assert(origin && "only origins are leaves");
    origins.push_back({*origin, std::nullopt});
    if (mark) {
      FieldReader reader(mark);
      origins.back().mark = decodeMark(reader);
    }
  }
  return origins;
}

SmallVector<Origin> etymon::getOrigins(Location loc) {
  return llvm::map_to_vector(getMarkedOrigins(loc),
                             [](MarkedOrigin &each) { return each.origin; });
}

std::optional<Origin> etymon::getPrimaryOrigin(Location loc) {
  // The usual shapes lead straight to it.
  for (Location first = loc; !isa<UnknownLoc>(first);) {
    if (std::optional<Origin> origin = Origin::match(first))
      return origin;
    SmallVector<Location> children = getChildren(first, /*limit=*/1);
    if (children.empty())
      break;
    first = children.front();
  }
  SmallVector<Origin> origins = getOrigins(loc);
  return origins.empty() ? std::nullopt : std::optional(origins.front());
}

Location etymon::fuseLocations(MLIRContext *context, ArrayRef<Location> locs) {
  auto isLeaf = [](Location loc) {
    return !isPlainFusion(loc) && !isa<UnknownLoc>(loc);
  };
  SmallVector<Location> parts;
  for (auto [leaf, mark] : flatten(locs, isLeaf))
    parts.push_back(mark ? FusedLoc::get(context, {leaf}, mark) : leaf);
  if (parts.size() < 2)
    return parts.empty() ? UnknownLoc::get(context) : parts.front();
  return FusedLoc::get(context, parts, Attribute());
}

Location etymon::adoptLocation(Location loc) {
  Location flat = fuseLocations(loc.getContext(), loc);
  if (isa<UnknownLoc>(flat))
    return flat;
  if (!isPlainFusion(flat))
    return Origin::adopt(flat).getLoc();
  return fuseLocations(loc.getContext(),
                       llvm::map_to_vector(getChildren(flat), adoptLocation));
}

void etymon::addOrigin(Operation *op, Origin origin) {
  op->setLoc(fuseLocations(op->getContext(), {op->getLoc(), origin.getLoc()}));
}

Location etymon::addValueMark(Location loc, const ValueMark &mark) {
  Builder b(loc.getContext());
  NamedAttrList fields;
  fields.set(kMarkKey, b.getI64IntegerAttr(kLocationFormatVersion));
  fields.set("shape", b.getI64ArrayAttr(mark.shape));
  if (mark.nodeResult)
    fields.set("node_result", b.getI64IntegerAttr(mark.nodeResult));
  if (mark.opResult)
    fields.set("op_result", b.getI64IntegerAttr(mark.opResult));
  if (!llvm::is_sorted(mark.permutation))
    fields.set("permutation", b.getI64ArrayAttr(mark.permutation));
  Location marked = FusedLoc::get(b.getContext(), {loc},
                                  fields.getDictionary(b.getContext()));
  return fuseLocations(b.getContext(), marked);
}

Location etymon::dropValueMarks(Location loc) {
  if (isOrigin(loc))
    return loc;
  return mapLocation(loc, [](Location part) -> LocationAttr {
    if (!getTagged(part, kMarkKey))
      return nullptr;
    return dropValueMarks(fuseLocations(part.getContext(), getChildren(part)));
  });
}

static Location mapCached(Location loc,
                          function_ref<LocationAttr(Location)> replace,
                          llvm::SmallDenseMap<Location, LocationAttr> &cache) {
  if (LocationAttr known = cache.lookup(loc))
    return known;
  if (LocationAttr replacement = replace(loc))
    return cache[loc] = replacement;
  if (isOrigin(loc) || getTagged(loc, kCoverKey))
    return loc;

  SmallVector<Location> parts = getChildren(loc);
  bool isChanged = false;
  for (Location &part : parts) {
    Location mapped = mapCached(part, replace, cache);
    isChanged |= std::exchange(part, mapped) != mapped;
  }
  Location result = loc;
  if (!isChanged)
    return cache[loc] = result;
  if (std::optional<Stamp> stamp = decodeStamp(loc))
    result = encodeStamp({parts[0], stamp->number});
  else if (auto fused = dyn_cast<FusedLoc>(loc))
    result = FusedLoc::get(loc.getContext(), parts, fused.getMetadata());
  else if (isa<CallSiteLoc>(loc))
    result = CallSiteLoc::get(parts[0], parts[1]);
  else if (auto name = dyn_cast<NameLoc>(loc))
    result = NameLoc::get(name.getName(), parts[0]);
  else if (auto opaque = dyn_cast<OpaqueLoc>(loc))
    result = OpaqueLoc::get(opaque.getUnderlyingLocation(),
                            opaque.getUnderlyingTypeID(), parts[0]);
  return cache[loc] = result;
}

Location etymon::mapLocation(Location loc,
                             function_ref<LocationAttr(Location)> replace) {
  llvm::SmallDenseMap<Location, LocationAttr> cache;
  return mapCached(loc, replace, cache);
}

Location etymon::coverLocation(Location loc, Location cover) {
  Builder b(loc.getContext());
  DictionaryAttr fields = b.getDictionaryAttr(
      {b.getNamedAttr(kCoverKey, b.getI64IntegerAttr(kLocationFormatVersion)),
       b.getNamedAttr("covered", LocationAttr(removeStamps(loc)))});
  return FusedLoc::get(b.getContext(), {cover}, fields);
}

Location etymon::getSourceLocation(Location loc) {
  std::optional<Origin> origin = getPrimaryOrigin(loc);
  if (!origin)
    return loc;
  OriginInfo info = origin->getInfo();
  const Frame *source = info.getSource();
  // An adopted location that ends at the source is better: it has its column.
  if (!source || (info.kind == OriginKind::Location && !info.libraryFrames))
    return loc;
  return FileLineColLoc::get(loc.getContext(), source->file, source->line, 0);
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

/// Checks what `loc` itself encodes, and not its parts.
static llvm::Error verifyNode(Location loc) {
  if (std::optional<Origin> origin = Origin::match(loc))
    return origin->verify();
  if (DictionaryAttr mark = getTagged(loc, kMarkKey)) {
    FieldReader reader(mark);
    decodeMark(reader);
    return reader.takeError();
  }
  if (DictionaryAttr cover = getTagged(loc, kCoverKey)) {
    FieldReader reader(cover);
    reader.checkVersion(kCoverKey, kLocationFormatVersion);
    return reader.takeError();
  }
  return llvm::Error::success();
}

/// Checks `loc`, which lies `depth` deep, and notes its height in `heights`.
static llvm::Error verifyTree(Location loc, unsigned depth,
                              DenseMap<Location, unsigned> &heights) {
  if (depth + heights.lookup(loc) > kMaxLocationDepth)
    return llvm::createStringError("it is nested more than " +
                                   Twine(kMaxLocationDepth) + " deep");
  if (heights.contains(loc))
    return llvm::Error::success();
  unsigned height = 1;
  auto verifyPart = [&](Location part) {
    llvm::Error error = verifyTree(part, depth + 1, heights);
    height = std::max(height, heights.lookup(part) + 1);
    return error;
  };
  for (Location child : getChildren(loc))
    if (llvm::Error error = verifyPart(child))
      return error;
  if (DictionaryAttr record = getTagged(loc, kRecordKey))
    if (llvm::Error error = verifyRecord(record, verifyPart))
      return error;
  heights[loc] = height;
  return verifyNode(loc);
}

llvm::Error etymon::verifyLocation(Location loc) {
  DenseMap<Location, unsigned> heights;
  return verifyTree(loc, 0, heights);
}

LogicalResult etymon::verifyLocations(Operation *root) {
  DenseMap<Location, unsigned> heights;
  int64_t index = 0;
  WalkResult result = root->walk([&](Operation *op) {
    // The location is what is broken, so the op's number names the place.
    if (llvm::Error error = verifyTree(op->getLoc(), 0, heights)) {
      emitError(UnknownLoc::get(op->getContext()))
          << "malformed provenance on op " << index << " ('" << op->getName()
          << "'): " << toString(std::move(error));
      return WalkResult::interrupt();
    }
    ++index;
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}
