//===- FixedPoint.cpp - Quantized operators as integer arithmetic ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// These become elementwise ops, which join the kernel of the convolution
// before them. Their parameters become weights, so equal layers share a kernel.

#include "Legalize/Constants.h"
#include "Legalize/Decompositions.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Unsupported.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace etymon;
using Integers = SmallVector<int64_t>;

/// Reads an operand that TOSA's profiles require to be a constant.
static LogicalResult read(Operation *op, Value operand, StringRef name,
                          Integers &values) {
  std::optional<Integers> known = getIntegers(operand);
  if (!known)
    return emitUnsupported(getSourceLocation(op->getLoc()))
           << "cannot run '" << op->getName() << "': its " << name
           << " is not a constant, and the JIT lacks the dynamic extension";
  values = std::move(*known);
  return success();
}

static LogicalResult checkRange(Operation *op, StringRef name,
                                ArrayRef<int64_t> values, int64_t low,
                                int64_t high) {
  for (int64_t value : values)
    if (value < low || value > high)
      return emitError(getSourceLocation(op->getLoc()))
             << "'" << op->getName() << "' has the " << name << " " << value
             << ", but needs one from " << low << " to " << high;
  return success();
}

static unsigned getWidth(Value tensor) {
  return getElementType(tensor).getIntOrFloatBitWidth();
}

static Value scalar(TosaBuilder &b, Value like, int64_t value) {
  return b.splatInt(getElementType(like), Shape(getShape(like).size(), 1),
                    value);
}

static Value widen(TosaBuilder &b, Value tensor) {
  return b.cast(tensor, b.getI64Type());
}

static Value shiftRight(TosaBuilder &b, Value value, Value amount) {
  return b.make<tosa::ArithmeticRightShiftOp>(
      TosaBuilder::getBroadcastShape({value, amount}), getElementType(value),
      value, amount, /*round=*/false);
}

/// Clamps `value` to the range of an integer of `width` bits.
static Value saturate(TosaBuilder &b, Value value, unsigned width,
                      bool isUnsigned = false) {
  if (width >= getWidth(value))
    return value;
  Type type = getElementType(value);
  int64_t low = isUnsigned ? 0 : llvm::minIntN(width);
  int64_t high =
      isUnsigned ? int64_t(llvm::maxUIntN(width)) : llvm::maxIntN(width);
  return b.make<tosa::ClampOp>(getShape(value), type, value,
                               b.getIntegerAttr(type, low),
                               b.getIntegerAttr(type, high));
}

/// The specification's `apply_scale` of an i64 `value`. The multipliers and the
/// shifts have `shape`, and are broadcast.
static Value applyScale(TosaBuilder &b, Value value, ArrayRef<int64_t> shape,
                        ArrayRef<int64_t> multipliers, ArrayRef<int64_t> shifts,
                        bool roundsTwice) {
  auto constant = [&](ArrayRef<int64_t> values) {
    return b.constant(DenseElementsAttr::get(
        RankedTensorType::get(shape, b.getI64Type()), values));
  };
  auto getRounding = [&](int64_t sign) {
    return constant(llvm::map_to_vector(shifts, [&](int64_t shift) {
      return (int64_t(1) << (shift - 1)) + (shift > 31 ? sign * (1 << 30) : 0);
    }));
  };
  Value rounding = getRounding(roundsTwice);
  if (roundsTwice) {
    Value isNegative = b.compare<tosa::GreaterOp>(scalar(b, value, 0), value);
    rounding = b.select(isNegative, getRounding(-1), rounding);
  }
  Value sum = b.add(b.mul(value, constant(multipliers)), rounding);
  return shiftRight(b, sum, constant(shifts));
}

/// The same with one rounding, for a `value` in i32 that needs `bits` with its
/// sign. If each shift can be raised above 32, the rounding reaches only the
/// high half of the product, and vectors of i32 do the rest. Otherwise returns
/// null. An `offset` that has room before the shift is added, and set to zero.
static Value applyScaleInHalves(TosaBuilder &b, Value value, unsigned bits,
                                ArrayRef<int64_t> shape,
                                ArrayRef<int64_t> multipliers,
                                ArrayRef<int64_t> shifts, int64_t &offset) {
  int64_t raise = std::max<int64_t>(33 - *llvm::min_element(shifts), 0);
  if (bits + raise > 32 || *llvm::max_element(shifts) + raise > 62)
    return nullptr;
  auto constant = [&](ArrayRef<int64_t> values, auto convert) {
    return b.constant(DenseElementsAttr::get(
        RankedTensorType::get(shape, b.getI32Type()),
        ArrayRef<int32_t>(llvm::map_to_vector(
            values, [&](int64_t each) { return int32_t(convert(each)); }))));
  };
  if (raise)
    value = b.binary<tosa::LogicalLeftShiftOp>(value, scalar(b, value, raise));
  // Folded into an i64, the multiplier would no longer be known to be narrow.
  Value factor =
      tosa::CastOp::create(b, RankedTensorType::get(shape, b.getI64Type()),
                           constant(multipliers, llvm::identity()));
  Value product = b.mul(widen(b, value), factor);
  Value high = b.cast(
      b.binary<tosa::LogicalRightShiftOp>(product, scalar(b, product, 32)),
      b.getI32Type());
  int64_t early = 0;
  if (llvm::isInt<30>(
          offset * (int64_t(1) << (*llvm::max_element(shifts) + raise - 32))))
    std::swap(early, offset);
  high = b.add(high, constant(shifts, [&](int64_t shift) {
                 return (2 * early + 1) * (int64_t(1) << (shift + raise - 33));
               }));
  return shiftRight(b, high, constant(shifts, [&](int64_t shift) {
                      return shift + raise - 32;
                    }));
}

Replacement etymon::decompose(TosaBuilder &b, tosa::RescaleOp op) {
  Integers multipliers, shifts, inputZp, outputZp;
  if (failed(read(op, op.getMultiplier(), "multiplier", multipliers)) ||
      failed(read(op, op.getShift(), "shift", shifts)) ||
      failed(read(op, op.getInputZp(), "input zero point", inputZp)) ||
      failed(read(op, op.getOutputZp(), "output zero point", outputZp)) ||
      failed(checkRange(op, "multiplier", multipliers, 0, INT32_MAX)) ||
      failed(checkRange(op, "shift", shifts, 2, 62)))
    return failure();

  unsigned width = getWidth(op.getInput());
  if (op.getInputUnsigned())
    inputZp[0] &= int64_t(llvm::maxUIntN(width));
  if (op.getOutputUnsigned())
    outputZp[0] &= int64_t(llvm::maxUIntN(getWidth(op)));
  auto center = [&](Type type) {
    Value value = b.cast(op.getInput(), type);
    if (op.getInputUnsigned())
      value = b.binary<tosa::BitwiseAndOp>(
          value, scalar(b, value, int64_t(llvm::maxUIntN(width))));
    return b.sub(value, scalar(b, value, inputZp[0]));
  };
  Shape shape(getShape(op).size(), 1);
  if (op.getPerChannel())
    shape.back() = int64_t(shifts.size());
  // Rounding once is also within the bounds of INEXACT_ROUND.
  bool roundsTwice = op.getScale32() &&
                     op.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND;

  Value value;
  unsigned bits = width + (inputZp[0] != 0 || op.getInputUnsigned());
  if (!roundsTwice && bits <= 32 && llvm::isInt<24>(outputZp[0]) &&
      !(getWidth(op) >= 32 && op.getOutputUnsigned()))
    value = applyScaleInHalves(b, center(b.getI32Type()), bits, shape,
                               multipliers, shifts, outputZp[0]);
  if (!value)
    value = applyScale(b, center(b.getI64Type()), shape, multipliers, shifts,
                       roundsTwice);
  value = b.add(value, scalar(b, value, outputZp[0]));
  return replaceBy(saturate(b, value, getWidth(op), op.getOutputUnsigned()));
}

Replacement etymon::decompose(TosaBuilder &b, tosa::MulOp op) {
  Type type = getElementType(op);
  if (isa<FloatType>(type))
    return keep();
  Integers shift;
  if (failed(read(op, op.getShift(), "shift", shift)) ||
      failed(checkRange(op, "shift", shift, 0, 63)))
    return failure();
  if (shift[0] == 0 && getElementType(op.getInput1()) == type)
    return keep();

  Type wide = shift[0] ? b.getI64Type() : type;
  Value lhs = b.cast(op.getInput1(), wide);
  Value product = b.mul(lhs, b.cast(op.getInput2(), wide));
  if (shift[0] == 0)
    return replaceBy(product);
  product = b.add(product, scalar(b, product, int64_t(1) << (shift[0] - 1)));
  return replaceBy(shiftRight(b, product, scalar(b, product, shift[0])));
}

Replacement etymon::decompose(TosaBuilder &b, tosa::NegateOp op) {
  if (isa<FloatType>(getElementType(op)) || getWidth(op) == 64)
    return keep();
  Integers inputZp, outputZp;
  if (failed(read(op, op.getInput1Zp(), "input zero point", inputZp)) ||
      failed(read(op, op.getOutputZp(), "output zero point", outputZp)))
    return failure();
  Value value = widen(b, op.getInput1());
  value = b.sub(scalar(b, value, inputZp[0] + outputZp[0]), value);
  return replaceBy(saturate(b, value, getWidth(op)));
}

/// Upstream rounds by shifting one place less, which is poison for no places.
Replacement etymon::decompose(TosaBuilder &b, tosa::ArithmeticRightShiftOp op) {
  if (!op.getRound())
    return keep();
  Value value = op.getInput1(), amount = op.getInput2();
  Value zero = scalar(b, value, 0), one = scalar(b, value, 1);
  Value half = b.binary<tosa::LogicalRightShiftOp>(
      b.binary<tosa::LogicalLeftShiftOp>(one, amount), one);
  Value roundsDown =
      b.compare<tosa::EqualOp>(b.binary<tosa::BitwiseAndOp>(value, half), zero);
  Value shifted = shiftRight(b, value, amount);
  return replaceBy(b.add(shifted, b.select(roundsDown, zero, one)));
}

/// How many elements of the input, not of its padding, each window holds along
/// one of the two spatial dimensions.
static Integers countInWindows(tosa::AvgPool2dOp op, unsigned dim) {
  Integers counts;
  for (int64_t index : llvm::seq(getShape(op)[dim + 1])) {
    int64_t start = index * op.getStride()[dim] - op.getPad()[2 * size_t(dim)];
    int64_t end =
        std::min(start + op.getKernel()[dim], getShape(op.getInput())[dim + 1]);
    counts.push_back(end - std::max<int64_t>(start, 0));
  }
  return counts;
}

/// The same for each whole window, row by row.
static Integers countInWindows(tosa::AvgPool2dOp op) {
  Integers counts, columns = countInWindows(op, 1);
  for (int64_t height : countInWindows(op, 0))
    for (int64_t width : columns)
      counts.push_back(height * width);
  return counts;
}

static Value sumWindows(TosaBuilder &b, tosa::AvgPool2dOp op, Value input) {
  Type type = getElementType(input);
  Value zero = b.zeroPoint(type);
  Value ones = b.splat(
      type, {op.getKernel()[0], op.getKernel()[1], getShape(op)[3], 1}, 1);
  return b.make<tosa::DepthwiseConv2DOp>(
      getShape(op), type, input, ones, /*bias=*/zero, zero, zero, op.getPad(),
      op.getStride(), /*dilation=*/ArrayRef<int64_t>{1, 1}, type);
}

Replacement etymon::decompose(TosaBuilder &b, tosa::AvgPool2dOp op) {
  Type type = getElementType(op), i32 = b.getI32Type();
  ArrayRef<int64_t> shape = getShape(op);
  if (isa<FloatType>(type)) {
    SmallVector<float> counts;
    for (int64_t count : countInWindows(op))
      counts.push_back(float(count));
    Value sum = sumWindows(b, op, b.cast(op.getInput(), b.getF32Type()));
    return replaceBy(b.div(sum, b.reshape(b.row<float>(counts, 1, 0),
                                          {1, shape[1], shape[2], 1})));
  }
  Integers inputZp, outputZp;
  if (failed(read(op, op.getInputZp(), "input zero point", inputZp)) ||
      failed(read(op, op.getOutputZp(), "output zero point", outputZp)))
    return failure();

  Value input = b.cast(op.getInput(), i32);
  Value sum = sumWindows(b, op, b.sub(input, scalar(b, input, inputZp[0])));

  // The specification's `reciprocal_scale` of each window's count.
  Integers multipliers, shifts;
  for (int64_t count : countInWindows(op)) {
    unsigned bits = llvm::Log2_64_Ceil(count);
    multipliers.push_back((((int64_t(1) << 30) + 1) << bits) / count);
    shifts.push_back(30 + bits);
  }
  Value mean = applyScale(b, widen(b, sum), {1, shape[1], shape[2], 1},
                          multipliers, shifts, /*roundsTwice=*/false);
  mean = b.add(mean, scalar(b, mean, outputZp[0]));
  return replaceBy(saturate(b, mean, getWidth(op)));
}
