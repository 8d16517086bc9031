//===- Pairs.cpp - Dot products of 16-bit integers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/Pairs.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/TargetParser/Host.h"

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

Value etymon::multiplyPairs(ImplicitLocOpBuilder &b, Value lhs, Value rhs) {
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
