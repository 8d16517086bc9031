//===- GuardVectors.cpp - Assert that vectors stay in their memref --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Snippet/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace etymon {
#define GEN_PASS_DEF_GUARDVECTORSPASS
#include "etymon/Snippet/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace mlir::arith;
using namespace etymon;

/// The lanes lie side by side along the last axis, unless they have `offsets`,
/// which count through the whole memref. With 0 lanes, only the start counts.
template <typename Op>
static void guard(Op op, int64_t lanes, Value mask, Value offsets,
                  ValueRange indices) {
  auto type = dyn_cast<MemRefType>(op.getBase().getType());
  if (!type || isa<VectorType>(type.getElementType()) || indices.empty())
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto isBelow = [&](Value index, Value size) -> Value {
    return CmpIOp::create(b, CmpIPredicate::ult, index, size);
  };
  Value start = ConstantIndexOp::create(b, 0);
  Value limit = ConstantIndexOp::create(b, 1);
  for (auto [axis, index] : llvm::enumerate(indices)) {
    Value size = memref::DimOp::create(b, op.getBase(), int64_t(axis));
    if (offsets || axis + 1 == indices.size()) {
      start = AddIOp::create(b, MulIOp::create(b, start, size), index);
      limit = MulIOp::create(b, limit, size);
    } else {
      cf::AssertOp::create(b, isBelow(index, size), kIndexMessage);
    }
  }
  if (!lanes) {
    Value zero = ConstantIndexOp::create(b, 0);
    cf::AssertOp::create(b, CmpIOp::create(b, CmpIPredicate::sge, start, zero),
                         kIndexMessage);
    return;
  }

  auto flat = VectorType::get(lanes, b.getIndexType());
  auto flatten = [&](Value value) -> Value {
    return vector::ShapeCastOp::create(
        b, flat.clone(getElementTypeOrSelf(value)), value);
  };
  offsets = offsets ? flatten(offsets) : vector::StepOp::create(b, flat);
  if (offsets.getType() != flat)
    offsets = IndexCastOp::create(b, flat, offsets);
  Value fits = isBelow(
      AddIOp::create(b, offsets, vector::BroadcastOp::create(b, flat, start)),
      vector::BroadcastOp::create(b, flat, limit));
  if (mask)
    fits = CmpIOp::create(b, CmpIPredicate::uge, fits, flatten(mask));
  cf::AssertOp::create(
      b, vector::ReductionOp::create(b, vector::CombiningKind::AND, fits),
      kIndexMessage);
}

static void guardAccess(Operation *access) {
  using namespace mlir::vector;
  TypeSwitch<Operation *>(access)
      .Case<LoadOp, StoreOp>([](auto op) {
        guard(op, op.getVectorType().getNumElements(), {}, {}, op.getIndices());
      })
      .Case<MaskedLoadOp, MaskedStoreOp>([](auto op) {
        guard(op, op.getVectorType().getNumElements(), op.getMask(), {},
              op.getIndices());
      })
      .Case<GatherOp, ScatterOp>([](auto op) {
        guard(op, op.getVectorType().getNumElements(), op.getMask(),
              op.getIndices(), op.getOffsets());
      })
      .Case<TransferReadOp, TransferWriteOp>([](auto op) {
        // Without `in_bounds`, the op leaves out the lanes beyond the end.
        bool isExact =
            !op.hasOutOfBoundsDim() && op.getPermutationMap().isMinorIdentity();
        if (op.getTransferRank() <= 1)
          guard(op, isExact ? op.getVectorType().getNumElements() : 0,
                op.getMask(), {}, op.getIndices());
      });
}

namespace {
struct GuardVectors : etymon::impl::GuardVectorsPassBase<GuardVectors> {
  void runOnOperation() override { getOperation()->walk(guardAccess); }
};
} // namespace
