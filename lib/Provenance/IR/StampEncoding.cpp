//===- StampEncoding.cpp - Locations that stand in for real ones ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StampEncoding.h"

#include "LocationTree.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace etymon;

MLIR_DECLARE_EXPLICIT_TYPE_ID(etymon::Stamp)
MLIR_DEFINE_EXPLICIT_TYPE_ID(etymon::Stamp)

/// Every location is asked whether it is a stamp, so the search is bounded.
static constexpr unsigned kMaxCoreDepth = 16;

/// The child of a name, or the callee of a call site. Null at the core.
static LocationAttr getInner(Location loc) {
  if (auto call = dyn_cast<CallSiteLoc>(loc))
    return call.getCallee();
  auto name = dyn_cast<NameLoc>(loc);
  return name && !isa<UnknownLoc>(name.getChildLoc())
             ? LocationAttr(name.getChildLoc())
             : nullptr;
}

/// The file or the name at the core of `loc`, or null.
static StringAttr getCoreString(Location loc) {
  for (unsigned depth = 0; LocationAttr inner = getInner(loc); loc = inner)
    if (++depth > kMaxCoreDepth)
      return nullptr;
  if (auto file = dyn_cast<FileLineColRange>(loc))
    return file.getFilename();
  auto name = dyn_cast<NameLoc>(loc);
  return name ? name.getName() : nullptr;
}

static Location setCoreString(Location loc, StringAttr string) {
  if (auto point = dyn_cast<FileLineColLoc>(loc))
    return FileLineColLoc::get(string, point.getLine(), point.getColumn());
  if (auto range = dyn_cast<FileLineColRange>(loc))
    return FileLineColRange::get(string, range.getStartLine(),
                                 range.getStartColumn(), range.getEndLine(),
                                 range.getEndColumn());
  if (auto call = dyn_cast<CallSiteLoc>(loc))
    return CallSiteLoc::get(setCoreString(call.getCallee(), string),
                            call.getCaller());
  LocationAttr inner = getInner(loc);
  return inner ? NameLoc::get(cast<NameLoc>(loc).getName(),
                              setCoreString(inner, string))
               : NameLoc::get(string);
}

/// Whether the two differ in no more than their core strings.
static bool hasSameShape(Location lhs, Location rhs) {
  if (auto file = dyn_cast<FileLineColRange>(lhs)) {
    auto other = dyn_cast<FileLineColRange>(rhs);
    return other && file.getStartLine() == other.getStartLine() &&
           file.getStartColumn() == other.getStartColumn();
  }
  LocationAttr inner = getInner(lhs), otherInner = getInner(rhs);
  if (!inner || !otherInner)
    return !inner && !otherInner && isa<NameLoc>(rhs);
  auto getOuter = [](Location loc) -> Attribute {
    if (auto call = dyn_cast<CallSiteLoc>(loc))
      return LocationAttr(call.getCaller());
    return cast<NameLoc>(loc).getName();
  };
  return getOuter(lhs) == getOuter(rhs) && hasSameShape(inner, otherInner);
}

static std::optional<Stamp> getHiddenFacts(StringAttr string) {
  auto type = string ? dyn_cast<RankedTensorType>(string.getType()) : nullptr;
  auto real =
      type ? dyn_cast_if_present<LocationAttr>(type.getEncoding()) : nullptr;
  if (!real || type.getRank() != 1)
    return std::nullopt;
  return Stamp{real, uint32_t(type.getDimSize(0))};
}

static StringAttr makePlain(StringAttr string) {
  return StringAttr::get(string.getContext(), string.getValue());
}

Location etymon::getPlainLocation(Location real) {
  return mapLocation(real, [](Location part) -> LocationAttr {
    if (std::optional<Stamp> stamp = decodeStamp(part))
      return getPlainLocation(stamp->real);
    if (LocationAttr adopted = getAdopted(part))
      return adopted;
    auto fused = dyn_cast<FusedLoc>(part);
    if (!fused)
      return nullptr;
    bool isAdded = !fused.getMetadata() || getTagged(part, kMarkKey) ||
                   getTagged(part, kCoverKey) || getTagged(part, kRecordKey);
    return isAdded && !fused.getLocations().empty()
               ? getPlainLocation(fused.getLocations().front())
               : part;
  });
}

Location etymon::encodeStamp(const Stamp &stamp) {
  Location plain = getPlainLocation(stamp.real);
  StringAttr core = getCoreString(plain);
  if (!core)
    return OpaqueLoc::get(stamp.number, TypeID::get<Stamp>(), stamp.real);
  auto facts = RankedTensorType::get({stamp.number},
                                     IntegerType::get(core.getContext(), 1),
                                     LocationAttr(stamp.real));
  return setCoreString(plain, StringAttr::get(core.getValue(), facts));
}

std::optional<Stamp> etymon::decodeStamp(Location loc) {
  if (auto opaque = dyn_cast<OpaqueLoc>(loc)) {
    if (opaque.getUnderlyingTypeID() != TypeID::get<Stamp>())
      return std::nullopt;
    return Stamp{opaque.getFallbackLocation(),
                 uint32_t(opaque.getUnderlyingLocation())};
  }
  std::optional<Stamp> stamp = getHiddenFacts(getCoreString(loc));
  return stamp && hasSameShape(loc, getPlainLocation(stamp->real))
             ? stamp
             : std::nullopt;
}

bool etymon::isHiddenByStamp(Location real) {
  Location plain = getPlainLocation(real);
  return plain != real && getCoreString(plain);
}

LocationAttr etymon::cleanPartOfStamp(Location loc) {
  StringAttr core = getInner(loc) ? nullptr : getCoreString(loc);
  if (!getHiddenFacts(core) || decodeStamp(loc))
    return nullptr;
  return setCoreString(loc, makePlain(core));
}

Location etymon::removeStamps(Location loc) {
  return mapLocation(loc, [](Location part) -> LocationAttr {
    std::optional<Stamp> stamp = decodeStamp(part);
    return stamp ? LocationAttr(removeStamps(stamp->real))
                 : cleanPartOfStamp(part);
  });
}

void etymon::cleanAttributes(Operation *root) {
  NamedAttrList attrs;
  root->walk([&](Operation *op) {
    attrs.assign(op->getRawDictionaryAttrs().getValue());
    if (op->isRegistered() && op->getPropertiesStorageSize())
      op->getName().populateInherentAttrs(op, attrs);
    for (NamedAttribute attr : attrs)
      if (auto string = dyn_cast<StringAttr>(attr.getValue());
          getHiddenFacts(string))
        op->setAttr(attr.getName(), makePlain(string));
  });
}
