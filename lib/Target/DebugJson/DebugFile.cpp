//===- DebugFile.cpp - Origins from a separate debug.json -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// ExecuTorch names a tensor after its operator and a counter, so the names of
// any two graphs overlap, and one that matches proves nothing. The events must
// therefore be those of all operators, in their order.
//
//===----------------------------------------------------------------------===//

#include "DebugFile.h"

#include "EventReader.h"
#include "Twins.h"
#include "etymon/Support/Json.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace etymon;
namespace json = llvm::json;

namespace {
struct Event {
  const json::Value *fields;
  EventSubject subject;
  /// Its place in the file, and in the order of emission.
  size_t index;
  int64_t id;
};

/// The event of each operator, or null.
using Matching = SmallVector<const Event *>;
} // namespace

static llvm::Expected<SmallVector<Event, 0>>
listEvents(const json::Value &file) {
  if (!file.getAsArray())
    return llvm::createStringError("it is not an array of debug events");
  SmallVector<Event, 0> events;
  for (auto [index, fields] : llvm::enumerate(*file.getAsArray())) {
    llvm::Expected<EventSubject> subject = EventReader::readSubject(fields);
    if (!subject)
      return llvm::createStringError("event " + Twine(index) + ": " +
                                     toString(subject.takeError()));
    int64_t id = fields.getAsObject()->getInteger("event_id").value_or(index);
    events.push_back({&fields, std::move(*subject), index, id});
  }
  llvm::sort(events, [](const Event &a, const Event &b) {
    return std::tie(a.id, a.index) < std::tie(b.id, b.index);
  });
  return events;
}

/// ExecuTorch writes no event for constants, nor for its accesses to buffers.
static bool needsEvent(const ImportedOperator &op) {
  return !op.name.starts_with("CONST") && !op.name.starts_with("VARIABLE");
}

static llvm::Expected<Matching> match(ArrayRef<Event> events,
                                      ArrayRef<ImportedOperator> operators) {
  // Blocks may reuse a name; its operators are then taken in order.
  llvm::StringMap<SmallVector<size_t, 1>> unmatched;
  for (size_t index : llvm::reverse(llvm::seq(operators.size())))
    unmatched[operators[index].output].push_back(index);

  Matching matching(operators.size());
  DenseMap<Block *, size_t> latest;
  for (const Event &event : events) {
    const auto &[output, name, id] = event.subject;
    auto fail = [&](const Twine &problem) {
      return llvm::createStringError("event " + Twine(event.index) +
                                     " is about '" + event.subject.output +
                                     "', " + problem);
    };
    auto candidates = unmatched.find(output);
    if (candidates == unmatched.end())
      return fail("which no operator computes");
    if (candidates->second.empty())
      return fail("as an earlier event is");
    size_t index = candidates->second.pop_back_val();
    const ImportedOperator &op = operators[index];
    if (name && !op.name.equals_insensitive(*name))
      return fail("and calls it " + *name + ", but it is " + op.name);
    if (id && *id != op.id)
      return fail("and gives it the operator id " + Twine(*id) + ", but " +
                  op.name + " has " + Twine(op.id));
    size_t &previous = latest[op.op->getBlock()];
    if (index < previous)
      return fail("and puts it after '" + operators[previous].output +
                  "', but it comes before");
    previous = index;
    matching[index] = &event;
  }
  for (auto [op, event] : llvm::zip(operators, matching))
    if (!event && needsEvent(op))
      return llvm::createStringError("it has no event for '" + op.output +
                                     "' (" + op.name + ")");
  return matching;
}

LogicalResult etymon::readDebugFile(MLIRContext *context,
                                    llvm::MemoryBufferRef debugJson,
                                    ArrayRef<ImportedOperator> operators,
                                    StringRef fileName, bool isSure) {
  Location unknown = UnknownLoc::get(context);
  StringRef jsonName = debugJson.getBufferIdentifier();
  auto fail = [&](const Twine &problem) -> LogicalResult {
    return emitError(unknown) << jsonName << ": " << problem.str();
  };
  StringRef advice = "; it may be of another model, or of another partition, "
                     "since each overwrites ExecuTorch's debug.json";

  llvm::Expected<json::Value> file =
      parseJson(debugJson.getBuffer(), kModuleStackKey);
  if (!file)
    return fail(toString(file.takeError()));
  llvm::Expected<SmallVector<Event, 0>> events = listEvents(*file);
  if (!events)
    return fail(toString(events.takeError()));
  llvm::Expected<Matching> matching = match(*events, operators);
  if (!matching)
    return fail("it does not belong to " + fileName + ": " +
                toString(matching.takeError()) + advice);

  EventReader reader(context);
  SmallVector<Location> locs;
  for (auto [op, event] : llvm::zip(operators, *matching)) {
    llvm::Expected<Location> loc =
        event ? reader.read(*event->fields, op.op) : unknown;
    if (!loc)
      return fail("event " + Twine(event->index) + ": " +
                  toString(loc.takeError()));
    locs.push_back(*loc);
  }
  TwinEvidence twin = checkForTwin(operators, locs);
  if (!twin.contradiction.empty()) {
    emitWarning(unknown) << jsonName << " is ignored, since it does not seem "
                         << "to belong to " << fileName << ": "
                         << twin.contradiction << advice;
    return success();
  }
  if (twin.isAmbiguous && !isSure) {
    emitWarning(unknown)
        << jsonName << " is ignored, since it describes the last partition of "
        << "a model that may have an earlier one with the same operators, and "
        << "nothing says which of them " << fileName << " is; ExecuTorch's "
        << "TOSA debug mode leaves no such doubt";
    return success();
  }
  for (auto [op, loc] : llvm::zip(operators, locs))
    if (!isa<UnknownLoc>(loc))
      op.op->setLoc(loc);
  return success();
}
