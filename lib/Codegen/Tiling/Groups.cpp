//===- Groups.cpp - Convolutions that are the groups of one ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/Groups.h"

#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"

using namespace mlir;
using namespace etymon;
using tosa::Conv2DOp;

static constexpr int64_t kChannels = 3;

/// Returns the tensor whose equal parts along `axis` these operands are, in
/// order, or null.
static Value findWhole(ArrayRef<Conv2DOp> groups, unsigned operand,
                       int64_t axis) {
  Value whole;
  for (auto [number, group] : llvm::enumerate(groups)) {
    auto slice = group->getOperand(operand).getDefiningOp<tosa::SliceOp>();
    Shape start;
    if (!slice || (whole && slice.getInput1() != whole) ||
        !areStaticTensors(slice.getInput1().getType()) ||
        !tosa::getConstShapeValues(slice.getStart().getDefiningOp(), start))
      return nullptr;
    whole = slice.getInput1();
    Shape shape(getShape(slice)), expected(shape.size(), 0);
    expected[axis] = int64_t(number) * shape[axis];
    shape[axis] *= int64_t(groups.size());
    if (start != expected || getShape(whole) != ArrayRef(shape))
      return nullptr;
  }
  return whole;
}

SmallVector<Conv2DOp> etymon::matchGroups(tosa::ConcatOp concat) {
  SmallVector<Conv2DOp> groups;
  for (Value part : concat.getInput1()) {
    auto group = part.getDefiningOp<Conv2DOp>();
    if (!group || !group->hasOneUse() || !hasStaticTensors(group))
      return {};
    Conv2DOp first = groups.empty() ? group : groups.front();
    if (group.getProperties() != first.getProperties() ||
        group.getType() != first.getType() ||
        group->getOperandTypes() != first->getOperandTypes() ||
        group.getInputZp() != first.getInputZp() ||
        group.getWeightZp() != first.getWeightZp())
      return {};
    groups.push_back(group);
  }
  if (groups.size() < 2 || concat.getAxis() != kChannels ||
      !findWhole(groups, 0, kChannels))
    return {};
  return groups;
}

Value etymon::joinOperands(TosaBuilder &b, ArrayRef<Conv2DOp> groups,
                           unsigned operand, int64_t axis) {
  if (Value whole = findWhole(groups, operand, axis))
    return whole;
  return b.concat(
      llvm::map_to_vector(
          groups, [&](Conv2DOp group) { return group->getOperand(operand); }),
      axis);
}
