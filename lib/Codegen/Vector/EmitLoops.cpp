//===- EmitLoops.cpp - Register-tiled vector loops ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/Attributes.h"
#include "Tiling/Scratch.h"
#include "Vector/TileEmitter.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace etymon {
#define GEN_PASS_DEF_EMITLOOPSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using linalg::GenericOp;

/// With this many tasks from the outer loops, the innermost is kept whole.
static constexpr int64_t kEnoughTasks = 32;

namespace {
/// Emits the loops over the tiles of one nest. They are flattened into one loop
/// of independent tasks, which any number of threads can divide.
class NestEmitter {
public:
  NestEmitter(Operation *last, const LoopNest &nest, const Schedule &schedule)
      : b(GenericOp(nest.op).getLoc(), last), nest(nest), schedule(schedule),
        tiles(b, nest, schedule) {}

  void run() {
    // With panels, the rows are two loops: one more after the nest's own.
    auto order = llvm::to_vector(schedule.order);
    int64_t rows = int64_t(nest.numParallel) - 2, panels = nest.numParallel;
    for (auto [extent, size] : llvm::zip(nest.extents, schedule.tile))
      counts.push_back(llvm::divideCeilSigned(extent, size));
    if (schedule.panel) {
      counts.push_back(llvm::divideCeilSigned(counts[rows], schedule.panel));
      order.insert(llvm::find(order, rows + 1), panels);
    }
    indices.resize(counts.size());

    ArrayRef<int64_t> flattened = order;
    bool keepsInner = flattened.size() > 1 &&
                      (schedule.panel || !schedule.isParallel ||
                       countTiles(flattened.drop_back()) >= kEnoughTasks);
    flattened = flattened.drop_back(keepsInner);
    scf::ForOp tasks = enterLoop(index(0), index(countTiles(flattened)));
    if (schedule.isParallel && countTiles(flattened) > 1)
      tasks->setAttr(kParallelAttr, b.getUnitAttr());
    tiles.reserveScratch(findScratchPlace(tasks));

    Value rest = tasks.getInductionVar();
    for (int64_t loop : llvm::reverse(flattened.drop_front())) {
      Value count = index(counts[loop]);
      indices[loop] = b.createOrFold<arith::RemUIOp>(rest, count);
      rest = b.createOrFold<arith::DivUIOp>(rest, count);
    }
    indices[flattened.front()] = rest;
    if (keepsInner) {
      Value first = index(0), end = index(counts[order.back()]);
      if (schedule.panel) {
        first = addProduct(b, nullptr, indices.pop_back_val(), schedule.panel);
        end = arith::MinSIOp::create(
            b, end, addProduct(b, first, index(schedule.panel), 1));
      }
      indices[order.back()] = enterLoop(first, end).getInductionVar();
    }
    emitVariants(0, schedule.tile);
  }

private:
  Value index(int64_t value) {
    return arith::ConstantIndexOp::create(b, value);
  }

  int64_t countTiles(ArrayRef<int64_t> loops) const {
    int64_t count = 1;
    for (int64_t loop : loops)
      count *= counts[loop];
    return count;
  }

  scf::ForOp enterLoop(Value first, Value end) {
    auto loop = scf::ForOp::create(b, first, end, index(1));
    b.setInsertionPointToStart(loop.getBody());
    return loop;
  }

  /// Where a tile does not divide its loop, the last one gets code of its own.
  void emitVariants(unsigned loop, SmallVector<int64_t> sizes) {
    if (loop == nest.numParallel)
      return tiles.emit(indices, sizes);
    int64_t rest = nest.extents[loop] % sizes[loop];
    if (rest == 0 || (schedule.overlapsRows && loop + 2 == nest.numParallel))
      return emitVariants(loop + 1, sizes);
    Value isWhole = arith::CmpIOp::create(
        b, arith::CmpIPredicate::ult, indices[loop],
        arith::ConstantIndexOp::create(b, nest.extents[loop] / sizes[loop]));
    auto choice = scf::IfOp::create(b, isWhole, /*withElseRegion=*/true);
    b.setInsertionPointToStart(choice.thenBlock());
    emitVariants(loop + 1, sizes);
    b.setInsertionPointToStart(choice.elseBlock());
    sizes[loop] = rest;
    emitVariants(loop + 1, sizes);
  }

  ImplicitLocOpBuilder b;
  const LoopNest &nest;
  const Schedule &schedule;
  TileEmitter tiles;
  /// For each loop: how many tiles it has, and the present one.
  SmallVector<int64_t> counts;
  SmallVector<Value> indices;
};
} // namespace

static llvm::Error emitLoops(GenericOp op) {
  llvm::Expected<Schedule> schedule =
      Schedule::parse(op->getAttr(kScheduleAttr));
  if (!schedule)
    return schedule.takeError();
  std::optional<LoopNest> nest = LoopNest::match(op, schedule->neighbours);
  if (!nest)
    return llvm::createStringError("its operands are not strided buffers");
  if (llvm::Error error = schedule->verify(*nest))
    return error;
  NestEmitter(nest->epilogue ? nest->epilogue : op, *nest, *schedule).run();
  nest->erase();
  return llvm::Error::success();
}

namespace {
struct EmitLoops : etymon::impl::EmitLoopsPassBase<EmitLoops> {
  void runOnOperation() override {
    SmallVector<GenericOp> scheduled;
    getOperation().walk([&](GenericOp op) {
      if (!op->hasAttr(kScheduleAttr))
        return;
      // It would be gone by its turn.
      if (auto schedule = op->getAttrOfType<DictionaryAttr>(kScheduleAttr))
        if (std::optional<LoopNest> nest = LoopNest::read(
                op, {schedule.contains("fill"), schedule.contains("epilogue")}))
          for (GenericOp taken : {nest->fill, nest->epilogue})
            if (taken && taken->removeAttr(kScheduleAttr))
              llvm::erase(scheduled, taken);
      scheduled.push_back(op);
    });
    for (GenericOp op : scheduled) {
      if (llvm::Error error = emitLoops(op)) {
        op.emitError("cannot follow its schedule: " +
                     toString(std::move(error)));
        return signalPassFailure();
      }
    }
  }
};
} // namespace
