//===- FxMeta.cpp - Origins from FX metadata ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FxMeta.h"

#include "etymon/Provenance/TorchMeta.h"
#include "etymon/Support/FieldReader.h"

using namespace mlir;
using namespace etymon;

static constexpr unsigned kMaxFromNodeDepth = 256;

static void readFromNode(FieldReader &reader, int64_t parentGraphId,
                         unsigned depth, SmallVectorImpl<NodeSource> &out) {
  if (depth > kMaxFromNodeDepth)
    return reader.fail("'from_node' is nested more than " +
                       Twine(kMaxFromNodeDepth) + " deep");
  size_t start = out.size();
  reader.forEach("from_node", [&](FieldReader &source) {
    int64_t graphId = source.getInteger("graph_id").value_or(0);
    SmallVector<NodeSource> subtree = {
        {source.getString("name").value_or(""),
         source.getString("target").value_or(""),
         source.getString("pass_name").value_or(""),
         source.getString("action").value_or(""), graphId, parentGraphId}};
    readFromNode(source, graphId, depth + 1, subtree);
    out.insert(out.begin() + start, subtree.begin(), subtree.end());
  });
}

llvm::Expected<Origin> FxMetaReader::read(Attribute meta) {
  FieldReader reader(meta);
  OriginInfo info;
  info.graph = reader.getString("graph").value_or(graph);
  info.node = reader.require("name").getString("name").value_or("");
  if (info.node.empty())
    reader.fail("'name' is empty");
  info.target = reader.getString("target").value_or("");
  info.kind = reader.getString("op") == "placeholder" ? OriginKind::Parameter
                                                      : OriginKind::Fx;

  reader.forEach("nn_module_stack", [&](FieldReader &scope) {
    info.modules.push_back(
        {scope.getString("key").value_or(""),
         scope.require("path").getString("path").value_or(""),
         scope.getString("class").value_or("")});
  });
  if (info.kind == OriginKind::Fx && !info.modules.empty())
    info.call = getCallNumber(info.modules.back());

  info.torchFn = reader.getStrings("torch_fn");
  if (!info.torchFn.empty() && info.torchFn.size() != 2)
    reader.fail("'torch_fn' must hold two strings");
  readFromNode(reader, /*parentGraphId=*/-1, /*depth=*/0, info.fromNode);

  StringRef trace = reader.getString("stack_trace").value_or("");
  auto [entry, isNew] = traces.try_emplace(trace);
  if (isNew)
    entry->second = parseStackTrace(trace);
  info.frames = entry->second;
  if (info.frames.size() > kMaxFrames)
    reader.fail("'stack_trace' has more than " + Twine(kMaxFrames) + " frames");
  info.libraryFrames = countLibraryFrames(info.frames, libraries);

  if (llvm::Error error = reader.takeError())
    return error;
  return Origin::get(meta.getContext(), info);
}
