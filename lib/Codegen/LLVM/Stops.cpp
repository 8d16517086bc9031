//===- Stops.cpp - Where a debugger stops for each line -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LLVM/Stops.h"

#include "etymon/Provenance/Locations.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace etymon;

static bool isSameFunction(const Frame &a, const Frame &b) {
  return a.file == b.file && a.function == b.function;
}

static size_t countSharedFrames(const OriginInfo &a, const OriginInfo &b) {
  size_t count = 0;
  for (auto [x, y] : llvm::zip(a.frames, b.frames)) {
    if (!isSameFunction(x, y) || x.line != y.line)
      break;
    ++count;
  }
  return count;
}

/// Whether the stacks part in one function, `a` on the earlier line.
static bool precedes(const OriginInfo &a, const OriginInfo &b) {
  size_t depth = countSharedFrames(a, b);
  return depth < std::min(a.frames.size(), b.frames.size()) &&
         isSameFunction(a.frames[depth], b.frames[depth]) &&
         a.frames[depth].line < b.frames[depth].line;
}

static bool isSameModuleCall(const OriginInfo &a, const OriginInfo &b) {
  auto getPath = [](const OriginInfo &info) {
    return info.modules.empty() ? StringRef() : info.modules.back().path;
  };
  return getPath(a) == getPath(b) && a.call == b.call;
}

namespace {
class StopFinder {
public:
  explicit StopFinder(ModuleOp module) : symbols(module) {}

  /// Without `repeats`, a stack that has a stop already gets no other.
  void visit(StringRef name, bool repeats) {
    Operation *function = symbols.lookup(name);
    if (!function)
      return;
    // Constants and addresses may be hoisted far from the work that they serve.
    SmallVector<Operation *> steps;
    function->walk([&](Operation *op) {
      if (op != function &&
          (op->hasTrait<OpTrait::IsTerminator>() || !isMemoryEffectFree(op)))
        steps.push_back(op);
    });
    // An earlier call may carry an origin only for a value that the two share.
    for (Operation *step : steps) {
      DenseSet<Location> work;
      collectWork(step, work);
      for (Origin origin : getOrigins(step->getLoc()))
        if (work.contains(origin.getLoc()))
          places.try_emplace(origin.getLoc(), step->getLoc());
    }
    previous = {};
    for (Operation *step : steps)
      for (auto &[origin, info] : takeOrigins(step->getLoc()))
        addStops(step, origin, info, repeats);
  }

  std::vector<Stop> stops;

private:
  using Decoded = std::pair<Origin, OriginInfo>;

  /// Adds the primary origins of the ops in `root` and in the functions that it
  /// is the first to use. Constants do no work.
  void collectWork(Operation *root, DenseSet<Location> &work) {
    root->walk([&](Operation *op) {
      std::optional<Origin> origin = getPrimaryOrigin(op->getLoc());
      if (origin && !op->hasTrait<OpTrait::ConstantLike>())
        work.insert(origin->getLoc());
      for (NamedAttribute attr : op->getAttrDictionary())
        if (auto symbol = dyn_cast<FlatSymbolRefAttr>(attr.getValue()))
          if (Operation *used = symbols.lookup(symbol.getAttr()))
            if (entered.insert(used).second)
              collectWork(used, work);
    });
  }

  /// Returns the origins that stop at the step with `loc`, in the order of the
  /// source.
  std::vector<Decoded> takeOrigins(Location loc) {
    std::vector<Decoded> origins;
    for (Origin origin : getOrigins(loc)) {
      if (places.lookup_or(origin.getLoc(), loc) != loc ||
          !taken.insert(origin.getLoc()).second)
        continue;
      OriginInfo info = origin.getInfo();
      auto later = llvm::find_if(origins, [&](const Decoded &other) {
        return precedes(info, other.second);
      });
      if (!info.frames.empty())
        origins.emplace(later, origin, std::move(info));
    }
    return origins;
  }

  void addStops(Operation *op, Origin origin, const OriginInfo &info,
                bool repeats) {
    size_t shared = countSharedFrames(previous, info);
    // Equal layers in a row have equal stacks, and each runs the last line.
    if (shared == info.frames.size() && !isSameModuleCall(previous, info))
      --shared;
    unsigned stack = 0;
    for (auto [depth, frame] : llvm::enumerate(info.frames)) {
      stack = stacks
                  .try_emplace({stack, frame.file, frame.function, frame.line},
                               stacks.size() + 1)
                  .first->second;
      if (depth >= shared && (repeats || !visits.contains(stack)))
        stops.push_back(
            {op, origin,
             llvm::to_vector(ArrayRef(info.frames).take_front(depth + 1)),
             visits[stack]++});
    }
    previous = info;
  }

  SymbolTable symbols;
  DenseSet<Operation *> entered;
  /// Where the work of each origin starts. A kernel's call has the location of
  /// the runtime's call before it, and the two count as one.
  DenseMap<Location, Location> places;
  DenseSet<Location> taken;
  OriginInfo previous;
  /// Numbers each stack, by the number of its outer frames and its last frame.
  DenseMap<std::tuple<unsigned, StringRef, StringRef, unsigned>, unsigned>
      stacks;
  /// The number of stops of each stack.
  DenseMap<unsigned, unsigned> visits;
};
} // namespace

std::vector<Stop> etymon::findStops(ModuleOp module) {
  StopFinder finder(module);
  finder.visit("main", /*repeats=*/true);
  finder.visit("prepare", /*repeats=*/false);
  return std::move(finder.stops);
}
