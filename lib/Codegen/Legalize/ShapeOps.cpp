//===- ShapeOps.cpp - TOSA's ops on shapes --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize/ShapeOps.h"

#include "Legalize/Constants.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Opaque.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace etymon;
using namespace mlir::tosa;
using Size = std::optional<int64_t>;

static InFlightDiagnostic reject(Operation *op) {
  return emitError(getSourceLocation(op->getLoc()))
         << "'" << getOpName(op) << "' ";
}

bool etymon::isShapeOp(Operation *op) {
  if (isOpaque(op))
    return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<shapeType>);
  return isa<TosaOp>(op) && !isa<ConstShapeOp>(op) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<shapeType>);
}

/// Returns nothing where the specification calls the result an error.
static Size combine(Operation *op, int64_t lhs, int64_t rhs) {
  bool divides = lhs >= 0 && rhs > 0;
  return TypeSwitch<Operation *, Size>(op)
      .Case([&](AddShapeOp) { return llvm::checkedAdd(lhs, rhs); })
      .Case([&](SubShapeOp) { return llvm::checkedSub(lhs, rhs); })
      .Case([&](MulShapeOp) { return llvm::checkedMul(lhs, rhs); })
      .Case([&](MaxShapeOp) { return std::max(lhs, rhs); })
      .Case([&](MinShapeOp) { return std::min(lhs, rhs); })
      .Case([&](DivFloorShapeOp) { return divides ? Size(lhs / rhs) : Size(); })
      .Case([&](DivCeilShapeOp) {
        return divides ? Size(llvm::divideCeilSigned(lhs, rhs)) : Size();
      })
      .Case([&](ModShapeOp) { return divides ? Size(lhs % rhs) : Size(); })
      .Case([&](Exp2ShapeOp) {
        return lhs >= 0 && lhs < 63 ? Size(int64_t(1) << lhs) : Size();
      })
      .Case([&](Log2CeilShapeOp) {
        return lhs > 0 ? Size(llvm::Log2_64_Ceil(lhs)) : Size();
      })
      .Case([&](Log2FloorShapeOp) {
        return lhs > 0 ? Size(llvm::Log2_64(lhs)) : Size();
      })
      .Default(std::nullopt);
}

static FailureOr<Shape> evaluate(Operation *op, ArrayRef<Shape> operands) {
  if (auto dim = dyn_cast<DimOp>(op)) {
    ArrayRef<int64_t> shape = getShape(dim.getInput1());
    if (dim.getAxis() >= shape.size())
      return reject(op) << "has no axis " << dim.getAxis() << " in "
                        << formatShape(shape);
    return Shape{shape[dim.getAxis()]};
  }
  Shape result;
  if (isa<ConcatShapeOp>(op)) {
    for (const Shape &part : operands)
      result.append(part);
    return result;
  }
  if (auto slice = dyn_cast<SliceShapeOp>(op)) {
    auto start = getIntegers(slice.getStart());
    int64_t size = cast<shapeType>(slice.getType()).getRank();
    if (!start || start->front() < 0 ||
        start->front() + size > int64_t(operands.front().size()))
      return reject(op) << "needs a constant start inside "
                        << formatShape(operands.front());
    return Shape(ArrayRef(operands.front()).slice(start->front(), size));
  }
  for (auto [lhs, rhs] : llvm::zip(operands.front(), operands.back())) {
    Size size = combine(op, lhs, rhs);
    if (!size)
      return reject(op) << "has no result for " << formatShape(operands.front())
                        << (operands.size() > 1
                                ? " and " + formatShape(operands.back())
                                : "");
    result.push_back(*size);
  }
  return result;
}

/// The pools of TOSA 1.1 take as shapes what those of 1.0 have as attributes.
static Operation *buildPool(TosaBuilder &b, Operation *op,
                            ArrayRef<Shape> shapes, bool isAverage) {
  OperationState state(op->getLoc(), isAverage
                                         ? AvgPool2dOp::getOperationName()
                                         : MaxPool2dOp::getOperationName());
  state.addOperands(op->getOperands().drop_back(shapes.size()));
  state.addTypes(op->getResultTypes());
  for (auto [name, shape] :
       llvm::zip(std::array{"kernel", "stride", "pad"}, shapes))
    state.addAttribute(name, b.getDenseI64ArrayAttr(shape));
  if (isAverage)
    state.addAttribute(
        "acc_type",
        TypeAttr::get(isa<FloatType>(getElementTypeOrSelf(op->getOperand(0)))
                          ? Type(b.getF32Type())
                          : b.getI32Type()));
  else if (Attribute mode = op->getAttr("nan_mode"))
    state.addAttribute("nan_mode", mode);
  return b.create(state);
}

static FailureOr<Operation *> resolveOpaque(TosaBuilder &b, Operation *op,
                                            ArrayRef<Shape> shapes) {
  StringRef name = getOpName(op);
  if (name == "tosa.assert_equal_shape" && shapes.size() == 2 &&
      op->use_empty()) {
    auto allowed = op->getAttrOfType<BoolAttr>("allow_broadcast");
    auto agree = [&](int64_t lhs, int64_t rhs) {
      return lhs == rhs ||
             (allowed && allowed.getValue() && (lhs == 1 || rhs == 1));
    };
    if (!llvm::equal(shapes[0], shapes[1], agree))
      return reject(op) << "needs " << formatShape(shapes[0]) << " to equal "
                        << formatShape(shapes[1]);
    return static_cast<Operation *>(nullptr);
  }
  bool isAverage = name == "tosa.avg_pool2d_adaptive";
  if (op->getNumResults() != 1)
    return op;
  if ((isAverage || name == "tosa.max_pool2d_adaptive") && shapes.size() == 3 &&
      op->getNumOperands() == (isAverage ? 6 : 4))
    return buildPool(b, op, shapes, isAverage);
  // MLIR's pad takes only a constant.
  if (name == PadOp::getOperationName() && op->getNumOperands() == 3)
    return PadOp::create(b, op->getResultTypes(), op->getOperands())
        .getOperation();
  return op;
}

FailureOr<Operation *> etymon::resolveShapeOp(Operation *op) {
  SmallVector<Shape> shapes;
  for (Value operand : op->getOperands()) {
    if (isa<shapeType>(operand.getType())
            ? !getConstShapeValues(operand.getDefiningOp(),
                                   shapes.emplace_back())
            : !areStaticTensors(operand.getType()))
      return op;
  }
  TosaBuilder b(op);
  FailureOr<Operation *> resolved = failure();
  if (isOpaque(op)) {
    resolved = resolveOpaque(b, op, shapes);
  } else if (FailureOr<Shape> shape = evaluate(op, shapes); succeeded(shape)) {
    resolved = b.shapeConstant(*shape).getDefiningOp();
  }
  if (failed(resolved) || *resolved == op)
    return resolved;
  if (*resolved)
    op->replaceAllUsesWith(*resolved);
  op->erase();
  return resolved;
}
