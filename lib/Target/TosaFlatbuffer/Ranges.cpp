//===- Ranges.cpp - What narrowing int64 may change -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Each integer tensor gets one range for all its elements. The count of a mask,
// or an index plus one, is then known to fit.

#include "Ranges.h"

#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/ConstantRange.h"

using namespace mlir;
using namespace etymon;
using Range = llvm::ConstantRange;

static constexpr unsigned kWidth = 64;

static Range between(int64_t lowest, int64_t highest) {
  return Range::getNonEmpty(APInt(kWidth, lowest, /*isSigned=*/true),
                            APInt(kWidth, highest, /*isSigned=*/true) + 1);
}

/// All that `value` can hold once it is narrowed.
static Range getCapacity(Value value) {
  Type type = getElementTypeOrSelf(value);
  if (!type.isSignlessInteger())
    return Range::getFull(kWidth);
  unsigned width = std::min(type.getIntOrFloatBitWidth(), 32U);
  return width == 1 ? between(0, 1)
                    : between(llvm::minIntN(width), llvm::maxIntN(width));
}

static Range getRange(tosa::ConstOp op) {
  auto values = dyn_cast<DenseIntElementsAttr>(op.getValues());
  if (!values || values.empty() || getElementType(op).isInteger(1))
    return getCapacity(op);
  int64_t lowest = INT64_MAX, highest = INT64_MIN;
  for (const APInt &value :
       llvm::make_range(values.begin(),
                        values.isSplat() ? ++values.begin() : values.end())) {
    lowest = std::min(lowest, value.getSExtValue());
    highest = std::max(highest, value.getSExtValue());
  }
  return between(lowest, highest);
}

namespace {
class RangeFinder {
public:
  /// Returns whether the result of `op` surely fits.
  bool visit(Operation *op) {
    Value result = op->getResult(0);
    Range range = infer(op), capacity = getCapacity(result);
    bool fits = capacity.contains(range);
    ranges.try_emplace(result, fits ? range : capacity);
    return fits;
  }

private:
  Range get(Value value) const {
    auto known = ranges.find(value);
    return known == ranges.end() ? getCapacity(value) : known->second;
  }
  Range infer(Operation *op) const;
  Range unite(Operation *op) const;

  DenseMap<Value, Range> ranges;
};
} // namespace

/// For an op that picks its results from its operands.
Range RangeFinder::unite(Operation *op) const {
  Range all = Range::getEmpty(kWidth);
  for (Value operand : op->getOperands())
    if (getElementTypeOrSelf(operand) == getElementType(op->getResult(0)))
      all = all.unionWith(get(operand), Range::Signed);
  return all;
}

Range RangeFinder::infer(Operation *op) const {
  using namespace mlir::tosa;
  auto operand = [&](unsigned index) { return get(op->getOperand(index)); };
  auto binary = [&](Range (Range::*method)(const Range &) const) {
    return [=](auto) { return (operand(0).*method)(operand(1)); };
  };
  auto getLength = [&](unsigned axis) {
    auto type = cast<ShapedType>(op->getOperand(0).getType());
    return type.hasStaticShape() ? type.getDimSize(axis) : INT64_MAX;
  };
  Range unknown = Range::getFull(kWidth);
  if (isa<ArithmeticRightShiftOp, LogicalLeftShiftOp>(op) &&
      !between(0, 31).contains(operand(1)))
    return unknown;
  return TypeSwitch<Operation *, Range>(op)
      .Case(::getRange)
      .Case([&](CastOp) { return operand(0); })
      .Case(
          [&](ArgMaxOp at) { return between(0, getLength(at.getAxis()) - 1); })
      .Case<AddOp>(binary(&Range::add))
      .Case<SubOp>(binary(&Range::sub))
      .Case<MulOp>(binary(&Range::multiply))
      .Case<IntDivOp>(binary(&Range::sdiv))
      .Case<LogicalLeftShiftOp>(binary(&Range::shl))
      .Case<MaximumOp>(binary(&Range::smax))
      .Case<MinimumOp>(binary(&Range::smin))
      .Case([&](AbsOp) { return operand(0).abs(); })
      .Case(
          [&](NegateOp) { return operand(1).add(operand(2)).sub(operand(0)); })
      .Case([&](ReduceSumOp sum) {
        return operand(0).multiply(between(0, getLength(sum.getAxis())));
      })
      .Case([&](BitwiseAndOp both) {
        return operand(0)
            .binaryAnd(operand(1))
            .intersectWith(getCapacity(both));
      })
      .Case([&](ReduceProductOp) { return unknown; })
      .Case<ConcatOp, GatherOp, IdentityOp, PadOp, ReduceMaxOp, ReduceMinOp,
            ReshapeOp, ReverseOp, ScatterOp, SelectOp, SliceOp, TileOp,
            TransposeOp>([&](auto) { return unite(op); })
      .Default(getCapacity(op->getResult(0)));
}

SmallVector<Operation *> wire::findOverflows(Operation *root) {
  RangeFinder finder;
  SmallVector<Operation *> found;
  root->walk([&](tosa::TosaOp op) {
    Type type = op->getNumResults() == 1
                    ? getElementTypeOrSelf(op->getResult(0))
                    : Type();
    if (type && type.isSignlessInteger() &&
        type.getIntOrFloatBitWidth() <= kWidth && !finder.visit(op) &&
        type.isInteger(kWidth))
      found.push_back(op);
  });
  return found;
}
