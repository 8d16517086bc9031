//===- EtRecord.cpp - The graph that a program was made from --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "EtRecord.h"
#include "etymon/Provenance/TorchMeta.h"
#include "etymon/Support/Json.h"
#include "etymon/Target/Backend.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

using namespace llvm;
using namespace etymon;
using namespace etymon::deploy;

static ArrayRef<json::Value> getList(const json::Object *object,
                                     StringRef key) {
  const json::Array *array = object ? object->getArray(key) : nullptr;
  return array ? ArrayRef(array->data(), array->size())
               : ArrayRef<json::Value>();
}

static StringRef getText(const json::Object *object, StringRef key) {
  return object ? object->getString(key).value_or("") : "";
}

static const json::Object *getPart(const json::Object *object, StringRef key) {
  return object ? object->getObject(key) : nullptr;
}

/// The names of the tensors in an argument or a result.
static SmallVector<StringRef> listTensors(const json::Object *argument) {
  SmallVector<StringRef> names;
  if (const json::Object *tensor = getPart(argument, "as_tensor"))
    names.push_back(getText(tensor, "name"));
  for (const json::Value &tensor : getList(argument, "as_tensors"))
    names.push_back(getText(tensor.getAsObject(), "name"));
  return names;
}

/// Flattens the tree as `OriginInfo::fromNode` has it. The graphs' ids are
/// addresses, so they are numbered by depth.
static void addSources(const json::Array *sources, int64_t parent,
                       SmallVectorImpl<NodeSource> &out) {
  if (!sources)
    return;
  for (const json::Value &value : reverse(*sources))
    if (const json::Object *source = value.getAsObject()) {
      out.push_back({getText(source, "name"), getText(source, "target"),
                     getText(source, "pass_name"), getText(source, "action"),
                     parent + 1, parent});
      addSources(source->getArray("from_node"), parent + 1, out);
    }
}

static Origin readOrigin(mlir::MLIRContext &context, StringRef name,
                         StringRef target, const json::Object *metadata) {
  OriginInfo info;
  info.kind = OriginKind::Fx;
  info.graph = "edge";
  info.node = name;
  info.target = target;
  info.frames = parseStackTrace(getText(metadata, "stack_trace"));
  info.frames.truncate(std::min(info.frames.size(), kMaxFrames));
  for (StringRef entry : split(getText(metadata, "nn_module_stack"), ';')) {
    auto [key, rest] = entry.split(',');
    auto [path, className] = rest.split(',');
    if (path.consume_front("L['self']"))
      path.consume_front(".");
    // Export wraps the model, and some nodes name the wrapper.
    if (className.starts_with("torch.export."))
      className = "";
    if (!key.empty())
      info.modules.push_back({key, path, className});
  }
  if (!info.modules.empty())
    info.call = getCallNumber(info.modules.back());
  if (auto [call, function] = getText(metadata, "torch_fn").split(';');
      !function.empty())
    info.torchFn = {call, function};
  std::optional<json::Value> sources =
      expectedToOptional(parseJson(getText(metadata, "from_node")));
  addSources(sources ? sources->getAsArray() : nullptr, -1, info.fromNode);
  removeBackend(info);
  if (info.target.empty())
    info.target = target;
  info.libraryFrames = countLibraryFrames(info.frames);
  return Origin::get(&context, info);
}

namespace etymon::deploy {
class GraphReader {
public:
  GraphReader(mlir::MLIRContext &context, EtRecord &record)
      : context(context), record(record) {}

  void read(const json::Object *graph) {
    for (const json::Value &node : getList(graph, "nodes"))
      readNode(node.getAsObject(), getPart(graph, "tensor_values"));
  }

private:
  void readNode(const json::Object *fields, const json::Object *tensors);

  mlir::MLIRContext &context;
  EtRecord &record;
  StringMap<const EdgeNode *> makers;
};
} // namespace etymon::deploy

void GraphReader::readNode(const json::Object *fields,
                           const json::Object *tensors) {
  SmallVector<StringRef> results;
  for (const json::Value &output : getList(fields, "outputs"))
    append_range(results, listTensors(output.getAsObject()));
  StringRef name = getText(fields, "name"), target = getText(fields, "target");
  if (name.empty() && !results.empty())
    name = results.front();
  if (target.contains(".ops."))
    target = target.split(".ops.").second;
  const json::Object *metadata = getPart(fields, "metadata");
  if (int64_t handle = 0;
      !getText(metadata, "debug_handle").getAsInteger(10, handle))
    record.handles[handle].push_back(record.nodes.size());
  EdgeNode &node = record.nodes.emplace_back(EdgeNode{
      name.str(), target.str(), readOrigin(context, name, target, metadata)});

  for (const json::Value &input : getList(fields, "inputs")) {
    const json::Object *argument = getPart(input.getAsObject(), "arg");
    for (StringRef tensor : listTensors(argument))
      if (const EdgeNode *maker = makers.lookup(tensor))
        node.inputs.push_back(maker);
    if (argument && argument->getNumber("as_float"))
      node.reals.push_back(*argument->getNumber("as_float"));
    if (const json::Object *body = getPart(argument, "as_graph"))
      GraphReader(context, record).read(getPart(body, "graph"));
  }
  constexpr size_t kMaxRank = 64;
  for (StringRef result : results) {
    makers[result] = &node;
    SmallVector<int64_t> &shape = node.shapes.emplace_back();
    for (const json::Value &size :
         getList(getPart(tensors, result), "sizes").take_front(kMaxRank))
      shape.push_back(
          size.getAsObject()
              ? size.getAsObject()->getInteger("as_int").value_or(-1)
              : -1);
  }
}

/// Passes may change the order of dimensions, so only the count is compared.
static bool makes(const EdgeNode &node, const PteTensor &tensor) {
  auto multiply = [](ArrayRef<int64_t> shape) {
    return std::accumulate(shape.begin(), shape.end(), uint64_t(1),
                           std::multiplies<uint64_t>());
  };
  return any_of(node.shapes, [&](ArrayRef<int64_t> shape) {
    return is_contained(shape, -1) || multiply(shape) == multiply(tensor.shape);
  });
}

Error EtRecord::check(const PteMethod &method, const PteCall &call) const {
  SmallVector<const EdgeNode *> candidates = getNodes(call);
  if (!call.delegate) {
    // A pass after the record was made may have added or replaced the kernel.
    erase_if(candidates, [&](const EdgeNode *node) {
      return getOperatorName(node->target) != getOperatorName(call.target);
    });
    if (isConversion(call.target) && !candidates.empty() &&
        none_of(candidates, [&](const EdgeNode *node) {
          return node->reals == call.reals;
        }))
      return createStringError("instruction " + Twine(call.instruction) +
                               " has another scale there");
  }
  if (candidates.empty() || call.getOutputs().empty())
    return Error::success();
  const PteTensor &result = method.tensors.at(call.getOutputs().back());
  if (none_of(candidates,
              [&](const EdgeNode *node) { return makes(*node, result); }))
    return createStringError("instruction " + Twine(call.instruction) +
                             " has a result of another size there");
  return Error::success();
}

static Expected<json::Value> parsePart(StringRef text, StringRef name) {
  Expected<json::Value> value = parseJson(text);
  if (!value)
    return createStringError("its " + name +
                             " cannot be read: " + toString(value.takeError()));
  return value;
}

Expected<EtRecord> EtRecord::read(mlir::MLIRContext &context,
                                  const EtRecordParts &parts,
                                  const PteMethod &method) {
  json::Value graph = nullptr, handles = nullptr, delegates = nullptr;
  if (Error error = joinErrors(
          parsePart(parts.graph, "graph").moveInto(graph),
          joinErrors(
              parsePart(parts.handles, "debug_handle_map").moveInto(handles),
              parsePart(parts.delegates, "delegate_map").moveInto(delegates))))
    return error;
  EtRecord record;
  GraphReader(context, record)
      .read(getPart(getPart(graph.getAsObject(), "graph_module"), "graph"));

  auto foreign = [](const Twine &cause) {
    return createStringError("it is of another export: " + cause);
  };
  const json::Object *map = getPart(handles.getAsObject(), method.name);
  if (!map)
    return foreign("it has no method '" + method.name + "'");
  for (const auto &[key, value] : *map) {
    int64_t instruction = 0;
    if (StringRef(key).getAsInteger(10, instruction) ||
        uint64_t(instruction) >= method.numInstructions)
      return foreign("it has more than the program's " +
                     Twine(method.numInstructions) + " instructions");
    for (const json::Value &handle :
         value.getAsArray() ? getList(map, key) : ArrayRef(value))
      record.instructions[instruction].push_back(
          handle.getAsInteger().value_or(-1));
  }

  const json::Object *backends = getPart(delegates.getAsObject(), method.name);
  size_t numKernels = 0, numKnown = 0;
  for (const PteCall &call : method.calls) {
    StringRef backend =
        getText(getPart(backends, itostr(call.instruction)), "name");
    if (backend != (call.delegate
                        ? StringRef(method.delegates[*call.delegate].backend)
                        : ""))
      return foreign("instruction " + Twine(call.instruction) + " runs on " +
                     (backend.empty() ? "the CPU" : backend) + " there");
    if (Error error = record.check(method, call))
      return foreign(toString(std::move(error)));
    const EdgeNode *node = record.getNode(call);
    if (node && !call.delegate && !isConversion(call.target) &&
        StringRef(call.target).starts_with("aten.")) {
      ++numKernels;
      numKnown += getOperatorName(node->target) == getOperatorName(call.target);
    }
  }
  if (2 * numKnown < numKernels)
    return foreign("only " + Twine(numKnown) + " of " + Twine(numKernels) +
                   " ops on the CPU are the same there");
  return record;
}

SmallVector<const EdgeNode *> EtRecord::getNodes(const PteCall &call) const {
  auto known = instructions.find(call.instruction);
  if (known == instructions.end())
    return {};
  SmallVector<int64_t> distinct = known->second;
  sort(distinct);
  distinct.erase(unique(distinct), distinct.end());
  SmallVector<size_t> indices;
  for (int64_t handle : distinct)
    if (auto members = handles.find(handle); members != handles.end())
      append_range(indices, members->second);
  sort(indices);
  return map_to_vector(indices, [&](size_t index) { return &nodes[index]; });
}

const EdgeNode *EtRecord::getNode(const PteCall &call) const {
  auto rank = [&](const EdgeNode *node) {
    if (isConversion(node->target))
      return int(node->origin.getInfo().getSource() != nullptr);
    return 2 + (getOperatorName(node->target) == getOperatorName(call.target));
  };
  SmallVector<const EdgeNode *> candidates = getNodes(call);
  auto *best =
      max_element(candidates, [&](const EdgeNode *a, const EdgeNode *b) {
        return rank(a) < rank(b);
      });
  return best == candidates.end() ? nullptr : *best;
}

size_t EtRecord::countNodes(const PteCall &call) const {
  auto known = instructions.find(call.instruction);
  return known == instructions.end() ? 0 : known->second.size();
}

StringRef deploy::getFirstName(Origin origin) {
  OriginInfo info = origin.getInfo();
  return info.fromNode.empty() ? "" : info.fromNode.back().name;
}
