//===- FoldMoves.cpp - Nodes that only pick and move elements -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Forms.h"

#include "etymon/Dialect/Tosa/TosaBuilder.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::quant;

/// These keep the order of the elements.
static bool isReshape(StringRef target) {
  return llvm::is_contained({"aten._unsafe_view.default", "aten.alias.default",
                             "aten.clone.default", "aten.squeeze.dim",
                             "aten.squeeze.dims", "aten.unsqueeze.default",
                             "aten.view.default", "operator.getitem"},
                            target);
}

/// Each element of their result is one of their operand's.
static bool isPick(StringRef target) {
  return llvm::is_contained(
      {"aten.amax.default", "aten.amin.default", "aten.expand.default",
       "aten.flip.default", "aten.max_pool2d_with_indices.default",
       "aten.repeat.default", "aten.select.int", "aten.slice.Tensor"},
      target);
}

/// Returns where the axis of the scales lies in the result, if it stays whole.
static std::optional<int64_t> followAxis(NodeRewriter &n, Value input,
                                         int64_t axis) {
  ArrayRef<int64_t> from = getShape(input), to = getShape(n.node.getResult(0));
  if (n.node.getTarget() == "aten.permute.default") {
    for (auto [place, dim] : llvm::enumerate(n.getNumbers("dims")))
      if (place < to.size() && to[place] == from[axis] &&
          (dim == double(axis) || dim + double(from.size()) == double(axis)))
        return place;
  } else if (countElements(input) == ShapedType::getNumElements(to) &&
             (isReshape(n.node.getTarget()) ||
              n.node.getTarget() == "aten.expand.default")) {
    for (auto [place, size] : llvm::enumerate(to))
      if (size == from[axis] &&
          ShapedType::getNumElements(to.take_front(place)) ==
              ShapedType::getNumElements(from.take_front(axis)))
        return place;
  }
  return std::nullopt;
}

/// Tensors that share their parameters are joined as they are.
static void foldCat(NodeRewriter &n, Forms &forms) {
  auto getFacts = [](const LinearForm &form) {
    return std::tuple(form.scales, form.zeroPoint, form.floor, form.ceiling,
                      getElementType(form.integers));
  };
  std::optional<LinearForm> joined;
  SmallVector<Value> parts;
  for (Value operand : n.node.getInputs()) {
    const LinearForm *form = forms.findLinear(operand);
    if (!form || !form->isPerTensor() ||
        (joined && getFacts(*form) != getFacts(*joined)))
      return;
    joined = joined.value_or(*form);
    joined->lowest = std::min(joined->lowest, form->lowest);
    joined->highest = std::max(joined->highest, form->highest);
    joined->error = std::max(joined->error, form->error);
    parts.push_back(form->integers);
  }
  if (!joined)
    return;
  // The operands keep their numbers, so the arguments stay as they are.
  llvm::for_each(parts, [&](Value part) { n.use(part); });
  joined->integers = n.rebuild(getElementType(parts.front()), {});
  joined->loc = n.getLoc();
  forms.linear[n.node.getResult(0)] = *joined;
}

void etymon::quant::foldMove(NodeRewriter &n, Forms &forms) {
  StringRef target = n.node.getTarget();
  if (target == "aten.cat.default")
    return foldCat(n, forms);
  Value input = n.getTensor("self");
  const LinearForm *known = forms.findLinear(input);
  if (!known || n.node.getInputs().size() != 1)
    return;
  LinearForm form = *known;
  bool isPad = target == "aten.constant_pad_nd.default" &&
               n.getNumber("value") == 0 && !form.isClamped();
  if (!isPad && !isReshape(target) && !isPick(target) &&
      target != "aten.permute.default")
    return;
  if (!form.isPerTensor()) {
    std::optional<int64_t> axis = followAxis(n, input, form.axis);
    if (!axis)
      return;
    form.axis = *axis;
  }
  SmallVector<std::pair<StringRef, Attribute>> changed = {
      {"self", n.use(form.integers)}};
  if (isPad) {
    changed.emplace_back("value", n.getI64IntegerAttr(form.zeroPoint));
    form.lowest = std::min(form.lowest, form.zeroPoint);
    form.highest = std::max(form.highest, form.zeroPoint);
  }
  form.integers = n.rebuild(getElementType(form.integers), changed);
  forms.linear[n.node.getResult(0)] = form;
}
