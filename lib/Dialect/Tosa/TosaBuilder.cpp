//===- TosaBuilder.cpp - Concise construction of TOSA ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Dialect/Tosa/TosaBuilder.h"

#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace etymon;

ArrayRef<int64_t> etymon::getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

Type etymon::getElementType(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getElementType();
}

int64_t etymon::countElements(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getNumElements();
}

bool etymon::areStaticTensors(TypeRange types) {
  return llvm::all_of(types, [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape() &&
           tensor.getElementType().isIntOrFloat();
  });
}

bool etymon::hasStaticTensors(Operation *op) {
  return areStaticTensors(op->getOperandTypes()) &&
         areStaticTensors(op->getResultTypes());
}

void etymon::eraseUnusedOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

Shape TosaBuilder::getBroadcastShape(ArrayRef<Value> values) {
  Shape shape(getShape(values.front()));
  for (Value value : values)
    for (auto [size, other] : llvm::zip(shape, getShape(value)))
      size = std::max(size, other);
  return shape;
}

/// A resource of one element counts as a splat, but cannot be read as one.
static bool isLoneResource(Value value) {
  DenseResourceElementsAttr resource;
  return matchPattern(value, m_Constant(&resource)) && resource.size() == 1;
}

/// Upstream's folder takes a bool for a signed number beside a float: it casts
/// true to -1, and 0.25 to false.
static bool foldsWrongly(Operation *op) {
  if (!isa<tosa::CastOp>(op))
    return false;
  Type from = getElementType(op->getOperand(0));
  Type to = getElementType(op->getResult(0));
  return (from.isInteger(1) && isa<FloatType>(to)) ||
         (to.isInteger(1) && isa<FloatType>(from));
}

Value TosaBuilder::fold(Operation *op) {
  // These fold into their producers, whose nodes would be left without an op.
  bool absorbsProducer = isa<tosa::ReshapeOp, tosa::ConcatOp>(op) &&
                         !matchPattern(op->getOperand(0), m_Constant());
  SmallVector<Value> folded;
  // Folders assume a valid op. An invalid one is the verifier's to report.
  ScopedDiagnosticHandler quiet(getContext(), [](Diagnostic &) {});
  if (absorbsProducer || foldsWrongly(op) ||
      llvm::any_of(op->getOperands(), isLoneResource) ||
      failed(op->getName().verifyInvariants(op)) ||
      failed(tryFold(op, folded)) || folded.empty())
    return op->getResult(0);
  op->erase();
  return folded.front();
}

Value TosaBuilder::constant(ElementsAttr values) {
  Value value = tosa::ConstOp::create(*this, values.getType(), values);
  // Upstream's folder of casts crashes on such a resource, in any tool that
  // reads the result. It does not see through an identity.
  if (isLoneResource(value))
    return tosa::IdentityOp::create(*this, values.getType(), value);
  return value;
}

Value TosaBuilder::splat(Type elementType, ArrayRef<int64_t> shape,
                         double value) {
  if (!isa<FloatType>(elementType))
    return splatInt(elementType, shape, static_cast<int64_t>(value));
  return constant(
      DenseElementsAttr::get(RankedTensorType::get(shape, elementType),
                             Attribute(getFloatAttr(elementType, value))));
}

Value TosaBuilder::splatInt(Type elementType, ArrayRef<int64_t> shape,
                            int64_t value) {
  if (isa<FloatType>(elementType))
    return splat(elementType, shape, static_cast<double>(value));
  unsigned width = elementType.getIntOrFloatBitWidth();
  APInt bits(width, width == 1 ? value != 0 : value, /*isSigned=*/false,
             /*implicitTrunc=*/true);
  return constant(
      DenseElementsAttr::get(RankedTensorType::get(shape, elementType), bits));
}

Value TosaBuilder::scalarLike(Value like, double value) {
  return splat(getElementType(like), Shape(getShape(like).size(), 1), value);
}

Value TosaBuilder::shapeConstant(ArrayRef<int64_t> values) {
  return tosa::getTosaConstShape(*this, values);
}

Value TosaBuilder::iota(int64_t count, size_t rank, int64_t axis, int64_t start,
                        int64_t step) {
  SmallVector<int32_t> values;
  for (int64_t index : llvm::seq(count))
    values.push_back(int32_t(start + index * step));
  return row<int32_t>(values, rank, axis);
}

Value TosaBuilder::reshape(Value input, ArrayRef<int64_t> shape) {
  if (getShape(input) == shape)
    return input;
  return make<tosa::ReshapeOp>(shape, getElementType(input), input,
                               shapeConstant(shape));
}

Value TosaBuilder::toRank(Value input, size_t rank) {
  Shape shape(getShape(input));
  if (shape.size() < rank)
    shape.insert(shape.begin(), rank - shape.size(), 1);
  return reshape(input, shape);
}

Value TosaBuilder::transpose(Value input, ArrayRef<int64_t> permutation) {
  ArrayRef<int64_t> from = getShape(input);
  Shape shape = applyPermutation(from, permutation);
  if (llvm::is_sorted(llvm::filter_to_vector(
          permutation, [&](int64_t axis) { return from[axis] != 1; })))
    return reshape(input, shape);
  return make<tosa::TransposeOp>(shape, getElementType(input), input,
                                 llvm::to_vector_of<int32_t>(permutation));
}

Value TosaBuilder::slice(Value input, int64_t axis, int64_t start,
                         int64_t size) {
  Shape shape(getShape(input)), starts(shape.size(), 0);
  if (shape[axis] == size)
    return input;
  shape[axis] = size;
  starts[axis] = start;
  // Upstream's folder crashes when it takes one element from a resource, which
  // other folds may yet make the operand of this slice.
  DenseElementsAttr dense;
  if (ShapedType::getNumElements(shape) == 1 &&
      input.getDefiningOp<tosa::TosaOp>() &&
      !matchPattern(input, m_Constant(&dense)))
    input = tosa::IdentityOp::create(*this, input.getType(), input);
  Value startValue = shapeConstant(starts);
  return make<tosa::SliceOp>(shape, getElementType(input), input, startValue,
                             shapeConstant(shape));
}

Value TosaBuilder::concat(ValueRange inputs, int64_t axis) {
  if (inputs.size() == 1)
    return inputs.front();
  // Joining i16 needs an extension that no other op here does.
  if (getElementType(inputs.front()).isInteger(16)) {
    auto wide = llvm::map_to_vector(
        inputs, [&](Value input) { return cast(input, getI32Type()); });
    return cast(concat(wide, axis), getI16Type());
  }
  Shape shape(getShape(inputs.front()));
  for (Value input : inputs.drop_front())
    shape[axis] += getShape(input)[axis];
  return make<tosa::ConcatOp>(shape, getElementType(inputs.front()), inputs,
                              axis);
}

Value TosaBuilder::pad(Value input, ArrayRef<int64_t> padding, Value fill) {
  Shape shape(getShape(input));
  for (auto [index, amount] : llvm::enumerate(padding))
    shape[index / 2] += amount;
  if (getShape(input) == ArrayRef(shape))
    return input;
  return make<tosa::PadOp>(shape, getElementType(input), input,
                           shapeConstant(padding), fill);
}

Value TosaBuilder::padAlong(Value input, int64_t axis, int64_t before,
                            int64_t after, Value fill) {
  // TOSA's profiles pad only with constants.
  if (!matchPattern(fill, m_Constant())) {
    Shape shape(getShape(input));
    SmallVector<Value> parts;
    for (int64_t size : {before, after}) {
      shape[axis] = size;
      if (size)
        parts.push_back(broadcast(fill, shape));
    }
    parts.insert(parts.begin() + (before > 0), input);
    return concat(parts, axis);
  }
  Shape padding(2 * getShape(input).size(), 0);
  padding[2 * axis] = before;
  padding[2 * axis + 1] = after;
  return pad(input, padding, fill);
}

Value TosaBuilder::tile(Value input, ArrayRef<int64_t> multiples) {
  Shape shape = computeElementwiseMul(getShape(input), multiples);
  if (getShape(input) == ArrayRef(shape))
    return input;
  return make<tosa::TileOp>(shape, getElementType(input), input,
                            shapeConstant(multiples));
}

Value TosaBuilder::broadcast(Value input, ArrayRef<int64_t> shape) {
  input = toRank(input, shape.size());
  Shape multiples(getShape(input).size(), 1);
  for (auto [multiple, from, to] : llvm::zip(multiples, getShape(input), shape))
    multiple = from == 1 ? to : 1;
  return tile(input, multiples);
}

Value TosaBuilder::reverse(Value input, int64_t axis) {
  if (getShape(input)[axis] == 1)
    return input;
  return make<tosa::ReverseOp>(getShape(input), getElementType(input), input,
                               axis);
}

Value TosaBuilder::add(Value lhs, Value rhs) {
  return binary<tosa::AddOp>(lhs, rhs);
}

Value TosaBuilder::sub(Value lhs, Value rhs) {
  return binary<tosa::SubOp>(lhs, rhs);
}

/// Upstream folds a product with a dense zero to zero, in every later pass. It
/// does not look into a resource.
Value TosaBuilder::hideZero(Value factor) {
  SplatElementsAttr values;
  if (!matchPattern(factor, m_AnyZeroFloat()) ||
      !matchPattern(factor, m_Constant(&values)))
    return factor;
  Shape ones(getShape(factor).size(), 1);
  return constant(DenseResourceElementsAttr::get(
      values.getType().clone(ones), "zero",
      HeapAsmResourceBlob::allocateAndCopyWithAlign(values.getRawData(),
                                                    alignof(double))));
}

Value TosaBuilder::mul(Value lhs, Value rhs) {
  Shape shape = getBroadcastShape({lhs, rhs});
  lhs = hideZero(lhs);
  rhs = hideZero(rhs);
  Value product =
      make<tosa::MulOp>(getBroadcastShape({lhs, rhs}), getElementType(lhs), lhs,
                        rhs, /*shift=*/zeroPoint(getI8Type()));
  return broadcast(product, shape);
}

Value TosaBuilder::div(Value lhs, Value rhs) {
  if (isa<IntegerType>(getElementType(lhs))) {
    // Upstream folds 0 / x to 0, which would hide a division by zero.
    if (matchPattern(lhs, m_Zero()) && !matchPattern(rhs, m_NonZero()))
      lhs = tosa::IdentityOp::create(*this, lhs.getType(), lhs);
    return binary<tosa::IntDivOp>(lhs, rhs);
  }
  // Folding would round the reciprocal, and 49 / 49 would fall short of 1.
  SplatElementsAttr divisor;
  if (matchPattern(rhs, m_Constant(&divisor)) &&
      !divisor.getSplatValue<APFloat>().getExactInverse(nullptr))
    rhs = tosa::IdentityOp::create(*this, rhs.getType(), rhs);
  return mul(lhs, unary<tosa::ReciprocalOp>(rhs));
}

Value TosaBuilder::scale(Value input, double factor) {
  return mul(input, scalarLike(input, factor));
}

Value TosaBuilder::negate(Value input) {
  if (isa<IntegerType>(getElementType(input)))
    return sub(scalarLike(input, 0), input);
  Value zero = zeroPoint(getElementType(input));
  return make<tosa::NegateOp>(getShape(input), getElementType(input), input,
                              zero, zero);
}

Value TosaBuilder::select(Value condition, Value onTrue, Value onFalse) {
  return make<tosa::SelectOp>(getBroadcastShape({condition, onTrue, onFalse}),
                              getElementType(onTrue), condition, onTrue,
                              onFalse);
}

Value TosaBuilder::cast(Value input, Type elementType) {
  if (getElementType(input) == elementType)
    return input;
  return make<tosa::CastOp>(getShape(input), elementType, input);
}
