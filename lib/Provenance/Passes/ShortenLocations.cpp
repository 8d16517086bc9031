//===- ShortenLocations.cpp - Swap locations for short names --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Passes.h"
#include "etymon/Provenance/ShortLocations.h"
#include "etymon/Support/OutputFile.h"

namespace etymon {
#define GEN_PASS_DEF_SHORTENLOCATIONSPASS
#include "etymon/Provenance/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

namespace {
struct ShortenLocations
    : etymon::impl::ShortenLocationsPassBase<ShortenLocations> {
  using Base::Base;

  void runOnOperation() override {
    Operation *op = getOperation();
    auto fail = [&](const Twine &message) {
      emitError(UnknownLoc::get(&getContext()), message);
      signalPassFailure();
    };
    if (origins.empty())
      return fail("etymon-shorten-locations needs the option origins=FILE");
    if (op->getParentOp())
      return fail("etymon-shorten-locations writes one file, so it must run "
                  "on the top-level op");
    // The file might be the one that has what they stand for.
    if (ShortLocations::areIn(op))
      return fail("the locations are short already; resolve them first");
    if (failed(verifyLocations(op)))
      return signalPassFailure();
    if (llvm::Error error = writeFile(origins, [&](raw_ostream &os) {
          ShortLocations::shorten(op).print(os);
          return llvm::Error::success();
        }))
      fail(toString(std::move(error)));
  }
};
} // namespace
