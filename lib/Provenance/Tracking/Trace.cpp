//===- Trace.cpp - Why each origin went where it did ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Trace.h"

#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Text.h"
#include "mlir/IR/SymbolTable.h"

#include <mutex>

using namespace mlir;
using namespace etymon;

using Index = Snapshot::Index;
using Evidence = ReplacementAnalysis::Evidence;

static std::string describe(Location origin) {
  OriginInfo info = Origin::adopt(dropValueMarks(origin)).getInfo();
  const Frame *source = info.getSource();
  if (!info.node.empty() || !source)
    return info.node.empty() ? "unnamed" : info.node.str();
  return (source->file + ":" + Twine(source->line)).str();
}

static std::string describe(const PassDiff &diff, OperationName name,
                            Location loc, bool doesWork) {
  LocationAttr origin = diff.reader.getPrimary(loc, doesWork);
  return name.getStringRef().str() +
         (origin ? " [" + describe(origin) + "]" : "");
}

static StringRef explain(const ReplacementAnalysis::Outcome &outcome) {
  switch (outcome.evidence) {
  case Evidence::None:
    return "no op does its work any more";
  case Evidence::Replaced:
    return outcome.kind == MoveKind::Merged
               ? "its users read an equal op instead"
               : "its users read another value instead";
  case Evidence::Copied:
    return "the pass built ops at its location";
  case Evidence::Blank:
    return "a new op without a location stands where it stood";
  case Evidence::MergedBody:
    return "its block or function was merged with an equal one";
  case Evidence::Absorbed:
    return "its user no longer reads it, and so does its work";
  case Evidence::Cancelled:
    return "it cancelled out";
  case Evidence::Parent:
    return "the op around it was replaced";
  case Evidence::Body:
    return "its body has moved";
  case Evidence::Buffer:
    return "its buffer is gone, and other ops stand for the reads";
  }
  llvm_unreachable("unknown evidence");
}

void etymon::writeTrace(const PassDiff &diff, const OriginTransfers &transfers,
                        ArrayRef<FilledOp> filled, const PatternLog &patterns,
                        raw_ostream &os) {
  auto describeOp = [&](Operation *op) {
    return needsOrigin(op) ? describe(diff, op->getName(), op->getLoc(), true)
                           : op->getName().getStringRef().str();
  };
  DenseMap<Index, SmallVector<std::string, 1>> moves;
  for (const OriginTransfers::Transfer &each : transfers.getTransfers())
    moves[each.from].push_back(describe(each.origin.loc) + " goes to " +
                               describeOp(each.receiver));
  for (auto [index, origin] : transfers.getDead())
    moves[index].push_back(describe(origin) + " is recorded as dead");

  SmallVector<std::string> lines;
  for (auto [index, op] : llvm::enumerate(diff.ops)) {
    const OpMatching::Match &match = diff.matching[index];
    auto found = moves.find(index);
    // The passes that this one ran have told of what they removed.
    if (found == moves.end() &&
        (match.stays() || !op.traits.doesWork || diff.pass.hasInnerPasses))
      continue;
    std::string line = "  " + describe(diff, op.name, op.loc, true) + ": ";
    if (!op.isLive)
      line += "it was dead before the pass";
    else if (match.stays())
      line += "the pass overwrote its location";
    else
      line += explain(diff.outcomes[index]);
    if (StringRef pattern = patterns.getCause(index); !pattern.empty())
      line += (" (" + pattern + ")").str();
    lines.push_back(line);
    if (found != moves.end())
      for (const std::string &move : found->second)
        lines.push_back("    " + move);
    else if (match.derived.empty() && diff.reader.getPrimary(op.loc, true))
      lines.push_back("    other ops have its origins already");
  }
  for (auto [op, source] : filled)
    lines.push_back("  " + describeOp(op) +
                    ": it had no origin, and got those of " + source);
  if (lines.empty())
    return;

  std::string title =
      (diff.pass.name + " on " + diff.root->getName().getStringRef()).str();
  if (auto symbol = diff.root->getAttrOfType<StringAttr>(
          SymbolTable::getSymbolAttrName()))
    title += (" @" + symbol.getValue()).str();
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  os << makePrintable(title) << ":\n";
  for (const std::string &line : lines)
    os << makePrintable(line) << '\n';
}
