//===- StampEncoding.cpp - Locations that stand in for real ones ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StampEncoding.h"

#include "etymon/Provenance/Locations.h"

using namespace mlir;
using namespace etymon;

MLIR_DECLARE_EXPLICIT_TYPE_ID(etymon::Stamp)
MLIR_DEFINE_EXPLICIT_TYPE_ID(etymon::Stamp)

Location etymon::encodeStamp(const Stamp &stamp) {
  return OpaqueLoc::get(stamp.number, TypeID::get<Stamp>(), stamp.real);
}

std::optional<Stamp> etymon::decodeStamp(Location loc) {
  auto opaque = dyn_cast<OpaqueLoc>(loc);
  if (!opaque || opaque.getUnderlyingTypeID() != TypeID::get<Stamp>())
    return std::nullopt;
  return Stamp{opaque.getFallbackLocation(),
               uint32_t(opaque.getUnderlyingLocation())};
}

Location etymon::removeStamps(Location loc) {
  return mapLocation(loc, [](Location part) -> LocationAttr {
    std::optional<Stamp> stamp = decodeStamp(part);
    return stamp ? LocationAttr(removeStamps(stamp->real)) : nullptr;
  });
}
