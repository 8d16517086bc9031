//===- EmitLoops.cpp - Register-tiled vector loops ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Vector/TileEmitter.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace etymon {
#define GEN_PASS_DEF_EMITLOOPSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using linalg::GenericOp;

/// Below this many iterations, waking a thread costs more than it saves.
static constexpr int64_t kMinParallelWork = 1 << 15;
/// With this many tasks from the outer loops, the innermost is kept whole.
static constexpr int64_t kEnoughTasks = 32;
/// Wider blocks are not a register tile, and would only bloat the code.
static constexpr int64_t kMaxBlockWidth = 256;

namespace {
/// Emits the loops over the tiles of one nest. They are flattened into one loop
/// of independent tasks, which any number of threads can divide.
class NestEmitter {
public:
  NestEmitter(Operation *last, const LoopNest &nest, const Schedule &schedule)
      : b(GenericOp(nest.op).getLoc(), last), nest(nest), schedule(schedule),
        tiles(b, nest, schedule), indices(nest.numParallel) {}

  void run() {
    ArrayRef<unsigned> flattened = schedule.order;
    bool keepsInner = countTiles(flattened.drop_back()) >= kEnoughTasks;
    flattened = flattened.drop_back(keepsInner);
    scf::ForOp tasks = enterLoop(countTiles(flattened));
    if (countTiles(flattened) > 1 &&
        ShapedType::getNumElements(nest.extents) >= kMinParallelWork)
      tasks->setAttr(kParallelAttr, b.getUnitAttr());

    // Each thread needs its own, so it goes inside a loop that they share.
    tiles.reserveScratch(
        tasks->hasAttr(kParallelAttr) ? &tasks.getBody()->front() : tasks);

    Value rest = tasks.getInductionVar();
    for (unsigned loop : llvm::reverse(flattened.drop_front())) {
      Value count = arith::ConstantIndexOp::create(b, countTiles(loop));
      indices[loop] = b.createOrFold<arith::RemUIOp>(rest, count);
      rest = b.createOrFold<arith::DivUIOp>(rest, count);
    }
    indices[flattened.front()] = rest;
    if (unsigned inner = schedule.order.back(); keepsInner)
      indices[inner] = enterLoop(countTiles(inner)).getInductionVar();
    emitVariants(0, schedule.tile);
  }

private:
  int64_t countTiles(ArrayRef<unsigned> loops) const {
    int64_t count = 1;
    for (unsigned loop : loops)
      count *= llvm::divideCeilSigned(nest.extents[loop], schedule.tile[loop]);
    return count;
  }

  scf::ForOp enterLoop(int64_t count) {
    Value first = arith::ConstantIndexOp::create(b, 0);
    Value end = arith::ConstantIndexOp::create(b, count);
    auto loop =
        scf::ForOp::create(b, first, end, arith::ConstantIndexOp::create(b, 1));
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
  SmallVector<Value> indices;
};
} // namespace

/// Lets the body of `op` use its scalar operands directly.
static void inlineScalars(GenericOp op) {
  for (OpOperand *operand : op.getDpsInputOperands())
    if (!isa<ShapedType>(operand->get().getType()))
      op.getMatchingBlockArgument(operand).replaceAllUsesWith(operand->get());
}

static void emitLoops(func::FuncOp function, const VectorTarget &target) {
  function.walk([](memref::CopyOp copy) {
    OpBuilder b(copy);
    linalg::makeMemRefCopyOp(b, copy.getLoc(), copy.getSource(),
                             copy.getTarget());
    copy.erase();
  });
  SmallVector<GenericOp> reductions, others;
  function.walk([&](GenericOp op) {
    inlineScalars(op);
    (op.getNumReductionLoops() ? reductions : others).push_back(op);
  });
  // Reductions come first, while the ops that they take in are still there.
  DenseSet<Operation *> erased;
  for (GenericOp op : llvm::concat<GenericOp>(reductions, others)) {
    if (erased.contains(op))
      continue;
    std::optional<LoopNest> nest = LoopNest::match(op);
    if (!nest || nest->blockWidth > kMaxBlockWidth)
      continue;
    Schedule schedule = Schedule::choose(*nest, target);
    NestEmitter(nest->epilogue ? nest->epilogue : op, *nest, schedule).run();
    for (GenericOp done : {nest->fill, op, nest->epilogue}) {
      if (done) {
        erased.insert(done);
        done.erase();
      }
    }
  }
}

namespace {
struct EmitLoops : etymon::impl::EmitLoopsPassBase<EmitLoops> {
  using Base::Base;

  void runOnOperation() override {
    VectorTarget target(vectorBits, vectorRegisters);
    for (auto function : getOperation().getOps<func::FuncOp>())
      emitLoops(function, target);
  }
};
} // namespace
