//===- FoldArithmetic.cpp - Sums, products and clamps of integers ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Forms.h"

#include "etymon/Dialect/Tosa/TosaBuilder.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::quant;

using MaybeForm = std::optional<LinearForm>;

static MaybeForm clampTo(LinearForm form, double floor, double ceiling) {
  if (!(floor <= ceiling))
    return std::nullopt;
  form.floor = std::clamp(form.floor, floor, ceiling);
  form.ceiling = std::clamp(form.ceiling, floor, ceiling);
  return form;
}

/// Quantizing keeps the order of numbers, so a clamp can wait until after it.
static MaybeForm foldClamp(NodeRewriter &n, const LinearForm &form,
                           StringRef floor, StringRef ceiling) {
  auto get = [&](StringRef name, double ifNone) {
    return n.isNone(name) ? ifNone : n.getNumber(name).value_or(NAN);
  };
  return clampTo(form, get(floor, -INFINITY), get(ceiling, INFINITY));
}

static MaybeForm scaleBy(LinearForm form, double factor) {
  if (!std::isnormal(float(factor)) || factor < 0)
    return std::nullopt;
  for (double &scale : form.scales)
    scale *= factor;
  form.floor *= factor;
  form.ceiling *= factor;
  form.error *= factor;
  return form;
}

/// Both operands get one scale, the finest at which the sum has room.
static MaybeForm foldSum(NodeRewriter &n, const LinearForm &lhs,
                         const LinearForm &rhs) {
  double scale = (std::max(lhs.getReach(), 2.0) * lhs.getGreatestScale() +
                  std::max(rhs.getReach(), 2.0) * rhs.getGreatestScale()) *
                 0x1p-28;
  MaybeForm sum = n.widen(lhs, scale), other = n.widen(rhs, scale);
  if (!sum || !other || n.getNumber("alpha") != 1)
    return std::nullopt;
  sum->integers =
      n.rebuild(n.getI32Type(), {{"self", n.use(sum->integers)},
                                 {"other", n.use(other->integers)}});
  sum->highest += other->highest;
  sum->lowest = -sum->highest;
  sum->error += other->error;
  return sum;
}

static MaybeForm widenExactly(NodeRewriter &n, const LinearForm &form) {
  return form.isPerTensor() && form.error == 0
             ? n.widen(form, form.scales.front())
             : std::nullopt;
}

static MaybeForm foldMul(NodeRewriter &n, const LinearForm &lhs,
                         const LinearForm &rhs) {
  MaybeForm product = widenExactly(n, lhs), other = widenExactly(n, rhs);
  if (!product || !other || lhs.getReach() * rhs.getReach() >= 0x1p31)
    return std::nullopt;
  product->integers =
      n.rebuild(n.getI32Type(), {{"self", n.use(product->integers)},
                                 {"other", n.use(other->integers)}});
  product->scales.front() *= other->scales.front();
  product->highest *= other->highest;
  product->lowest = -product->highest;
  return product;
}

static MaybeForm foldReduction(NodeRewriter &n, const LinearForm &form,
                               bool isMean) {
  Value result = n.node.getResult(0);
  int64_t count = countElements(form.integers) / countElements(result);
  MaybeForm sum = widenExactly(n, form);
  if (!sum || !fitsAccumulator(form.getReach() * double(count)))
    return std::nullopt;
  auto keep = [&](StringRef name) {
    return std::pair(name, n.isNone(name) ? n.getUnitAttr()
                                          : n.node.getArgs().get(name));
  };
  sum->integers =
      n.build("aten.sum.dim_IntList", withElements(result, n.getI32Type()),
              {{"self", n.use(sum->integers)}, keep("dim"), keep("keepdim")});
  sum->highest *= count;
  sum->lowest = -sum->highest;
  return isMean ? scaleBy(*sum, 1 / double(count)) : sum;
}

static MaybeForm fold(NodeRewriter &n, const LinearForm &form,
                      const LinearForm *other) {
  StringRef target = n.node.getTarget();
  if (target == "aten.relu.default")
    return clampTo(form, 0, INFINITY);
  if (target == "aten.hardtanh.default")
    return foldClamp(n, form, "min_val", "max_val");
  if (target == "aten.clamp.default")
    return foldClamp(n, form, "min", "max");
  if (target == "aten.sum.dim_IntList" || target == "aten.mean.dim")
    return foldReduction(n, form, target == "aten.mean.dim");
  if (other && (target == "aten.add.Tensor" || target == "aten.sub.Tensor"))
    return foldSum(n, form, *other);
  if (other && target == "aten.mul.Tensor")
    return foldMul(n, form, *other);

  std::optional<double> number = n.getNumber("other");
  if (!number || getShape(form.integers) != getShape(n.node.getResult(0)))
    return std::nullopt;
  if (target == "aten.mul.Tensor" || target == "aten.mul.Scalar")
    return scaleBy(form, *number);
  if (target == "aten.div.Tensor" || target == "aten.div.Scalar")
    return scaleBy(form, 1 / *number);
  return std::nullopt;
}

void etymon::quant::foldArithmetic(NodeRewriter &n, Forms &forms) {
  const LinearForm *form = forms.findLinear(n.getTensor("self"));
  MaybeForm folded =
      form ? fold(n, *form, forms.findLinear(n.getTensor("other")))
           : std::nullopt;
  if (folded)
    forms.linear[n.node.getResult(0)] = *folded;
}
