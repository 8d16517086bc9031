//===- ComputedFactor.cpp - A factor that a product computes as it reads it
//===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/ComputedFactor.h"

#include "Fusion/Clusters.h"
#include "etymon/Codegen/Abi.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

#include <set>

using namespace mlir;
using namespace etymon;

static constexpr size_t kMostSteps = 12;

namespace {
enum Axis : uint8_t { Batch, Depth, Columns };

/// `index / unit % size`, of the index along one axis of the factor.
struct Digit {
  Axis axis;
  int64_t unit, size;
};
/// The digits of the index along one dimension, the most significant first.
using Digits = SmallVector<Digit, 2>;

/// A tensor, and which of its elements each element of the factor needs.
struct Reading {
  Value tensor;
  SmallVector<Digits> dims;
};
} // namespace

/// Deals the digits of `dims` out to the dimensions of `shape`, if each can
/// have whole ones.
static std::optional<SmallVector<Digits>> regroup(ArrayRef<Digits> dims,
                                                  ArrayRef<int64_t> shape) {
  Digits rest;
  for (const Digits &dim : dims)
    rest.append(dim);
  SmallVector<Digits> result(shape.size());
  for (auto [size, digits] : llvm::reverse(llvm::zip(shape, result))) {
    for (int64_t wanted = size; wanted > 1;) {
      Digit &last = rest.back();
      int64_t taken = std::min(wanted, last.size);
      if (std::max(wanted, last.size) % taken)
        return std::nullopt;
      digits.insert(digits.begin(), {last.axis, last.unit, taken});
      last = {last.axis, last.unit * taken, last.size / taken};
      wanted /= taken;
      if (last.size == 1)
        rest.pop_back();
    }
  }
  return result;
}

/// The access to `operand` of an op that repeats it to fill its result.
static std::optional<Reading> repeat(const Reading &result, Value operand) {
  if (getShape(operand).size() != result.dims.size())
    return std::nullopt;
  Reading access{operand, {}};
  for (auto [digits, size] : llvm::zip(result.dims, getShape(operand))) {
    std::optional<SmallVector<Digits>> last = regroup(digits, size);
    if (!last)
      return std::nullopt;
    access.dims.push_back(last->front());
  }
  return access;
}

static std::optional<Reading> lookThroughView(const Reading &result) {
  Operation *op = result.tensor.getDefiningOp();
  if (!isa_and_present<tosa::IdentityOp, tosa::ReshapeOp, tosa::TileOp,
                       tosa::TransposeOp>(op))
    return std::nullopt;
  Reading access{op->getOperand(0), result.dims};
  if (auto transpose = dyn_cast<tosa::TransposeOp>(op)) {
    for (auto [from, digits] : llvm::zip(transpose.getPerms(), result.dims))
      access.dims[from] = digits;
    return access;
  }
  if (!isa<tosa::ReshapeOp>(op))
    return repeat(result, access.tensor);
  auto dims = regroup(result.dims, getShape(access.tensor));
  return dims ? std::optional(Reading{access.tensor, *dims}) : std::nullopt;
}

static bool isCheapCast(tosa::CastOp op) {
  Type from = getElementType(op.getInput()), to = getElementType(op);
  if (from.isInteger(1) || to.isInteger(1))
    return false;
  if (isa<IntegerType>(from) && isa<FloatType>(to))
    return true;
  return isa<FloatType>(from) == isa<FloatType>(to) &&
         from.getIntOrFloatBitWidth() != to.getIntOrFloatBitWidth();
}

/// Returns the operand of `op` to follow, if the other is broadcast.
static std::optional<unsigned> chooseOperand(Operation *op) {
  if (auto cast = dyn_cast_if_present<tosa::CastOp>(op))
    return isCheapCast(cast) ? std::optional(0U) : std::nullopt;
  if (!isa_and_present<tosa::AddOp, tosa::BitwiseAndOp,
                       tosa::LogicalRightShiftOp, tosa::MulOp, tosa::SubOp>(
          op) ||
      (isa<tosa::MulOp>(op) &&
       !isa<FloatType>(getElementType(op->getResult(0)))))
    return std::nullopt;
  unsigned larger =
      countElements(op->getOperand(1)) > countElements(op->getOperand(0));
  Value other = op->getOperand(1 - larger);
  // A product with a reciprocal is a division, and is computed as one.
  if (countElements(other) == countElements(op->getResult(0)) ||
      skipReshapes(other).getDefiningOp<tosa::ReciprocalOp>())
    return std::nullopt;
  return larger;
}

/// Cuts each axis wherever a digit begins or ends, and makes a loop of each
/// part.
static bool chooseLoops(ComputedFactor &factor, ArrayRef<Reading> accesses,
                        ArrayRef<int64_t> shape) {
  SmallVector<Digit> loops;
  for (Axis axis : {Batch, Columns, Depth}) {
    std::set<int64_t, std::greater<>> cuts = {1, shape[axis]};
    for (const Reading &access : accesses)
      for (const Digits &dim : access.dims)
        for (Digit digit : dim)
          if (digit.axis == axis)
            cuts.insert({digit.unit, digit.unit * digit.size});
    if (axis == Columns) {
      factor.batchLoops = loops.size();
      loops.push_back({axis, 0, 1});
    }
    for (auto [above, unit] : llvm::zip(cuts, llvm::drop_begin(cuts))) {
      if (above % unit)
        return false;
      loops.push_back({axis, unit, above / unit});
    }
    if (axis != Batch &&
        (cuts.size() < 2 || (axis == Columns && cuts.size() > 2)))
      return false;
  }
  for (Digit loop : loops)
    factor.extents.push_back(loop.size);
  for (const Reading &access : accesses) {
    ComputedFactor::Source &source = factor.sources.emplace_back();
    source.tensor = access.tensor;
    for (const Digits &dim : access.dims)
      for (Digit digit : dim)
        for (auto [index, loop] : llvm::enumerate(loops))
          if (loop.axis == digit.axis && loop.unit >= digit.unit &&
              loop.unit < digit.unit * digit.size)
            source.loops.push_back(index);
  }
  return true;
}

std::optional<ComputedFactor> ComputedFactor::match(Value factor) {
  ArrayRef<int64_t> shape = getShape(factor);
  Reading main{factor, SmallVector<Digits>(3)};
  for (Axis axis : {Batch, Depth, Columns})
    if (shape[axis] > 1)
      main.dims[axis].push_back({axis, 1, shape[axis]});
  ComputedFactor result;
  SmallVector<Reading> accesses;
  // The way back may pass through wider tensors, and ends at the smallest.
  Reading smallest = main;
  size_t steps = 0, others = 0;
  while (result.steps.size() < kMostSteps) {
    if (getByteSize(main.tensor.getType()) <=
        getByteSize(smallest.tensor.getType()))
      std::tie(smallest, steps, others) =
          std::tuple(main, result.steps.size(), accesses.size());
    if (std::optional<Reading> viewed = lookThroughView(main)) {
      main = *viewed;
      continue;
    }
    Operation *op = main.tensor.getDefiningOp();
    std::optional<unsigned> through = chooseOperand(op);
    std::optional<Reading> next =
        through ? repeat(main, op->getOperand(*through)) : std::nullopt;
    if (!next)
      break;
    if (!isa<tosa::CastOp>(op)) {
      std::optional<Reading> other = repeat(main, op->getOperand(1 - *through));
      if (!other)
        break;
      accesses.push_back(*other);
    }
    result.steps.push_back({op, *through});
    main = *next;
  }
  result.steps.truncate(steps);
  accesses.truncate(others);
  accesses.push_back(smallest);
  std::reverse(accesses.begin(), accesses.end());
  std::reverse(result.steps.begin(), result.steps.end());
  return chooseLoops(result, accesses, shape) ? std::optional(result)
                                              : std::nullopt;
}

static Value convert(ImplicitLocOpBuilder &b, Value value, Type to) {
  Type from = value.getType();
  bool widens = from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth();
  if (isa<FloatType>(from))
    return widens ? Value(arith::ExtFOp::create(b, to, value))
                  : arith::TruncFOp::create(b, to, value);
  if (isa<FloatType>(to))
    return arith::SIToFPOp::create(b, to, value);
  return widens ? Value(arith::ExtSIOp::create(b, to, value))
                : arith::TruncIOp::create(b, to, value);
}

static Value combine(ImplicitLocOpBuilder &b, Operation *op, Value lhs,
                     Value rhs) {
  bool isFloat = isa<FloatType>(lhs.getType());
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tosa::AddOp) {
        return isFloat ? Value(arith::AddFOp::create(b, lhs, rhs))
                       : arith::AddIOp::create(b, lhs, rhs);
      })
      .Case([&](tosa::SubOp) {
        return isFloat ? Value(arith::SubFOp::create(b, lhs, rhs))
                       : arith::SubIOp::create(b, lhs, rhs);
      })
      .Case([&](tosa::BitwiseAndOp) {
        return arith::AndIOp::create(b, lhs, rhs);
      })
      .Case([&](tosa::LogicalRightShiftOp) {
        return arith::ShRUIOp::create(b, lhs, rhs);
      })
      .Default([&](Operation *) { return arith::MulFOp::create(b, lhs, rhs); });
}

Value ComputedFactor::evaluate(ImplicitLocOpBuilder &b,
                               ValueRange elements) const {
  Value value = elements.front();
  for (auto [op, through] : steps) {
    if (isa<tosa::CastOp>(op)) {
      value = convert(b, value, getElementType(op->getResult(0)));
      continue;
    }
    elements = elements.drop_front();
    value = through ? combine(b, op, elements.front(), value)
                    : combine(b, op, value, elements.front());
  }
  return value;
}
