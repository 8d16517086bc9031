//===- Masks.cpp - Tensors too large to keep ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Masks.h"
#include "Fusion/Clusters.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace etymon;

static constexpr int64_t kMaxKept = int64_t(1) << 22;
static constexpr int kMostOps = 12;

bool etymon::isVastBroadcast(Operation *op) {
  return isElementwise(op) && hasStaticTensors(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return countElements(op->getResult(0)) >
                  std::max(countElements(operand), kMaxKept);
         });
}

static ArrayRef<int64_t> dropOnes(Value tensor) {
  return getShape(tensor).drop_while([](int64_t size) { return size == 1; });
}

/// Looks through reshapes that change only the ones in front.
static Value skipRank(Value tensor) {
  Value source = skipReshapes(tensor);
  return areStaticTensors(source.getType()) &&
                 dropOnes(source) == dropOnes(tensor)
             ? source
             : tensor;
}

static bool isSmall(Value tensor) {
  SplatElementsAttr splat;
  return countElements(tensor) <= kMaxKept ||
         matchPattern(skipReshapes(tensor), m_Constant(&splat));
}

static bool isImplied(Value tensor, int &budget) {
  Operation *op = skipRank(tensor).getDefiningOp();
  --budget;
  return op && !isSmall(tensor) && budget >= 0 && isElementwise(op) &&
         hasStaticTensors(op) && !mayFault(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return isSmall(operand) || isImplied(operand, budget);
         });
}

bool etymon::isImplied(Value tensor) {
  int budget = kMostOps;
  return areStaticTensors(tensor.getType()) && ::isImplied(tensor, budget);
}

static Value copyInRank(TosaBuilder &b, Value tensor, size_t rank) {
  Shape shape(rank - dropOnes(tensor).size(), 1);
  llvm::append_range(shape, dropOnes(tensor));
  ShapedType type = cast<ShapedType>(tensor.getType()).clone(shape);
  SplatElementsAttr splat;
  if (matchPattern(skipReshapes(tensor), m_Constant(&splat)))
    return b.constant(splat.resizeSplat(type));
  if (isSmall(tensor))
    return b.reshape(tensor, shape);
  Operation *op = skipRank(tensor).getDefiningOp();
  SmallVector<Value> operands(op->getOperands());
  // The last of these are no operands of the elements, but a shift or zero
  // points.
  size_t count = isa<tosa::MulOp>(op)      ? 2
                 : isa<tosa::NegateOp>(op) ? 1
                                           : operands.size();
  for (Value &operand : MutableArrayRef(operands).take_front(count)) {
    b.setLoc(op->getLoc());
    operand = copyInRank(b, operand, rank);
  }
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(type);
  return copy->getResult(0);
}

void etymon::copyImpliedTensors(Operation *root) {
  root->walk([](Operation *user) {
    if (!isElementwise(user) || !hasStaticTensors(user) ||
        isImplied(user->getResult(0)))
      return;
    TosaBuilder b(user);
    for (OpOperand &use : user->getOpOperands())
      if (isImplied(use.get()))
        use.set(copyInRank(b, use.get(), getShape(use.get()).size()));
  });
  eraseUnusedOps(root);
}
