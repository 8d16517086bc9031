//===- DebugJson.cpp - ExecuTorch's Arm debug data ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Target/DebugJson.h"

#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace etymon;
using llvm::json::OStream;

/// The operators of the TOSA flatbuffer, in the order of their ids from 1.
static constexpr StringLiteral kOperators =
    "argmax avg_pool2d conv2d conv3d depthwise_conv2d fft2d matmul max_pool2d "
    "rfft2d transpose_conv2d clamp erf sigmoid tanh add arithmetic_right_shift "
    "bitwise_and bitwise_or bitwise_xor intdiv logical_and logical_left_shift "
    "logical_right_shift logical_or logical_xor maximum minimum mul pow sub "
    "table abs bitwise_not ceil clz cos exp floor log logical_not negate "
    "reciprocal rsqrt sin select equal greater greater_equal reduce_all "
    "reduce_any reduce_max reduce_min reduce_product reduce_sum concat pad "
    "reshape reverse slice tile transpose gather scatter resize cast rescale "
    "const identity custom cond_if while_loop variable variable_write "
    "variable_read const_shape matmul_t_block_scaled cast_from_block_scaled "
    "cast_to_block_scaled dim concat_shape add_shape sub_shape mul_shape "
    "slice_shape exp2_shape log2_ceil_shape log2_floor_shape max_shape "
    "min_shape mod_shape div_ceil_shape div_floor_shape assert_equal_shape "
    "conv2d_block_scaled";

/// Returns 0, the flatbuffer's UNKNOWN, for an operator that it lacks.
static int64_t getOperatorId(StringRef name) {
  int64_t id = 0;
  for (StringRef known : llvm::split(kOperators, ' ')) {
    ++id;
    if (known == name)
      return id;
  }
  return 0;
}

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

/// With an `index`, the event also says which op it is about.
static void writeEvent(OStream &json, Operation *op, int64_t eventId,
                       std::optional<size_t> index) {
  SmallVector<Origin> origins = getOrigins(op->getLoc());
  OriginInfo primary = origins.empty() ? OriginInfo() : origins[0].getInfo();
  json.object([&] {
    json.attribute("event_id", eventId);
    writeAtenInfo(json, primary);
    if (index)
      json.attributeObject("tosa_info", [&] {
        StringRef name = op->getName().stripDialect();
        json.attribute("node_name", toText(name + "_" + Twine(*index)));
        json.attribute("operator_name", "Op." + name.upper());
        json.attribute("operator_id", getOperatorId(name));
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
  });
}

static bool hasEvent(Operation *op) {
  return !isa<tosa::ConstOp, tosa::ConstShapeOp>(op);
}

SmallVector<Operation *> etymon::getTosaOps(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa_and_present<tosa::TosaDialect>(op->getDialect()) &&
        !op->hasTrait<OpTrait::IsTerminator>())
      ops.push_back(op);
  });
  return ops;
}

void etymon::writeDebugJson(Operation *root, raw_ostream &os) {
  OStream json(os, /*IndentSize=*/4);
  int64_t eventId = 0;
  json.array([&] {
    for (auto [index, op] : llvm::enumerate(getTosaOps(root)))
      if (hasEvent(op))
        writeEvent(json, op, eventId++, index);
  });
}

void etymon::attachLocationText(Operation *root) {
  int64_t eventId = 0;
  for (Operation *op : llvm::filter_to_vector(getTosaOps(root), hasEvent)) {
    std::string text;
    llvm::raw_string_ostream os(text);
    OStream json(os);
    writeEvent(json, op, eventId++, std::nullopt);
    op->setAttr(kLocationTextAttr, StringAttr::get(op->getContext(), text));
  }
}
