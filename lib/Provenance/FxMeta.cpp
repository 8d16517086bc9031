//===- FxMeta.cpp - Origins from FX metadata ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FxMeta.h"

#include "etymon/Support/FieldReader.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace etymon;

static constexpr unsigned kMaxFromNodeDepth = 256;

/// Parses `File "PATH", line N, in FUNCTION`. Python does not escape the path,
/// so it ends at the last separator and not at the first quote.
static std::optional<Frame> parseFrameHeader(StringRef line) {
  if (!line.consume_front("File \""))
    return std::nullopt;
  Frame frame;
  StringRef rest;
  std::tie(frame.file, rest) = line.rsplit("\", line ");
  if (rest.consumeInteger(10, frame.line))
    return std::nullopt;
  if (rest.consume_front(", in "))
    frame.function = rest;
  return frame;
}

/// Parses the format of Python's `traceback`. The line after a header is its
/// source; carets and the rest of a long statement are passed over.
static SmallVector<Frame> parseStackTrace(StringRef trace) {
  SmallVector<Frame> frames;
  bool wantsText = false;
  for (StringRef line : llvm::split(trace, '\n')) {
    if (std::optional<Frame> frame = parseFrameHeader(line.trim())) {
      frames.push_back(*frame);
      wantsText = true;
    } else if (std::exchange(wantsText, false)) {
      frames.back().text = line.trim();
    }
  }
  return frames;
}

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

bool FxMetaReader::isLibraryFile(StringRef file) const {
  if (llvm::any_of(libraries,
                   [&](StringRef root) { return file.starts_with(root); }))
    return true;
  // A graph exported on another machine names that machine's torch.
  return file.contains("-packages/torch/") ||
         file.contains("-packages\\torch\\");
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
  if (info.kind == OriginKind::Fx && !info.modules.empty()) {
    // The key of a module's second call ends in "@1", as a name itself may.
    auto [key, path, className] = info.modules.back();
    int64_t call = 0;
    bool isFirst = (path.contains('@') && key.ends_with(path)) ||
                   key.rsplit('@').second.getAsInteger(10, call);
    info.call = isFirst ? 0 : call;
  }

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
  for (const Frame &frame : llvm::reverse(info.frames)) {
    if (!isLibraryFile(frame.file))
      break;
    ++info.libraryFrames;
  }

  if (llvm::Error error = reader.takeError())
    return error;
  return Origin::get(meta.getContext(), info);
}
