//===- ShortLocations.cpp - Names that stand for locations ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/ShortLocations.h"

#include "IR/LocationTree.h"
#include "IR/StampEncoding.h"
#include "LocationParser.h"
#include "etymon/Provenance/Dumps/Scanner.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/FieldReader.h"
#include "etymon/Support/Text.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace etymon;

static constexpr StringLiteral kTableKey = "etymon.short_locations";
/// A name is a tilde, three letters and an index.
static constexpr size_t kPrefixSize = 4;

/// Calls `update` once on each distinct location of an op or a block argument.
static bool updateLocations(Operation *root,
                            function_ref<Location(Location)> update) {
  DenseMap<Location, LocationAttr> known;
  bool isChanged = false;
  auto get = [&](Location loc) -> Location {
    LocationAttr &updated = known[loc];
    if (!updated)
      updated = update(loc);
    isChanged |= updated != loc;
    return updated;
  };
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    op->setLoc(get(op->getLoc()));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          argument.setLoc(get(argument.getLoc()));
  });
  return isChanged;
}

static std::optional<size_t> getIndex(StringRef name) {
  size_t index = 0;
  if (!name.starts_with('~') ||
      name.substr(kPrefixSize).getAsInteger(10, index))
    return std::nullopt;
  return index;
}

static StringRef getName(Location loc) {
  auto name = dyn_cast<NameLoc>(loc);
  return name ? name.getName().getValue() : "";
}

bool etymon::isShortName(StringRef name) { return getIndex(name).has_value(); }

ShortLocations ShortLocations::shorten(Operation *root) {
  Builder b(root->getContext());
  SmallVector<Attribute> locations;
  updateLocations(root, [&](Location loc) {
    if (!isa<UnknownLoc>(loc))
      locations.push_back(LocationAttr(removeStamps(loc)));
    return loc;
  });

  ShortLocations table(b.getStringAttr(""), b.getArrayAttr(locations));
  std::string text, prefix = "~";
  llvm::raw_string_ostream os(text);
  table.print(os);
  for (uint64_t hash = llvm::xxh3_64bits(text); prefix.size() < kPrefixSize;
       hash /= 26)
    prefix += char('a' + hash % 26);
  table.prefix = b.getStringAttr(prefix);

  size_t count = 0;
  updateLocations(root, [&](Location loc) -> Location {
    if (isa<UnknownLoc>(loc))
      return loc;
    return NameLoc::get(b.getStringAttr(prefix + Twine(count++)));
  });
  return table;
}

void ShortLocations::print(raw_ostream &os) const {
  Builder b(prefix.getContext());
  DictionaryAttr fields = b.getDictionaryAttr(
      {b.getNamedAttr(kTableKey, b.getI64IntegerAttr(kShortLocationsVersion)),
       b.getNamedAttr("prefix", prefix),
       b.getNamedAttr("locations", locations)});
  OwningOpRef<ModuleOp> module = ModuleOp::create(
      FusedLoc::get(b.getContext(), {b.getUnknownLoc()}, fields));
  module->print(os, OpPrintingFlags().enableDebugInfo());
}

static llvm::Expected<DictionaryAttr> readFields(MLIRContext *context,
                                                 StringRef path) {
  std::unique_ptr<llvm::MemoryBuffer> buffer;
  std::string storage;
  StringRef text;
  ScannedText scanned;
  if (llvm::Error error =
          llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path))
              .moveInto(buffer))
    return error;
  if (llvm::Error error =
          decodeText(buffer->getBuffer(), storage).moveInto(text))
    return error;
  if (llvm::Error error = scanText(text).moveInto(scanned))
    return error;
  if (scanned.ops.size() == 1 && !scanned.ops.front().location.empty()) {
    llvm::Expected<Location> loc = LocationParser(context, scanned.aliases)
                                       .parse(scanned.ops.front().location);
    if (!loc)
      return loc.takeError();
    if (DictionaryAttr fields = getTagged(*loc, kTableKey))
      return fields;
  }
  return llvm::createStringError(
      "it is not the file that is saved beside a module with short locations");
}

llvm::Expected<ShortLocations> ShortLocations::read(MLIRContext *context,
                                                    StringRef path) {
  auto refuse = [&](llvm::Error error) {
    return llvm::createStringError("cannot read the origins '" + path +
                                   "': " + toString(std::move(error)));
  };
  llvm::Expected<DictionaryAttr> fields = readFields(context, path);
  if (!fields)
    return refuse(fields.takeError());
  FieldReader reader(*fields);
  reader.checkVersion(kTableKey, kShortLocationsVersion);
  StringRef prefix = reader.require("prefix").getString("prefix").value_or("");
  ArrayRef<Attribute> locations =
      reader.require("locations").getArray("locations");
  for (Attribute each : locations) {
    if (!isa<LocationAttr>(each))
      reader.fail("'locations' must hold locations");
    else if (llvm::Error error = verifyLocation(cast<LocationAttr>(each)))
      reader.fail(toString(std::move(error)));
  }
  if (llvm::Error error = reader.takeError())
    return refuse(std::move(error));
  return ShortLocations(StringAttr::get(context, prefix),
                        ArrayAttr::get(context, locations));
}

std::string ShortLocations::getPathBeside(StringRef path) {
  return (path.drop_back(llvm::sys::path::extension(path).size()) +
          kOriginsSuffix)
      .str();
}

bool ShortLocations::areIn(Operation *root) {
  SetVector<Location> all;
  root->walk([&](Operation *op) { all.insert(op->getLoc()); });
  return !flatten(all.getArrayRef(), [](Location part) {
            return isShortName(getName(part));
          }).empty();
}

/// A record and a cover have locations in their metadata too.
Location ShortLocations::resolveTagged(FusedLoc loc) const {
  bool isRecord = !!getTagged(loc, kRecordKey);
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](LocationAttr inner) {
    Location resolved = resolve(inner);
    // An entry of a record is one origin.
    if (isRecord && resolved != inner)
      resolved =
          getPrimaryOrigin(resolved).value_or(Origin::adopt(resolved)).getLoc();
    return std::pair(Attribute(resolved), WalkResult::skip());
  });
  return FusedLoc::get(
      loc.getContext(),
      llvm::map_to_vector(loc.getLocations(),
                          [&](Location part) { return resolve(part); }),
      replacer.replace(loc.getMetadata()));
}

Location ShortLocations::resolve(Location loc) const {
  return mapLocation(loc, [&](Location part) -> LocationAttr {
    // Origins may have been attached while the locations were short.
    LocationAttr adopted = getAdopted(part);
    if (Location inner = adopted ? resolve(adopted) : part;
        adopted && inner != adopted)
      return inner;
    if (getTagged(part, kRecordKey) || getTagged(part, kCoverKey))
      return resolveTagged(cast<FusedLoc>(part));
    std::optional<size_t> index = getIndex(getName(part));
    if (!index || *index >= locations.size() ||
        !getName(part).starts_with(prefix))
      return nullptr;
    return cast<LocationAttr>(locations[*index]);
  });
}

bool ShortLocations::resolve(Operation *root) const {
  return updateLocations(root, [&](Location loc) { return resolve(loc); });
}

llvm::Error etymon::resolveLocations(Operation *root, StringRef path) {
  llvm::Expected<ShortLocations> table =
      ShortLocations::read(root->getContext(), path);
  if (!table)
    return table.takeError();
  if (!table->resolve(root) && ShortLocations::areIn(root))
    return llvm::createStringError("its short locations are not those of '" +
                                   path +
                                   "', which was saved with another module");
  return llvm::Error::success();
}
