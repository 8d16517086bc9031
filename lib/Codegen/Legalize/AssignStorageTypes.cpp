//===- AssignStorageTypes.cpp - Elements as they are stored ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize/Constants.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace etymon {
#define GEN_PASS_DEF_ASSIGNSTORAGETYPESPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

static Type convertType(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  auto stored = dyn_cast_if_present<IntegerType>(
      tensor ? getStorageType(tensor.getElementType()) : nullptr);
  if (!stored)
    return type;
  return tensor.clone(IntegerType::get(type.getContext(), stored.getWidth()));
}

static LogicalResult convertValues(tosa::ConstOp op) {
  ElementsAttr values = op.getValues();
  auto type = cast<ShapedType>(convertType(op.getType()));
  if (values.getType() == type) {
    // Upstream reads a zero point or a shift only if it is dense, and some of
    // its folders crash on a resource of one element. One behind an identity is
    // hidden on purpose.
    if (values.size() == 1 &&
        !llvm::all_of(op->getUsers(),
                      llvm::IsaPred<tosa::IdentityOp, func::ReturnOp>))
      if (DenseElementsAttr dense = makeDense(values))
        op.setValuesAttr(dense);
    return success();
  }
  auto dense = dyn_cast_if_present<DenseIntElementsAttr>(makeDense(values));
  if (!dense)
    return emitError(getSourceLocation(op.getLoc()))
           << "'tosa.const' does not hold the integers of " << op.getType();
  op.setValuesAttr(
      dense.mapValues(type.getElementType(), [&](const APInt &value) {
        return value.sextOrTrunc(type.getElementTypeBitWidth());
      }));
  return success();
}

/// The bounds have the type of the input.
static void convertBounds(tosa::ClampOp op) {
  auto low = dyn_cast<IntegerAttr>(op.getMinVal());
  auto high = dyn_cast<IntegerAttr>(op.getMaxVal());
  if (!low || !high)
    return;
  Type type = getElementTypeOrSelf(convertType(op.getType()));
  op.setMinValAttr(IntegerAttr::get(type, low.getValue().getSExtValue()));
  op.setMaxValAttr(IntegerAttr::get(type, high.getValue().getSExtValue()));
}

namespace {
struct AssignStorageTypes
    : etymon::impl::AssignStorageTypesPassBase<AssignStorageTypes> {
  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (auto constant = dyn_cast<tosa::ConstOp>(op)) {
        if (failed(convertValues(constant)))
          signalPassFailure();
      } else if (auto clamp = dyn_cast<tosa::ClampOp>(op)) {
        convertBounds(clamp);
      } else if (auto function = dyn_cast<func::FuncOp>(op)) {
        function.setType(FunctionType::get(
            &getContext(),
            llvm::map_to_vector(function.getArgumentTypes(), convertType),
            llvm::map_to_vector(function.getResultTypes(), convertType)));
      }
      for (Value result : op->getResults())
        result.setType(convertType(result.getType()));
      for (Region &region : op->getRegions())
        for (Block &block : region)
          for (Value argument : block.getArguments())
            argument.setType(convertType(argument.getType()));
    });
  }
};
} // namespace
