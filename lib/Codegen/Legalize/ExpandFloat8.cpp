//===- ExpandFloat8.cpp - 8-bit floats as bytes ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize/Constants.h"
#include "Legalize/Runnable.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace etymon {
#define GEN_PASS_DEF_EXPANDFLOAT8PASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

static FloatType getFloat8(Type type) {
  Type element = getElementTypeOrSelf(type);
  return isa<Float8E4M3FNType, Float8E5M2Type>(element) &&
                 areStaticTensors(type)
             ? cast<FloatType>(element)
             : nullptr;
}

static Type withElement(Type type, Type element) {
  return getFloat8(type) ? cast<ShapedType>(type).clone(element) : type;
}

static Value decode(TosaBuilder &b, Value bytes, FloatType type) {
  SmallVector<float> all;
  for (unsigned bits : llvm::seq(256U))
    all.push_back(
        APFloat(type.getFloatSemantics(), APInt(8, bits)).convertToFloat());
  Value rows = b.cast(bytes, b.getI32Type());
  rows = b.binary<tosa::BitwiseAndOp>(rows, b.scalarLike(rows, 255));
  return b.reshape(b.gather(b.row<float>(all, 3, 1),
                            b.reshape(rows, {1, countElements(rows)})),
                   getShape(bytes));
}

/// Rounds one f32 to the bits of `type`.
static Value roundElement(ImplicitLocOpBuilder &b, Value x, FloatType type) {
  using Predicate = arith::CmpIPredicate;
  const llvm::fltSemantics &format = type.getFloatSemantics();
  int fraction = int(APFloat::semanticsPrecision(format)) - 1,
      dropped = 23 - fraction;
  int least = APFloat::semanticsMinExponent(format);
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIntOp::create(b, value, 32);
  };
  auto toBits = [&](Value real) -> Value {
    return arith::BitcastOp::create(b, b.getI32Type(), real);
  };
  auto toReal = [&](Value bits) -> Value {
    return arith::BitcastOp::create(b, b.getF32Type(), bits);
  };
  auto shift = [&](Value bits, int count) -> Value {
    return arith::ShRUIOp::create(b, bits, number(count));
  };
  auto isBelow = [&](Value bits, int64_t limit) -> Value {
    return arith::CmpIOp::create(b, Predicate::ult, bits, number(limit));
  };
  Value size = arith::AndIOp::create(b, toBits(x), number(0x7fffffff));

  // In a sum with this number, the last bit is worth the least subnormal.
  Value pivot = number((127 + least + dropped) << 23);
  Value subnormal = arith::SubIOp::create(
      b, toBits(arith::AddFOp::create(b, toReal(size), toReal(pivot))), pivot);
  Value odd = arith::AndIOp::create(b, shift(size, dropped), number(1));
  Value rebased = arith::AddIOp::create(
      b, size, number((1 << (dropped - 1)) - 1 - ((126 + least) << 23)));
  Value normal = shift(arith::AddIOp::create(b, rebased, odd), dropped);

  int64_t largest = APFloat::getLargest(format).bitcastToAPInt().getSExtValue();
  Value bits = arith::SelectOp::create(
      b, isBelow(size, (127 + least) << 23), subnormal,
      arith::MinUIOp::create(b, normal, number(largest + 1)));
  bits =
      arith::SelectOp::create(b, isBelow(size, 0x7f800001), bits, number(0x7f));
  Value sign = arith::AndIOp::create(b, shift(toBits(x), 24), number(0x80));
  return arith::TruncIOp::create(b, b.getI8Type(),
                                 arith::OrIOp::create(b, bits, sign));
}

static Value encode(TosaBuilder &b, Value wide, FloatType type) {
  size_t rank = getShape(wide).size();
  Value empty = tensor::EmptyOp::create(b, getShape(wide), b.getI8Type());
  auto body = [&](OpBuilder &inner, Location loc, ValueRange elements) {
    ImplicitLocOpBuilder nested(loc, inner);
    linalg::YieldOp::create(nested,
                            roundElement(nested, elements.front(), type));
  };
  return linalg::GenericOp::create(
             b, empty.getType(), wide, empty,
             SmallVector<AffineMap>(2, b.getMultiDimIdentityMap(rank)),
             SmallVector<utils::IteratorType>(rank,
                                              utils::IteratorType::parallel),
             body)
      .getResult(0);
}

namespace {
class Expander {
public:
  void expand(Operation *op) {
    if (auto constant = dyn_cast<tosa::ConstOp>(op);
        constant && getFloat8(constant.getType()))
      constant.setValuesAttr(toBytes(constant.getValues()));
    bool computes = isa<tosa::TosaOp>(op) && !onlyMovesData(op);
    TosaBuilder b(op);
    bool isWidened =
        computes && llvm::any_of(op->getOperands(), [&](Value operand) {
          return formats.contains(operand);
        });
    if (isWidened)
      widenOperands(b, op);
    for (Region &region : op->getRegions())
      for (Value argument : region.getArguments())
        holdAsBytes(argument);
    b.setInsertionPointAfter(op);
    for (Value result : op->getResults()) {
      if (computes && getFloat8(result.getType()))
        narrow(b, result);
      else if (isWidened &&
               isa<Float16Type, BFloat16Type>(getElementType(result)))
        roundFromF32(b, result);
      else
        holdAsBytes(result);
    }
  }

private:
  static ElementsAttr toBytes(ElementsAttr values) {
    Type byte = IntegerType::get(values.getContext(), 8);
    if (auto resource = dyn_cast<DenseResourceElementsAttr>(values))
      return DenseResourceElementsAttr::get(resource.getType().clone(byte),
                                            resource.getRawHandle());
    auto dense = dyn_cast<DenseElementsAttr>(values);
    return dense ? dense.bitcast(byte) : values;
  }

  /// A zero point must stay a constant, and that of a float is zero.
  static Value widen(TosaBuilder &b, Value bytes, FloatType type) {
    if (countElements(bytes) == 1)
      if (std::optional<SmallVector<int64_t>> bits = getIntegers(bytes))
        return b.splat(
            b.getF32Type(), getShape(bytes),
            APFloat(type.getFloatSemantics(), APInt(8, bits->front() & 0xff))
                .convertToDouble());
    return decode(b, bytes, type);
  }

  /// A product of 8-bit floats has a bias and a result of 16 bits. Its verifier
  /// wants them all of one type, now that the factors are wider.
  void widenOperands(TosaBuilder &b, Operation *op) {
    for (OpOperand &operand : op->getOpOperands()) {
      if (FloatType type = formats.lookup(operand.get()))
        operand.set(widen(b, operand.get(), type));
      else if (isa<FloatType>(getElementTypeOrSelf(operand.get())))
        operand.set(b.cast(operand.get(), b.getF32Type()));
    }
    if (op->hasAttr("acc_type"))
      op->setAttr("acc_type", TypeAttr::get(b.getF32Type()));
  }

  static void roundFromF32(TosaBuilder &b, Value result) {
    auto type = cast<ShapedType>(result.getType());
    result.setType(type.clone(b.getF32Type()));
    auto rounded = tosa::CastOp::create(b, type, result);
    result.replaceAllUsesExcept(rounded, rounded);
  }

  void holdAsBytes(Value value) {
    if (FloatType type = getFloat8(value.getType())) {
      formats[value] = type;
      value.setType(
          withElement(value.getType(), IntegerType::get(type.getContext(), 8)));
    }
  }

  void narrow(TosaBuilder &b, Value result) {
    FloatType type = getFloat8(result.getType());
    result.setType(withElement(result.getType(), b.getF32Type()));
    Value bytes = encode(b, result, type);
    result.replaceAllUsesExcept(bytes, bytes.getDefiningOp());
    formats[bytes] = type;
  }

  /// The type that each tensor of bytes stands for.
  DenseMap<Value, FloatType> formats;
};

struct ExpandFloat8 : etymon::impl::ExpandFloat8PassBase<ExpandFloat8> {
  void runOnOperation() override {
    Expander expander;
    Type byte = IntegerType::get(&getContext(), 8);
    auto convert = [&](TypeRange types) {
      return llvm::map_to_vector(
          types, [&](Type type) { return withElement(type, byte); });
    };
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      SmallVector<Operation *> ops;
      function.walk<WalkOrder::PreOrder>(
          [&](Operation *op) { ops.push_back(op); });
      for (Operation *op : ops)
        expander.expand(op);
      function.setType(FunctionType::get(&getContext(),
                                         convert(function.getArgumentTypes()),
                                         convert(function.getResultTypes())));
    }
  }
};
} // namespace
