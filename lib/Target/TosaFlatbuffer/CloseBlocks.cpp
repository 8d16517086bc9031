//===- CloseBlocks.cpp - Blocks as graphs of their own --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Prepare.h"
#include "etymon/Dialect/Tosa/Conformance.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace etymon;

/// Arm's reference model refuses a tensor that no operator touches, and callers
/// tell outputs apart by name.
static void separateBoundary(Block &block) {
  Operation *terminator = block.getTerminator();
  OpBuilder b(terminator);
  auto copy = [&](Value value) -> Value {
    if (auto shape = value.getDefiningOp<tosa::ConstShapeOp>())
      return b.clone(*shape)->getResult(0);
    return tosa::IdentityOp::create(b, dropValueMarks(value.getLoc()),
                                    value.getType(), value);
  };
  DenseSet<Value> returned;
  for (OpOperand &output : terminator->getOpOperands())
    if (isa<BlockArgument>(output.get()) ||
        !returned.insert(output.get()).second)
      output.set(copy(output.get()));
  for (Value input : block.getArguments())
    if (input.use_empty())
      copy(input);
}

void wire::closeBlocks(func::FuncOp entry) {
  isolateRegions(entry);
  entry.walk([](Block *block) { separateBoundary(*block); });
}
