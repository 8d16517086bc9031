//===- Attribution.cpp - Sharing out the time of kernels ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Attribution.h"

#include "etymon/Program/Flops.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace etymon;
using profiler::KernelTable;

/// The owner of the kernels that carry no op's origin.
static constexpr size_t kNobody = 0;

static KernelTable::Owner describe(Origin origin, Operation *op) {
  OriginInfo info = origin.getInfo();
  KernelTable::Owner owner;
  if (!info.modules.empty())
    owner.module = info.modules.back().path;
  bool isNode = info.kind == OriginKind::Fx && !info.target.empty();
  owner.name = isNode ? info.target : op->getName().getStringRef();
  if (const Frame *source = info.getSource())
    owner.source = (source->file + ":" + Twine(source->line)).str();
  return owner;
}

/// Counts how often each op under `function` is inlined into it. The compiler
/// has refused recursion.
static void countCopies(Operation *function, SymbolTableCollection &symbols,
                        DenseMap<Operation *, int64_t> &copies) {
  function->walk([&](Operation *op) {
    ++copies[op];
    if (auto call = dyn_cast<func::CallOp>(op))
      countCopies(symbols.lookupNearestSymbolFrom(op, call.getCalleeAttr()),
                  symbols, copies);
  });
}

void Attribution::estimate(Operation *entry, ArrayRef<Operation *> ops) {
  SymbolTableCollection symbols;
  DenseMap<Operation *, int64_t> copies;
  countCopies(entry, symbols, copies);
  // Work on weights alone is done once, and is no part of a call.
  DenseSet<Operation *> fixed;
  for (Operation *op : ops) {
    bool isFixed = op->getNumRegions() == 0 && !isa<tosa::VariableReadOp>(op) &&
                   llvm::all_of(op->getOperands(), [&](Value operand) {
                     return fixed.contains(operand.getDefiningOp());
                   });
    if (isFixed)
      fixed.insert(op);
    double times = isFixed ? 0 : copies.lookup(op);
    estimates.push_back({times * estimateWork(op), times * countFlops(op)});
  }
}

Attribution::Attribution(Operation *entry, ArrayRef<Operation *> ops,
                         const DenseMap<int64_t, Site> &sites) {
  estimate(entry, ops);
  owners.push_back({"", "(no origin)", ""});
  groups.emplace_back();
  DenseMap<Location, size_t> ownerOf;
  for (auto [index, op] : llvm::enumerate(ops)) {
    std::optional<Origin> origin = getPrimaryOrigin(op->getLoc());
    if (!origin)
      continue;
    auto [known, isNew] = ownerOf.try_emplace(origin->getLoc(), groups.size());
    if (isNew) {
      owners.emplace_back();
      groups.emplace_back();
    }
    Group &group = groups[known->second];
    // The ops stand with the one that does the most work first.
    group.ops.push_back(index);
    if (estimates[index].work >= estimates[group.ops.front()].work)
      std::swap(group.ops.front(), group.ops.back());
    group.work += estimates[index].work;
    group.flops += estimates[index].flops;
    if (isa<tosa::Conv2DOp, tosa::Conv3DOp, tosa::DepthwiseConv2DOp,
            tosa::MatMulOp, tosa::TransposeConv2DOp>(op)) {
      group.products.work += estimates[index].work;
      group.products.flops += estimates[index].flops;
    }
  }
  for (auto [loc, owner] : ownerOf)
    owners[owner] = describe(*Origin::match(loc), ops[groups[owner].ops[0]]);

  std::vector<SmallVector<Carried>> carried;
  for (auto [number, site] : sites) {
    carried.resize(std::max<size_t>(carried.size(), number + 1));
    for (auto [index, origin] : llvm::enumerate(getOrigins(site.loc)))
      if (size_t owner = ownerOf.lookup_or(origin.getLoc(), kNobody)) {
        bool isHost = index == 0 || site.isGroup;
        carried[number].push_back({owner, isHost});
        ++groups[owner].kernels;
        groups[owner].hosts += isHost;
      }
  }
  for (ArrayRef<Carried> each : carried)
    shares.push_back(divideKernel(each));
}

std::vector<KernelTable::Share>
Attribution::divideKernel(ArrayRef<Carried> carried) const {
  std::vector<Share> parts;
  double total = 0;
  for (auto [owner, isHost] : carried) {
    // A kernel may have a layer's origin only because it reads a buffer that
    // was padded for that layer, or rescales its result.
    const Group &group = groups[owner];
    double ofRest = 1.0 / double(group.kernels);
    double ofProducts = group.hosts ? isHost / double(group.hosts) : ofRest;
    auto [work, flops] = group.products;
    work = work * ofProducts + (group.work - work) * ofRest;
    flops = flops * ofProducts + (group.flops - flops) * ofRest;
    if (work > 0)
      parts.push_back({owner, work, flops});
    total += work;
  }
  if (parts.empty())
    return {{carried.empty() ? kNobody : carried.front().owner, 1, 0}};
  for (Share &part : parts)
    part.fraction /= total;
  llvm::sort(parts, [](const Share &lhs, const Share &rhs) {
    return std::tie(rhs.fraction, lhs.owner) <
           std::tie(lhs.fraction, rhs.owner);
  });
  return parts;
}

std::vector<OpCost>
Attribution::shareOut(const runtime::KernelTimes &times) const {
  std::vector<OpCost> owned(owners.size()), costs(estimates.size());
  for (auto [parts, total] : llvm::zip(shares, times.totals))
    for (const Share &part : parts) {
      owned[part.owner].seconds += 1e-9 * total.time * part.fraction;
      owned[part.owner].flops += total.count * part.flops;
    }
  for (auto [group, cost] : llvm::zip(groups, owned))
    for (size_t op : group.ops) {
      auto [work, flops] = estimates[op];
      double part = group.work > 0 ? work / group.work : op == group.ops[0];
      costs[op] = {cost.seconds * part,
                   flops > 0 ? cost.flops * (flops / group.flops) : 0};
    }
  return costs;
}
