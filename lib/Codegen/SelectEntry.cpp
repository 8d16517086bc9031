//===- SelectEntry.cpp - Keep the entry function --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Unsupported.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace etymon {
#define GEN_PASS_DEF_SELECTENTRYPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// Keeps every offset and sum of sizes far from overflow.
static constexpr double kMaxElements = 0x1p40;

static bool isRunnable(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape() || tensor.getEncoding())
    return false;
  double count = 1;
  for (int64_t size : tensor.getShape())
    count *= static_cast<double>(size);
  Type element = tensor.getElementType();
  return count > 0 && count <= kMaxElements &&
         (isa<Float16Type, BFloat16Type, Float32Type>(element) ||
          llvm::any_of(ArrayRef{1U, 8U, 16U, 32U, 64U}, [&](unsigned width) {
            return element.isSignlessInteger(width);
          }));
}

static bool isRunnable(Operation *op) {
  if (isa<func::ReturnOp, tosa::ConstShapeOp>(op))
    return true;
  return isa<tosa::TosaOp>(op) && op->getNumRegions() == 0 &&
         op->getNumResults() == 1 &&
         isa<TensorType>(op->getResultTypes().front()) &&
         !isa<tosa::CustomOp, tosa::ScatterOp, tosa::VariableReadOp>(op);
}

static LogicalResult checkRunnable(Operation *op, TypeRange types) {
  for (Type type : types)
    if (!isRunnable(type) && !isa<tosa::ConstShapeOp>(op))
      return emitUnsupported(getSourceLocation(op->getLoc()))
             << "cannot run '" << op->getName() << "' on " << type
             << ": a tensor needs a static shape of 1 to 2^40 elements of f32, "
                "f16, bf16 or a signless integer type";
  if (!isa<func::FuncOp>(op) && !isRunnable(op))
    return emitUnsupported(getSourceLocation(op->getLoc()))
           << "cannot run '" << op->getName() << "': the JIT does not have it";
  return success();
}

/// Some of TOSA's verifiers do not compare the result with the operands.
static LogicalResult checkResultShape(Operation *op) {
  SmallVector<ShapedTypeComponents> inferred;
  auto infer = dyn_cast<InferShapedTypeOpInterface>(op);
  if (!infer ||
      failed(infer.inferReturnTypeComponents(
          op->getContext(), std::nullopt, op->getOperands(),
          op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
          op->getRegions(), inferred)) ||
      !inferred.front().hasRank())
    return success();
  auto type = cast<ShapedType>(op->getResultTypes().front());
  if (succeeded(
          verifyCompatibleShape(type.getShape(), inferred.front().getDims())))
    return success();
  return emitError(getSourceLocation(op->getLoc()))
         << "'" << op->getName() << "' has the result " << type
         << ", but its operands give "
         << type.clone(inferred.front().getDims());
}

namespace {
struct SelectEntry : etymon::impl::SelectEntryPassBase<SelectEntry> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp entry = findEntry(getOperation(), entryName).value_or(nullptr);
    if (!entry)
      return signalPassFailure();
    bool ok = succeeded(checkRunnable(entry, entry.getArgumentTypes()));
    for (Operation &op : entry.front())
      ok &= succeeded(checkRunnable(&op, op.getResultTypes())) &&
            succeeded(checkResultShape(&op));
    if (!ok)
      return signalPassFailure();

    for (Operation &op : llvm::make_early_inc_range(getOperation().getOps()))
      if (&op != entry)
        op.erase();
    entry.setName("main");
    entry.setPublic();
  }
};
} // namespace
