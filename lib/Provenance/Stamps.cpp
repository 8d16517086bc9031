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

static OpaqueLoc asStamp(Location loc) {
  auto opaque = dyn_cast<OpaqueLoc>(loc);
  return opaque && opaque.getUnderlyingTypeID() == TypeID::get<Stamps>()
             ? opaque
             : nullptr;
}

Location etymon::removeStamps(Location loc) {
  return mapLocation(loc, [](Location part) -> LocationAttr {
    OpaqueLoc stamp = asStamp(part);
    if (!stamp)
      return nullptr;
    return removeStamps(stamp.getFallbackLocation());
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

uint32_t Stamps::Pool::takeWrapper(Location loc, Entry &entry) {
  uint32_t &link = entry.lastUsed == kNoWrapper ? entry.firstWrapper
                                                : wrappers[entry.lastUsed].next;
  if (link != kNoWrapper)
    return entry.lastUsed = link;
  entry.lastUsed = link = wrappers.size();
  wrappers.push_back(
      {OpaqueLoc::get(entry.lastUsed, TypeID::get<Stamps>(), loc),
       Snapshot::kNone, kNoWrapper});
  return entry.lastUsed;
}

Stamps::Stamps(const Snapshot &snapshot, Pool &pool) : pool(pool) {
  ArrayRef<Snapshot::Op> ops = snapshot.getOps();
  stamps.reserve(ops.size());
  if (pool.entries.empty())
    pool.entries.reserve(ops.size());
  ++pool.round;
  auto getEntry = [&](Location loc) {
    auto [found, isNew] = pool.entries.try_emplace(loc);
    Pool::Entry &entry = found->second;
    // Passes make up unknown locations, fusing dissolves a plain fusion, and
    // an enclosing snapshot's stamp might equal one of ours.
    if (isNew)
      entry.isFit =
          !isa<UnknownLoc>(loc) && !isPlainFusion(loc) && !asStamp(loc);
    if (std::exchange(entry.round, pool.round) != pool.round) {
      entry.owner = Snapshot::kNone;
      entry.lastUsed = Pool::kNoWrapper;
    }
    return &entry;
  };
  // Other threads may read the root's location, so that one is never wrapped.
  Location rootLoc = ops.back().loc;
  if (!isa<UnknownLoc>(rootLoc))
    getEntry(rootLoc)->owner = snapshot.getRoot();

  bool isAnyWrapped = false;
  Pool::Entry *entry = nullptr;
  for (auto [index, op] : llvm::enumerate(ops.drop_back())) {
    if (!entry || op.loc != ops[index - 1].loc)
      entry = getEntry(op.loc);
    if (entry->isFit && entry->owner == Snapshot::kNone) {
      entry->owner = index;
      stamps.push_back(op.loc);
      continue;
    }
    snapshot.prefetchAfter(index);
    uint32_t taken = pool.takeWrapper(op.loc, *entry);
    // Only an enclosing snapshot can have given the root such a location.
    if (pool.wrappers[taken].loc == rootLoc)
      taken = pool.takeWrapper(op.loc, *entry);
    pool.wrappers[taken].owner = index;
    stamps.push_back(pool.wrappers[taken].loc);
    op.address->setLoc(stamps.back());
    isAnyWrapped = true;
  }
  stamps.push_back(rootLoc);

  if (isAnyWrapped)
    handler.emplace(rootLoc.getContext(), [](Diagnostic &diagnostic) {
      removeStampsFrom(diagnostic);
      return failure();
    });
}

Snapshot::Index Stamps::match(Location loc) const {
  // The root is left to the search, since its location may be unknown.
  for (Snapshot::Index index : {last, last + 1})
    if (index + 1 < stamps.size() && stamps[index] == loc)
      return last = index;
  Snapshot::Index index = Snapshot::kNone;
  if (OpaqueLoc stamp = asStamp(loc); stamp && loc != stamps.back()) {
    if (stamp.getUnderlyingLocation() < pool.wrappers.size())
      index = pool.wrappers[stamp.getUnderlyingLocation()].owner;
  } else if (auto found = pool.entries.find(loc); found != pool.entries.end()) {
    index = found->second.owner;
  }
  // The pool also knows the owners in earlier snapshots.
  if (index >= stamps.size() || stamps[index] != loc)
    return Snapshot::kNone;
  return last = index;
}
