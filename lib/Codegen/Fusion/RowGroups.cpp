//===- RowGroups.cpp - Kernels that work on the same rows -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/RowGroups.h"
#include "Target/VectorTarget.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace etymon;
using linalg::GenericOp;

static constexpr size_t kMaxGroupSize = 24;
static constexpr int64_t kMaxRowBytes = 1 << 18;

/// Returns how many leading dimensions of `tensor` number its `rows` rows.
static std::optional<size_t> countRowDims(Value tensor, int64_t rows) {
  ArrayRef<int64_t> shape = getShape(tensor);
  size_t dims = 0;
  int64_t count = 1;
  while (count < rows && dims < shape.size())
    count *= shape[dims++];
  return count == rows ? std::optional(dims) : std::nullopt;
}

static bool isProduct(Operation *op) {
  return op && cast<GenericOp>(op).getNumDpsInputs() > 1;
}

/// Whether row by row, the result of `op` needs only that row of the operand of
/// `use`.
static bool keepsRows(OpOperand &use, int64_t rows, bool isLast) {
  Operation *op = use.getOwner();
  std::optional<size_t> dims = countRowDims(use.get(), rows);
  if (!dims)
    return false;
  if (auto transpose = dyn_cast<tosa::TransposeOp>(op))
    return isLast &&
           transpose.getPerms().back() + 1 == int(transpose.getPerms().size());
  if (getShape(op->getResult(0)).take_front(*dims) !=
      getShape(use.get()).take_front(*dims))
    return false;
  if (auto generic = dyn_cast<GenericOp>(op)) {
    AffineMap map = generic.getMatchingIndexingMap(&use);
    return use.getOperandNumber() == 0 &&
           llvm::all_of(llvm::seq(*dims), [&](size_t dim) {
             return map.getResult(dim) ==
                    getAffineDimExpr(dim, op->getContext());
           });
  }
  return isElementwise(op) || isa<tosa::PadOp, tosa::SliceOp>(op);
}

namespace {
class Grouper {
public:
  explicit Grouper(ArrayRef<Cluster> clusters)
      : clusters(clusters), groupOf(clusters.size()) {
    for (auto [index, cluster] : llvm::enumerate(clusters))
      for (Operation *op : cluster.ops)
        clusterOf[op] = index;
  }

  std::vector<RowGroup> form();

private:
  bool mayJoin(const Cluster &cluster) const;
  bool isReadByRow(Value value, std::optional<size_t> &group) const;
  bool finish(RowGroup &group) const;

  ArrayRef<Cluster> clusters;
  DenseMap<Operation *, size_t> clusterOf;
  SmallVector<std::optional<size_t>> groupOf;
  std::vector<RowGroup> groups;
};
} // namespace

/// A product with weights would read all of them again for each tile.
bool Grouper::mayJoin(const Cluster &cluster) const {
  Value result = cluster.ops.back()->getResult(0);
  if (cluster.isFixed || getShape(result).empty() || countElements(result) == 0)
    return false;
  if (isProduct(cluster.reduction)) {
    auto factor = clusterOf.find(
        skipReshapes(cluster.reduction->getOperand(1)).getDefiningOp());
    bool isWeight = factor != clusterOf.end()
                        ? clusters[factor->second].isFixed
                        : !isa<BlockArgument>(
                              skipReshapes(cluster.reduction->getOperand(1)));
    if (isWeight || cast<GenericOp>(cluster.reduction).getNumLoops() != 4)
      return false;
  }
  return llvm::all_of(cluster.ops, [](Operation *op) {
    return !mayFault(op) &&
           (isElementwise(op) ||
            isa<GenericOp, tosa::PadOp, tosa::SliceOp, tosa::TransposeOp>(op));
  });
}

/// Whether all that depends on `value`, up to the results of clusters, is in
/// one group and keeps its rows.
bool Grouper::isReadByRow(Value value, std::optional<size_t> &group) const {
  DenseSet<Operation *> seen;
  for (SmallVector<Value> pending = {value}; !pending.empty();) {
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (isa<tosa::ReshapeOp>(user)) {
        pending.push_back(user->getResult(0));
        continue;
      }
      auto cluster = clusterOf.find(user);
      if (cluster == clusterOf.end() ||
          user->getBlock() != value.getParentBlock())
        return false;
      std::optional<size_t> own = groupOf[cluster->second];
      if (!own || (group && group != own))
        return false;
      group = own;
      bool isLast = groups[*own].clusters.front() == cluster->second;
      if (!keepsRows(use, groups[*own].rows, isLast))
        return false;
      if (user != clusters[cluster->second].ops.back() &&
          seen.insert(user).second)
        pending.push_back(user->getResult(0));
    }
  }
  return group.has_value();
}

/// Returns whether the group is worth having.
bool Grouper::finish(RowGroup &group) const {
  std::reverse(group.clusters.begin(), group.clusters.end());
  int64_t rowBytes = 1;
  bool hasStatistic = false, hasProduct = false;
  group.main = group.clusters.back();
  for (size_t index : group.clusters) {
    const Cluster &cluster = clusters[index];
    rowBytes = std::max(
        rowBytes,
        getByteSize(cluster.ops.back()->getResult(0).getType()) / group.rows);
    if (isProduct(cluster.reduction) && !std::exchange(hasProduct, true))
      group.main = index;
    hasStatistic |= cluster.reduction && !isProduct(cluster.reduction) &&
                    index != group.clusters.back();
  }
  // Threads share the tiles, so there must be some.
  constexpr int64_t kFewestTiles = 8, kSmall = 1 << 17;
  if (!hasStatistic || rowBytes > kMaxRowBytes ||
      (group.rows < kFewestTiles && group.rows * rowBytes > kSmall))
    return false;
  // A product rereads its other factor for each tile, so its tiles fill the L2
  // cache. Otherwise they stay in L1.
  group.tile = hasProduct ? std::clamp<int64_t>(150'000 / rowBytes, 24, 96)
                          : std::clamp<int64_t>(8192 / rowBytes, 4, 256);
  if (group.rows * rowBytes > kSmall)
    group.tile = std::min(group.tile, group.rows / kFewestTiles);
  return true;
}

std::vector<RowGroup> Grouper::form() {
  for (size_t index : llvm::reverse(llvm::seq(clusters.size()))) {
    if (!mayJoin(clusters[index]))
      continue;
    Operation *last = clusters[index].ops.back();
    Value result = last->getResult(0);
    std::optional<size_t> group;
    if (!isReadByRow(result, group) ||
        !countRowDims(result, groups[*group].rows) ||
        groups[*group].clusters.size() == kMaxGroupSize) {
      // A border is not a row of the results.
      if (isa<tosa::PadOp>(last))
        result = last->getOperand(0);
      group = groups.size();
      groups.emplace_back().rows =
          countElements(result) / std::max<int64_t>(getShape(result).back(), 1);
    }
    groupOf[index] = group;
    groups[*group].clusters.push_back(index);
  }
  std::vector<RowGroup> kept;
  for (RowGroup &group : llvm::reverse(groups))
    if (group.rows > 0 && finish(group))
      kept.push_back(std::move(group));
  return kept;
}

std::vector<RowGroup> etymon::formRowGroups(ArrayRef<Cluster> clusters) {
  return Grouper(clusters).form();
}
