//===- Compat.h - What differs between versions of MLIR -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROVENANCE_COMPAT_H
#define ETYMON_LIB_PROVENANCE_COMPAT_H

// This library builds on MLIR 21 and later. No other file asks for the version.

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/Config/llvm-config.h"

namespace etymon {

/// The block arguments and results that each forwarded operand may become.
using SuccessorInputs =
    llvm::DenseMap<mlir::OpOperand *, llvm::SmallVector<mlir::Value>>;

/// Covers the operands of `op`, and those of the terminators of its regions.
inline SuccessorInputs getSuccessorInputs(mlir::RegionBranchOpInterface op) {
  SuccessorInputs inputs;
#if LLVM_VERSION_MAJOR >= 22
  op.getSuccessorOperandInputMapping(inputs);
#else
  auto follow = [&](mlir::RegionBranchPoint from, auto getOperands) {
    llvm::SmallVector<mlir::RegionSuccessor> successors;
    op.getSuccessorRegions(from, successors);
    for (mlir::RegionSuccessor to : successors) {
      mlir::OperandRange operands = getOperands(to);
      for (auto [operand, input] :
           llvm::zip(llvm::MutableArrayRef(operands.getBase(), operands.size()),
                     to.getSuccessorInputs()))
        inputs[&operand].push_back(input);
    }
  };
  follow(mlir::RegionBranchPoint::parent(),
         [&](auto to) { return op.getEntrySuccessorOperands(to); });
  for (mlir::Region &region : op->getRegions())
    for (mlir::Block &block : region)
      if (auto exit =
              llvm::dyn_cast_or_null<mlir::RegionBranchTerminatorOpInterface>(
                  block.empty() ? nullptr : &block.back()))
        follow(region, [&](auto to) { return exit.getSuccessorOperands(to); });
#endif
  return inputs;
}

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_COMPAT_H
