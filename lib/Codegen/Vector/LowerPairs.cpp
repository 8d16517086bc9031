//===- LowerPairs.cpp - Dot products of 16-bit integers -------------------===//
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
#define GEN_PASS_DEF_LOWERPAIRSPASS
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

/// Multiplies two vectors of i16, and adds each two neighbouring products.
static Value multiplyPairs(ImplicitLocOpBuilder &b, Value lhs, Value rhs) {
  struct Instruction {
    StringLiteral feature, name;
    int64_t results;
  };
  static constexpr Instruction kInstructions[] = {
      {"sse2", "llvm.x86.sse2.pmadd.wd", 4},
      {"avx2", "llvm.x86.avx2.pmadd.wd", 8},
      {"avx512bw", "llvm.x86.avx512.pmaddw.d.512", 16}};
  static const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  int64_t count = cast<VectorType>(lhs.getType()).getNumElements() / 2;
  for (auto [feature, name, results] : kInstructions) {
    if (count > results || !features.lookup(feature))
      continue;
    Value factors[] = {takeLanes(b, lhs, 0, 2 * results),
                       takeLanes(b, rhs, 0, 2 * results)};
    auto call = LLVM::CallIntrinsicOp::create(
        b, VectorType::get({results}, b.getI32Type()), b.getStringAttr(name),
        factors);
    return takeLanes(b, call.getResult(0), 0, count);
  }
  auto multiply = [&](int64_t first) -> Value {
    auto widen = [&](Value factor) -> Value {
      return arith::ExtSIOp::create(b, VectorType::get({count}, b.getI32Type()),
                                    takeLanes(b, factor, first, count, 2));
    };
    Value left = widen(lhs);
    return arith::MulIOp::create(b, left, widen(rhs));
  };
  Value even = multiply(0);
  return arith::AddIOp::create(b, even, multiply(1));
}

static bool sumsPairs(vector::ContractionOp op) {
  auto sums = dyn_cast<VectorType>(op.getType());
  if (!sums || sums.getRank() != 1 || sums.isScalable() ||
      !sums.getElementType().isInteger(32))
    return false;
  Builder b(op);
  auto pairs = VectorType::get({sums.getNumElements(), 2}, b.getI16Type());
  AffineMap both = b.getMultiDimIdentityMap(2);
  return op.getLhsType() == pairs && op.getRhsType() == pairs &&
         op.getKind() == vector::CombiningKind::ADD &&
         llvm::equal(op.getIndexingMapsArray(),
                     ArrayRef{both, both, both.getMajorSubMap(1)});
}

/// For the high halves of products of i32, multiplies the even and the odd
/// lanes where they are. Widening them would move lanes across the halves of a
/// register, which is slow.
static void splitHighProduct(arith::TruncIOp op) {
  auto type = dyn_cast<VectorType>(op.getType());
  Value lhs, rhs;
  APInt shift;
  auto widened = [](Value &factor) {
    return m_Op<arith::ExtSIOp>(matchers::m_Any(&factor));
  };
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
struct LowerPairs : etymon::impl::LowerPairsPassBase<LowerPairs> {
  void runOnOperation() override {
    getOperation()->walk(splitHighProduct);
    getOperation()->walk([](vector::ContractionOp op) {
      if (!sumsPairs(op))
        return;
      ImplicitLocOpBuilder b(op.getLoc(), op);
      auto flat =
          VectorType::get({op.getLhsType().getNumElements()}, b.getI16Type());
      auto flatten = [&](Value pairs) {
        auto cast = pairs.getDefiningOp<vector::ShapeCastOp>();
        return b.createOrFold<vector::ShapeCastOp>(flat, cast ? cast.getSource()
                                                              : pairs);
      };
      Value lhs = flatten(op.getLhs());
      Value products = multiplyPairs(b, lhs, flatten(op.getRhs()));
      op.replaceAllUsesWith(
          arith::AddIOp::create(b, op.getAcc(), products).getResult());
      op.erase();
    });
  }
};
} // namespace
