//===- CheckedBuilder.cpp - Code that may stop the run --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CheckedBuilder.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::snippet;

/// As Clang weighs `__builtin_expect`.
static constexpr int32_t kRareWeights[] = {1, 2000};

CheckedBuilder::CheckedBuilder(Operation *op, SymbolTable &symbols,
                               std::optional<int64_t> site, Block *handler)
    : ImplicitLocOpBuilder(op->getLoc(), op), symbols(symbols), site(site),
      handler(handler) {}

Value CheckedBuilder::integer(int64_t value) {
  return make<arith::ConstantOp>(getI64IntegerAttr(value));
}

Value CheckedBuilder::real(double value) {
  return make<arith::ConstantOp>(getF64FloatAttr(value));
}

Value CheckedBuilder::negate(Value condition) {
  return make<arith::XOrIOp>(condition,
                             make<arith::ConstantOp>(getBoolAttr(true)));
}

Value CheckedBuilder::call(StringRef name, ValueRange operands, Type result,
                           bool isPure) {
  auto function = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!function) {
    OpBuilder detached(getContext());
    function = LLVM::LLVMFuncOp::create(
        detached, getUnknownLoc(), name,
        LLVM::LLVMFunctionType::get(
            result ? result : LLVM::LLVMVoidType::get(getContext()),
            llvm::to_vector(operands.getTypes())));
    function.setNoUnwind(true);
    if (result && isPure) {
      // Nothing reads `errno`, so LLVM may use instructions in their place.
      constexpr auto none = LLVM::ModRefInfo::NoModRef;
      function.setMemoryEffectsAttr(LLVM::MemoryEffectsAttr::get(
          getContext(), none, none, none, none, none, none));
      function.setWillReturn(true);
    }
    symbols.insert(function);
  }
  auto made = LLVM::CallOp::create(*this, function, operands);
  return result ? made.getResult() : Value();
}

Value CheckedBuilder::emitRare(Value condition, function_ref<Value()> body,
                               Value usual) {
  Block *before = getInsertionBlock();
  Block *after = before->splitBlock(getInsertionPoint());
  Block *rare = createBlock(after);
  Value special = body();
  SmallVector<Value, 1> usualValues;
  if (usual)
    usualValues.push_back(usual);
  if (!getInsertionBlock()->mightHaveTerminator())
    cf::BranchOp::create(*this, after, usual ? special : ValueRange());
  setInsertionPointToEnd(before);
  cf::CondBranchOp::create(*this, condition, rare, ValueRange(), after,
                           usualValues)
      .setBranchWeights(kRareWeights);
  setInsertionPointToStart(after);
  return usual ? after->addArgument(usual.getType(), getLoc()) : Value();
}

void CheckedBuilder::require(Value ok, runtime::Stop stop, ValueRange shown) {
  if (!site)
    return;
  emitRare(negate(ok), [&] {
    SmallVector<Value> operands = {integer(int64_t(stop)), integer(*site)};
    llvm::append_range(operands, shown);
    while (operands.size() < 4)
      operands.push_back(integer(0));
    call(handler ? runtime::kFail : runtime::kStop, operands);
    if (handler)
      cf::BranchOp::create(*this, handler);
    else
      LLVM::UnreachableOp::create(*this);
    return Value();
  });
}
