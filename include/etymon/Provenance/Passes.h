//===- Passes.h - Provenance passes ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROVENANCE_PASSES_H
#define ETYMON_PROVENANCE_PASSES_H

#include "etymon/Provenance/Locations.h"
#include "mlir/Pass/Pass.h"

namespace etymon {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "etymon/Provenance/Passes.h.inc"

/// Returns a pass that runs `pass` and keeps the origins that it would drop.
std::unique_ptr<mlir::Pass> createTrackedPass(std::unique_ptr<mlir::Pass> pass);

} // namespace etymon

#endif // ETYMON_PROVENANCE_PASSES_H
