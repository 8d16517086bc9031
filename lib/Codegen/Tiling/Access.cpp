//===- Access.cpp - Operands as offsets and strides -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/Access.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace etymon;
using linalg::GenericOp;

static bool isView(Operation *op) {
  return isa_and_present<memref::SubViewOp, memref::ExpandShapeOp,
                         memref::CollapseShapeOp, memref::CastOp,
                         memref::ReinterpretCastOp>(op);
}

Value etymon::getWhole(Value view) {
  while (isView(view.getDefiningOp()))
    view = view.getDefiningOp()->getOperand(0);
  return view;
}

SmallVector<Operation *> etymon::getAccessors(Value buffer) {
  SmallVector<Operation *> found;
  for (Operation *user : buffer.getUsers()) {
    if (isView(user))
      found.append(getAccessors(user->getResult(0)));
    else
      found.push_back(user);
  }
  return found;
}

Value etymon::addProduct(ImplicitLocOpBuilder &b, Value position, Value count,
                         int64_t stride) {
  if (stride == 0)
    return position;
  auto exact = arith::IntegerOverflowFlags::nsw;
  if (stride != 1)
    count = b.createOrFold<arith::MulIOp>(
        count, arith::ConstantIndexOp::create(b, stride), exact);
  return position ? b.createOrFold<arith::AddIOp>(position, count, exact)
                  : count;
}

Value etymon::makeView(ImplicitLocOpBuilder &b, Value buffer, Value start,
                       int64_t offset, ArrayRef<int64_t> sizes,
                       ArrayRef<int64_t> strides) {
  if (start && offset)
    start = addProduct(b, start, arith::ConstantIndexOp::create(b, offset), 1);
  auto layout = StridedLayoutAttr::get(
      b.getContext(), start ? ShapedType::kDynamic : offset, strides);
  return memref::ReinterpretCastOp::create(
      b, MemRefType::get(sizes, getElementTypeOrSelf(buffer), layout), buffer,
      start ? OpFoldResult(start) : b.getIndexAttr(offset),
      getAsIndexOpFoldResult(b.getContext(), sizes),
      getAsIndexOpFoldResult(b.getContext(), strides));
}

void etymon::normalizeGenerics(Operation *function) {
  function->walk([](memref::CopyOp copy) {
    OpBuilder b(copy);
    linalg::makeMemRefCopyOp(b, copy.getLoc(), copy.getSource(),
                             copy.getTarget());
    copy.erase();
  });
  function->walk([](GenericOp op) {
    for (OpOperand *operand : op.getDpsInputOperands())
      if (!isa<ShapedType>(operand->get().getType()))
        op.getMatchingBlockArgument(operand).replaceAllUsesWith(operand->get());
  });
}

bool AccessReader::addTerm(Access &access, AffineExpr expr, int64_t factor) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    access.strides[dim.getPosition()] += factor;
    return true;
  }
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    access.offset += factor * constant.getValue();
    return true;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (binary && expr.getKind() == AffineExprKind::Add)
    return addTerm(access, binary.getLHS(), factor) &&
           addTerm(access, binary.getRHS(), factor);
  auto rhs = binary ? dyn_cast<AffineConstantExpr>(binary.getRHS()) : nullptr;
  if (!rhs)
    return false;
  if (expr.getKind() == AffineExprKind::Mul)
    return addTerm(access, binary.getLHS(), factor * rhs.getValue());

  auto dim = dyn_cast<AffineDimExpr>(binary.getLHS());
  if (!dim || expr.getKind() == AffineExprKind::CeilDiv)
    return false;
  std::pair block(dim.getPosition(), rhs.getValue());
  if (blocked.value_or(block) != block)
    return false;
  blocked = block;
  // `d mod w` is `d - w * (d floordiv w)`, which leaves one nonlinear term.
  int64_t perBlock = factor;
  if (expr.getKind() == AffineExprKind::Mod) {
    access.strides[block.first] += factor;
    perBlock = -factor * block.second;
  }
  access.blockStride = access.blockStride.value_or(0) + perBlock;
  return true;
}

std::optional<Access> AccessReader::read(OpOperand &operand) {
  Access access{op.getMatchingBlockArgument(&operand), operand.get()};
  access.strides.resize(op.getNumLoops());
  SmallVector<int64_t> strides;
  auto type = dyn_cast<MemRefType>(access.buffer.getType());
  if (!type || failed(type.getStridesAndOffset(strides, access.offset)) ||
      ShapedType::isDynamicShape(strides))
    return std::nullopt;
  if (ShapedType::isDynamic(access.offset)) {
    auto view = access.buffer.getDefiningOp<memref::ReinterpretCastOp>();
    if (!view || view.getOffsets().empty())
      return std::nullopt;
    access.start = view.getOffsets().front();
    access.offset = 0;
  }
  // The layout of a view is relative to the buffer that it is a view of.
  access.buffer = getWhole(access.buffer);
  auto whole = dyn_cast<MemRefType>(access.buffer.getType());
  if (!whole || !whole.hasStaticShape() || !whole.getLayout().isIdentity())
    return std::nullopt;

  for (auto [expr, stride] :
       llvm::zip(op.getMatchingIndexingMap(&operand).getResults(), strides))
    if (!addTerm(access, expr, stride))
      return std::nullopt;
  if (access.blockStride && blocked)
    *access.blockStride += access.strides[blocked->first] * blocked->second;
  return access;
}

bool AccessReader::readInputs(SmallVectorImpl<Access> &inputs, Value skipped) {
  for (OpOperand *operand : op.getDpsInputOperands()) {
    Value name = op.getMatchingBlockArgument(operand);
    if (name.use_empty() || name == skipped)
      continue;
    std::optional<Access> access = read(*operand);
    if (!access)
      return false;
    inputs.push_back(*access);
  }
  return !op.walk([&](linalg::IndexOp index) {
              inputs.push_back({index, nullptr});
              inputs.back().strides.resize(op.getNumLoops());
              inputs.back().strides[index.getDim()] = 1;
              return index->getParentOp() == op ? WalkResult::advance()
                                                : WalkResult::interrupt();
            }).wasInterrupted();
}
