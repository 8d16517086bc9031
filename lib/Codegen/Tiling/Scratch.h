//===- Scratch.h - Buffers that one thread works in -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CODEGEN_TILING_SCRATCH_H
#define ETYMON_LIB_CODEGEN_TILING_SCRATCH_H

#include "etymon/Codegen/Abi.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace etymon {

/// Below this many iterations, waking a thread costs more than it saves.
constexpr int64_t kMinParallelWork = 1 << 15;

/// Returns the loop that threads share around `op`, or `op` if it is one.
inline mlir::scf::ForOp findSharedLoop(mlir::Operation *op) {
  while (op && !op->hasAttr(kParallelAttr))
    op = op->getParentOp();
  return llvm::dyn_cast_if_present<mlir::scf::ForOp>(op);
}

/// Returns the op before which a buffer for `op` is allocated. Each thread
/// needs its own, so that is at the start of a shared loop, and else outside
/// all.
inline mlir::Operation *findScratchPlace(mlir::Operation *op) {
  if (mlir::scf::ForOp loop = findSharedLoop(op))
    return &loop.getBody()->front();
  while (llvm::isa<mlir::scf::SCFDialect>(op->getParentOp()->getDialect()))
    op = op->getParentOp();
  return op;
}

/// Allocates `count` elements for the use of `op`.
inline mlir::Value allocateScratch(mlir::Operation *op, int64_t count,
                                   mlir::Type type) {
  mlir::OpBuilder b(findScratchPlace(op));
  return mlir::memref::AllocaOp::create(b, op->getLoc(),
                                        mlir::MemRefType::get({count}, type),
                                        b.getI64IntegerAttr(kBufferAlignment));
}

} // namespace etymon

#endif // ETYMON_LIB_CODEGEN_TILING_SCRATCH_H
