//===- Conform.cpp - The last steps to valid TOSA -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Conversion/Passes.h"
#include "etymon/Dialect/Tosa/Conformance.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"

namespace etymon {
#define GEN_PASS_DEF_ISOLATEREGIONSPASS
#define GEN_PASS_DEF_VALIDATETOSAPASS
#include "etymon/Conversion/Passes.h.inc"
} // namespace etymon

using namespace etymon;

namespace {
struct IsolateRegions : impl::IsolateRegionsPassBase<IsolateRegions> {
  void runOnOperation() override {
    isolateRegions(getOperation());
    eraseUnusedOps(getOperation());
  }
};

struct ValidateTosa : impl::ValidateTosaPassBase<ValidateTosa> {
  void runOnOperation() override {
    if (failed(validateStrictly(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
