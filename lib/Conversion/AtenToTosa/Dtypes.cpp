//===- Dtypes.cpp - PyTorch's dtypes in TOSA ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dtypes.h"

using namespace mlir;
using namespace etymon;

Type aten::getStorageType(Type dtype) {
  if (!dtype.isUnsignedInteger())
    return dtype;
  return IntegerType::get(dtype.getContext(), dtype.getIntOrFloatBitWidth());
}

Type aten::getComputeType(Type dtype) {
  if (isa<FloatType>(dtype))
    return Float32Type::get(dtype.getContext());
  return IntegerType::get(dtype.getContext(), dtype.isInteger(64) ? 64 : 32);
}

int aten::getCategory(Type dtype) {
  if (dtype.isInteger(1))
    return 0;
  return isa<FloatType>(dtype) ? 2 : 1;
}

Type aten::promoteDtypes(Type lhs, Type rhs) {
  auto order = [](Type dtype) {
    return std::pair(getCategory(dtype), dtype.getIntOrFloatBitWidth());
  };
  if (lhs == rhs || order(lhs) != order(rhs))
    return order(lhs) > order(rhs) ? lhs : rhs;
  // Either float16 and bfloat16, or int8 and uint8.
  if (isa<FloatType>(lhs))
    return Float32Type::get(lhs.getContext());
  return IntegerType::get(lhs.getContext(), 16);
}

Value aten::truncate(TosaBuilder &b, Value input) {
  Value positive = b.compare<tosa::GreaterOp>(input, b.scalarLike(input, 0));
  Value down = b.unary<tosa::FloorOp>(input);
  return b.select(positive, down, b.unary<tosa::CeilOp>(input));
}

// TOSA casts i64 only to and from i32, so these two go by parts that both an
// i32 and an f32 hold exactly.

/// Rounds once: the result is the sum of two parts of 24 bits. A number of more
/// than 48 bits is first shortened, with one bit to say that more were set.
static Value convertI64ToF32(TosaBuilder &b, Value input) {
  constexpr int kPartBits = 24, kExcessBits = 64 - 2 * kPartBits;
  auto shift = [&](Value x, int bits) {
    return b.make<tosa::ArithmeticRightShiftOp>(
        getShape(x), b.getI64Type(), x, b.scalarLike(x, bits), /*round=*/false);
  };
  auto lowBits = [&](Value x, int bits) {
    return b.binary<tosa::BitwiseAndOp>(x, b.scalarLike(x, (1 << bits) - 1));
  };
  auto toF32 = [&](Value x) {
    return b.cast(b.cast(x, b.getI32Type()), b.getF32Type());
  };
  Value sign = shift(input, 63);
  Value isShort =
      b.compare<tosa::EqualOp>(shift(input, 2 * kPartBits - 1), sign);
  Value excess = lowBits(input, kExcessBits);
  Value sticky = b.binary<tosa::MinimumOp>(excess, b.scalarLike(input, 1));
  Value x =
      b.select(isShort, input,
               b.binary<tosa::BitwiseOrOp>(shift(input, kExcessBits), sticky));
  Value high = b.scale(toF32(shift(x, kPartBits)), 1 << kPartBits);
  Value sum = b.add(high, toF32(lowBits(x, kPartBits)));
  return b.select(isShort, sum, b.scale(sum, 1 << kExcessBits));
}

static Value convertF32ToI64(TosaBuilder &b, Value input) {
  constexpr int kDigitBits = 16, kDigits = 4;
  Value rest = b.unary<tosa::AbsOp>(input);
  Value sum;
  for (int digit = kDigits - 1; digit >= 0; --digit) {
    double weight = std::ldexp(1.0, digit * kDigitBits);
    Value value = b.unary<tosa::FloorOp>(b.scale(rest, 1 / weight));
    rest = b.sub(rest, b.scale(value, weight));
    Value bits = b.cast(b.cast(value, b.getI32Type()), b.getI64Type());
    sum = sum ? b.add(b.scale(sum, 1 << kDigitBits), bits) : bits;
  }
  Value positive = b.compare<tosa::GreaterOp>(input, b.scalarLike(input, 0));
  return b.select(positive, sum, b.negate(sum));
}

Value aten::convert(TosaBuilder &b, Value input, Type fromDtype, Type toDtype) {
  if (fromDtype == toDtype)
    return input;
  Value wide = b.cast(input, getComputeType(fromDtype));
  if (fromDtype.isUnsignedInteger(8))
    wide = b.binary<tosa::BitwiseAndOp>(wide, b.scalarLike(wide, 0xff));

  if (toDtype.isInteger(1))
    return b.unary<tosa::LogicalNotOp>(
        b.compare<tosa::EqualOp>(wide, b.scalarLike(wide, 0)));

  Type from = getElementType(wide), to = getComputeType(toDtype);
  if (from.isInteger(64) && to.isF32())
    wide = convertI64ToF32(b, wide);
  else if (from.isF32() && to.isInteger(64))
    wide = convertF32ToI64(b, wide);
  else if (from.isF32() && to.isInteger(32))
    wide = b.cast(truncate(b, wide), to);
  else
    wide = b.cast(wide, to);
  return b.cast(wide, getStorageType(toDtype));
}
