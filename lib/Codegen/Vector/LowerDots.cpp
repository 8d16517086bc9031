//===- LowerDots.cpp - Dot products of narrow integers --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/TargetParser/Host.h"

namespace etymon {
#define GEN_PASS_DEF_LOWERDOTSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;

/// Returns `count` lanes of `value`, `step` apart. Those beyond it are its
/// last.
static Value takeLanes(ImplicitLocOpBuilder &b, Value value, int64_t first,
                       int64_t count, int64_t step = 1) {
  int64_t size = cast<VectorType>(value.getType()).getNumElements();
  if (count == size)
    return value;
  return vector::ShuffleOp::create(
      b, value, value, llvm::map_to_vector(llvm::seq(count), [&](int64_t lane) {
        return std::min(first + lane * step, size - 1);
      }));
}

/// Matches the sign extension of any `factor`.
static auto widened(Value &factor) {
  return m_Op<arith::ExtSIOp>(matchers::m_Any(&factor));
}

namespace {
/// Sums the products of `size` neighbouring lanes, into each of its `results`.
struct Instruction {
  StringLiteral feature, name;
  int64_t size, results;
};
} // namespace

/// Returns the narrowest instruction of the host that has `count` results.
static const Instruction *findInstruction(int64_t size, int64_t count) {
  static constexpr Instruction kInstructions[] = {
      {"sse2", "llvm.x86.sse2.pmadd.wd", 2, 4},
      {"avx2", "llvm.x86.avx2.pmadd.wd", 2, 8},
      {"avx512bw", "llvm.x86.avx512.pmaddw.d.512", 2, 16},
      {"avxvnni", "llvm.x86.avx512.vpdpbusd.256", 4, 8},
      {"avx512vnni", "llvm.x86.avx512.vpdpbusd.512", 4, 16}};
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  const Instruction *found =
      llvm::find_if(kInstructions, [&](const Instruction &each) {
        return each.size == size && each.results >= count &&
               features.lookup(each.feature);
      });
  return found == std::end(kInstructions) ? nullptr : found;
}

/// Adds to each lane of `sums` the products of `size` neighbouring lanes of
/// `lhs` and `rhs`. If there are four, those of `lhs` are unsigned.
static Value addDots(ImplicitLocOpBuilder &b, Value sums, Value lhs, Value rhs,
                     int64_t size) {
  auto type = cast<VectorType>(sums.getType());
  int64_t count = type.getNumElements();
  if (const Instruction *instruction = findInstruction(size, count)) {
    int64_t results = instruction->results;
    SmallVector<Value> operands;
    if (size == 4)
      operands.push_back(takeLanes(b, sums, 0, results));
    for (Value factor : {lhs, rhs})
      operands.push_back(takeLanes(b, factor, 0, size * results));
    auto call = LLVM::CallIntrinsicOp::create(
        b, VectorType::get({results}, b.getI32Type()),
        b.getStringAttr(instruction->name), operands);
    Value result = takeLanes(b, call.getResult(0), 0, count);
    return size == 4 ? result : arith::AddIOp::create(b, sums, result);
  }
  for (int64_t first : llvm::seq(size)) {
    Value left = takeLanes(b, lhs, first, count, size);
    left = size == 4 ? Value(arith::ExtUIOp::create(b, type, left))
                     : arith::ExtSIOp::create(b, type, left);
    Value right =
        arith::ExtSIOp::create(b, type, takeLanes(b, rhs, first, count, size));
    sums =
        arith::AddIOp::create(b, sums, arith::MulIOp::create(b, left, right));
  }
  return sums;
}

static void lowerDots(vector::ContractionOp op) {
  auto sums = dyn_cast<VectorType>(op.getType());
  if (!sums || sums.getRank() != 1 || sums.isScalable() ||
      !sums.getElementType().isInteger(32))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  AffineMap both = b.getMultiDimIdentityMap(2);
  if (op.getKind() != vector::CombiningKind::ADD ||
      !llvm::equal(op.getIndexingMapsArray(),
                   ArrayRef{both, both, both.getMajorSubMap(1)}))
    return;
  int64_t size = op.getLhsType().getShape().back();
  Value lhs, rhs;
  bool isWidened =
      size == 4 ? matchPattern(op.getLhs(),
                               m_Op<arith::ExtUIOp>(matchers::m_Any(&lhs)))
                : size == 2 && matchPattern(op.getLhs(), widened(lhs));
  if (!isWidened || !matchPattern(op.getRhs(), widened(rhs)))
    return;
  auto narrow = VectorType::get({sums.getNumElements(), size},
                                b.getIntegerType(32 / size));
  if (lhs.getType() != narrow || rhs.getType() != narrow)
    return;
  for (Value *factor : {&lhs, &rhs}) {
    auto cast = factor->getDefiningOp<vector::ShapeCastOp>();
    *factor = b.createOrFold<vector::ShapeCastOp>(
        VectorType::get({narrow.getNumElements()}, narrow.getElementType()),
        cast ? cast.getSource() : *factor);
  }
  op.replaceAllUsesWith(addDots(b, op.getAcc(), lhs, rhs, size));
  op.erase();
}

/// A product of two i16 is a dot product of two, with a zero for the second.
/// That is faster than one of i32, and can join the sum.
static void narrowProduct(arith::AddIOp op) {
  auto type = dyn_cast<VectorType>(op.getType());
  Value lhs, rhs;
  if (!type || type.getRank() != 1 || type.isScalable() ||
      !type.getElementType().isInteger(32) ||
      !findInstruction(2, type.getNumElements()) ||
      !matchPattern(op.getRhs(),
                    m_Op<arith::MulIOp>(widened(lhs), widened(rhs))) ||
      !getElementTypeOrSelf(lhs).isInteger(16) ||
      lhs.getType() != rhs.getType())
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  for (Value *factor : {&lhs, &rhs})
    *factor = vector::BitCastOp::create(
        b, VectorType::get({2 * type.getNumElements()}, b.getI16Type()),
        arith::ExtUIOp::create(b, type, *factor));
  op.replaceAllUsesWith(addDots(b, op.getLhs(), lhs, rhs, 2));
  op.erase();
}

/// For the high halves of products of i32, multiplies the even and the odd
/// lanes where they are. Widening them would move lanes across the halves of a
/// register, which is slow.
static void splitHighProduct(arith::TruncIOp op) {
  auto type = dyn_cast<VectorType>(op.getType());
  Value lhs, rhs;
  APInt shift;
  if (!type || type.getRank() != 1 || type.isScalable() ||
      type.getNumElements() % 2 || !type.getElementType().isInteger(32) ||
      !llvm::sys::IsLittleEndianHost ||
      !matchPattern(
          op.getIn(),
          m_Op<arith::ShRUIOp>(m_Op<arith::MulIOp>(widened(lhs), widened(rhs)),
                               m_ConstantInt(&shift))) ||
      shift != 32 || shift.getBitWidth() != 64 || lhs.getType() != type ||
      rhs.getType() != type)
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  int64_t count = type.getNumElements();
  auto wide = VectorType::get({count / 2}, b.getI64Type());
  Value half =
      arith::ConstantOp::create(b, DenseElementsAttr::get(wide, int64_t(32)));
  auto shuffle = [&](Value first, Value second, int64_t distance) -> Value {
    return vector::ShuffleOp::create(
        b, first, second,
        llvm::map_to_vector(llvm::seq(count), [&](int64_t lane) {
          return (lane | 1) + lane % 2 * distance;
        }));
  };
  auto widen = [&](Value factor, bool isOdd) -> Value {
    Value pairs = vector::BitCastOp::create(
        b, wide, isOdd ? shuffle(factor, factor, 0) : factor);
    return arith::ShRSIOp::create(b, arith::ShLIOp::create(b, pairs, half),
                                  half);
  };
  auto multiply = [&](bool isOdd) -> Value {
    Value first = widen(lhs, isOdd);
    Value product = arith::MulIOp::create(b, first, widen(rhs, isOdd));
    return vector::BitCastOp::create(b, type, product);
  };
  Value even = multiply(false);
  op.replaceAllUsesWith(shuffle(even, multiply(true), count));
  op.erase();
}

namespace {
struct LowerDots : etymon::impl::LowerDotsPassBase<LowerDots> {
  void runOnOperation() override {
    getOperation()->walk(splitHighProduct);
    getOperation()->walk(narrowProduct);
    getOperation()->walk(lowerDots);
  }
};
} // namespace
