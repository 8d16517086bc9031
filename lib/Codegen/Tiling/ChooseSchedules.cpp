//===- ChooseSchedules.cpp - A schedule for each loop nest ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/Attributes.h"
#include "Tiling/Schedule.h"
#include "Tiling/Scratch.h"
#include "etymon/Codegen/Passes.h"

namespace etymon {
#define GEN_PASS_DEF_CHOOSESCHEDULESPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using linalg::GenericOp;

namespace {
struct ChooseSchedules
    : etymon::impl::ChooseSchedulesPassBase<ChooseSchedules> {
  using Base::Base;

  void runOnOperation() override {
    VectorTarget target(vectorBits, vectorRegisters);
    normalizeGenerics(getOperation());
    SmallVector<GenericOp> reductions, others;
    getOperation().walk([&](GenericOp op) {
      (op.getNumReductionLoops() ? reductions : others).push_back(op);
    });
    // Reductions come first, since they take in other ops.
    DenseSet<Operation *> taken;
    for (GenericOp op : llvm::concat<GenericOp>(reductions, others)) {
      std::optional<LoopNest> nest =
          taken.contains(op)
              ? std::nullopt
              : LoopNest::match(op, LoopNest::findNeighbours(op));
      if (!nest)
        continue;
      Schedule schedule = Schedule::choose(*nest, target);
      schedule.isParallel =
          ShapedType::getNumElements(nest->extents) >= kMinParallelWork &&
          !findSharedLoop(op);
      if (llvm::errorToBool(schedule.verify(*nest)))
        continue;
      op->setAttr(kScheduleAttr, schedule.toAttribute(&getContext()));
      taken.insert(nest->fill);
      taken.insert(nest->epilogue);
    }
  }
};
} // namespace
