//===- Arithmetic.cpp - Python's numbers ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CheckedBuilder.h"
#include "etymon/Snippet/Snippet.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::arith;
using namespace etymon;
using namespace etymon::snippet;
using runtime::Stop;
using Int = CmpIPredicate;
using Float = CmpFPredicate;

static constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();
static constexpr double kInfinity = std::numeric_limits<double>::infinity();

static bool isFloat(Value value) { return value.getType().isF64(); }

template <typename OnFloats, typename Wrapping, typename Checked>
static Value lowerRing(CheckedBuilder &b, Value lhs, Value rhs) {
  if (isFloat(lhs))
    return b.make<OnFloats>(lhs, rhs);
  if (!b.isChecked())
    return b.make<Wrapping>(lhs, rhs);
  Type pair = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                               {lhs.getType(), b.getI1Type()});
  Value both = b.make<Checked>(pair, lhs, rhs);
  b.require(b.negate(b.make<LLVM::ExtractValueOp>(both, 1)), Stop::Overflow);
  return b.make<LLVM::ExtractValueOp>(both, 0);
}

static void requireDivisor(CheckedBuilder &b, Value rhs) {
  if (b.isChecked())
    b.require(isFloat(rhs) ? b.compare(Float::UNE, rhs, 0)
                           : b.compare(Int::ne, rhs, 0),
              Stop::DivisionByZero);
}

static Value divideIntegers(CheckedBuilder &b, Value lhs, Value rhs,
                            bool wantsQuotient) {
  requireDivisor(b, rhs);
  // The processor traps on a divisor of 0, and may on one of -1.
  Value traps = b.compare(Int::ule, b.make<AddIOp>(rhs, b.integer(1)), 1);
  Value divisor = b.select(traps, b.integer(1), rhs);
  Value remainder = b.make<RemSIOp>(lhs, divisor);
  Value wasRoundedUp = b.make<AndIOp>(
      b.compare(Int::ne, remainder, 0),
      b.compare(Int::slt, b.make<XOrIOp>(remainder, divisor), 0));
  if (!wantsQuotient)
    return b.select(wasRoundedUp, b.make<AddIOp>(remainder, divisor),
                    remainder);
  Value quotient =
      b.make<SubIOp>(b.make<DivSIOp>(lhs, divisor),
                     b.make<ExtUIOp>(b.getI64Type(), wasRoundedUp));
  return b.emitRare(
      traps,
      [&] {
        b.require(b.compare(Int::ne, lhs, kLeast), Stop::Overflow);
        return b.make<MulIOp>(lhs, rhs);
      },
      quotient);
}

/// Starts from the exact remainder, since `floor(lhs / rhs)` may be off by one.
static Value divideFloats(CheckedBuilder &b, Value lhs, Value rhs,
                          bool wantsQuotient) {
  requireDivisor(b, rhs);
  Value remainder = b.make<RemFOp>(lhs, rhs), zero = b.real(0);
  Value isInexact = b.compare(Float::UNE, remainder, 0);
  Value wasRoundedUp = b.make<AndIOp>(
      isInexact, b.make<XOrIOp>(b.compare(Float::OLT, rhs, 0),
                                b.compare(Float::OLT, remainder, 0)));
  if (!wantsQuotient)
    return b.select(
        wasRoundedUp, b.make<AddFOp>(remainder, rhs),
        b.select(isInexact, remainder, b.make<LLVM::CopySignOp>(zero, rhs)));

  Value near = b.make<DivFOp>(b.make<SubFOp>(lhs, remainder), rhs);
  near = b.select(wasRoundedUp, b.make<SubFOp>(near, b.real(1)), near);
  Value floor = b.make<LLVM::FFloorOp>(near);
  Value whole =
      b.select(b.compare(Float::OGT, b.make<SubFOp>(near, floor), 0.5),
               b.make<AddFOp>(floor, b.real(1)), floor);
  Value plain = b.make<DivFOp>(lhs, rhs);
  whole = b.select(b.compare(Float::UNE, near, 0), whole,
                   b.make<LLVM::CopySignOp>(zero, plain));
  return b.select(b.compare(Float::OEQ, rhs, 0), plain, whole);
}

static Value isExactAsFloat(CheckedBuilder &b, Value integer) {
  constexpr int64_t limit = int64_t(1) << 53;
  return b.compare(Int::ule, b.make<AddIOp>(integer, b.integer(limit)),
                   2 * limit);
}

static Value lowerDiv(CheckedBuilder &b, Value lhs, Value rhs) {
  requireDivisor(b, rhs);
  if (isFloat(lhs))
    return b.make<DivFOp>(lhs, rhs);
  Type f64 = b.getF64Type();
  Value quotient =
      b.make<DivFOp>(b.make<SIToFPOp>(f64, lhs), b.make<SIToFPOp>(f64, rhs));
  Value isRight = b.make<OrIOp>(
      b.make<AndIOp>(isExactAsFloat(b, lhs), isExactAsFloat(b, rhs)),
      b.compare(Int::eq, rhs, 0));
  return b.emitRare(
      b.negate(isRight),
      [&] { return b.call(runtime::kDivide, {lhs, rhs}, f64); }, quotient);
}

static Value lowerShift(CheckedBuilder &b, Value lhs, Value rhs, bool isLeft) {
  b.require(b.compare(Int::sge, rhs, 0), Stop::NegativeShift);
  Value amount = b.make<MinUIOp>(rhs, b.integer(63));
  if (!isLeft)
    return b.make<ShRSIOp>(lhs, amount);
  Value result = b.select(b.compare(Int::ult, rhs, 64),
                          b.make<ShLIOp>(lhs, amount), b.integer(0));
  b.require(b.make<CmpIOp>(Int::eq, b.make<ShRSIOp>(result, amount), lhs),
            Stop::Overflow);
  return result;
}

static Value lowerIndex(CheckedBuilder &b, Value index, Value size) {
  // With no other branch than the exit, LLVM can count the iterations before it
  // and vectorise those.
  Value position = b.select(b.compare(Int::slt, index, 0),
                            b.make<AddIOp>(index, size), index);
  b.require(b.make<CmpIOp>(Int::ult, position, size), Stop::IndexOutOfRange,
            {index, size});
  return position;
}

static Value lowerCompare(CheckedBuilder &b, Value lhs, Value rhs) {
  Type f64 = b.getF64Type();
  Value rough = b.make<SubFOp>(b.make<SIToFPOp>(f64, lhs), rhs);
  // Rounding keeps the order, but may make a tie. Then both are whole numbers.
  return b.emitRare(
      b.compare(Float::OEQ, rough, 0),
      [&] {
        Value exact = b.make<SubIOp>(lhs, b.make<FPToSIOp>(lhs.getType(), rhs));
        return b.select(b.compare(Float::OEQ, rhs, 0x1p63), b.real(-1),
                        b.make<SIToFPOp>(f64, exact));
      },
      rough);
}

static Value lowerToInt(CheckedBuilder &b, Value input) {
  b.require(b.compare(Float::ORD, input, 0), Stop::NanToInteger);
  Value fits = b.make<AndIOp>(b.compare(Float::OGE, input, -0x1p63),
                              b.compare(Float::OLT, input, 0x1p63));
  b.require(fits, Stop::Overflow);
  return b.select(fits, b.make<FPToSIOp>(b.getI64Type(), input),
                  b.integer(kLeast));
}

static Value lowerMath(CheckedBuilder &b, MathOp op) {
  ValueRange inputs = op.getInputs();
  if (op.getFunction() == "sqrt" && inputs.size() == 1) {
    // This check does not wait for the result.
    b.require(b.compare(Float::UGE, inputs[0], 0), Stop::MathDomain);
    return b.make<LLVM::SqrtOp>(inputs[0]);
  }
  Value result = b.call(op.getFunction(), inputs, b.getF64Type());
  if (!b.isChecked())
    return result;
  auto isNotFinite = [&](Value value) {
    return b.compare(Float::UEQ, b.make<LLVM::FAbsOp>(value), kInfinity);
  };
  b.emitRare(isNotFinite(result), [&] {
    Value nanIsFine = b.compare(Float::ORD, result, 0);
    Value infinityIsFine = b.compare(Float::UNO, result, 0);
    for (Value input : inputs) {
      nanIsFine = b.make<OrIOp>(nanIsFine, b.compare(Float::UNO, input, 0));
      infinityIsFine = b.make<OrIOp>(infinityIsFine, isNotFinite(input));
    }
    b.require(nanIsFine, Stop::MathDomain);
    b.require(infinityIsFine,
              op.getOverflows() ? Stop::MathRange : Stop::MathDomain);
    return Value();
  });
  return result;
}

Value snippet::lowerArithmetic(CheckedBuilder &b, Operation *op) {
  Value lhs = op->getNumOperands() > 0 ? op->getOperand(0) : Value();
  Value rhs = op->getNumOperands() > 1 ? op->getOperand(1) : Value();
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](AddOp) {
        return lowerRing<AddFOp, AddIOp, LLVM::SAddWithOverflowOp>(b, lhs, rhs);
      })
      .Case([&](SubOp) {
        return lowerRing<SubFOp, SubIOp, LLVM::SSubWithOverflowOp>(b, lhs, rhs);
      })
      .Case([&](MulOp) {
        return lowerRing<MulFOp, MulIOp, LLVM::SMulWithOverflowOp>(b, lhs, rhs);
      })
      .Case<FloorDivOp, ModOp>([&](auto) {
        auto divide = isFloat(lhs) ? divideFloats : divideIntegers;
        return divide(b, lhs, rhs, isa<FloorDivOp>(op));
      })
      .Case([&](DivOp) { return lowerDiv(b, lhs, rhs); })
      .Case<ShlOp, ShrOp>(
          [&](auto) { return lowerShift(b, lhs, rhs, isa<ShlOp>(op)); })
      .Case([&](IndexOp) { return lowerIndex(b, lhs, rhs); })
      .Case([&](CompareOp) { return lowerCompare(b, lhs, rhs); })
      .Case([&](ToIntOp) { return lowerToInt(b, lhs); })
      .Case([&](MathOp math) { return lowerMath(b, math); })
      .Default(Value());
}
