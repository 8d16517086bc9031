//===- Matmul.cpp - Matrix products ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

/// Returns the product in the compute type and with a batch dimension, which
/// TOSA requires.
static FailureOr<Value> multiply(Node &n, StringRef lhsName,
                                 StringRef rhsName) {
  Type dtype = n.resultDtype(), type = getComputeType(dtype);
  if (n.isEmpty(lhsName) || n.isEmpty(rhsName))
    return n.splat(type, {1, 1, 1}, 0);
  // The result wraps, so bytes need no sign, and TOSA multiplies them.
  bool isByte = dtype.isInteger(8);
  auto getMatrix = [&](StringRef name) {
    Layout plain = getPlainLayout(3);
    return isByte ? n.as(name, dtype, plain) : n.widened(name, dtype, plain);
  };
  Value lhs = getMatrix(lhsName), rhs = getMatrix(rhsName);
  int64_t batch = getShape(lhs)[0], rows = getShape(lhs)[1];
  int64_t depth = getShape(lhs)[2], columns = getShape(rhs)[2];
  if (depth != getShape(rhs)[1] || batch != getShape(rhs)[0])
    return n.refuse("the shapes of its matrices do not fit");
  if (isByte || type.isF32()) {
    Value zero = n.zeroPoint(getElementType(lhs));
    return n.make<tosa::MatMulOp>({batch, rows, columns}, type, lhs, rhs, zero,
                                  zero);
  }
  lhs = n.reshape(lhs, {batch, rows, depth, 1});
  Value products = n.mul(lhs, n.reshape(rhs, {batch, 1, depth, columns}));
  return n.reshape(n.reduce<tosa::ReduceSumOp>(products, 2),
                   {batch, rows, columns});
}

static LogicalResult finish(Node &n, Value product) {
  return n.setResult(
      n.reshape(product, getShape(product).take_back(n.resultShape().size())));
}

static LogicalResult lowerMatmul(Node &n) {
  FailureOr<Value> product = multiply(n, "self", "mat2");
  return failed(product) ? failure() : finish(n, *product);
}

static LogicalResult lowerAddmm(Node &n) {
  FailureOr<Value> product = multiply(n, "mat1", "mat2");
  if (failed(product))
    return failure();
  Type type = getElementType(*product);
  Layout plain = getPlainLayout(3);
  Value sum = n.mul(*product, n.as("alpha", type, plain));
  // With beta 0 PyTorch ignores the addend, NaN included.
  if (n.real("beta") != 0) {
    Value addend = n.as("self", type, plain);
    sum = n.add(sum, n.mul(addend, n.as("beta", type, plain)));
  }
  return finish(n, sum);
}

void aten::addMatmulLowerings(LoweringTable &table) {
  table["aten.mm.default"] = table["aten.bmm.default"] = {
      "Tensor self, Tensor mat2", lowerMatmul, kTakesEmpty};
  table["aten.addmm.default"] = {
      "Tensor self, Tensor mat1, Tensor mat2, Scalar beta, Scalar alpha",
      lowerAddmm, kTakesEmpty};
}
