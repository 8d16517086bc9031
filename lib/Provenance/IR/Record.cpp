//===- Record.cpp - What a function's location records --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Record.h"

#include "LocationTree.h"
#include "OriginReader.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/FieldReader.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace etymon;

static constexpr StringLiteral kDeadKey = "dead";
static constexpr StringLiteral kHistoryKey = "history";

static SmallVector<DictionaryAttr, 1> getRecords(Location loc) {
  auto isRecord = [](Location part) { return !!getTagged(part, kRecordKey); };
  SmallVector<DictionaryAttr, 1> records;
  for (auto [record, mark] : flatten(loc, isRecord))
    records.push_back(getTagged(record, kRecordKey));
  return records;
}

/// Joins the arrays `key` of the records in `loc`.
static SmallVector<Attribute> getEntries(Location loc, StringRef key) {
  SmallVector<Attribute> entries;
  for (DictionaryAttr record : getRecords(loc))
    llvm::append_range(entries, FieldReader(record).getArray(key));
  return entries;
}

static void extendRecord(Operation *function, ArrayRef<Attribute> dead,
                         ArrayRef<Attribute> history) {
  if (dead.empty() && history.empty())
    return;
  Builder b(function->getContext());
  NamedAttrList fields;
  fields.set(kRecordKey, b.getI64IntegerAttr(kLocationFormatVersion));
  for (auto [key, added] :
       {std::pair(kDeadKey, dead), {kHistoryKey, history}}) {
    SmallVector<Attribute> entries = getEntries(function->getLoc(), key);
    llvm::append_range(entries, added);
    if (!entries.empty())
      fields.set(key, b.getArrayAttr(entries));
  }
  function->setLoc(FusedLoc::get(b.getContext(),
                                 {dropRecords(function->getLoc())},
                                 fields.getDictionary(b.getContext())));
}

bool etymon::hasRecord(Location loc) { return !getRecords(loc).empty(); }

Location etymon::dropRecords(Location loc) {
  return mapLocation(loc, [](Location part) -> LocationAttr {
    if (!getTagged(part, kRecordKey))
      return nullptr;
    return fuseLocations(part.getContext(), getChildren(part));
  });
}

void etymon::copyRecords(Location from, Operation *function) {
  extendRecord(function, getEntries(from, kDeadKey),
               getEntries(from, kHistoryKey));
}

//===----------------------------------------------------------------------===//
// Dead origins
//===----------------------------------------------------------------------===//

static void decodeDead(FieldReader &record, SmallVectorImpl<DeadOrigin> &dead) {
  record.forEach(kDeadKey, [&](FieldReader &entry) {
    auto loc = dyn_cast_if_present<LocationAttr>(entry.get("origin"));
    std::optional<Origin> origin = loc ? Origin::match(loc) : std::nullopt;
    if (!origin)
      return entry.fail("'origin' must be an origin");
    dead.push_back({*origin, entry.getString("pass").value_or("")});
  });
}

SmallVector<DeadOrigin> etymon::getDeadOrigins(Operation *function) {
  return readDeadOrigins(function->getLoc());
}

SmallVector<DeadOrigin> etymon::readDeadOrigins(Location loc) {
  SmallVector<DeadOrigin> dead;
  for (DictionaryAttr record : getRecords(loc)) {
    FieldReader reader(record);
    decodeDead(reader, dead);
  }
  return dead;
}

void etymon::reviveSharedOrigins(Operation *module) {
  SmallVector<Operation *> functions;
  module->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->hasTrait<OpTrait::SymbolTable>())
      return WalkResult::advance();
    if (isa<FunctionOpInterface>(op) && !op->getRegion(0).empty())
      functions.push_back(op);
    return WalkResult::skip();
  });
  auto hasDead = [](Operation *function) {
    return !getEntries(function->getLoc(), kDeadKey).empty();
  };
  if (functions.size() < 2 || llvm::none_of(functions, hasDead))
    return;

  OriginReader reader(/*hasOrigins=*/true);
  OriginSet held(reader);
  for (Operation *function : functions)
    function->walk([&](Operation *op) { held.add(op->getLoc()); });
  for (Operation *function : functions) {
    Location loc = function->getLoc();
    SmallVector<Attribute> dead = getEntries(loc, kDeadKey);
    size_t count = dead.size();
    llvm::erase_if(dead, [&](Attribute entry) {
      auto fields = dyn_cast<DictionaryAttr>(entry);
      auto origin = fields ? fields.getAs<LocationAttr>("origin") : nullptr;
      return origin && held.contains(origin);
    });
    if (dead.size() == count)
      continue;
    function->setLoc(dropRecords(loc));
    extendRecord(function, dead, getEntries(loc, kHistoryKey));
  }
}

void etymon::addDeadOrigins(Operation *function, ArrayRef<DeadOrigin> dead) {
  if (dead.empty())
    return;
  DenseSet<Location> seen;
  for (const DeadOrigin &known : getDeadOrigins(function))
    seen.insert(known.origin.getLoc());
  Builder b(function->getContext());
  StringAttr originKey = b.getStringAttr("origin");
  NamedAttribute passField = b.getNamedAttr("pass", b.getStringAttr(""));
  SmallVector<Attribute> entries;
  for (auto [origin, pass] : dead) {
    if (cast<StringAttr>(passField.getValue()) != pass)
      passField.setValue(b.getStringAttr(pass));
    if (seen.insert(origin.getLoc()).second)
      entries.push_back(DictionaryAttr::getWithSorted(
          b.getContext(),
          {{originKey, LocationAttr(origin.getLoc())}, passField}));
  }
  extendRecord(function, entries, {});
}

//===----------------------------------------------------------------------===//
// History
//===----------------------------------------------------------------------===//

StringRef etymon::stringifyMoveKind(MoveKind kind) {
  switch (kind) {
  case MoveKind::Merged:
    return "merged";
  case MoveKind::Folded:
    return "folded";
  case MoveKind::Absorbed:
    return "absorbed";
  }
  llvm_unreachable("unknown kind of move");
}

static MoveKind decodeKind(FieldReader &entry) {
  StringRef name = entry.require("kind").getString("kind").value_or("");
  for (MoveKind kind : {MoveKind::Merged, MoveKind::Folded, MoveKind::Absorbed})
    if (name == stringifyMoveKind(kind))
      return kind;
  entry.fail("'" + name + "' is not a kind of move");
  return MoveKind::Absorbed;
}

static void decodeHistory(
    FieldReader &record,
    function_ref<void(const HistoryWriter::Cause &, Location, Location)> add) {
  record.forEach(kHistoryKey, [&](FieldReader &entry) {
    HistoryWriter::Cause cause = {decodeKind(entry),
                                  entry.getString("op").value_or(""),
                                  entry.getString("pass").value_or(""),
                                  entry.getString("pattern").value_or("")};
    ArrayRef<Attribute> origins = entry.getArray("origins");
    ArrayRef<Attribute> into = entry.getArray("into");
    if (origins.size() != into.size() ||
        !llvm::all_of(llvm::concat<const Attribute>(origins, into),
                      llvm::IsaPred<LocationAttr>))
      return entry.fail("'origins' and 'into' must hold as many locations");
    for (auto [origin, heir] : llvm::zip(origins, into))
      add(cause, cast<LocationAttr>(origin), cast<LocationAttr>(heir));
  });
}

void HistoryWriter::add(const Cause &cause, Location origin, Location into) {
  Entry *entry = nullptr;
  for (Entry &each : llvm::reverse(entries)) {
    if (entry || each.cause.pass != cause.pass)
      break;
    if (each.cause.kind == cause.kind && each.cause.op == cause.op &&
        each.cause.pattern == cause.pattern)
      entry = &each;
  }
  if (!entry)
    entry = &entries.emplace_back(Entry{cause, {}, {}});
  entry->origins.push_back(LocationAttr(origin));
  entry->into.push_back(LocationAttr(into));
}

void HistoryWriter::appendTo(Operation *function) const {
  Builder b(function->getContext());
  SmallVector<Attribute> encoded;
  for (const auto &[cause, origins, into] : entries) {
    NamedAttrList fields;
    for (auto [key, text] : {std::pair("kind", stringifyMoveKind(cause.kind)),
                             {"op", cause.op},
                             {"pass", cause.pass},
                             {"pattern", cause.pattern}})
      if (!text.empty())
        fields.set(key, b.getStringAttr(text));
    fields.set("origins", b.getArrayAttr(origins));
    fields.set("into", b.getArrayAttr(into));
    encoded.push_back(fields.getDictionary(b.getContext()));
  }
  extendRecord(function, {}, encoded);
}

SmallVector<Move> etymon::getHistory(Operation *function) {
  SmallVector<Move> moves;
  for (DictionaryAttr record : getRecords(function->getLoc())) {
    FieldReader reader(record);
    decodeHistory(reader, [&](const HistoryWriter::Cause &cause,
                              Location origin, Location into) {
      moves.push_back({Origin::adopt(origin), std::nullopt, cause.kind,
                       cause.op, cause.pass, cause.pattern});
      if (!isa<UnknownLoc>(into))
        moves.back().into = Origin::adopt(into);
    });
  }
  return moves;
}

void etymon::addHistory(Operation *function, ArrayRef<Move> moves) {
  HistoryWriter writer;
  Location unknown = UnknownLoc::get(function->getContext());
  for (const Move &move : moves)
    writer.add({move.kind, move.op, move.pass, move.pattern},
               move.origin.getLoc(), move.into ? move.into->getLoc() : unknown);
  writer.appendTo(function);
}

llvm::Error
etymon::verifyRecord(DictionaryAttr record,
                     function_ref<llvm::Error(Location)> verifyPart) {
  FieldReader reader(record);
  reader.checkVersion(kRecordKey, kLocationFormatVersion);
  SmallVector<DeadOrigin> dead;
  decodeDead(reader, dead);
  SmallVector<Location> parts = llvm::map_to_vector(
      dead, [](const DeadOrigin &each) { return each.origin.getLoc(); });
  decodeHistory(reader, [&](const auto &, Location origin, Location into) {
    parts.append({origin, into});
  });
  if (llvm::Error error = reader.takeError())
    return error;
  for (Location part : parts)
    if (llvm::Error error = verifyPart(part))
      return error;
  return llvm::Error::success();
}
