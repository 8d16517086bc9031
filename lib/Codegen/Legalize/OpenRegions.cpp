//===- OpenRegions.cpp - Regions use outer values directly ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Passes.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

namespace etymon {
#define GEN_PASS_DEF_OPENREGIONSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// Each region must be one block that ends in a yield of `yielded`, or of a
/// condition if it has none. The verifiers compare types only loosely.
static LogicalResult checkRegion(Region &region, TypeRange arguments,
                                 std::optional<TypeRange> yielded) {
  Operation *op = region.getParentOp();
  auto reject = [&]() {
    return emitError(getSourceLocation(op->getLoc()))
           << "region " << region.getRegionNumber() << " of '" << op->getName()
           << "' ";
  };
  if (!region.hasOneBlock() || region.front().empty() ||
      !isa<tosa::YieldOp>(region.front().back()))
    return reject() << "must be one block that ends in 'tosa.yield'";
  if (!llvm::equal(region.getArgumentTypes(), arguments))
    return reject() << "must take (" << arguments << ")";
  if (yielded &&
      !llvm::equal(region.front().back().getOperandTypes(), *yielded))
    return reject() << "must yield (" << *yielded << ")";
  return success();
}

static LogicalResult open(tosa::IfOp op) {
  for (Region &region : op->getRegions()) {
    if (failed(checkRegion(region, op.getInputList().getTypes(),
                           TypeRange(op.getResultTypes()))))
      return failure();
    for (auto [argument, input] :
         llvm::zip(region.getArguments(), op.getInputList()))
      argument.replaceAllUsesWith(input);
    region.front().eraseArguments(0, region.getNumArguments());
  }
  op.getInputListMutable().clear();
  return success();
}

static LogicalResult open(tosa::WhileOp op) {
  TypeRange types = op.getResultTypes();
  if (!llvm::equal(op.getOperandTypes(), types))
    return emitError(getSourceLocation(op.getLoc()))
           << "'tosa.while_loop' must take the types that it gives";
  if (failed(checkRegion(op.getCondGraph(), types, std::nullopt)) ||
      failed(checkRegion(op.getBodyGraph(), types, types)))
    return failure();

  Block &test = op.getCondGraph().front(), &body = op.getBodyGraph().front();
  BitVector unchanged(op.getNumOperands());
  SmallVector<Value> inputs, results;
  for (auto [index, input] : llvm::enumerate(op.getInputList())) {
    Value next = body.back().getOperand(index);
    while (auto identity = next.getDefiningOp<tosa::IdentityOp>())
      next = identity.getInput1();
    if (next != body.getArgument(index)) {
      inputs.push_back(input);
      results.push_back(op.getResult(index));
      continue;
    }
    unchanged.set(index);
    test.getArgument(index).replaceAllUsesWith(input);
    body.getArgument(index).replaceAllUsesWith(input);
    op.getResult(index).replaceAllUsesWith(input);
  }
  if (unchanged.none())
    return success();
  test.eraseArguments(unchanged);
  body.eraseArguments(unchanged);
  body.back().eraseOperands(unchanged);

  OpBuilder b(op);
  auto loop = tosa::WhileOp::create(b, op.getLoc(),
                                    ValueRange(inputs).getTypes(), inputs);
  loop.getCondGraph().takeBody(op.getCondGraph());
  loop.getBodyGraph().takeBody(op.getBodyGraph());
  for (auto [old, result] : llvm::zip(results, loop.getResults()))
    old.replaceAllUsesWith(result);
  op.erase();
  return success();
}

namespace {
struct OpenRegions : etymon::impl::OpenRegionsPassBase<OpenRegions> {
  void runOnOperation() override {
    // Inner loops come first, so a value that they only pass on is seen to be
    // unchanged in the outer one too.
    getOperation().walk([&](Operation *op) {
      auto branch = dyn_cast<tosa::IfOp>(op);
      auto loop = dyn_cast<tosa::WhileOp>(op);
      if ((branch && failed(open(branch))) || (loop && failed(open(loop))))
        signalPassFailure();
    });
  }
};
} // namespace
