//===- Matmul.cpp - Matrix products ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Combiner.h"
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

/// Each run of rows, which ends at an offset, has a matrix of its own, as the
/// tokens of an expert have. The runs depend on the data, so every row is
/// multiplied by every matrix.
static LogicalResult multiplyGroups(Node &n, StringRef rowsName,
                                    StringRef matricesName) {
  ArrayRef<int64_t> shape = n.shape(matricesName);
  if (n.shape(rowsName).size() != 2 || shape.size() != 3 ||
      !n.isTensor("offs") || n.shape("offs") != shape.take_front() ||
      n.has("bias"))
    return n.refuse("only groups of rows, without a bias, are supported");
  if (n.shape(rowsName)[1] != shape[1])
    return n.refuse("the shapes of its matrices do not fit");
  int64_t groups = shape[0], rows = n.shape(rowsName)[0];
  Value lhs = n.tile(n.asF32(rowsName, getPlainLayout(3)), {groups, 1, 1});
  Value rhs = n.asF32(matricesName), zero = n.zeroPoint(n.getF32Type());
  Term products(n,
                n.make<tosa::MatMulOp>({groups, rows, shape[2]}, n.getF32Type(),
                                       lhs, rhs, zero, zero));

  Type i32 = n.getI32Type();
  Value ends = n.reshape(n.as("offs", i32, {0}), {groups, 1, 1});
  Value starts =
      n.slice(n.padAlong(ends, 0, 1, 0, n.zeroPoint(i32)), 0, 0, groups);
  Term row(n, n.iota(rows, 3, 1));
  Term hasBegun = row >= Term(n, starts);
  Term isOwn = hasBegun & (row < Term(n, ends));
  return finish(n, reduce(Combiner::Sum, where(isOwn, products, 0), 0));
}

void aten::addMatmulLowerings(LoweringTable &table) {
  table["aten.mm.default"] = table["aten.bmm.default"] = {
      "Tensor self, Tensor mat2", lowerMatmul, kTakesEmpty};
  table["aten.addmm.default"] = {
      "Tensor self, Tensor mat1, Tensor mat2, Scalar beta, Scalar alpha",
      lowerAddmm, kTakesEmpty};
  table["aten._grouped_mm.default"] = {
      "Tensor self, Tensor mat2, Tensor? offs, Tensor? bias",
      [](Node &n) { return multiplyGroups(n, "self", "mat2"); }};
  // The transformers library puts this in its place for most dtypes.
  table["transformers.grouped_mm_fallback.default"] = {
      "Tensor input, Tensor weight, Tensor offs",
      [](Node &n) { return multiplyGroups(n, "input", "weight"); }};
}
