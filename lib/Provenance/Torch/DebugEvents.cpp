//===- DebugEvents.cpp - Debug JSON for any backend -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/DebugEvents.h"

#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Passes.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace etymon;
using llvm::json::OStream;

/// JSON must be UTF-8, and a file name need not be.
static std::string toText(const Twine &bytes) {
  std::string text = bytes.str();
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

static void writeStackTrace(OStream &json, ArrayRef<Frame> frames) {
  if (frames.empty())
    json.value("No stack trace available");
  for (const Frame &frame : frames) {
    // PyTorch strips its traces, so the first line has no indentation.
    json.value(toText(Twine(&frame == frames.begin() ? "" : "  ") + "File \"" +
                      frame.file + "\", line " + Twine(frame.line) +
                      (frame.function.empty() ? "" : ", in ") +
                      frame.function));
    if (!frame.text.empty())
      json.value(toText("    " + frame.text));
  }
}

static void writeNodeTrace(OStream &json, ArrayRef<NodeSource> sources) {
  if (sources.empty())
    return json.attribute("node_trace", "No node trace available.");
  json.attributeArray("node_trace", [&] {
    for (const NodeSource &source : sources)
      json.object([&] {
        json.attribute("name", toText(source.name));
        json.attribute("target", toText(source.target));
        json.attribute("graph_id", source.graphId);
        json.attribute("pass_name", toText(source.passName));
        json.attribute("action", toText(source.action));
        json.attribute("parent_graph_id", source.parentGraphId);
      });
  });
}

static void writeModuleStack(OStream &json, ArrayRef<ModuleScope> modules) {
  if (modules.empty())
    return json.attribute("nn_module_stack", "No module stack trace available");
  json.attributeObject("nn_module_stack", [&] {
    for (const ModuleScope &scope : modules)
      json.attribute(
          toText(scope.key.empty() ? scope.path : scope.key),
          llvm::json::Array{toText(scope.path), toText(scope.className)});
  });
}

static void writeAtenInfo(OStream &json, const OriginInfo &info) {
  json.attributeObject("aten_info", [&] {
    json.attribute("node_name", toText(info.node));
    json.attribute("operator_name", toText(info.target));
  });
}

static void writeTorchInfo(OStream &json, const OriginInfo &info) {
  json.attributeObject("torch_info", [&] {
    json.attributeArray("stack_trace",
                        [&] { writeStackTrace(json, info.frames); });
    writeNodeTrace(json, info.fromNode);
    writeModuleStack(json, info.modules);
    if (info.torchFn.empty())
      json.attribute("torch_fn", "No torch_fn available");
    else
      json.attribute("torch_fn", llvm::json::Array{toText(info.torchFn[0]),
                                                   toText(info.torchFn[1])});
  });
}

/// With an `op`, the event also says which op it is about.
static void writeEvent(OStream &json, Location loc, int64_t eventId,
                       const BackendOp *op,
                       function_ref<void(OStream &)> addKeys = nullptr) {
  SmallVector<Origin> origins = getOrigins(loc);
  OriginInfo primary = origins.empty() ? OriginInfo() : origins[0].getInfo();
  json.object([&] {
    json.attribute("event_id", eventId);
    writeAtenInfo(json, primary);
    // Readers of the format know this key, whatever the backend.
    if (op)
      json.attributeObject("tosa_info", [&] {
        json.attribute("node_name", toText(op->nodeName));
        json.attribute("operator_name", toText(op->operatorName));
        json.attribute("operator_id", op->operatorId);
      });
    writeTorchInfo(json, primary);
    if (origins.size() > 1)
      json.attributeArray("also_from", [&] {
        for (Origin origin : llvm::drop_begin(origins))
          json.object([&] {
            OriginInfo info = origin.getInfo();
            writeAtenInfo(json, info);
            writeTorchInfo(json, info);
          });
      });
    if (addKeys)
      addKeys(json);
  });
}

void etymon::writeDebugEvents(ArrayRef<BackendOp> ops, raw_ostream &os) {
  OStream json(os, /*IndentSize=*/4);
  json.array([&] {
    for (auto [eventId, op] : llvm::enumerate(ops))
      writeEvent(json, op.loc, eventId, &op);
  });
}

void etymon::writeDebugEvents(Operation *root, raw_ostream &os) {
  SmallVector<BackendOp, 0> ops;
  int64_t index = 0;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!needsOrigin(op))
      return;
    OperationName name = op->getName();
    if (!op->hasTrait<OpTrait::ConstantLike>())
      ops.push_back({op->getLoc(),
                     (name.stripDialect() + "_" + Twine(index)).str(),
                     name.getStringRef().str()});
    ++index;
  });
  writeDebugEvents(ops, os);
}

std::string etymon::formatDebugEvent(Location loc, int64_t eventId,
                                     function_ref<void(OStream &)> addKeys) {
  std::string text;
  llvm::raw_string_ostream os(text);
  OStream json(os);
  writeEvent(json, loc, eventId, /*op=*/nullptr, addKeys);
  return text;
}
