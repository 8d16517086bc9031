//===- Sizes.cpp - What ops cost, whatever runs them ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Deployment/Deployment.h"
#include "etymon/Program/Flops.h"

using namespace mlir;
using namespace etymon;

std::vector<deploy::OpSize> deploy::measureOps(ArrayRef<Operation *> ops) {
  std::vector<OpSize> sizes;
  DenseSet<Operation *> counted;
  for (Operation *op : ops) {
    OpSize &size = sizes.emplace_back();
    size.isConstant = op->hasTrait<OpTrait::ConstantLike>();
    size.flops = countFlops(op);
    for (Value operand : op->getOperands()) {
      Operation *maker = operand.getDefiningOp();
      auto type = dyn_cast<RankedTensorType>(operand.getType());
      // A constant of one number is shared by chance, and is no weight.
      if (maker && maker->hasTrait<OpTrait::ConstantLike>() && type &&
          type.hasStaticShape() && type.getElementType().isIntOrFloat() &&
          type.getNumElements() > 1 && counted.insert(maker).second)
        size.weightBytes += llvm::divideCeil(
            uint64_t(type.getNumElements()) * type.getElementTypeBitWidth(), 8);
    }
  }
  return sizes;
}
