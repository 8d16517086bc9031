//===- Runnable.cpp - What the JIT takes ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize/Runnable.h"

#include "Fusion/Clusters.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Opaque.h"
#include "etymon/Support/Unsupported.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace etymon;
using namespace mlir::tosa;

/// Keeps every offset and sum of sizes far from overflow.
static constexpr double kMaxElements = 0x1p40;

static InFlightDiagnostic refuse(Operation *op) {
  return emitUnsupported(getSourceLocation(op->getLoc()))
         << "cannot run '" << getOpName(op) << "'";
}

static InFlightDiagnostic reject(Operation *op) {
  return emitError(getSourceLocation(op->getLoc()))
         << "'" << op->getName() << "' ";
}

static bool isKnown(Operation *op) {
  if (isa<func::FuncOp, func::ReturnOp, ConstShapeOp>(op))
    return true;
  return isa<TosaOp>(op) &&
         llvm::none_of(op->getResultTypes(), llvm::IsaPred<shapeType>) &&
         !isa<CustomOp, ApplyScaleOp, MatmulTBlockScaledOp,
              CastFromBlockScaledOp, CastToBlockScaledOp>(op);
}

static LogicalResult checkTensor(Operation *op, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  double count = 0;
  if (tensor && tensor.hasStaticShape() && !tensor.getEncoding()) {
    count = 1;
    for (int64_t size : tensor.getShape())
      count *= static_cast<double>(size);
  }
  if (count == 0 || count > kMaxElements)
    return refuse(op) << " on " << type
                      << ": a tensor needs a static shape of 1 to 2^40 "
                         "elements";
  if (!getStorageType(tensor.getElementType()))
    return refuse(op) << " on " << type
                      << ": the JIT has f32, f16, bf16, f8E4M3FN, f8E5M2, i1, "
                         "i4, i8, i16, i32, i48, i64, ui8 and ui16";
  return success();
}

static LogicalResult checkTensors(Operation *op) {
  SmallVector<Type> types;
  if (!isa<ConstShapeOp>(op))
    llvm::append_range(types, op->getResultTypes());
  // A model may take an empty tensor that folds away, such as a new cache.
  for (Region &region : op->getRegions())
    for (BlockArgument argument : region.getArguments())
      if (!isa<func::FuncOp>(op) || !argument.use_empty() ||
          !areStaticTensors(argument.getType()) ||
          !llvm::is_contained(getShape(argument), 0))
        types.push_back(argument.getType());
  return success(llvm::all_of(
      types, [&](Type type) { return succeeded(checkTensor(op, type)); }));
}

static Type getStored(Value tensor) {
  // Ops compute on 8-bit floats in f32.
  Type type = getElementTypeOrSelf(tensor), stored = getStorageType(type);
  return stored && isa<FloatType>(type) ? type : stored;
}

bool etymon::onlyMovesData(Operation *op) {
  return isa<ConstOp, IdentityOp, ConcatOp, PadOp, ReshapeOp, ReverseOp,
             SliceOp, TileOp, TransposeOp, GatherOp, ScatterOp, SelectOp, IfOp,
             WhileOp, YieldOp, VariableReadOp, VariableWriteOp, func::ReturnOp>(
      op);
}

/// Whether `op` has a meaning on the element type of `tensor`, one of its
/// operands or results.
static bool takes(Operation *op, Value tensor) {
  Type type = getStored(tensor);
  if (type.isUnsignedInteger()) {
    auto rescale = dyn_cast<RescaleOp>(op);
    return rescale &&
           (tensor == rescale.getOutput() || tensor == rescale.getOutputZp()
                ? rescale.getOutputUnsigned()
                : rescale.getInputUnsigned());
  }
  // These are kept in wider integers, which would not wrap or saturate alike.
  Type element = getElementTypeOrSelf(tensor);
  if ((element.isInteger(4) || element.isInteger(48)) &&
      tensor.getDefiningOp() == op &&
      (isElementwise(op) || isa<RescaleOp, AvgPool2dOp>(op)))
    return false;
  if (isa<CeilOp, CosOp, ErfOp, ExpOp, FFT2dOp, FloorOp, LogOp, PowOp,
          ReciprocalOp, RFFT2dOp, RsqrtOp, SigmoidOp, SinOp, TanhOp>(op))
    return isa<FloatType>(type);
  if (isa<ArithmeticRightShiftOp, BitwiseAndOp, BitwiseNotOp, BitwiseOrOp,
          BitwiseXorOp, ClzOp, LogicalLeftShiftOp, LogicalRightShiftOp,
          RescaleOp>(op))
    return isa<IntegerType>(type);
  if (auto table = dyn_cast<TableOp>(op)) {
    bool isByte = getStored(table.getInput1()).isInteger(8);
    return type.isInteger(isByte ? 8 : tensor == table.getOutput() ? 32 : 16);
  }
  if (isa<ReduceAllOp, ReduceAnyOp>(op))
    return type.isInteger(1);
  if (isa<AvgPool2dOp, Conv2DOp, Conv3DOp, DepthwiseConv2DOp, MatMulOp,
          ResizeOp, TransposeConv2DOp>(op))
    return !type.isInteger(1) &&
           isa<FloatType>(type) == isa<FloatType>(getStored(op->getResult(0)));
  return true;
}

static LogicalResult checkElementTypes(Operation *op) {
  if (onlyMovesData(op))
    return success();
  for (Value value : llvm::concat<Value>(ValueRange(op->getOperands()),
                                         ValueRange(op->getResults())))
    if (getStored(value) && !takes(op, value))
      return refuse(op) << " on " << value.getType()
                        << ": TOSA does not define it for that element type";
  return success();
}

/// Some of TOSA's verifiers do not compare the results with the operands.
static LogicalResult checkResultShapes(Operation *op) {
  SmallVector<ShapedTypeComponents> inferred;
  auto infer = dyn_cast<InferShapedTypeOpInterface>(op);
  if (!infer || op->getNumRegions() ||
      failed(infer.inferReturnTypeComponents(
          op->getContext(), std::nullopt, op->getOperands(),
          op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
          op->getRegions(), inferred)))
    return success();
  for (auto [result, expected] : llvm::zip(op->getResults(), inferred)) {
    auto type = cast<ShapedType>(result.getType());
    if (expected.hasRank() &&
        failed(verifyCompatibleShape(type.getShape(), expected.getDims())))
      return reject(op) << "has the result " << type
                        << ", but its operands give "
                        << type.clone(expected.getDims());
  }
  return success();
}

/// Nor do they compare the operands with each other.
static LogicalResult checkOperandShapes(Operation *op) {
  auto agree = [&](size_t lhsAxis, size_t rhsAxis) -> LogicalResult {
    Value lhs = op->getOperand(0), rhs = op->getOperand(1);
    if (getShape(lhs)[lhsAxis] == getShape(rhs)[rhsAxis])
      return success();
    return reject(op) << "needs dimension " << lhsAxis << " of "
                      << lhs.getType() << " to equal dimension " << rhsAxis
                      << " of " << rhs.getType();
  };
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<Conv2DOp, TransposeConv2DOp>([&](auto) { return agree(3, 3); })
      .Case([&](Conv3DOp) { return agree(4, 4); })
      .Case([&](DepthwiseConv2DOp) { return agree(3, 2); })
      .Case([&](MatMulOp) { return agree(2, 1); })
      .Case([&](TableOp table) -> LogicalResult {
        bool isByte = getStored(table.getInput1()).isInteger(8);
        int64_t size = getShape(table.getTable()).front();
        if (size == (isByte ? 256 : 513))
          return success();
        return reject(op) << "needs " << (isByte ? 256 : 513)
                          << " entries, but has " << size;
      })
      .Case([&](PadOp pad) -> LogicalResult {
        Shape amounts;
        if (getConstShapeValues(pad.getPadding().getDefiningOp(), amounts) &&
            llvm::any_of(amounts, [](int64_t amount) { return amount < 0; }))
          return reject(op) << "has negative padding: " << amounts;
        return success();
      })
      .Case([&](SliceOp slice) -> LogicalResult {
        Shape starts;
        if (!getConstShapeValues(slice.getStart().getDefiningOp(), starts))
          return success();
        for (auto [start, size, whole] :
             llvm::zip(starts, getShape(slice), getShape(slice.getInput1())))
          if (start < 0 || start > whole - size)
            return reject(op) << "takes " << size << " elements from " << start
                              << " on, in a dimension of " << whole;
        return success();
      })
      .Default(success());
}

/// With a large stride, a small result may need a vast padded input.
static LogicalResult checkPadding(Operation *op) {
  auto padding = op->getAttrOfType<DenseI64ArrayAttr>("pad");
  if (!padding ||
      !isa<AvgPool2dOp, Conv2DOp, Conv3DOp, DepthwiseConv2DOp, MaxPool2dOp>(op))
    return success();
  auto sizes = llvm::to_vector_of<double>(getShape(op->getOperand(0)));
  for (auto [index, amount] : llvm::enumerate(padding.asArrayRef()))
    sizes[1 + index / 2] += static_cast<double>(amount);
  if (llvm::product_of(sizes) <= kMaxElements)
    return success();
  return refuse(op) << ": its padded input has more than 2^40 elements";
}

LogicalResult etymon::checkRunnable(func::FuncOp function) {
  bool ok = true;
  for (auto variable :
       function->getParentOfType<ModuleOp>().getOps<VariableOp>())
    ok &= succeeded(checkTensor(variable, getVariableType(variable)));
  // These have been reported, and the checks of shapes cannot read them.
  auto isBadTensor = [](Value value) {
    auto type = dyn_cast<TensorType>(value.getType());
    return type && (!type.hasStaticShape() || !getStored(value));
  };
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isKnown(op)) {
      StringRef reason = getOpaqueReason(op);
      refuse(op) << ": "
                 << (reason.empty() ? "the JIT does not have it" : reason);
      ok = false;
      return WalkResult::skip();
    }
    ok &= succeeded(checkTensors(op)) &&
          llvm::none_of(op->getOperands(), isBadTensor) &&
          succeeded(checkElementTypes(op)) && succeeded(checkPadding(op)) &&
          succeeded(checkOperandShapes(op)) && succeeded(checkResultShapes(op));
    return WalkResult::advance();
  });
  return success(ok);
}
