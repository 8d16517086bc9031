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
#include "JsonText.h"
#include "etymon/Provenance/Locations.h"
#include "llvm/ADT/StringExtras.h"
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

/// Whether torch.export could have given `name` to a parameter of the module
/// `path`. A module that the model holds twice may have a longer path in one.
static bool namesParameterOf(StringRef name, StringRef path) {
  std::string module = "_";
  for (char c : path)
    module += llvm::isAlnum(c) ? llvm::toLower(c) : '_';
  std::string owner = name.take_front(name.rfind("_bias")).drop_front().lower();
  return StringRef(owner).ends_with(module) ||
         StringRef(module).ends_with(owner);
}

/// Two partitions of repeated layers agree in all that `match` checks. Then
/// only the names of biases tell them apart. Returns the first contradiction.
static std::string checkBiases(ArrayRef<ImportedOperator> operators,
                               ArrayRef<Location> locs) {
  DenseMap<Operation *, StringRef> biases;
  for (const ImportedOperator &op : operators)
    // Equal constants are merged under one name, and so have several uses.
    if (op.name == "CONST" && op.output.starts_with("p_") &&
        op.output.contains("_bias") && op.op->hasOneUse())
      biases[op.op] = op.output;
  for (auto [op, loc] : llvm::zip(operators, locs)) {
    std::optional<Origin> origin = getPrimaryOrigin(loc);
    if (!origin || !op.name.contains("CONV"))
      continue;
    OriginInfo info = origin->getInfo();
    if (info.modules.empty() ||
        !info.modules.back().className.starts_with("torch.nn.modules."))
      continue;
    StringRef path = info.modules.back().path;
    for (Value operand : op.op->getOperands()) {
      StringRef bias = biases.lookup(operand.getDefiningOp());
      if (!bias.empty() && !path.empty() && !namesParameterOf(bias, path))
        return ("it puts '" + op.output + "' in the module '" + path +
                "', but its bias is '" + bias + "'")
            .str();
    }
  }
  return "";
}

LogicalResult etymon::readDebugFile(MLIRContext *context,
                                    llvm::MemoryBufferRef debugJson,
                                    ArrayRef<ImportedOperator> operators,
                                    StringRef fileName) {
  Location unknown = UnknownLoc::get(context);
  StringRef jsonName = debugJson.getBufferIdentifier();
  auto fail = [&](const Twine &problem) -> LogicalResult {
    return emitError(unknown) << jsonName << ": " << problem.str();
  };
  StringRef advice = "; it may be of another model, or of another partition, "
                     "since each overwrites ExecuTorch's debug.json";

  llvm::Expected<json::Value> file = parseDebugData(debugJson.getBuffer());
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
  if (std::string problem = checkBiases(operators, locs); !problem.empty()) {
    emitWarning(unknown) << jsonName << " is ignored, since it does not seem "
                         << "to belong to " << fileName << ": " << problem
                         << advice;
    return success();
  }
  for (auto [op, loc] : llvm::zip(operators, locs))
    if (!isa<UnknownLoc>(loc))
      op.op->setLoc(loc);
  return success();
}
