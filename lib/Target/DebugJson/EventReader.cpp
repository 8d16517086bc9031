//===- EventReader.cpp - Origins from debug events ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "EventReader.h"

#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/TorchMeta.h"
#include "etymon/Target/Backend.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace etymon;
using llvm::json::Path;
namespace json = llvm::json;

/// Graph ids from here on are addresses, which differ from run to run.
static constexpr uint64_t kFirstAddress = 1 << 24;

static bool fail(Path path, StringLiteral message) {
  path.report(message);
  return false;
}

/// ExecuTorch writes a sentence in place of a list that it does not have.
static bool isMissing(const json::Value *value) {
  return !value || value->getAsNull() || value->getAsString();
}

static bool readString(const json::Object &object, StringLiteral key, Path path,
                       StringRef &out) {
  const json::Value *value = object.get(key);
  if (!value || value->getAsNull())
    return true;
  std::optional<StringRef> text = value->getAsString();
  out = text.value_or("");
  return text || fail(path.field(key), "expected a string");
}

static bool readPair(const json::Value &value, Path path, StringRef &first,
                     StringRef &second) {
  const json::Array *pair = value.getAsArray();
  if (!pair || pair->size() != 2 || !pair->front().getAsString() ||
      !pair->back().getAsString())
    return fail(path, "expected two strings");
  first = pair->front().getAsString().value_or("");
  second = pair->back().getAsString().value_or("");
  return true;
}

/// A tool that rewrites JSON may reorder the keys of a stack. Where each module
/// lies inside another, as nearly always, their paths still give the order.
static void restoreOrder(SmallVectorImpl<ModuleScope> &modules) {
  SmallVector<ModuleScope> sorted(modules.begin(), modules.end());
  llvm::sort(sorted, [](const ModuleScope &a, const ModuleScope &b) {
    return a.path.size() < b.path.size();
  });
  for (auto [outer, inner] : llvm::zip(sorted, ArrayRef(sorted).drop_front())) {
    StringRef rest = inner.path;
    if (!rest.consume_front(outer.path) || rest.empty() ||
        (!outer.path.empty() && rest.front() != '.'))
      return;
  }
  modules = std::move(sorted);
}

static bool readModules(const json::Value *stack, Path path, OriginInfo &info) {
  if (isMissing(stack))
    return true;
  const json::Array *items = stack->getAsArray();
  if (!items || items->size() % 2 != 0)
    return fail(path, "expected an object");
  for (size_t at = 0; at < items->size(); at += 2) {
    std::optional<StringRef> key = (*items)[at].getAsString();
    if (!key)
      return fail(path, "expected an object");
    ModuleScope &scope = info.modules.emplace_back();
    scope.key = *key;
    if (!readPair((*items)[at + 1], path.field(*key), scope.path,
                  scope.className))
      return false;
    // Dynamo starts a path with the variable that holds the model.
    if (scope.path.consume_front("L['self']"))
      scope.path.consume_front(".");
  }
  if (!info.modules.empty())
    restoreOrder(info.modules);
  return true;
}

static bool joinLines(const json::Value *lines, Path path, std::string &text) {
  if (isMissing(lines)) {
    text = lines ? lines->getAsString().value_or("") : "";
    return true;
  }
  if (!lines->getAsArray())
    return fail(path, "expected an array");
  for (auto [index, line] : llvm::enumerate(*lines->getAsArray())) {
    std::optional<StringRef> string = line.getAsString();
    if (!string)
      return fail(path.index(index), "expected a string");
    (text += *string) += '\n';
  }
  return true;
}

/// An event has no key for the kind, but torch.export marks the names of
/// parameters, buffers and constants, and gives them no frames.
static OriginKind inferKind(const OriginInfo &info) {
  if (info.target.empty() && info.modules.empty() && info.fromNode.empty())
    return OriginKind::Location;
  bool isLifted = info.node.starts_with("p_") || info.node.starts_with("b_") ||
                  info.node.starts_with("c_");
  return isLifted && info.frames.empty() ? OriginKind::Parameter
                                         : OriginKind::Fx;
}

int64_t EventReader::renumber(uint64_t graphId) {
  if (graphId < kFirstAddress || static_cast<int64_t>(graphId) == -1)
    return static_cast<int64_t>(graphId);
  return graphIds.try_emplace(graphId, graphIds.size()).first->second;
}

bool EventReader::readNodeTrace(const json::Value *trace, Path path,
                                OriginInfo &info) {
  if (isMissing(trace))
    return true;
  if (!trace->getAsArray())
    return fail(path, "expected an array");
  for (auto [index, entry] : llvm::enumerate(*trace->getAsArray())) {
    Path place = path.index(index);
    const json::Object *fields = entry.getAsObject();
    if (!fields)
      return fail(place, "expected an object");
    auto readId = [&](StringLiteral key, int64_t &out) {
      const json::Value *value = fields->get(key);
      if (!value || value->getAsNull())
        return true;
      std::optional<uint64_t> id = value->getAsUINT64();
      if (!id && value->getAsInteger() >= -1)
        id = value->getAsInteger();
      out = renumber(id.value_or(0));
      return id || fail(place.field(key), "expected an integer from -1 on");
    };
    NodeSource &source = info.fromNode.emplace_back();
    if (!readString(*fields, "name", place, source.name) ||
        !readString(*fields, "target", place, source.target) ||
        !readString(*fields, "pass_name", place, source.passName) ||
        !readString(*fields, "action", place, source.action) ||
        !readId("graph_id", source.graphId) ||
        !readId("parent_graph_id", source.parentGraphId))
      return false;
  }
  return true;
}

bool EventReader::readOrigin(const json::Value &event, Path path,
                             StringRef graph,
                             SmallVectorImpl<Location> &origins) {
  const json::Object *fields = event.getAsObject();
  if (!fields)
    return fail(path, "expected an object");
  Path atenPath = path.field("aten_info"), torchPath = path.field("torch_info");
  const json::Object *aten = fields->getObject("aten_info");
  const json::Object *torch = fields->getObject("torch_info");
  if (!aten || !torch)
    return fail(aten ? torchPath : atenPath, "expected an object");

  OriginInfo info;
  std::string trace;
  if (!readString(*aten, "node_name", atenPath, info.node) ||
      !readString(*aten, "operator_name", atenPath, info.target) ||
      !joinLines(torch->get("stack_trace"), torchPath.field("stack_trace"),
                 trace) ||
      !readNodeTrace(torch->get("node_trace"), torchPath.field("node_trace"),
                     info) ||
      !readModules(torch->get(kModuleStackKey),
                   torchPath.field(kModuleStackKey), info))
    return false;
  if (const json::Value *torchFn = torch->get("torch_fn");
      !isMissing(torchFn)) {
    info.torchFn.resize(2);
    if (!readPair(*torchFn, torchPath.field("torch_fn"), info.torchFn[0],
                  info.torchFn[1]))
      return false;
  }
  info.frames = parseStackTrace(trace);
  if (info.frames.size() >= kMaxFrames)
    return fail(torchPath.field("stack_trace"), "expected under 1024 frames");
  static_assert(kMaxFrames == 1024, "the message above names the limit");

  info.kind = inferKind(info);
  bool isEarlier = info.kind == OriginKind::Fx && removeBackend(info);
  if (info.node.empty())
    info.kind = OriginKind::Location;
  bool isBare =
      info.target.empty() && info.frames.empty() && info.modules.empty();
  if (isBare && (info.kind != OriginKind::Location || info.node.empty()))
    return true;
  if (info.kind != OriginKind::Location)
    info.graph = isEarlier && !graph.contains('/') ? "exported" : graph;
  if (info.kind == OriginKind::Fx && !info.modules.empty())
    info.call = getCallNumber(info.modules.back());
  info.libraryFrames = countLibraryFrames(info.frames);
  origins.push_back(Origin::get(context, info).getLoc());
  return true;
}

/// Each branch or loop body is a graph of its own, with its own node names.
std::string EventReader::getGraphName(Operation *op) {
  auto function = op->getParentOfType<FunctionOpInterface>();
  std::string name = function ? function.getName().str() : "";
  if (op->getParentOp() == function)
    return name;
  auto entry =
      regionNumbers.try_emplace(op->getParentRegion(), regionNumbers.size());
  return name + "/" + std::to_string(entry.first->second);
}

llvm::Expected<Location> EventReader::read(const json::Value &event,
                                           Operation *op) {
  Path::Root root("event");
  Path path(root);
  std::string graph = getGraphName(op);
  SmallVector<Location> origins;
  if (!readOrigin(event, path, graph, origins))
    return root.getError();
  if (const json::Value *further = event.getAsObject()->get("also_from")) {
    Path furtherPath = path.field("also_from");
    if (!further->getAsArray()) {
      furtherPath.report("expected an array");
      return root.getError();
    }
    for (auto [index, each] : llvm::enumerate(*further->getAsArray()))
      if (!readOrigin(each, furtherPath.index(index), graph, origins))
        return root.getError();
  }
  return fuseLocations(context, origins);
}

llvm::Expected<EventSubject>
EventReader::readSubject(const json::Value &event) {
  Path::Root root("event");
  Path path(root);
  json::ObjectMapper outer(event, path);
  if (!outer)
    return root.getError();
  const json::Value *info = event.getAsObject()->get("tosa_info");
  if (!info)
    return llvm::createStringError("it has no tosa_info to name its operator");
  EventSubject subject;
  json::ObjectMapper fields(*info, path.field("tosa_info"));
  if (!fields || !fields.map("node_name", subject.output) ||
      !fields.map("operator_name", subject.name) ||
      !fields.map("operator_id", subject.id))
    return root.getError();
  if (subject.name && StringRef(*subject.name).starts_with("Op."))
    subject.name->erase(0, strlen("Op."));
  return subject;
}
