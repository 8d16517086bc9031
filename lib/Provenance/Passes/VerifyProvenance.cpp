//===- VerifyProvenance.cpp - Require an origin on each op ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Passes.h"

namespace etymon {
#define GEN_PASS_DEF_VERIFYPROVENANCEPASS
#include "etymon/Provenance/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

namespace {
struct VerifyProvenance
    : etymon::impl::VerifyProvenancePassBase<VerifyProvenance> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (failed(verifyLocations(getOperation())))
      return signalPassFailure();
    int64_t index = 0;
    getOperation()->walk([&](Operation *op) {
      if (needsOrigin(op) && !getPrimaryOrigin(op->getLoc())) {
        emitError(op->getLoc())
            << "op " << index << " ('" << op->getName() << "') has no origin";
        signalPassFailure();
      }
      ++index;
    });
  }
};
} // namespace
