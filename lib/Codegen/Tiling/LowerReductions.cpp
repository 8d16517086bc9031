//===- LowerReductions.cpp - Reductions as linalg.generic -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Upstream lowers these ops too, but not as PyTorch computes them: its maxima
// start at the lowest finite value, and its f16 sums accumulate in f16. Nor can
// its named ops read packed weights.

#include "Tiling/Groups.h"
#include "Target/VectorTarget.h"
#include "Fusion/View.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace etymon {
#define GEN_PASS_DEF_LOWERREDUCTIONSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using Combiner = arith::AtomicRMWKind;

static constexpr int64_t kLongestSum = 1024, kSumBlock = 256;

namespace {
/// An input of a reduction, and its subscripts in terms of the loops.
struct Input {
  Value tensor;
  SmallVector<AffineExpr> subscripts;
};

/// Lowers one op. The loops are the result's dimensions, then those reduced.
class ReductionBuilder : public TosaBuilder {
public:
  ReductionBuilder(Operation *op, const VectorTarget &target)
      : TosaBuilder(op), shape(getShape(op->getResult(0))),
        sumType(getElementType(op->getResult(0))), target(target) {
    if (isa<FloatType>(sumType))
      sumType = getF32Type();
  }

  template <typename ConvOp>
  Value lowerConvolution(ConvOp op);
  Value lowerGroups(ArrayRef<tosa::Conv2DOp> groups);
  Value lower(tosa::DepthwiseConv2DOp op);
  Value lower(tosa::MatMulOp op);
  Value lower(tosa::MaxPool2dOp op);
  Value lower(tosa::ArgMaxOp op);
  Value lowerAlong(Value input, unsigned axis, Combiner combiner);

private:
  AffineExpr loop(unsigned index) { return getAffineDimExpr(index); }
  Value widen(Value tensor);
  Value center(Value tensor, Value zeroPoint);
  Value addBias(Value result, Value bias);
  Value sumInBlocks(Value input, unsigned axis);
  Input slideWindow(Value input, ArrayRef<int64_t> padding, Value fill,
                    ArrayRef<int64_t> stride, ArrayRef<int64_t> dilation,
                    unsigned firstWindowLoop, AffineExpr channel);
  Value extend(Value tensor, int64_t axis, int64_t size);
  Input pack(Input input, int64_t axis, int64_t position, int64_t rows);
  Value build(ArrayRef<Input> inputs, unsigned reducedLoops, Combiner combiner);
  Value sumProducts(const Input &lhs, const Input &rhs, unsigned reducedLoops) {
    return build({lhs, rhs}, reducedLoops,
                 isa<FloatType>(sumType) ? Combiner::addf : Combiner::addi);
  }

  /// Of the reduction being built.
  Shape shape;
  /// What products are added up in.
  Type sumType;
  const VectorTarget &target;
};
} // namespace

Value ReductionBuilder::widen(Value tensor) {
  return isa<FloatType>(getElementType(tensor)) ? cast(tensor, getF32Type())
                                                : tensor;
}

/// Makes `tensor` a factor of a product. Only integers have zero points.
Value ReductionBuilder::center(Value tensor, Value zeroPoint) {
  tensor = cast(tensor, sumType);
  if (isa<FloatType>(sumType))
    return tensor;
  return sub(tensor, toRank(cast(zeroPoint, sumType), getShape(tensor).size()));
}

Value ReductionBuilder::addBias(Value result, Value bias) {
  return add(result, toRank(cast(bias, sumType), getShape(result).size()));
}

/// A sum of two inputs is of their products. Otherwise the first input alone is
/// combined, and a second only gives the reduced loops their extents.
Value ReductionBuilder::build(ArrayRef<Input> inputs, unsigned reducedLoops,
                              Combiner combiner) {
  unsigned loops = shape.size() + reducedLoops;
  SmallVector<Value> tensors;
  SmallVector<AffineMap> maps;
  for (const Input &input : inputs) {
    tensors.push_back(input.tensor);
    maps.push_back(AffineMap::get(loops, 0, input.subscripts, getContext()));
  }
  maps.push_back(getMultiDimIdentityMap(loops).getMajorSubMap(shape.size()));
  SmallVector<utils::IteratorType> iterators(shape.size(),
                                             utils::IteratorType::parallel);
  iterators.resize(loops, utils::IteratorType::reduction);

  Type type = getElementType(tensors.front());
  Value identity = arith::getIdentityValue(combiner, type, *this, getLoc());
  Value empty = tensor::EmptyOp::create(*this, shape, type);
  Value init = linalg::FillOp::create(*this, identity, empty).getResult(0);
  auto body = [&](OpBuilder &b, Location loc, ValueRange args) {
    Value result;
    if (combiner == Combiner::addf && inputs.size() == 2) {
      auto fused = arith::FastMathFlags::contract;
      Value product = arith::MulFOp::create(b, loc, args[0], args[1], fused);
      result = arith::AddFOp::create(b, loc, args.back(), product, fused);
    } else if (combiner == Combiner::addi && inputs.size() == 2) {
      Value product = arith::MulIOp::create(b, loc, args[0], args[1]);
      result = arith::AddIOp::create(b, loc, args.back(), product);
    } else {
      result = arith::getReductionOp(combiner, b, loc, args.back(), args[0]);
    }
    linalg::YieldOp::create(b, loc, result);
  };
  return linalg::GenericOp::create(*this, init.getType(), tensors, init, maps,
                                   iterators, body)
      .getResult(0);
}

Input ReductionBuilder::slideWindow(Value input, ArrayRef<int64_t> padding,
                                    Value fill, ArrayRef<int64_t> stride,
                                    ArrayRef<int64_t> dilation,
                                    unsigned firstWindowLoop,
                                    AffineExpr channel) {
  Shape amounts(padding.size() + 4, 0);
  llvm::copy(padding, amounts.begin() + 2);
  SmallVector<AffineExpr> subscripts = {loop(0)};
  for (unsigned dim = 0; dim < stride.size(); ++dim)
    subscripts.push_back(loop(dim + 1) * stride[dim] +
                         loop(firstWindowLoop + dim) * dilation[dim]);
  subscripts.push_back(channel);
  return {pad(input, amounts, fill), subscripts};
}

/// Appends zeros along `axis`. A transposed tensor is extended as it lies in
/// memory, so that its transpose and the packing can be one copy.
Value ReductionBuilder::extend(Value tensor, int64_t axis, int64_t size) {
  ArrayRef<int64_t> from = getShape(tensor);
  if (size == from[axis])
    return tensor;
  Shape order = llvm::to_vector(llvm::seq<int64_t>(0, int64_t(from.size())));
  if (View view = View::of(tensor);
      countElements(view.source) == countElements(tensor)) {
    llvm::sort(order, [&](int64_t lhs, int64_t rhs) {
      return std::pair(-view.strides[lhs], lhs) <
             std::pair(-view.strides[rhs], rhs);
    });
    tensor = reshape(view.source, applyPermutation(from, order));
  }
  Shape back = invertPermutationVector(order);
  return transpose(
      padAlong(tensor, back[axis], 0, size - from[axis], zeroPoint(sumType)),
      back);
}

/// Cuts `axis` into blocks of one register tile. The blocks are numbered at
/// `position` and their elements come last, so a tile reads memory in order.
Input ReductionBuilder::pack(Input input, int64_t axis, int64_t position,
                             int64_t rows) {
  Shape from(getShape(input.tensor));
  int64_t depth =
      countElements(input.tensor) /
      ShapedType::getNumElements(ArrayRef(from).take_front(position)) /
      from[axis];
  int64_t width = target.chooseTileWidth(rows, from[axis], depth);
  int64_t blocks = llvm::divideCeilSigned(from[axis], width);
  Value padded = extend(input.tensor, axis, blocks * width);

  AffineExpr column = input.subscripts[axis];
  from[axis] = blocks;
  from.insert(from.begin() + axis + 1, width);
  input.subscripts[axis] =
      blocks == 1 ? getAffineConstantExpr(0) : column.floorDiv(width);
  input.subscripts.insert(input.subscripts.begin() + axis + 1,
                          blocks == 1 ? column : column % width);

  Shape order;
  for (int64_t dim = 0; dim < int64_t(from.size()); ++dim)
    if (dim != axis && dim != axis + 1)
      order.push_back(dim);
  order.insert(order.begin() + position, axis);
  order.push_back(axis + 1);
  return {transpose(reshape(padded, from), order),
          llvm::map_to_vector(
              order, [&](int64_t dim) { return input.subscripts[dim]; })};
}

template <typename ConvOp>
Value ReductionBuilder::lowerConvolution(ConvOp op) {
  // The reduced loops are those of the window, and then the input's channel.
  unsigned rank = shape.size(), reducedLoops = rank - 1;
  Value image = center(op.getInput(), op.getInputZp());
  Input input =
      slideWindow(image, op.getPad(), zeroPoint(sumType), op.getStride(),
                  op.getDilation(), rank, loop(rank + reducedLoops - 1));
  int64_t rows = ShapedType::getNumElements(ArrayRef(shape).drop_back());
  Input weight = {center(op.getWeight(), op.getWeightZp()), {}};
  for (unsigned dim = 0; dim < rank; ++dim)
    weight.subscripts.push_back(loop(rank - 1 + dim));
  weight = pack(weight, /*axis=*/0, /*position=*/0, rows);
  return addBias(sumProducts(input, weight, reducedLoops), op.getBias());
}

/// The group is one more parallel loop, before that of its outputs.
Value ReductionBuilder::lowerGroups(ArrayRef<tosa::Conv2DOp> groups) {
  tosa::Conv2DOp op = groups.front();
  Shape resultShape = shape, filter(getShape(op.getWeight()));
  auto count = int64_t(groups.size());
  shape.back() = count;
  shape.push_back(filter.front());
  filter.insert(filter.begin(), count);

  Value image = center(joinOperands(*this, groups, 0, 3), op.getInputZp());
  Input input =
      slideWindow(image, op.getPad(), zeroPoint(sumType), op.getStride(),
                  op.getDilation(), 5, loop(3) * filter.back() + loop(7));
  Input weight = {
      reshape(center(joinOperands(*this, groups, 1, 0), op.getWeightZp()),
              filter),
      {loop(3), loop(4), loop(5), loop(6), loop(7)}};
  weight = pack(weight, /*axis=*/1, /*position=*/1,
                ShapedType::getNumElements(ArrayRef(shape).take_front(3)));
  Value sums = sumProducts(input, weight, 3);
  Value bias = op.getBias();
  if (llvm::any_of(groups, [&](auto group) { return group.getBias() != bias; }))
    bias = reshape(joinOperands(*this, groups, 2, 0),
                   {count, countElements(bias)});
  return reshape(addBias(sums, bias), resultShape);
}

Value ReductionBuilder::lower(tosa::DepthwiseConv2DOp op) {
  Shape resultShape = shape;
  Shape filter(getShape(op.getWeight()));
  // A channel multiplier is one more parallel loop.
  if (filter[3] == 1)
    filter.pop_back();
  shape.pop_back();
  shape.append(filter.begin() + 2, filter.end());
  unsigned rank = shape.size();

  Value image = center(op.getInput(), op.getInputZp());
  Input input = slideWindow(image, op.getPad(), zeroPoint(sumType),
                            op.getStride(), op.getDilation(), rank, loop(3));
  Input weight = {reshape(center(op.getWeight(), op.getWeightZp()), filter),
                  {loop(rank), loop(rank + 1), loop(3), loop(4)}};
  weight.subscripts.resize(filter.size());
  return addBias(reshape(sumProducts(input, weight, 2), resultShape),
                 op.getBias());
}

Value ReductionBuilder::lower(tosa::MatMulOp op) {
  Input lhs = {center(op.getA(), op.getAZp()), {loop(0), loop(1), loop(3)}};
  Input rhs = pack(
      {center(op.getB(), op.getBZp()), {loop(0), loop(3), loop(2)}}, /*axis=*/2,
      /*position=*/1, shape[1]);
  return sumProducts(lhs, rhs, 1);
}

template <typename OpTy>
static bool ignoresNan(OpTy op) {
  return op.getNanMode() == tosa::NanPropagationMode::IGNORE;
}

/// The combiner for the maximum, or the minimum, of the input of `op`.
template <typename OpTy>
static Combiner getExtreme(OpTy op, bool largest = true) {
  Type type = getElementType(op.getInput());
  if (type.isInteger(1))
    return largest ? Combiner::ori : Combiner::andi;
  if (isa<IntegerType>(type))
    return largest ? Combiner::maxs : Combiner::mins;
  if (ignoresNan(op))
    return largest ? Combiner::maxnumf : Combiner::minnumf;
  return largest ? Combiner::maximumf : Combiner::minimumf;
}

Value ReductionBuilder::lower(tosa::MaxPool2dOp op) {
  Value image = widen(op.getInput());
  Type type = getElementType(image);
  unsigned width = type.getIntOrFloatBitWidth();
  Value lowest =
      isa<FloatType>(type)
          ? splat(type, {1}, ignoresNan(op) ? NAN : -HUGE_VAL)
          : splatInt(type, {1}, width == 1 ? 0 : llvm::minIntN(width));
  Input input = slideWindow(image, op.getPad(), lowest, op.getStride(), {1, 1},
                            4, loop(3));
  Input window = {tensor::EmptyOp::create(*this, op.getKernel(), getF32Type()),
                  {loop(4), loop(5)}};
  return build({input, window}, 2, getExtreme(op));
}

/// The lowest index at which the maximum stands.
Value ReductionBuilder::lower(tosa::ArgMaxOp op) {
  Value input = widen(op.getInput());
  unsigned axis = op.getAxis();
  Value largest = lowerAlong(input, axis, getExtreme(op));
  Value found = compare<tosa::EqualOp>(input, largest);
  if (isa<FloatType>(getElementType(input)) && !ignoresNan(op))
    found = binary<tosa::LogicalOrOp>(
        found, unary<tosa::LogicalNotOp>(compare<tosa::EqualOp>(input, input)));

  Shape along(getShape(input).size(), 1);
  along[axis] = getShape(input)[axis];
  Value indices = constant(DenseElementsAttr::get(
      RankedTensorType::get(along, getI64Type()),
      ArrayRef<int64_t>(llvm::to_vector(llvm::seq(along[axis])))));
  Value none = scalarLike(indices, static_cast<double>(along[axis]));
  Value first = lowerAlong(select(found, indices, none), axis, Combiner::mins);
  // Nothing is found if NaN is ignored and there is nothing else.
  first =
      select(compare<tosa::EqualOp>(first, none), scalarLike(first, 0), first);
  return reshape(first, getShape(op));
}

/// One running sum in f32 stops growing once it dwarfs its terms, so a long sum
/// is a sum of shorter ones.
Value ReductionBuilder::sumInBlocks(Value input, unsigned axis) {
  Shape blocked(getShape(input));
  int64_t size = blocked[axis], block = kSumBlock;
  // A block that divides the axis saves padding it.
  while (block >= kSumBlock / 4 && size % block)
    --block;
  block = size % block ? kSumBlock : block;
  blocked[axis] = llvm::divideCeilSigned(size, block);
  Shape padding(2 * blocked.size(), 0), partial = blocked;
  padding[2 * axis + 1] = blocked[axis] * block - size;
  blocked.insert(blocked.begin() + axis + 1, block);

  input = reshape(pad(widen(input), padding, zeroPoint(getF32Type())), blocked);
  Value sums = lowerAlong(input, axis + 1, Combiner::addf);
  return lowerAlong(reshape(sums, partial), axis, Combiner::addf);
}

Value ReductionBuilder::lowerAlong(Value input, unsigned axis,
                                   Combiner combiner) {
  if (combiner == Combiner::addf && getShape(input)[axis] > kLongestSum)
    return sumInBlocks(input, axis);
  shape.assign(getShape(input));
  shape[axis] = 1;
  auto subscripts =
      llvm::to_vector(getMultiDimIdentityMap(shape.size()).getResults());
  subscripts[axis] = loop(shape.size());
  return build({{widen(input), subscripts}}, 1, combiner);
}

/// Returns the value that replaces `op`, or null to leave it.
static Value lowerOp(Operation *op, const VectorTarget &target) {
  ReductionBuilder b(op, target);
  bool isFloat = isa<FloatType>(getElementType(op->getResult(0)));
  auto along = [&](Combiner forFloats, Combiner forIntegers) {
    return [&, forFloats, forIntegers](auto reduce) {
      return b.lowerAlong(reduce.getInput(), reduce.getAxis(),
                          isFloat ? forFloats : forIntegers);
    };
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case<tosa::Conv2DOp, tosa::Conv3DOp>(
          [&](auto convolution) { return b.lowerConvolution(convolution); })
      .Case<tosa::ArgMaxOp, tosa::DepthwiseConv2DOp, tosa::MatMulOp,
            tosa::MaxPool2dOp>([&](auto typed) { return b.lower(typed); })
      .Case<tosa::ReduceSumOp>(along(Combiner::addf, Combiner::addi))
      .Case<tosa::ReduceProductOp>(along(Combiner::mulf, Combiner::muli))
      .Case<tosa::ReduceMaxOp, tosa::ReduceMinOp>([&](auto reduce) {
        return b.lowerAlong(reduce.getInput(), reduce.getAxis(),
                            getExtreme(reduce, isa<tosa::ReduceMaxOp>(op)));
      })
      .Case<tosa::ReduceAnyOp>(along(Combiner::ori, Combiner::ori))
      .Case<tosa::ReduceAllOp>(along(Combiner::andi, Combiner::andi))
      .Default(Value());
}

namespace {
struct LowerReductions
    : etymon::impl::LowerReductionsPassBase<LowerReductions> {
  using Base::Base;

  void runOnOperation() override {
    VectorTarget target(vectorBits, vectorRegisters);
    auto replace = [](Operation *op, Value result) {
      Value old = op->getResult(0);
      old.replaceAllUsesWith(TosaBuilder(op).cast(result, getElementType(old)));
      op->erase();
    };
    getOperation().walk([&](tosa::ConcatOp concat) {
      SmallVector<tosa::Conv2DOp> groups = matchGroups(concat);
      if (groups.empty() || !hasStaticTensors(concat))
        return;
      ReductionBuilder b(concat, target);
      b.setLoc(groups.front().getLoc());
      replace(concat, b.lowerGroups(groups));
      for (tosa::Conv2DOp group : groups)
        group.erase();
    });
    getOperation().walk([&](tosa::TosaOp op) {
      if (op->getNumResults() != 1 || !hasStaticTensors(op))
        return;
      if (Value result = lowerOp(op, target))
        replace(op, result);
    });
    eraseUnusedOps(getOperation());
  }
};
} // namespace
