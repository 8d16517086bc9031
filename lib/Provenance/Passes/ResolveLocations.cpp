//===- ResolveLocations.cpp - Put locations back for short names ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Passes.h"
#include "etymon/Provenance/ShortLocations.h"

namespace etymon {
#define GEN_PASS_DEF_RESOLVELOCATIONSPASS
#include "etymon/Provenance/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

namespace {
struct ResolveLocations
    : etymon::impl::ResolveLocationsPassBase<ResolveLocations> {
  using Base::Base;

  void runOnOperation() override {
    auto fail = [&](const Twine &message) {
      emitError(UnknownLoc::get(&getContext()), message);
      signalPassFailure();
    };
    if (origins.empty())
      return fail("etymon-resolve-locations needs the option origins=FILE");
    if (failed(verifyLocations(getOperation())))
      return signalPassFailure();
    if (llvm::Error error = resolveLocations(getOperation(), origins))
      fail(toString(std::move(error)));
  }
};
} // namespace
