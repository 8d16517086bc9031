//===- LowerScatter.cpp - Scatter as loops --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/Attributes.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace etymon {
#define GEN_PASS_DEF_LOWERSCATTERPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

static void lower(tosa::ScatterOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  SmallVector<Value> starts(3, index(0)), steps(3, index(1));
  SmallVector<Value> ends = llvm::map_to_vector(getShape(op.getInput()), index);
  auto body = [&](OpBuilder &inner, Location loc, ValueRange at,
                  ValueRange result) -> scf::ValueVector {
    Value row =
        tensor::ExtractOp::create(inner, loc, op.getIndices(), at.drop_back());
    row = arith::IndexCastOp::create(inner, loc, inner.getIndexType(), row);
    Value element = tensor::ExtractOp::create(inner, loc, op.getInput(), at);
    Value place[] = {at[0], row, at[2]};
    if (auto combiner =
            op->getAttrOfType<arith::AtomicRMWKindAttr>(kCombinerAttr))
      element = arith::getReductionOp(
          combiner.getValue(), inner, loc,
          tensor::ExtractOp::create(inner, loc, result.front(), place),
          element);
    return {
        tensor::InsertOp::create(inner, loc, element, result.front(), place)};
  };
  op->replaceAllUsesWith(scf::buildLoopNest(b, op.getLoc(), starts, ends, steps,
                                            op.getValuesIn(), body)
                             .results);
  op.erase();
}

namespace {
struct LowerScatter : etymon::impl::LowerScatterPassBase<LowerScatter> {
  void runOnOperation() override {
    getOperation()->walk([](tosa::ScatterOp op) {
      if (hasStaticTensors(op))
        lower(op);
    });
  }
};
} // namespace
