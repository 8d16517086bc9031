//===- Verification.cpp - Verifying ops from untrusted files --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verification.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::wire;

static std::optional<int64_t> getRank(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return tensor.getRank();
  return std::nullopt;
}

/// Shape inference indexes with the axis before anything has checked it.
static LogicalResult checkAxis(Operation *op, const Place &place) {
  auto attr = op->getAttrOfType<IntegerAttr>("axis");
  if (!attr)
    return success();
  std::optional<int64_t> common;
  for (Type type : op->getOperandTypes()) {
    std::optional<int64_t> rank = getRank(type);
    if (attr.getInt() < 0 || attr.getInt() >= rank.value_or(kMaxRank))
      return place.error() << "its input " << type << " has no axis "
                           << attr.getInt();
    if (rank && common && rank != common)
      return place.error() << "its inputs have the ranks " << *common << " and "
                           << *rank;
    common = rank ? rank : common;
  }
  return success();
}

static LogicalResult checkPermutation(Operation *op, const Place &place) {
  auto attr = op->getAttrOfType<DenseI32ArrayAttr>("perms");
  if (!attr)
    return success();
  auto permutation = llvm::to_vector_of<int64_t>(attr.asArrayRef());
  if (llvm::all_of(permutation,
                   [&](int64_t axis) {
                     return uint64_t(axis) < uint64_t(attr.size());
                   }) &&
      isPermutationVector(permutation))
    return success();
  return place.error() << "[" << permutation << "] is not a permutation";
}

/// Shape inference divides by the product of the new sizes.
static LogicalResult checkNewShape(Operation *op, const Place &place) {
  SmallVector<int64_t> sizes;
  if (!isa<tosa::ReshapeOp>(op) ||
      !tosa::getConstShapeValues(op->getOperand(1).getDefiningOp(), sizes))
    return success();
  uint64_t count = 1;
  for (int64_t size : sizes)
    if (size != -1)
      count = llvm::SaturatingMultiply<uint64_t>(count, size);
  if (count > 0 && count <= kMaxElements)
    return success();
  return place.error() << "[" << sizes << "] is not the shape of a tensor";
}

/// Most verifiers ask an element type for its width, which mxint8 cannot tell.
static LogicalResult checkElementTypes(Operation *op, const Place &place) {
  auto isMxInt8 = [](Type type) {
    return isa<tosa::mxint8Type>(getElementTypeOrSelf(type));
  };
  if ((llvm::any_of(op->getOperandTypes(), isMxInt8) ||
       llvm::any_of(op->getResultTypes(), isMxInt8)) &&
      !isa<tosa::MatmulTBlockScaledOp, tosa::CastFromBlockScaledOp,
           tosa::CastToBlockScaledOp, tosa::ConstOp, tosa::IdentityOp,
           tosa::DimOp, tosa::CustomOp, tosa::IfOp, tosa::WhileOp>(op))
    return place.unsupported() << "MLIR 22 does not have it for MXINT8";
  if (!isa<tosa::MulOp>(op))
    return success();
  Type input = getElementTypeOrSelf(op->getOperand(0));
  Type output = getElementTypeOrSelf(op->getResult(0));
  if (input.isInteger() == output.isInteger())
    return success();
  return place.error() << "a product of " << input << " cannot be " << output;
}

/// The checks above index operands and results.
static LogicalResult checkArity(Operation *op, const Place &place) {
  unsigned inputs = isa<tosa::MulOp>(op) ? 3 : isa<tosa::ReshapeOp>(op) ? 2 : 0;
  if (inputs && (op->getNumOperands() != inputs || op->getNumResults() != 1))
    return place.error() << "it needs " << inputs
                         << " inputs and 1 output, but has "
                         << op->getNumOperands() << " and "
                         << op->getNumResults();
  if (isa<tosa::ConcatOp, tosa::ConcatShapeOp>(op) && op->getNumOperands() == 0)
    return place.error() << "it has no inputs";
  return success();
}

LogicalResult wire::verifyImported(Operation *op, const Place &place) {
  for (auto *check : {checkArity, checkElementTypes, checkAxis,
                      checkPermutation, checkNewShape})
    if (failed(check(op, place)))
      return failure();
  std::string reason;
  {
    ScopedDiagnosticHandler handler(op->getContext(), [&](Diagnostic &error) {
      if (reason.empty())
        reason = error.str();
    });
    if (succeeded(verify(op, /*verifyRecursively=*/false)))
      return success();
  }
  // The verifier of a pad fails without a word unless its padding is constant.
  if (reason.empty())
    return place.unsupported()
           << "MLIR 22 does not have it with a computed shape";
  return place.error() << reason;
}
