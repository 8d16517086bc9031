//===- SinkReshapes.cpp - Reshapes after elementwise ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion/Clusters.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace etymon {
#define GEN_PASS_DEF_SINKRESHAPESPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// An operand of shape `operand` is broadcast to `from`. Returns the shape
/// under which it is broadcast alike once `from` is reshaped to `to`.
static std::optional<Shape> followReshape(ArrayRef<int64_t> operand,
                                          ArrayRef<int64_t> from,
                                          ArrayRef<int64_t> to) {
  // This is possible if it spans some of the last dimensions, and only those.
  operand = operand.drop_while([](int64_t size) { return size == 1; });
  if (operand != from.take_back(operand.size()))
    return std::nullopt;
  int64_t remaining = ShapedType::getNumElements(operand);
  Shape shape(to.size(), 1);
  for (size_t dim = to.size(); dim-- > 0 && remaining > 1;) {
    if (remaining % to[dim])
      return std::nullopt;
    shape[dim] = to[dim];
    remaining /= to[dim];
  }
  return shape;
}

/// Builds `op` again in the shape `to`. Returns null if an operand cannot
/// follow.
static Operation *rebuild(Operation *op, ArrayRef<int64_t> to) {
  Value result = op->getResult(0);
  // The operands after these are a shift or zero points.
  unsigned count = isa<tosa::MulOp>(op)      ? 2
                   : isa<tosa::NegateOp>(op) ? 1
                                             : op->getNumOperands();
  SmallVector<Shape> shapes;
  for (Value operand : op->getOperands().take_front(count)) {
    std::optional<Shape> shape =
        followReshape(getShape(operand), getShape(result), to);
    if (!shape)
      return nullptr;
    shapes.push_back(*shape);
  }
  TosaBuilder b(op);
  SmallVector<Value> operands(op->getOperands());
  for (auto [operand, shape] : llvm::zip(operands, shapes))
    operand = b.reshape(skipReshapes(operand), shape);
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(cast<ShapedType>(result.getType()).clone(to));
  result.replaceAllUsesWith(b.reshape(copy->getResult(0), getShape(result)));
  return copy;
}

static void sinkReshapes(Block *block) {
  // The reductions and the elementwise ops that may join their kernels, each
  // with the place of its reduction.
  DenseMap<Operation *, size_t> fusible;
  size_t place = 0;
  for (Operation &op : *block) {
    if (isa<linalg::GenericOp>(op))
      fusible[&op] = ++place;
    if (!isElementwise(&op) || !hasStaticTensors(&op))
      continue;
    // Of several, the last reduction is the one whose result is still fresh.
    ArrayRef<int64_t> shape = getShape(op.getResult(0));
    Value source;
    size_t latest = 0;
    for (Value operand : op.getOperands()) {
      size_t candidate = fusible.lookup(skipReshapes(operand).getDefiningOp());
      if (candidate > latest && getShape(operand) == shape) {
        source = skipReshapes(operand);
        latest = candidate;
      }
    }
    if (!source)
      continue;
    bool isDirect = llvm::is_contained(op.getOperands(), source);
    if (Operation *sunk = isDirect ? &op : rebuild(&op, getShape(source)))
      fusible[sunk] = latest;
  }
}

namespace {
struct SinkReshapes : etymon::impl::SinkReshapesPassBase<SinkReshapes> {
  void runOnOperation() override {
    getOperation().walk(sinkReshapes);
    eraseUnusedOps(getOperation());
  }
};
} // namespace
