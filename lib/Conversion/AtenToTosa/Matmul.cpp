//===- Matmul.cpp - Matrix products ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

/// Returns the product in f32 and with a batch dimension, which TOSA requires.
static FailureOr<Value> multiply(Node &n, StringRef lhsName,
                                 StringRef rhsName) {
  if (!isa<FloatType>(n.resultDtype()))
    return n.refuse("only floating-point matrices are supported");
  Value lhs = n.asF32(lhsName, getPlainLayout(3));
  Value rhs = n.asF32(rhsName, getPlainLayout(3));
  if (getShape(lhs)[2] != getShape(rhs)[1] ||
      getShape(lhs)[0] != getShape(rhs)[0])
    return n.refuse("the shapes of its matrices do not fit");
  Value zero = n.zeroPoint(n.getF32Type());
  return n.make<tosa::MatMulOp>(
      {getShape(lhs)[0], getShape(lhs)[1], getShape(rhs)[2]}, n.getF32Type(),
      lhs, rhs, zero, zero);
}

static LogicalResult lowerMatmul(Node &n) {
  FailureOr<Value> product = multiply(n, "self", "mat2");
  if (failed(product))
    return failure();
  return n.setResult(n.reshape(*product, n.resultShape()));
}

static LogicalResult lowerAddmm(Node &n) {
  FailureOr<Value> product = multiply(n, "mat1", "mat2");
  if (failed(product))
    return failure();
  Value sum = n.scale(*product, n.real("alpha"));
  // With beta 0 PyTorch ignores the addend, NaN included.
  if (n.real("beta") != 0)
    sum =
        n.add(sum, n.scale(n.asF32("self", getPlainLayout(3)), n.real("beta")));
  return n.setResult(n.reshape(sum, n.resultShape()));
}

void aten::addMatmulLowerings(LoweringTable &table) {
  table["aten.mm.default"] = {"Tensor self, Tensor mat2", lowerMatmul};
  table["aten.bmm.default"] = {"Tensor self, Tensor mat2", lowerMatmul};
  table["aten.addmm.default"] = {
      "Tensor self, Tensor mat1, Tensor mat2, Scalar beta, Scalar alpha",
      lowerAddmm};
}
