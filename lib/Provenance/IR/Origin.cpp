//===- Origin.cpp - Where an op came from ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Origin.h"

#include "LocationTree.h"
#include "StampEncoding.h"
#include "etymon/Provenance/TorchMeta.h"
#include "etymon/Support/FieldReader.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace etymon;

StringRef etymon::stringifyOriginKind(OriginKind kind) {
  switch (kind) {
  case OriginKind::Fx:
    return "fx";
  case OriginKind::Parameter:
    return "parameter";
  case OriginKind::Location:
    return "location";
  }
  llvm_unreachable("unknown origin kind");
}

const Frame *OriginInfo::getSource() const {
  if (frames.empty())
    return nullptr;
  if (libraryFrames >= frames.size())
    return &frames.back();
  return &frames[frames.size() - 1 - libraryFrames];
}

std::string OriginInfo::describe() const {
  if (target.empty())
    return node.empty() ? "an unnamed op" : node.str();
  std::string text = (target + " (node " + node).str();
  if (!modules.empty() && !modules.back().path.empty())
    text += (", module " + modules.back().path).str();
  return text + ")";
}

//===----------------------------------------------------------------------===//
// Encoding
//===----------------------------------------------------------------------===//

static void setString(Builder &b, NamedAttrList &fields, StringRef key,
                      StringRef value) {
  if (!value.empty())
    fields.set(key, b.getStringAttr(value));
}

static Attribute encode(Builder &b, const ModuleScope &scope) {
  NamedAttrList fields;
  setString(b, fields, "key", scope.key);
  setString(b, fields, "class", scope.className);
  fields.set("path", b.getStringAttr(scope.path));
  return fields.getDictionary(b.getContext());
}

static Attribute encode(Builder &b, const NodeSource &source) {
  NamedAttrList fields;
  setString(b, fields, "name", source.name);
  setString(b, fields, "target", source.target);
  setString(b, fields, "pass_name", source.passName);
  setString(b, fields, "action", source.action);
  fields.set("graph_id", b.getI64IntegerAttr(source.graphId));
  fields.set("parent_graph_id", b.getI64IntegerAttr(source.parentGraphId));
  return fields.getDictionary(b.getContext());
}

static Attribute encode(Builder &b, const Frame &frame) {
  return b.getStringAttr(frame.text);
}

static Attribute encode(Builder &b, StringRef string) {
  return b.getStringAttr(string);
}

template <typename Range>
static void setArray(Builder &b, NamedAttrList &fields, StringRef key,
                     const Range &range) {
  if (range.empty())
    return;
  fields.set(key, b.getArrayAttr(llvm::map_to_vector(
                      range, [&](auto &item) { return encode(b, item); })));
}

static DictionaryAttr encodeFields(Builder &b, const OriginInfo &info) {
  NamedAttrList fields;
  fields.set(kOriginKey, b.getI64IntegerAttr(kLocationFormatVersion));
  setString(b, fields, "kind", stringifyOriginKind(info.kind));
  setString(b, fields, "graph", info.graph);
  setString(b, fields, "node", info.node);
  setString(b, fields, "target", info.target);
  setArray(b, fields, "modules", info.modules);
  setArray(b, fields, "torch_fn", info.torchFn);
  setArray(b, fields, "from_node", info.fromNode);
  setArray(b, fields, "text", info.frames);
  if (info.call)
    fields.set("call", b.getI64IntegerAttr(*info.call));
  if (info.libraryFrames)
    fields.set("library_frames", b.getI64IntegerAttr(info.libraryFrames));
  return fields.getDictionary(b.getContext());
}

static Location encodeFrames(Builder &b, ArrayRef<Frame> frames) {
  LocationAttr chain;
  for (const Frame &frame : frames) {
    Location loc =
        FileLineColLoc::get(b.getContext(), frame.file, frame.line, 0);
    if (!frame.function.empty())
      loc = NameLoc::get(b.getStringAttr(frame.function), loc);
    chain = chain ? CallSiteLoc::get(loc, chain) : LocationAttr(loc);
  }
  return chain ? Location(chain) : b.getUnknownLoc();
}

Origin Origin::get(MLIRContext *context, const OriginInfo &info) {
  Builder b(context);
  Location loc = encodeFrames(b, info.frames);
  if (!info.node.empty())
    loc = NameLoc::get(b.getStringAttr(info.node), loc);
  return Origin(FusedLoc::get(context, {loc}, encodeFields(b, info)));
}

std::optional<Origin> Origin::match(Location loc) {
  auto fused = dyn_cast<FusedLocWith<DictionaryAttr>>(loc);
  if (fused && fused.getMetadata().contains(kOriginKey))
    return Origin(fused);
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Decoding
//===----------------------------------------------------------------------===//

/// Reads a chain of call sites in any association, outermost frame first.
static SmallVector<Frame> decodeFrames(Location chain, FieldReader &reader) {
  SmallVector<Frame> frames;
  SmallVector<std::pair<Location, StringRef>> pending = {{chain, ""}};
  // A frame is a call site, a name and a file position. Counting steps also
  // bounds a location that names the same part many times over.
  for (size_t steps = 0; !pending.empty(); ++steps) {
    if (steps > 4 * kMaxFrames || frames.size() == kMaxFrames) {
      reader.fail("it has more than " + Twine(kMaxFrames) + " frames");
      break;
    }
    auto [loc, function] = pending.pop_back_val();
    if (auto call = dyn_cast<CallSiteLoc>(loc)) {
      pending.emplace_back(call.getCallee(), function);
      pending.emplace_back(call.getCaller(), "");
    } else if (auto name = dyn_cast<NameLoc>(loc)) {
      pending.emplace_back(name.getChildLoc(), name.getName());
    } else if (auto fused = dyn_cast<FusedLoc>(loc)) {
      if (!fused.getLocations().empty())
        pending.emplace_back(fused.getLocations().front(), function);
    } else if (auto file = dyn_cast<FileLineColRange>(loc)) {
      frames.push_back({file.getFilename(), file.getStartLine(), function, ""});
    }
  }
  return frames;
}

static OriginKind decodeKind(FieldReader &reader) {
  StringRef name = reader.require("kind").getString("kind").value_or("");
  for (OriginKind kind :
       {OriginKind::Fx, OriginKind::Parameter, OriginKind::Location})
    if (name == stringifyOriginKind(kind))
      return kind;
  reader.fail("'" + name + "' is not a kind of origin");
  return OriginKind::Location;
}

static OriginInfo decode(FusedLoc loc, FieldReader &reader) {
  OriginInfo info;
  reader.checkVersion(kOriginKey, kLocationFormatVersion);
  info.kind = decodeKind(reader);
  if (info.kind != OriginKind::Location)
    reader.require("node");
  info.graph = reader.getString("graph").value_or("");
  info.node = reader.getString("node").value_or("");
  info.target = reader.getString("target").value_or("");
  info.call = reader.getInteger("call");
  reader.forEach("modules", [&](FieldReader &scope) {
    info.modules.push_back(
        {scope.getString("key").value_or(""),
         scope.require("path").getString("path").value_or(""),
         scope.getString("class").value_or("")});
  });
  reader.forEach("from_node", [&](FieldReader &source) {
    info.fromNode.push_back(
        {source.getString("name").value_or(""),
         source.getString("target").value_or(""),
         source.getString("pass_name").value_or(""),
         source.getString("action").value_or(""),
         source.getInteger("graph_id").value_or(0),
         source.getInteger("parent_graph_id").value_or(-1)});
  });
  SmallVector<StringRef> torchFn = reader.getStrings("torch_fn");
  if (torchFn.size() == 2)
    info.torchFn.assign(torchFn);
  else if (!torchFn.empty())
    reader.fail("'torch_fn' must hold two strings");

  if (loc.getLocations().size() != 1) {
    reader.fail("it must wrap exactly one location");
    return info;
  }
  Location chain = loc.getLocations().front();
  if (auto name = dyn_cast<NameLoc>(chain); name && !info.node.empty())
    chain = name.getChildLoc();
  info.frames = decodeFrames(chain, reader);

  SmallVector<StringRef> lines = reader.getStrings("text");
  if (lines.size() == info.frames.size()) {
    for (auto [frame, line] : llvm::zip(info.frames, lines))
      frame.text = line;
  } else if (!lines.empty()) {
    reader.fail("'text' must hold one string for each frame");
  }
  int64_t libraryFrames = reader.getInteger("library_frames").value_or(0);
  if (static_cast<uint64_t>(libraryFrames) <= info.frames.size())
    info.libraryFrames = libraryFrames;
  else
    reader.fail("'library_frames' is not a count of its frames");
  return info;
}

Origin Origin::adopt(Location loc) {
  loc = removeStamps(loc);
  if (std::optional<Origin> origin = match(loc))
    return *origin;
  Builder b(loc.getContext());
  OriginInfo info;
  if (auto name = dyn_cast<NameLoc>(loc))
    info.node = name.getName();
  auto wrap = [&] {
    return Origin(FusedLoc::get(b.getContext(), {loc}, encodeFields(b, info)));
  };
  // A chain of call sites from a PyTorch importer often ends inside torch.
  Origin origin = wrap();
  info.libraryFrames = countLibraryFrames(origin.getInfo().frames);
  return info.libraryFrames ? wrap() : origin;
}

OriginInfo Origin::getInfo() const {
  FieldReader reader(loc.getMetadata());
  return decode(loc, reader);
}

llvm::Error Origin::verify() const {
  FieldReader reader(loc.getMetadata());
  decode(loc, reader);
  return reader.takeError();
}
