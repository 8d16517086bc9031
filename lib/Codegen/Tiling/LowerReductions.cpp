//===- LowerReductions.cpp - Reductions as linalg.generic -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Upstream lowers these ops too, but not as PyTorch computes them: its maxima
// start at the lowest finite value, and its f16 sums accumulate in f16. Nor can
// its named ops read packed weights.

#include "Tiling/Groups.h"
#include "Tiling/Products.h"
#include "etymon/Codegen/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

#include <unordered_map>

namespace etymon {
#define GEN_PASS_DEF_LOWERREDUCTIONSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using Combiner = arith::AtomicRMWKind;

static constexpr int64_t kLongestSum = 1024, kSumBlock = 256;

namespace {
/// Lowers a reduction of one tensor, along an axis or over windows.
class AxisBuilder : public ReductionBuilder {
public:
  using ReductionBuilder::ReductionBuilder;

  Value lower(tosa::MaxPool2dOp op);
  Value lower(tosa::ArgMaxOp op);
  Value lowerAlong(Value input, unsigned axis, Combiner combiner);

private:
  Value widen(Value tensor);
  Value sumInBlocks(Value input, unsigned axis);
};
} // namespace

Value AxisBuilder::widen(Value tensor) {
  return isa<FloatType>(getElementType(tensor)) ? cast(tensor, getF32Type())
                                                : tensor;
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

Value AxisBuilder::lower(tosa::MaxPool2dOp op) {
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
Value AxisBuilder::lower(tosa::ArgMaxOp op) {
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
Value AxisBuilder::sumInBlocks(Value input, unsigned axis) {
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

Value AxisBuilder::lowerAlong(Value input, unsigned axis, Combiner combiner) {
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
static Value lowerOp(Operation *op, const VectorTarget &target,
                     ProductBuilder::Weights weights) {
  AxisBuilder b(op);
  bool isFloat = isa<FloatType>(getElementType(op->getResult(0)));
  auto along = [&](Combiner forFloats, Combiner forIntegers) {
    return [&, forFloats, forIntegers](auto reduce) {
      return b.lowerAlong(reduce.getInput(), reduce.getAxis(),
                          isFloat ? forFloats : forIntegers);
    };
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case<tosa::Conv2DOp, tosa::Conv3DOp, tosa::DepthwiseConv2DOp,
            tosa::MatMulOp>([&](auto product) {
        return ProductBuilder(op, target, weights).lower(product);
      })
      .Case<tosa::ArgMaxOp, tosa::MaxPool2dOp>(
          [&](auto typed) { return b.lower(typed); })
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

/// Gives a reduction an initial value of its own, at its own location. A shared
/// one would put the line of one layer into the kernel of another.
static void ownInitialValue(OpOperand &use) {
  Operation *producer = use.get().getDefiningOp(), *user = use.getOwner();
  if (!isa_and_present<linalg::FillOp, tensor::EmptyOp, arith::ConstantOp>(
          producer))
    return;
  if (!producer->hasOneUse()) {
    producer = OpBuilder(user).clone(*producer);
    use.set(producer->getResult(0));
  }
  producer->setLoc(user->getLoc());
  for (OpOperand &operand : producer->getOpOperands())
    ownInitialValue(operand);
}

/// The parts of a split batch have each packed the weights of a layer. This is
/// CSE on the work on weights alone.
static void shareWeights(Operation *root) {
  DenseSet<Operation *> fixed;
  std::unordered_multimap<size_t, Operation *> known;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == root || isa<FunctionOpInterface>(op))
      return WalkResult::advance();
    auto isFixed = [&](Value operand) {
      return fixed.contains(operand.getDefiningOp());
    };
    if (op->getNumResults() != 1 || !isPure(op) ||
        !llvm::all_of(op->getOperands(), isFixed))
      return WalkResult::skip();
    size_t hash = OperationEquivalence::computeHash(
        op, OperationEquivalence::directHashValue,
        OperationEquivalence::ignoreHashValue,
        OperationEquivalence::IgnoreLocations);
    for (Operation *other :
         llvm::make_second_range(llvm::make_range(known.equal_range(hash)))) {
      if (other->getBlock() == op->getBlock() &&
          OperationEquivalence::isEquivalentTo(
              op, other, OperationEquivalence::IgnoreLocations)) {
        op->replaceAllUsesWith(other);
        op->erase();
        return WalkResult::skip();
      }
    }
    known.emplace(hash, op);
    fixed.insert(op);
    return WalkResult::skip();
  });
  root->walk([](linalg::GenericOp op) {
    for (OpOperand &use : op->getOpOperands())
      ownInitialValue(use);
  });
}

namespace {
struct LowerReductions
    : etymon::impl::LowerReductionsPassBase<LowerReductions> {
  using Base::Base;

  void runOnOperation() override {
    if (!llvm::is_contained({0U, 8U, 16U}, dotBits.getValue())) {
      emitError(getOperation().getLoc())
          << "dot-bits must be 8 or 16, not " << dotBits.getValue();
      return signalPassFailure();
    }
    VectorTarget target(vectorBits, vectorRegisters, dotBits);
    // The ops that depend on weights alone.
    DenseSet<Operation *> fixed;
    getOperation().walk([&](tosa::TosaOp op) {
      if (op->getNumRegions() == 0 &&
          llvm::all_of(op->getOperands(), [&](Value operand) {
            return fixed.contains(operand.getDefiningOp());
          }))
        fixed.insert(op);
    });
    auto classify = [&](Operation *product) {
      using Weights = ProductBuilder::Weights;
      if (product->getNumOperands() < 2 || fixed.contains(product) ||
          !fixed.contains(product->getOperand(1).getDefiningOp()))
        return Weights::Varying;
      return anyShape ? Weights::Shared : Weights::Fixed;
    };
    auto replace = [&](Operation *op, Value result) {
      Value old = op->getResult(0);
      result = TosaBuilder(op).cast(result, getElementType(old));
      old.replaceAllUsesWith(result);
      if (fixed.erase(op))
        fixed.insert(result.getDefiningOp());
      op->erase();
    };
    getOperation().walk([&](tosa::ConcatOp concat) {
      SmallVector<tosa::Conv2DOp> groups = matchGroups(concat);
      if (groups.empty() || !hasStaticTensors(concat))
        return;
      ProductBuilder b(concat, target, classify(groups.front()));
      b.setLoc(groups.front().getLoc());
      replace(concat, b.lowerGroups(groups));
      for (tosa::Conv2DOp group : groups)
        group.erase();
    });
    getOperation().walk([&](tosa::TosaOp op) {
      if (op->getNumResults() != 1 || !hasStaticTensors(op))
        return;
      if (Value result = lowerOp(op, target, classify(op)))
        replace(op, result);
    });
    shareWeights(getOperation());
    eraseUnusedOps(getOperation());
  }
};
} // namespace
