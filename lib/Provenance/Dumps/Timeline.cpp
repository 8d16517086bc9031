//===- Timeline.cpp - From a row of dumps to runs of passes ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Timeline.h"

#include "etymon/Provenance/Locations.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace etymon;

using llvm::createStringError;
using llvm::Error;
using Kind = Dump::Kind;
using Node = KnownUnits::Node;

static constexpr const char *kNothingBefore = "no dump shows the IR before it";
static constexpr const char *kNothingAfter = "no dump shows the IR after it";

SmallVector<Origin> Timeline::getOrigins(Location loc) const {
  if (table)
    loc = table->resolve(loc);
  SmallVector<Origin> origins = etymon::getOrigins(loc);
  return origins.empty() ? etymon::getOrigins(adoptLocation(loc)) : origins;
}

PassReport &Timeline::getPlace(const Dump &dump, Node &node) {
  std::string anchor =
      dump.anchor.empty() ? node.unit->getOp().name.str() : dump.anchor;
  PassReport *&place = places[{node.lastPlace, dump.pass, anchor}];
  if (!place)
    place = &report.getInner({"", report.inner.size(), ""}, dump.pass, anchor);
  return *(node.lastPlace = place);
}

static size_t hashEntries(const PassReport &found, const Unit &unit) {
  llvm::hash_code hash = llvm::hash_value(unit.symbol.getValue());
  for (const auto *list :
       {&found.lost, &found.withoutOrigin, &found.dead, &found.undecided})
    for (const Finding &each : *list)
      hash = llvm::hash_combine(hash, list->size(), each.op, each.function,
                                each.node, each.file, each.line, each.reason);
  return hash;
}

void Timeline::audit(PassReport &place, Node &node, OutlineRef before,
                     OutlineRef after, bool isPartial, Reported reported) {
  auto makeFinding = [&](StringRef op, StringRef function, LocationAttr loc) {
    SmallVector<Origin> origins = loc ? getOrigins(loc) : SmallVector<Origin>();
    return Finding(op, function,
                   origins.empty() ? loc : LocationAttr(origins[0].getLoc()));
  };
  PassReport found;
  auto notifyGone = [&](Location origin, StringRef verdict) {
    if (listener)
      listener->notifyGone(place, origin, verdict);
  };
  compareDumps(before, after, {isPartial, makeFinding, notifyGone}, reported,
               found);
  hasCompared = true;
  for (Node *outer = node.parent; outer; outer = outer->parent)
    if (outer->pending)
      outer->pending->reported.add(reported);

  if (found.lost.size() + found.withoutOrigin.size() + found.dead.size() +
              found.undecided.size() ==
          0 ||
      !reports.insert({&place, hashEntries(found, *node.unit)}).second)
    return;
  llvm::append_range(place.lost, found.lost);
  llvm::append_range(place.withoutOrigin, found.withoutOrigin);
  llvm::append_range(place.dead, found.dead);
  llvm::append_range(place.undecided, found.undecided);
}

static bool hasPending(const Node &node) {
  return node.pending || llvm::any_of(node.children, [](const auto &child) {
           return hasPending(*child);
         });
}

static void giveUp(const Node &node) {
  if (node.pending && node.pending->place->unchecked.empty())
    node.pending->place->unchecked = kNothingAfter;
  for (const auto &child : node.children)
    giveUp(*child);
}

/// Audits the passes that have begun on `node` or inside it, now that a dump
/// shows their result.
void Timeline::settle(Node &node, OutlineRef now) {
  DenseMap<StringAttr, SmallVector<OutlineRef, 1>> bySymbol;
  for (OutlineRef rest = now.drop_front(), inner; !rest.empty();
       rest = rest.drop_front(inner.size())) {
    inner = takeNested(rest);
    bySymbol[inner.front().unit->symbol].push_back(inner);
  }
  for (const auto &child : node.children) {
    if (!hasPending(*child))
      continue;
    if (auto same = bySymbol.lookup(child->unit->symbol); same.size() == 1)
      settle(*child, same.front());
    else
      giveUp(*child);
  }
  if (std::optional<KnownUnits::Pending> pending =
          std::exchange(node.pending, std::nullopt)) {
    if (listener)
      listener->notifyChanged(pending->place, node.getOutline(), now);
    audit(*pending->place, node, pending->before, now, /*isPartial=*/false,
          std::move(pending->reported));
    units.update(node, now);
  }
}

void Timeline::forget(function_ref<bool(const Node &)> test) {
  units.removeRoots([&](const Node &root) {
    if (!test(root))
      return false;
    giveUp(root);
    for (const Node **kept : {&lastModule, &otherModule})
      *kept = *kept == &root ? nullptr : *kept;
    return true;
  });
}

/// A log may have several compiles of the same code. The next has begun if the
/// first pass is back, with its first dump, with source that was gone, or with
/// mostly other source.
bool Timeline::startsNewCompile(const Dump &dump, OutlineRef outline,
                                const Node *node) {
  uint64_t hash = llvm::xxh3_64bits(dump.text);
  bool isRepeated = std::exchange(lastHash, hash) == hash;
  std::tuple header = {dump.kind, dump.pass, outline.front().unit->symbol};
  if (!firstHeader) {
    firstHeader = header;
    firstHash = hash;
    firstPlaces = getSourcePlaces(outline);
    return false;
  }
  if (!node || isRepeated || *firstHeader != header)
    return false;
  DenseSet<Location> places = getSourcePlaces(outline);
  DenseSet<Location> added =
      llvm::set_difference(places, getSourcePlaces(node->getOutline()));
  return hash == firstHash || 2 * added.size() > places.size() ||
         llvm::any_of(added,
                      [&](Location loc) { return firstPlaces.contains(loc); });
}

/// Returns a unit of the same name, of which nothing more is known.
static std::shared_ptr<Unit> makeShell(const Unit &unit) {
  auto shell = std::make_shared<Unit>();
  shell->symbol = unit.symbol;
  shell->ops = {{unit.getOp().name, UnknownLoc::get(unit.symbol.getContext())}};
  shell->liveness = {Liveness::Live};
  return shell;
}

/// Passes on functions may run before any dump shows the op around them. This
/// moves them into `node`, and forgets what cannot be of use any more.
void Timeline::gatherRoots(Node &node, OutlineRef outline, bool isNew) {
  DenseSet<StringAttr> symbols;
  for (const NestedUnit &each : outline.drop_front())
    symbols.insert(each.unit->symbol);
  bool isTop = node.isTop == true;
  if (outline.size() > 1 || isTop)
    units.adoptRoots(node, [&](const Node &root) {
      return root.isTop != true && !root.unit->symbol.empty() &&
             (symbols.contains(root.unit->symbol) || (isNew && isTop));
    });
  if (node.parent || !node.unit->isModule() || node.isTop == false)
    return;
  // The module before this one stays, since one compile may run another.
  if (lastModule != &node)
    otherModule = std::exchange(lastModule, &node);
  forget([&](const Node &root) {
    return &root != lastModule && &root != otherModule &&
           (isTop || root.unit->isModule());
  });
}

void Timeline::add(const Dump &dump, OutlineRef outline,
                   std::optional<bool> isTop) {
  Node *node = units.find(outline, isTop);
  if (dump.kind != Kind::Plain && startsNewCompile(dump, outline, node)) {
    forget([](const Node &) { return true; });
    node = nullptr;
  }

  bool isNew = !node;
  if (isNew)
    node = &units.addRoot({{makeShell(*outline.front().unit), 0}});
  node->isTop = isTop ? isTop : node->isTop;
  gatherRoots(*node, outline, isNew);

  PassReport *place = node->pending ? node->pending->place : nullptr;
  settle(*node, outline);
  Outline before = node->getOutline();
  if (isNew && node->children.empty())
    before.clear();
  if (dump.kind == Kind::Before || (dump.kind == Kind::Plain && isNew)) {
    // What has changed is the work of a pass around it.
    for (Node *outer = node; outer && !place; outer = outer->parent)
      place = outer->pending ? outer->pending->place : nullptr;
  } else if (!place) {
    place = &getPlace(dump, *node);
    if (before.empty())
      place->unchecked = kNothingBefore;
    else
      audit(*place, *node, before, outline, isNew, {});
  }
  if (listener)
    listener->notifyChanged(place, before, outline);

  if (dump.kind == Kind::Before)
    node->pending = {&getPlace(dump, *node), outline.vec()};
  units.update(*node, outline);
}

/// Without this dump, nothing that is known can be compared with the next.
void Timeline::skip(const Dump &dump, StringRef reason) {
  report.getInner({"", report.inner.size(), ""}, dump.pass, dump.anchor)
      .unchecked = reason;
  forget([](const Node &) { return true; });
}

/// If the whole module was printed for a pass on a unit in it, returns that
/// one.
static OutlineRef findAnchor(const Dump &dump, OutlineRef module) {
  OutlineRef found;
  for (size_t index = 1; index < module.size(); ++index) {
    const Unit &unit = *module[index].unit;
    if (unit.getOp().name != dump.anchor || unit.symbol != dump.symbol ||
        (unit.isModule() && dump.symbol.empty()))
      continue;
    if (!found.empty())
      return {};
    found = takeNested(module.drop_front(index));
  }
  return found;
}

/// The first dump with short names tells whether the table is theirs.
Error Timeline::checkTable(OutlineRef outline) {
  bool isKnown = false;
  for (Location place : getSourcePlaces(outline))
    if (auto name = dyn_cast<NameLoc>(place);
        name && isShortName(name.getName())) {
      hasCheckedTable = true;
      isKnown |= table && table->resolve(place) != place;
    }
  if (hasCheckedTable && !isKnown)
    return createStringError(
        "its short locations are not those of the origins that were given, "
        "which were saved with another module");
  return Error::success();
}

Error Timeline::add(const Dump &dump) {
  if (dump.kind == Kind::Failed) {
    skip(dump, "it failed");
    return Error::success();
  }
  bool isPlain = dump.kind == Kind::Plain;
  bool isInput = isPlain && !hasHeader && !std::exchange(hasInput, true);
  hasHeader |= !isPlain;
  llvm::Expected<ScannedText> text = scanText(dump.text, dump.line);
  if (!isInput && !dump.text.contains("loc(") && !dump.text.trim().empty()) {
    consumeError(text.takeError());
    return createStringError(
        "the dump at line " + Twine(dump.line) +
        " has no locations: give the tool --mlir-print-debuginfo, and not "
        "--mlir-pretty-debuginfo");
  }
  llvm::Expected<Outline> outline =
      text ? buildOutline(kinds, *text, isInput ? dump.file : "")
           : text.takeError();
  if (!outline && isPlain)
    return createStringError("it has no header of a dump, and is not MLIR: " +
                             toString(outline.takeError()));
  if (!outline) {
    std::string problem = ("its dump in '" + dump.file +
                           "' cannot be read: " + toString(outline.takeError()))
                              .str();
    skip(dump, problem);
    if (firstProblem.empty())
      firstProblem = "of the pass " + dump.pass + ", " + problem;
    return Error::success();
  }

  if (table && !hasCheckedTable)
    if (Error error = checkTable(*outline))
      return error;

  if (isPlain) {
    Dump named = dump;
    named.pass = llvm::sys::path::filename(dump.file);
    add(named, *outline,
        /*isTop=*/hasSeenAliases ? std::optional(true) : std::nullopt);
    return Error::success();
  }
  // Only the top-level op is printed with aliases, unless none is.
  bool hasAliases = !text->aliases.empty();
  hasSeenAliases |= hasAliases;
  auto isTop = hasSeenAliases ? std::optional(hasAliases) : std::nullopt;
  if (OutlineRef own = findAnchor(dump, *outline);
      !own.empty() && units.find(*outline, isTop))
    add(dump, own, /*isTop=*/false);
  else
    add(dump, *outline, isTop);
  return Error::success();
}

Error Timeline::read(const DumpOptions &options) {
  if (!options.origins.empty())
    if (Error error =
            ShortLocations::read(&context, options.origins).moveInto(table))
      return error;
  for (const std::string &path : options.paths)
    if (Error error = readDumps(path, [&](const Dump &dump) {
          Error stop = options.poll ? options.poll() : Error::success();
          return stop ? std::move(stop) : add(dump);
        }))
      return error;
  forget([](const Node &) { return true; });

  if (hasCompared)
    return Error::success();
  if (!firstProblem.empty())
    return createStringError("no pass can be audited: " + firstProblem);
  if (!hasHeader)
    return createStringError(
        "there are no dumps of passes: give the tool --mlir-print-ir-after-all "
        "and --mlir-print-debuginfo, and save its standard error");
  return createStringError(
      "no two dumps are of the same op, so there is nothing to compare: give "
      "the tool --mlir-print-ir-before-all too, or name its input first, by "
      "the path that it was given");
}

Error etymon::auditDumps(const DumpOptions &options, Audit &audit) {
  return Timeline(audit.getReport()).read(options);
}
