//===- Clusters.cpp - Which ops form one kernel ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Clusters.h"
#include "Fusion/Masks.h"

#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace etymon;

/// Bounds the code that is repeated for each accumulator of a tile.
static constexpr size_t kMaxClusterSize = 48;

bool etymon::isElementwise(Operation *op) {
  return op->hasTrait<OpTrait::tosa::TosaElementwiseOperator>() ||
         isa<tosa::CastOp, tosa::MulOp, tosa::NegateOp, tosa::IdentityOp>(op);
}

Value etymon::skipReshapes(Value value) {
  while (auto reshape = value.getDefiningOp<tosa::ReshapeOp>())
    value = reshape.getInput1();
  return value;
}

bool etymon::isInlined(OpOperand &use) {
  Operation *producer = use.get().getDefiningOp();
  Operation *user = use.getOwner();
  if (isa_and_present<tosa::ConstShapeOp, arith::ConstantOp, tensor::EmptyOp,
                      linalg::FillOp>(producer))
    return true;
  DenseElementsAttr values;
  if (!matchPattern(use.get(), m_Constant(&values)))
    return false;
  // A read from a constant would be folded, whatever its index.
  if (isa<tosa::GatherOp, tosa::ScatterOp>(user) && use.getOperandNumber() == 0)
    return false;
  return values.size() == 1 || (values.isSplat() && isElementwise(user));
}

static bool isControlFlow(Operation *op) {
  return isa<tosa::IfOp, tosa::WhileOp>(op);
}

static bool usesOnly(Operation *op, const DenseSet<Operation *> &producers) {
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    return producers.contains(operand.getDefiningOp());
  });
}

/// Whether the indices of `gather` are constants, and all in range.
static bool hasSafeIndices(tosa::GatherOp gather) {
  Value indices = skipReshapes(gather.getIndices());
  while (auto tile = indices.getDefiningOp<tosa::TileOp>())
    indices = skipReshapes(tile.getInput1());
  DenseIntElementsAttr values;
  return matchPattern(indices, m_Constant(&values)) &&
         hasStaticTensors(gather) &&
         llvm::all_of(values, [&](const APInt &index) {
           return index.ult(getShape(gather.getValues())[1]);
         });
}

bool etymon::mayFault(Operation *op) {
  if (auto division = dyn_cast<tosa::IntDivOp>(op))
    return !matchPattern(division.getInput2(), m_NonZero());
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return !generic.getBody()->getOps<arith::TruncIOp>().empty();
  if (auto gather = dyn_cast<tosa::GatherOp>(op))
    return !hasSafeIndices(gather);
  return isa<tosa::ScatterOp>(op);
}

void etymon::hoistWorkOnWeights(Block &block) {
  DenseSet<Operation *> fixed;
  // `anchor` is the op of `block` that holds `current`, if there is one.
  auto visit = [&](auto &self, Block &current, Operation *anchor) -> void {
    for (Operation &op : llvm::make_early_inc_range(current)) {
      if (isControlFlow(&op)) {
        for (Region &region : op.getRegions())
          for (Block &inner : region)
            self(self, inner, anchor ? anchor : &op);
      } else if (!op.hasTrait<OpTrait::IsTerminator>() &&
                 !(anchor && mayFault(&op)) && usesOnly(&op, fixed)) {
        fixed.insert(&op);
        if (anchor)
          op.moveBefore(anchor);
      }
    }
  };
  visit(visit, block, nullptr);
}

/// The reciprocal of an `rsqrt` is a square root, and no division.
static tosa::ReciprocalOp asInverse(Value factor) {
  auto inverse = factor.getDefiningOp<tosa::ReciprocalOp>();
  return inverse && !inverse.getInput1().getDefiningOp<tosa::RsqrtOp>()
             ? inverse
             : nullptr;
}

void etymon::pairDivisions(Operation *root) {
  root->walk([](tosa::MulOp product) {
    for (OpOperand &use : product->getOpOperands()) {
      tosa::ReciprocalOp inverse = asInverse(skipReshapes(use.get()));
      if (!inverse ||
          (inverse == use.get().getDefiningOp() &&
           inverse->getBlock() == product->getBlock() && inverse->hasOneUse()))
        continue;
      TosaBuilder b(product);
      b.setLoc(inverse.getLoc());
      use.set(b.unary<tosa::ReciprocalOp>(
          b.reshape(inverse.getInput1(), getShape(use.get()))));
    }
  });
  eraseUnusedOps(root);
}

void etymon::splitLongConcats(Operation *root) {
  constexpr size_t kMaxOperands = 32;
  root->walk([](tosa::ConcatOp op) {
    while (op->getNumOperands() > kMaxOperands && hasStaticTensors(op)) {
      TosaBuilder b(op);
      SmallVector<Value> parts;
      for (OperandRange rest = op.getInput1(); !rest.empty();) {
        OperandRange part = rest.take_front(kMaxOperands);
        parts.push_back(b.concat(part, op.getAxis()));
        rest = rest.drop_front(part.size());
      }
      op->setOperands(parts);
    }
  });
}

/// Returns the product that divides by the operand of `op`, or null.
static Operation *getQuotient(Operation *op) {
  if (!op->hasOneUse() || !asInverse(op->getResult(0)))
    return nullptr;
  return dyn_cast<tosa::MulOp>(*op->user_begin());
}

static bool needsKernel(Operation *op) {
  return op->getNumResults() == 1 && areStaticTensors(op->getResultTypes()) &&
         (op->getNumRegions() == 0 || isa<linalg::GenericOp>(op)) &&
         !op->hasTrait<OpTrait::ConstantLike>() &&
         !isa<CallOpInterface, tosa::ReshapeOp, tensor::EmptyOp,
              linalg::FillOp>(op);
}

/// Whether `user` reads each element of the result of `op` once, in loops into
/// which `op` can be fused.
static bool readsOnce(Operation *user, Operation *op) {
  if (auto reduction = dyn_cast<linalg::GenericOp>(user))
    return reduction.getNumDpsInputs() == 1;
  if (Operation *quotient = getQuotient(user))
    user = quotient;
  if (auto pad = dyn_cast<tosa::PadOp>(user))
    return pad.getPadConst() != op->getResult(0);
  return isa<tosa::TransposeOp>(user) ||
         (isElementwise(user) &&
          (getShape(user->getResult(0)) == getShape(op->getResult(0)) ||
           isImplied(op->getResult(0))));
}

/// Whether `op` widens a constant for a product, which is cheaper to compute if
/// its kernel sees that both factors are narrow.
static bool widensFactor(Operation *op) {
  return isa<tosa::CastOp>(op) && op->hasOneUse() &&
         isa<tosa::MulOp>(*op->user_begin()) &&
         op->user_begin()->getBlock() == op->getBlock() &&
         hasStaticTensors(*op->user_begin()) &&
         op->getOperand(0).getDefiningOp<tosa::ConstOp>() &&
         getElementType(op->getOperand(0)).isInteger(32) &&
         getElementType(op->getResult(0)).isInteger(64);
}

/// Returns the elementwise ops through which alone a reduction's result goes
/// on.
static DenseSet<Operation *> findTails(Block &block) {
  DenseSet<Operation *> tails;
  for (Operation &op : block)
    if ((isa<linalg::GenericOp>(op) || tails.contains(&op)) && op.hasOneUse() &&
        isElementwise(*op.user_begin()) && hasStaticTensors(*op.user_begin()) &&
        readsOnce(*op.user_begin(), &op))
      tails.insert(*op.user_begin());
  return tails;
}

std::vector<Cluster> etymon::formClusters(Block &block) {
  // The ops that depend on weights alone.
  DenseSet<Operation *> fixed;
  for (Operation &op : block)
    if (!isControlFlow(&op) && !isVastBroadcast(&op) && usesOnly(&op, fixed))
      fixed.insert(&op);

  std::vector<Cluster> clusters;
  DenseMap<Operation *, size_t> clusterOf;
  // The ops from which only elementwise ops and a pad lead to their cluster's
  // result.
  DenseSet<Operation *> epilogue, tails = findTails(block);
  auto feedsEpilogue = [&](Operation *op) {
    return llvm::all_of(op->getUsers(), [&](Operation *user) {
      return epilogue.contains(user);
    });
  };
  auto findCluster = [&](Operation *op) -> std::optional<size_t> {
    if (Operation *quotient = getQuotient(op)) {
      if (!fixed.contains(quotient))
        fixed.erase(op);
      return clusterOf.at(quotient);
    }
    if (widensFactor(op))
      return clusterOf.at(*op->user_begin());
    std::optional<size_t> index;
    for (Operation *user : op->getUsers()) {
      auto found = clusterOf.find(user);
      if (found == clusterOf.end() || (index && *index != found->second) ||
          fixed.contains(op) != fixed.contains(user) || !readsOnce(user, op))
        return std::nullopt;
      index = found->second;
    }
    if (!index || clusters[*index].ops.size() >= kMaxClusterSize)
      return std::nullopt;
    // Where two layers meet, each finishes its own result. That is then often
    // narrower, and a profile can tell their times apart.
    if (clusters[*index].reduction && feedsEpilogue(op) && tails.contains(op))
      return std::nullopt;
    bool fits =
        isa<linalg::GenericOp>(op)
            ? !clusters[*index].reduction && feedsEpilogue(op)
            : isElementwise(op) ||
                  isa<tosa::GatherOp, tosa::TransposeOp, tosa::SliceOp>(op);
    return fits ? index : std::nullopt;
  };

  for (Operation &op : llvm::reverse(block)) {
    if (!needsKernel(&op))
      continue;
    // An error names the main op of its kernel, so an op that may fault must
    // neither join its users nor follow a reduction.
    std::optional<size_t> index =
        mayFault(&op) ? std::nullopt : findCluster(&op);
    if (isElementwise(&op) && !mayFault(&op) && (!index || feedsEpilogue(&op)))
      epilogue.insert(&op);
    if (isa<tosa::PadOp>(op))
      epilogue.insert(&op);
    if (!index) {
      index = clusters.size();
      clusters.emplace_back().isFixed = fixed.contains(&op);
    }
    clusterOf[&op] = *index;
    clusters[*index].ops.push_back(&op);
    if (isa<linalg::GenericOp>(op))
      clusters[*index].reduction = &op;
  }
  for (Cluster &cluster : clusters)
    std::reverse(cluster.ops.begin(), cluster.ops.end());
  std::reverse(clusters.begin(), clusters.end());
  return clusters;
}
