//===- Constants.cpp - How imported constants are stored ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Constants.h"

#include "Elements.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::wire;

/// Returns a resource, or a dense attribute where a resource has no agreed
/// layout.
static ElementsAttr storeWeight(ShapedType type, StringRef name,
                                ArrayRef<uint8_t> data) {
  Type element = type.getElementType();
  if (element.isIntOrFloat() &&
      !llvm::is_contained({8, 16, 32, 64}, element.getIntOrFloatBitWidth()))
    return decodeElements(type, data);

  return DenseResourceElementsAttr::get(
      type, toKey(name),
      HeapAsmResourceBlob::allocateAndCopyWithAlign(
          {reinterpret_cast<const char *>(data.data()), data.size()},
          alignof(double)));
}

static ElementsAttr declareWeight(ShapedType type, StringRef name) {
  auto &manager =
      DenseResourceElementsHandle::getManagerInterface(type.getContext());
  return DenseResourceElementsAttr::get(type, manager.insert(toKey(name)));
}

/// Returns `values` and those that they come from through ops that `isClear`.
static DenseSet<Value> traceBack(SmallVector<Value> values,
                                 function_ref<bool(Operation *)> isClear) {
  DenseSet<Value> found;
  while (!values.empty()) {
    Value value = values.pop_back_val();
    Operation *producer = value.getDefiningOp();
    if (found.insert(value).second && producer && isClear(producer))
      llvm::append_range(values, producer->getOperands());
  }
  return found;
}

static bool hasOneElement(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && tensor.getNumElements() == 1;
}

/// Whether a folder may put an operand of `op`, or a constant made of it, in
/// its place.
static bool mayFold(Operation *op) {
  return !isa<tosa::IdentityOp, tosa::Conv2DOp, tosa::Conv3DOp,
              tosa::DepthwiseConv2DOp, tosa::TransposeConv2DOp, tosa::MatMulOp>(
      op);
}

static bool onlyMovesData(Operation *op) {
  return isa<tosa::ReshapeOp, tosa::TransposeOp, tosa::TileOp, tosa::SliceOp,
             tosa::ReverseOp, tosa::CastOp>(op);
}

/// Whether upstream's lowering of the user looks at the values.
static bool isInspected(OpOperand &use) {
  return isa<tosa::RescaleOp, tosa::TableOp>(use.getOwner()) &&
         use.getOperandNumber() > 0;
}

/// Upstream folds a product with a dense zero to zero, and so drops NaN. It
/// does not see through an identity.
static void hideZero(tosa::ConstOp zero, const DenseSet<Value> &factors) {
  auto leadsToProduct = [&](OpOperand &use) {
    Operation *user = use.getOwner();
    return isa<tosa::MulOp>(user) ||
           (onlyMovesData(user) && user->getNumResults() == 1 &&
            factors.contains(user->getResult(0)));
  };
  OpBuilder b(zero.getContext());
  b.setInsertionPointAfter(zero);
  Value hidden =
      tosa::IdentityOp::create(b, zero.getLoc(), zero.getType(), zero);
  zero.getResult().replaceUsesWithIf(hidden, leadsToProduct);
}

void wire::storeConstants(Operation *root, ArrayRef<PendingConstant> constants,
                          bool skipsWeights) {
  SmallVector<Value> sliced, multiplied;
  root->walk([&](Operation *op) {
    if (isa<tosa::SliceOp>(op) &&
        llvm::any_of(op->getResultTypes(), hasOneElement))
      llvm::append_range(sliced, op->getOperands());
    if (isa<tosa::MulOp>(op))
      llvm::append_range(multiplied, op->getOperands());
  });
  // Upstream's folder crashes when it takes one element from a resource.
  DenseSet<Value> picked = traceBack(sliced, mayFold);
  DenseSet<Value> factors = traceBack(multiplied, onlyMovesData);

  for (auto [op, name, data] : constants) {
    auto type = cast<ShapedType>(op.getType());
    // Verifiers and folders read one element as a splat, which a resource is
    // not.
    auto mustBeDense = [&, op = op]() mutable {
      if (hasOneElement(type))
        return op->use_empty() ||
               !llvm::all_of(op->getUsers(), llvm::IsaPred<tosa::IdentityOp>);
      return picked.contains(op) || llvm::any_of(op->getUses(), isInspected);
    };
    if (type.getElementType().isIntOrFloat() && mustBeDense()) {
      op.setValuesAttr(decodeElements(type, data));
      if (!factors.contains(op) ||
          !matchPattern(op.getValues(), m_AnyZeroFloat()))
        continue;
      hideZero(op, factors);
      if (mustBeDense())
        continue;
    }
    op.setValuesAttr(skipsWeights ? declareWeight(type, name)
                                  : storeWeight(type, name, data));
  }
}
