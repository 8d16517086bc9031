//===- Raise.cpp - Constants and views as TOSA ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Dialect/Tosa/Raise.h"

#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace etymon;

// Each of these returns a value with the elements of the op's result in their
// order, or null. They build nothing before they know.

static Value makeConstant(TosaBuilder &b, ArrayRef<int64_t> shape,
                          ValueRange scalars) {
  SmallVector<Attribute> values(scalars.size());
  for (auto [scalar, value] : llvm::zip(scalars, values))
    if (!scalar || !matchPattern(scalar, m_Constant(&value)) ||
        !isa<IntegerAttr, FloatAttr>(value))
      return nullptr;
  return b.constant(DenseElementsAttr::get(
      RankedTensorType::get(shape, scalars.front().getType()), values));
}

static Value raise(TosaBuilder &b, arith::ConstantOp op) {
  auto values = dyn_cast<ElementsAttr>(op.getValue());
  return values ? tosa::ConstOp::create(b, op.getType(), values) : Value();
}

namespace {
/// The elements of one dimension that a slice covers.
struct Span {
  int64_t start, size, step;
  int64_t getExtent() const { return (size - 1) * step + 1; }
};
} // namespace

/// Returns nothing unless the slice is constant and lies inside `whole`.
static std::optional<SmallVector<Span>>
getSpans(OffsetSizeAndStrideOpInterface op, Value whole) {
  auto starts = getConstantIntValues(op.getMixedOffsets());
  auto sizes = getConstantIntValues(op.getMixedSizes());
  auto steps = getConstantIntValues(op.getMixedStrides());
  if (!starts || !sizes || !steps)
    return std::nullopt;
  SmallVector<Span> spans;
  for (auto [start, size, step, limit] :
       llvm::zip(*starts, *sizes, *steps, getShape(whole))) {
    if (start < 0 || start >= limit || size < 1 || step < 1 ||
        size - 1 > (limit - 1 - start) / step)
      return std::nullopt;
    spans.push_back({start, size, size == 1 ? 1 : step});
  }
  return spans;
}

static Value raise(TosaBuilder &b, tensor::ExtractSliceOp op) {
  Value x = op.getSource();
  std::optional<SmallVector<Span>> spans = getSpans(op, x);
  if (!spans)
    return nullptr;
  for (auto [axis, span] : llvm::enumerate(*spans))
    x = b.slice(x, int64_t(axis), span.start, span.size, span.step);
  return x;
}

static Value raise(TosaBuilder &b, tensor::InsertSliceOp op) {
  std::optional<SmallVector<Span>> spans = getSpans(op, op.getDest());
  if (!spans)
    return nullptr;
  Shape sizes = llvm::map_to_vector(*spans, [](Span s) { return s.size; });
  auto place = [&](Value x) {
    for (auto [axis, span] : llvm::enumerate(*spans))
      x = b.spread(x, int64_t(axis), span.step, span.start, getShape(op)[axis],
                   b.zeroPoint(getElementType(x)));
    return x;
  };
  Value isCovered = place(b.splat(b.getI1Type(), sizes, 1));
  return b.select(isCovered, place(b.reshape(op.getSource(), sizes)),
                  op.getDest());
}

static Value raise(TosaBuilder &b, tensor::PadOp op) {
  auto before = getConstantIntValues(op.getMixedLowPad());
  auto after = getConstantIntValues(op.getMixedHighPad());
  if (!before || !after)
    return nullptr;
  Shape padding;
  for (auto [low, high] : llvm::zip(*before, *after))
    padding.append({low, high});
  Value fill = makeConstant(b, {1}, op.getConstantPaddingValue());
  return fill ? b.pad(op.getSource(), padding, fill) : Value();
}

static Value raise(TosaBuilder &b, linalg::BroadcastOp op) {
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  Shape source(shape);
  for (int64_t added : op.getDimensions())
    source[added] = 1;
  return b.broadcast(b.reshape(op.getInput(), source), shape);
}

static Value raiseOp(TosaBuilder &b, Operation *op) {
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  Type element = getElementType(op->getResult(0));
  return TypeSwitch<Operation *, Value>(op)
      .Case<arith::ConstantOp, linalg::BroadcastOp, tensor::ExtractSliceOp,
            tensor::InsertSliceOp, tensor::PadOp>(
          [&](auto typed) { return ::raise(b, typed); })
      .Case<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
            tensor::ReshapeOp>([&](auto) { return op->getOperand(0); })
      .Case([&](tensor::ConcatOp concat) {
        return b.concat(concat.getInputs(), int64_t(concat.getDim()));
      })
      .Case([&](tensor::EmptyOp) { return b.splat(element, shape, 0); })
      .Case<tensor::FromElementsOp, tensor::SplatOp>(
          [&](auto) { return makeConstant(b, shape, op->getOperands()); })
      .Case([&](linalg::FillOp fill) {
        return fill.value().getType() == element
                   ? makeConstant(b, shape, fill.value())
                   : Value();
      })
      .Case([&](linalg::TransposeOp transpose) {
        return b.transpose(transpose.getInput(), transpose.getPermutation());
      })
      .Default(Value());
}

/// TOSA has neither dynamic sizes nor empty tensors.
static bool fitsTosa(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && !tensor.getEncoding() &&
         !llvm::is_contained(tensor.getShape(), 0);
}

static bool isCandidate(Operation *op) {
  if (op->getNumResults() != 1 || !fitsTosa(op->getResult(0).getType()) ||
      !areStaticTensors(op->getResultTypes()))
    return false;
  return llvm::all_of(op->getOperandTypes(), [](Type type) {
    return !isa<ShapedType>(type) || fitsTosa(type);
  });
}

void etymon::raiseToTosa(Operation *root) {
  root->getContext()->loadDialect<tosa::TosaDialect>();
  SmallVector<Operation *> raised;
  root->walk([&](Operation *op) {
    TosaBuilder b(op);
    if (Value value = isCandidate(op) ? raiseOp(b, op) : Value()) {
      Value result = op->getResult(0);
      result.replaceAllUsesWith(b.reshape(value, getShape(result)));
      raised.push_back(op);
    }
  });
  // The scalars and shapes that only these ops read go with them.
  llvm::SetVector<Operation *> producers;
  for (Operation *op : raised) {
    op->walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (auto constant = operand.getDefiningOp<arith::ConstantOp>();
            constant && !op->isAncestor(constant))
          producers.insert(constant);
    });
    op->erase();
  }
  for (Operation *producer : producers)
    if (producer->use_empty())
      producer->erase();
}
