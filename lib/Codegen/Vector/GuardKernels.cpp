//===- GuardKernels.cpp - Checks that depend on the data ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/Attributes.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Runtime/Runtime.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace etymon {
#define GEN_PASS_DEF_GUARDKERNELSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using arith::CmpIPredicate;

static Value constant(ImplicitLocOpBuilder &b, Type type, int64_t value) {
  return arith::ConstantOp::create(b, b.getIntegerAttr(type, value));
}

static void reportIf(ImplicitLocOpBuilder &b, Value condition,
                     runtime::Fault fault) {
  auto check = scf::IfOp::create(b, condition, /*withElseRegion=*/false);
  check->setAttr(kGuardAttr, b.getUnitAttr());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(check.thenBlock());
  func::CallOp::create(b, runtime::kReportFault, TypeRange(),
                       constant(b, b.getI32Type(), int32_t(fault)));
}

/// Whether `index` is known to be from 0 to `size - 1`.
static bool isBelow(Value index, int64_t size) {
  if (auto loop = index.getDefiningOp<linalg::IndexOp>()) {
    int64_t extent = loop->getParentOfType<linalg::LinalgOp>()
                         .getStaticLoopRanges()[loop.getDim()];
    return extent >= 0 && extent <= size;
  }
  // A table has an entry for each byte.
  auto sum = index.getDefiningOp<arith::AddIOp>();
  auto cast = sum ? sum.getLhs().getDefiningOp<arith::IndexCastOp>() : nullptr;
  if (cast && cast.getIn().getType().isInteger(8) &&
      getConstantIntValue(sum.getRhs()) == 128)
    return size >= 256;
  return matchPattern(index, m_Zero());
}

template <typename AccessOp>
static void guardAccess(AccessOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  for (auto [use, size] :
       llvm::zip(op.getIndicesMutable(), op.getMemRefType().getShape())) {
    Value index = use.get();
    if (ShapedType::isDynamic(size) || isBelow(index, size))
      continue;
    Value outside = arith::CmpIOp::create(b, CmpIPredicate::uge, index,
                                          constant(b, index.getType(), size));
    reportIf(b, outside, runtime::Fault::IndexOutOfRange);
    use.set(arith::SelectOp::create(b, outside, constant(b, index.getType(), 0),
                                    index));
  }
}

static void guard(arith::DivSIOp division) {
  Value divisor = division.getRhs();
  APInt known;
  if (!divisor.getType().isIntOrIndex() ||
      (matchPattern(divisor, m_ConstantInt(&known)) &&
       known.isStrictlyPositive()))
    return;
  ImplicitLocOpBuilder b(division.getLoc(), division);
  Type type = divisor.getType();
  auto equals = [&](int64_t value) -> Value {
    return arith::CmpIOp::create(b, CmpIPredicate::eq, divisor,
                                 constant(b, type, value));
  };
  Value byZero = equals(0);
  reportIf(b, byZero, runtime::Fault::DivisionByZero);
  // The processor also traps on the lowest integer over -1; negation wraps.
  Value negates = equals(-1);
  Value negated =
      arith::SubIOp::create(b, constant(b, type, 0), division.getLhs());
  division.getLhsMutable().set(
      arith::SelectOp::create(b, negates, negated, division.getLhs()));
  Value traps = arith::OrIOp::create(b, byZero, negates);
  division.getRhsMutable().set(
      arith::SelectOp::create(b, traps, constant(b, type, 1), divisor));
}

static void guard(arith::TruncIOp op) {
  if (!op.hasNoSignedWrap() || !op.getType().isInteger())
    return;
  op.setOverflowFlags(arith::IntegerOverflowFlags::none);
  ImplicitLocOpBuilder b(op.getLoc(), op.getContext());
  b.setInsertionPointAfter(op);
  Value kept = arith::ExtSIOp::create(b, op.getIn().getType(), op);
  reportIf(b, arith::CmpIOp::create(b, CmpIPredicate::ne, kept, op.getIn()),
           runtime::Fault::Overflow);
}

/// A loop that went on with harmless values might never end.
static void guard(scf::ConditionOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value fault =
      func::CallOp::create(b, runtime::kGetFault, b.getI32Type()).getResult(0);
  Value isClean = arith::CmpIOp::create(
      b, CmpIPredicate::eq, fault,
      constant(b, fault.getType(), int32_t(runtime::Fault::None)));
  op.getConditionMutable().set(
      arith::AndIOp::create(b, op.getCondition(), isClean));
}

static void declare(ModuleOp module, StringRef name, TypeRange inputs,
                    TypeRange results) {
  if (module.lookupSymbol(name))
    return;
  auto b = OpBuilder::atBlockEnd(module.getBody());
  func::FuncOp::create(b, b.getUnknownLoc(), name,
                       b.getFunctionType(inputs, results))
      .setPrivate();
}

namespace {
struct GuardKernels : etymon::impl::GuardKernelsPassBase<GuardKernels> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    Type i32 = IntegerType::get(&getContext(), 32);
    module.walk([&](Operation *op) {
      if (auto load = dyn_cast<memref::LoadOp>(op)) {
        guardAccess(load);
      } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
        guardAccess(store);
      } else if (auto division = dyn_cast<arith::DivSIOp>(op)) {
        guard(division);
      } else if (auto truncation = dyn_cast<arith::TruncIOp>(op)) {
        guard(truncation);
      } else if (auto condition = dyn_cast<scf::ConditionOp>(op)) {
        guard(condition);
        declare(module, runtime::kGetFault, {}, i32);
      }
    });
    declare(module, runtime::kReportFault, i32, {});
  }
};
} // namespace
