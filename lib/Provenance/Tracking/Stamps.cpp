//===- Stamps.cpp - Locations that name an op of a snapshot ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Stamps.h"

#include "IR/LocationTree.h"
#include "IR/StampEncoding.h"
#include "etymon/Provenance/Locations.h"

using namespace mlir;
using namespace etymon;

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

/// Starts to load what telling an origin takes, for ops that come soon: the
/// location, and for a nearer one its metadata.
static void prefetchLocations(ArrayRef<Snapshot::Op> coming) {
  constexpr size_t kAhead = 8;
  if (coming.size() <= 2 * kAhead)
    return;
  __builtin_prefetch(coming[2 * kAhead].loc.getAsOpaquePointer());
  if (auto fused = dyn_cast<FusedLoc>(coming[kAhead].loc))
    __builtin_prefetch(fused.getMetadata().getAsOpaquePointer());
}

uint32_t Stamps::Pool::takeWrapper(Location loc, Entry &entry) {
  uint32_t &link = entry.lastUsed == kNoWrapper ? entry.firstWrapper
                                                : wrappers[entry.lastUsed].next;
  if (link != kNoWrapper)
    return entry.lastUsed = link;
  entry.lastUsed = link = wrappers.size();
  wrappers.push_back(
      {encodeStamp({loc, entry.lastUsed}), Snapshot::kNone, kNoWrapper});
  return entry.lastUsed;
}

/// Starts to load the bucket at which the search for `loc` begins.
void Stamps::Pool::prefetch(Location loc) const {
  using Bucket = decltype(entries)::value_type;
  size_t count = entries.getMemorySize() / sizeof(Bucket);
  __builtin_prefetch(
      static_cast<const Bucket *>(entries.getPointerIntoBucketsArray()) +
      (DenseMapInfo<Location>::getHashValue(loc) & (count - 1)));
}

Stamps::Pool::Entry &Stamps::Pool::enter(Location loc, Snapshot::Index index) {
  auto [found, isNew] = entries.try_emplace(loc);
  Entry &entry = found->second;
  if (isNew) {
    // Passes make up unknown locations, fusing dissolves a plain fusion, and
    // an enclosing snapshot's stamp might equal one of ours.
    entry.isOrigin = Origin::match(loc).has_value();
    entry.isFit = entry.isOrigin
                      ? !getAdopted(loc)
                      : !isa<UnknownLoc>(loc) && !isPlainFusion(loc) &&
                            !decodeStamp(loc) && !isHiddenByStamp(loc);
    entry.firstWrapper = kNoWrapper;
  }
  if (isNew || entry.round != round) {
    entry.round = round;
    entry.first = index;
    entry.lastUsed = kNoWrapper;
  }
  return entry;
}

Stamps::Stamps(const Snapshot &snapshot, Pool &pool)
    : pool(pool), origins(snapshot.getOps().size()) {
  ArrayRef<Snapshot::Op> ops = snapshot.getOps();
  stamps.reserve(ops.size());
  groups.reserve(ops.size());
  if (pool.entries.empty())
    pool.entries.reserve(ops.size() * 3 / 4);
  ++pool.round;
  // Other threads may read the root's location, so that one is never wrapped.
  Location rootLoc = ops.back().loc;
  pool.enter(rootLoc, snapshot.getRoot());

  bool isAnyWrapped = false;
  Pool::Entry *entry = nullptr;
  for (auto [index, op] : llvm::enumerate(ops)) {
    pool.prefetch(ops[std::min(index + 8, ops.size() - 1)].loc);
    if (pool.round == 1)
      prefetchLocations(ops.drop_front(index));
    if (!entry || op.loc != ops[index - 1].loc)
      entry = &pool.enter(op.loc, index);
    groups.push_back(entry->first);
    origins[index] = entry->isOrigin;
    if ((entry->isFit && entry->first == index) ||
        index == snapshot.getRoot()) {
      stamps.push_back(op.loc);
      continue;
    }
    uint32_t taken = pool.takeWrapper(op.loc, *entry);
    // Only an enclosing snapshot can have given the root such a location.
    if (pool.wrappers[taken].loc == rootLoc)
      taken = pool.takeWrapper(op.loc, *entry);
    pool.wrappers[taken].owner = index;
    stamps.push_back(pool.wrappers[taken].loc);
    snapshot.prefetchAfter(index);
    op.address->setLoc(stamps.back());
    isAnyWrapped = true;
    hasStringStamps |= !isa<OpaqueLoc>(stamps.back());
  }

  if (isAnyWrapped)
    handler.emplace(rootLoc.getContext(), [](Diagnostic &diagnostic) {
      removeStampsFrom(diagnostic);
      return failure();
    });
}

Snapshot::Index Stamps::findGroup(Location loc) const {
  auto found = pool.entries.find(loc);
  return found != pool.entries.end() && found->second.round == pool.round
             ? found->second.first
             : Snapshot::kNone;
}

Snapshot::Index Stamps::match(Location loc) const {
  constexpr size_t kNearby = 8;
  // The root comes last. Its location may be unknown, which is no stamp.
  for (size_t index = last - std::min<size_t>(last, kNearby);
       index < std::min(last + kNearby, stamps.size() - 1); ++index)
    if (stamps[index] == loc)
      return last = index;
  Snapshot::Index index = Snapshot::kNone;
  if (std::optional<Stamp> stamp = decodeStamp(loc);
      stamp && loc != stamps.back()) {
    if (stamp->number < pool.wrappers.size())
      index = pool.wrappers[stamp->number].owner;
  } else if (!isa<UnknownLoc>(loc)) {
    index = findGroup(loc);
  }
  // The pool also knows the owners in earlier snapshots.
  if (index >= stamps.size() || stamps[index] != loc)
    return Snapshot::kNone;
  return last = index;
}
