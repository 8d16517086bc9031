//===- RefineShapes.cpp - Static shapes from those of the inputs ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Upstream's `tosa-infer-shapes` cannot see through the ops on shapes, which
// have no folders, and hides what does not fit behind casts.

#include "Legalize/RefineShapes.h"

#include "Legalize/ShapeOps.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Support/Unsupported.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace etymon;

static LogicalResult refine(Block &block);

static bool isDynamic(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

static InFlightDiagnostic reject(Operation *op) {
  return emitError(getSourceLocation(op->getLoc()))
         << "'" << op->getName() << "' ";
}

static LogicalResult setShape(Value value, ArrayRef<int64_t> shape,
                              Operation *op) {
  auto declared = cast<TensorType>(value.getType());
  auto type = RankedTensorType::get(shape, declared.getElementType());
  if (failed(verifyCompatibleShape(declared, type)))
    return reject(op) << "needs " << declared << ", but gets "
                      << formatShape(shape);
  if (type.hasStaticShape())
    value.setType(type);
  return success();
}

static LogicalResult copyShapes(ValueRange from, ValueRange to, Operation *op) {
  for (auto [source, target] : llvm::zip(from, to))
    if (areStaticTensors(source.getType()) &&
        isa<TensorType>(target.getType()) &&
        failed(setShape(target, getShape(source), op)))
      return failure();
  return success();
}

static LogicalResult refineControlFlow(Operation *op) {
  bool isLoop = isa<tosa::WhileOp>(op);
  ValueRange inputs = op->getOperands().drop_front(isLoop ? 0 : 1);
  std::optional<ValueRange> expected;
  if (isLoop)
    expected = inputs;
  for (Region &region : op->getRegions()) {
    if (!region.hasOneBlock() || !region.front().mightHaveTerminator())
      return success();
    if (failed(copyShapes(inputs, region.getArguments(), op)) ||
        failed(refine(region.front())))
      return failure();
    if (isLoop && region.getRegionNumber() == 0)
      continue;
    ValueRange yielded = region.front().back().getOperands();
    for (auto [first, second] : llvm::zip(expected.value_or(yielded), yielded))
      if (failed(verifyCompatibleShape(first.getType(), second.getType())))
        return emitUnsupported(getSourceLocation(op->getLoc()))
               << "cannot run '" << op->getName()
               << "': the data decides whether a value is " << first.getType()
               << " or " << second.getType();
    expected = yielded;
  }
  return copyShapes(expected.value_or(inputs), op->getResults(), op);
}

/// Inference indexes with the axis before a verifier has checked it.
static LogicalResult checkAxis(Operation *op) {
  auto axis = op->getAttrOfType<IntegerAttr>("axis");
  for (Value operand : op->getOperands())
    if (axis && uint64_t(axis.getInt()) >=
                    std::max<size_t>(getShape(operand).size(), 1))
      return reject(op) << "has no axis " << axis.getInt() << " in "
                        << formatShape(getShape(operand));
  return success();
}

/// Reports an error at the line of the model, not at the op's own location.
static LogicalResult verifyAtSource(Operation *op) {
  std::string reason;
  {
    ScopedDiagnosticHandler handler(op->getContext(), [&](Diagnostic &error) {
      if (reason.empty())
        reason = error.str();
    });
    if (succeeded(verify(op, /*verifyRecursively=*/false)))
      return success();
  }
  return emitError(getSourceLocation(op->getLoc())) << reason;
}

static LogicalResult infer(Operation *op) {
  auto inference = dyn_cast<InferShapedTypeOpInterface>(op);
  if (!inference || !isa<tosa::TosaOp>(op) ||
      llvm::any_of(op->getOperandTypes(), isDynamic))
    return success();
  if (failed(checkAxis(op)) || failed(verifyAtSource(op)))
    return failure();
  if (llvm::none_of(op->getResultTypes(), isDynamic))
    return success();
  SmallVector<ShapedTypeComponents> results;
  if (failed(inference.inferReturnTypeComponents(
          op->getContext(), std::nullopt, op->getOperands(),
          op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
          op->getRegions(), results)))
    results.assign(op->getNumResults(), {});
  for (auto [result, inferred] : llvm::zip(op->getResults(), results)) {
    if (!inferred.hasRank() ||
        llvm::any_of(inferred.getDims(), [](int64_t size) { return size < 1; }))
      return reject(op) << "has no result for (" << op->getOperandTypes()
                        << ")";
    if (failed(setShape(result, inferred.getDims(), op)))
      return failure();
  }
  return verifyAtSource(op);
}

static LogicalResult refine(Operation *op) {
  if (isShapeOp(op)) {
    FailureOr<Operation *> resolved = resolveShapeOp(op);
    if (failed(resolved) || !*resolved)
      return resolved;
    op = *resolved;
  }
  if (isa<tosa::IfOp, tosa::WhileOp>(op))
    return refineControlFlow(op);
  if (isa<tosa::VariableReadOp, tosa::VariableWriteOp>(op)) {
    auto variable = SymbolTable::lookupNearestSymbolFrom<tosa::VariableOp>(
        op, op->getAttrOfType<StringAttr>("name"));
    return setShape(op->getNumResults() ? op->getResult(0) : op->getOperand(0),
                    tosa::getVariableType(variable).getShape(), op);
  }
  auto cast = dyn_cast<tensor::CastOp>(op);
  if (!cast || !areStaticTensors(cast.getSource().getType()))
    return infer(op);
  if (failed(copyShapes(cast.getSource(), cast.getResult(), op)))
    return failure();
  cast.replaceAllUsesWith(cast.getSource());
  cast.erase();
  return success();
}

static LogicalResult refine(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block))
    if (failed(refine(&op)))
      return failure();
  return success();
}

LogicalResult etymon::refineShapes(func::FuncOp function,
                                   ArrayRef<std::string> shapes) {
  if (!shapes.empty() && shapes.size() != function.getNumArguments())
    return function.emitError("has ")
           << function.getNumArguments() << " arguments, but " << shapes.size()
           << " shapes are given";
  auto stopAtWork = [](Operation *op) {
    return isShapeOp(op) || isa<tensor::CastOp>(op) ||
                   llvm::any_of(op->getResultTypes(), isDynamic)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (!function.getBody().hasOneBlock() ||
      (shapes.empty() && !function.walk(stopAtWork).wasInterrupted()))
    return success();
  Block &body = function.front();
  for (auto [argument, text] : llvm::zip(body.getArguments(), shapes)) {
    std::optional<Shape> shape = parseShape(text);
    if (!shape || !isa<TensorType>(argument.getType()))
      return function.emitError("cannot give argument ")
             << argument.getArgNumber() << " the shape '" << text << "'";
    if (failed(setShape(argument, *shape, function)))
      return failure();
  }
  LogicalResult refined = refine(body);
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.back().getOperandTypes()));
  // An op that was only measured may now be unused.
  eraseUnusedOps(function);
  return refined;
}
