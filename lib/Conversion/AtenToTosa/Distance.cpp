//===- Distance.cpp - Distances between rows ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Combiner.h"
#include "Lowerings.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

/// The p-norms of the differences, whose last dimension stays with size one.
static Value measure(Node &n, Value lhs, Value rhs) {
  Term gaps = abs(Term(n, lhs) - Term(n, rhs));
  auto last = int64_t(getShape(gaps).size() - 1);
  auto sum = [&](const Term &x) { return reduce(Combiner::Sum, x, last); };
  double p = n.real("p");
  if (p == 0)
    return sum(min(gaps.apply<tosa::CeilOp>(), 1));
  if (p == 1)
    return sum(gaps);
  if (p == 2)
    return sqrt(sum(gaps * gaps));
  // PyTorch's maximum passes over a NaN here.
  if (std::isinf(p))
    return reduce(Combiner::Max, where(isNan(gaps), 0, gaps), last);
  return pow(sum(pow(gaps, p)), 1 / p);
}

static LogicalResult lowerCdist(Node &n) {
  size_t rank = n.resultShape().size();
  if (rank < 2)
    return n.refuse("its operands must be matrices");
  if (n.isEmpty("x1"))
    return n.fill(0);
  auto getRows = [&](StringRef name, size_t newAxis) {
    Value rows = n.asF32(name, getPlainLayout(rank));
    Shape shape(getShape(rows));
    shape.insert(shape.begin() + newAxis, 1);
    return n.reshape(rows, shape);
  };
  Value lhs = getRows("x1", rank - 1), rhs = getRows("x2", rank - 2);
  return n.setResult(n.reshape(measure(n, lhs, rhs), n.resultShape()));
}

static LogicalResult lowerPdist(Node &n) {
  constexpr int64_t kMostRows = 4096;
  ArrayRef<int64_t> shape = n.shape("self");
  if (shape.size() != 2 || shape[0] < 2 || shape[0] > kMostRows)
    return n.refuse("its operand must be a matrix of 2 to " + Twine(kMostRows) +
                    " rows");
  if (n.isEmpty("self"))
    return n.fill(0);
  auto rows = int32_t(shape[0]);
  SmallVector<int32_t> pairs;
  for (int32_t first : llvm::seq(rows))
    llvm::append_range(pairs,
                       llvm::seq(first * rows + first + 1, (first + 1) * rows));
  Value x = n.asF32("self");
  Value lhs = n.reshape(x, {rows, 1, shape[1]});
  Value all = measure(n, lhs, n.toRank(x, 3));
  return n.setResult(n.pick(n.reshape(all, countElements(all)), 0, pairs));
}

void aten::addDistanceLowerings(LoweringTable &table) {
  table["aten._cdist_forward.default"] = {"Tensor x1, Tensor x2, Scalar p",
                                          lowerCdist, kTakesEmpty};
  table["aten._pdist_forward.default"] = {"Tensor self, Scalar p", lowerPdist,
                                          kTakesEmpty};
}
