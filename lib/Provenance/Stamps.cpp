//===- Stamps.cpp - Locations that name an op of a snapshot ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Stamps.h"

#include "LocationTree.h"
#include "etymon/Provenance/Locations.h"

using namespace mlir;
using namespace etymon;

MLIR_DECLARE_EXPLICIT_TYPE_ID(etymon::Stamps)
MLIR_DEFINE_EXPLICIT_TYPE_ID(etymon::Stamps)

Location etymon::removeStamps(Location loc) {
  return mapLocation(loc, [](Location part) -> LocationAttr {
    auto opaque = dyn_cast<OpaqueLoc>(part);
    if (!opaque || opaque.getUnderlyingTypeID() != TypeID::get<Stamps>())
      return nullptr;
    return removeStamps(opaque.getFallbackLocation());
  });
}

/// A diagnostic's location cannot be set, so one with a stamp is built anew.
static void removeStampsFrom(Diagnostic &diagnostic) {
  auto isStamped = [](const Diagnostic &each) {
    return removeStamps(each.getLocation()) != each.getLocation();
  };
  if (!isStamped(diagnostic) && llvm::none_of(diagnostic.getNotes(), isStamped))
    return;
  auto copyMessage = [](Diagnostic &from, Diagnostic &to) {
    for (const DiagnosticArgument &argument : from.getArguments()) {
      // `from` may own the string.
      if (argument.getKind() ==
          DiagnosticArgument::DiagnosticArgumentKind::String)
        to << Twine(argument.getAsString());
      else
        to << argument;
    }
    llvm::append_range(to.getMetadata(), from.getMetadata());
  };
  Diagnostic clean(removeStamps(diagnostic.getLocation()),
                   diagnostic.getSeverity());
  copyMessage(diagnostic, clean);
  for (Diagnostic &note : diagnostic.getNotes())
    copyMessage(note, clean.attachNote(removeStamps(note.getLocation())));
  diagnostic = std::move(clean);
}

Stamps::Stamps(const Snapshot &snapshot) {
  ArrayRef<Snapshot::Op> ops = snapshot.getOps();
  stamps.reserve(ops.size());
  indices.reserve(ops.size());
  // Other threads may read the root's location, so that one is never wrapped.
  Location rootLoc = ops.back().loc;
  if (!isa<UnknownLoc>(rootLoc))
    indices[rootLoc] = snapshot.getRoot();

  bool isAnyWrapped = false;
  for (auto [index, op] : llvm::enumerate(ops.drop_back())) {
    Location stamp = op.loc;
    // Fusing would dissolve these, and passes make up unknown locations.
    bool isUnfit = isa<UnknownLoc>(stamp) || isPlainFusion(stamp);
    for (; isUnfit || !indices.try_emplace(stamp, index).second;
         isUnfit = false)
      stamp = OpaqueLoc::get(index, TypeID::get<Stamps>(), stamp);
    if (stamp != op.loc) {
      op.address->setLoc(stamp);
      isAnyWrapped = true;
    }
    stamps.push_back(stamp);
  }
  stamps.push_back(rootLoc);

  if (isAnyWrapped)
    handler.emplace(rootLoc.getContext(), [](Diagnostic &diagnostic) {
      removeStampsFrom(diagnostic);
      return failure();
    });
}
