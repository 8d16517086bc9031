//===- InferLines.cpp - The lines of nodes that lost their stacks ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Such a node keeps its module. The calls that lead to that module are those of
// any other op in it. Its own line lies from that of the latest op that it
// reads to that of the earliest op that reads it, and is the first of those
// lines with a product that is not yet accounted for.

#include "Origins.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/TorchMeta.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::deploy;

using Stack = SmallVector<Frame>;

static size_t countProducts(StringRef line) {
  line = line.split('#').first.trim();
  size_t count = line.drop_front(!line.empty()).count('@');
  for (StringRef call :
       {"matmul(", "einsum(", "tensordot(", "scaled_dot_product_attention("})
    count += line.count(call);
  return count;
}

/// Returns the stack of `neighbour` down to the module of `node`, if it has
/// one.
static std::optional<Stack> getStackIn(const OriginInfo &node,
                                       Operation *neighbour) {
  std::optional<Origin> origin = getNodeOrigin(neighbour);
  if (!origin)
    return std::nullopt;
  OriginInfo info = origin->getInfo();
  size_t depth = node.modules.size();
  if (info.frames.empty() || info.modules.size() < depth ||
      info.modules[depth - 1].path != node.modules.back().path)
    return std::nullopt;
  // Each further module has one frame of its own.
  size_t further = info.modules.size() - depth;
  if (further >= info.frames.size())
    return std::nullopt;
  info.frames.pop_back_n(further);
  return info.frames;
}

namespace {
class LineFinder {
public:
  /// Either stack may be missing.
  std::optional<Stack> find(const std::optional<Stack> &before,
                            std::optional<Stack> after);

private:
  /// Returns the lines of the file of `frame`, if it still has that line.
  ArrayRef<StringRef> getLines(const Frame &frame);
  bool claim(StringRef file, unsigned line, StringRef text) {
    size_t &count = claims[{file, line}];
    if (count >= countProducts(text))
      return false;
    ++count;
    return true;
  }

  struct Source {
    std::unique_ptr<llvm::MemoryBuffer> buffer;
    SmallVector<StringRef> lines;
  };
  llvm::StringMap<Source> sources;
  DenseMap<std::pair<StringRef, unsigned>, size_t> claims;
};
} // namespace

ArrayRef<StringRef> LineFinder::getLines(const Frame &frame) {
  constexpr uint64_t kMaxBytes = 4 << 20;
  auto [entry, isNew] = sources.try_emplace(frame.file);
  Source &source = entry->second;
  if (isNew && frame.file.ends_with(".py")) {
    std::optional<FileSlice> file =
        llvm::expectedToOptional(FileSlice::getWhole(frame.file));
    if (file && file->size <= kMaxBytes &&
        !llvm::errorToBool(file->read().moveInto(source.buffer)))
      source.buffer->getBuffer().split(source.lines, '\n');
  }
  if (frame.text.empty() || frame.line - 1 >= source.lines.size() ||
      source.lines[frame.line - 1].trim() != frame.text)
    return {};
  return source.lines;
}

std::optional<Stack> LineFinder::find(const std::optional<Stack> &before,
                                      std::optional<Stack> after) {
  if (!before && !after)
    return std::nullopt;
  Stack stack = before ? *before : *after;
  Frame first = stack.back(), last = after ? after->back() : first;
  if (first.file != last.file || last.line < first.line) {
    last = first;
    after.reset();
  }
  if (before && claim(first.file, first.line, first.text))
    return stack;

  // With one neighbour, the search ends with the function.
  ArrayRef<StringRef> lines = getLines(first);
  bool isBounded = first.line < last.line && !getLines(last).empty();
  int step = before ? 1 : -1;
  for (unsigned line = first.line + step; line - 1 < lines.size();
       line += step) {
    StringRef text = lines[line - 1].trim();
    if ((before && after && line >= last.line) || text.starts_with("def "))
      break;
    if (claim(first.file, line, text)) {
      // As in a report, a file is quoted only if two of its lines are known.
      stack.back() = {first.file, line, first.function, isBounded ? text : ""};
      return stack;
    }
  }
  if (after && claim(last.file, last.line, last.text))
    return after;
  if (before && after && first.line == last.line)
    return stack;
  // Without the file, only a gap of one line leaves no doubt.
  if (lines.empty() && last.line == first.line + 2) {
    stack.back() = {first.file, first.line + 1, first.function, ""};
    return stack;
  }
  return std::nullopt;
}

static std::optional<OriginInfo> getStackless(Operation *op) {
  std::optional<Origin> origin = getNodeOrigin(op);
  if (!origin)
    return std::nullopt;
  OriginInfo info = origin->getInfo();
  if (!info.frames.empty() || info.modules.empty())
    return std::nullopt;
  return info;
}

void deploy::inferLines(ArrayRef<Operation *> ops) {
  // The connected ops of one module are taken for one call in the source.
  llvm::MapVector<Operation *, StringRef> modules;
  llvm::EquivalenceClasses<Operation *> calls;
  for (Operation *op : ops) {
    std::optional<OriginInfo> info = getStackless(op);
    if (!info)
      continue;
    StringRef path = modules[op] = info->modules.back().path;
    calls.insert(op);
    for (Value operand : op->getOperands())
      if (auto *other = modules.find(operand.getDefiningOp());
          other != modules.end() && other->second == path)
        calls.unionSets(other->first, op);
  }

  LineFinder finder;
  DenseSet<Operation *> done;
  for (Operation *start : modules.keys()) {
    if (!done.insert(calls.getLeaderValue(start)).second)
      continue;
    OriginInfo node = *getStackless(start);
    std::optional<Stack> before, after;
    auto consider = [&](Operation *neighbour, std::optional<Stack> &best,
                        auto isBetter) {
      std::optional<Stack> stack = getStackIn(node, neighbour);
      if (stack && (!best || isBetter(stack->back().line, best->back().line)))
        best = stack;
    };
    for (Operation *op : calls.members(start)) {
      for (Value operand : op->getOperands())
        consider(operand.getDefiningOp(), before, std::greater<>());
      for (Operation *user : op->getUsers())
        consider(user, after, std::less<>());
    }
    std::optional<Stack> stack = finder.find(before, after);
    if (!stack)
      continue;
    for (Operation *op : calls.members(start)) {
      auto origins = llvm::map_to_vector(
          getOrigins(op->getLoc()), [](Origin each) { return each.getLoc(); });
      OriginInfo info = *getStackless(op);
      info.frames = *stack;
      info.libraryFrames = countLibraryFrames(info.frames);
      origins.front() = Origin::get(op->getContext(), info).getLoc();
      op->setLoc(fuseLocations(op->getContext(), origins));
    }
  }
}
