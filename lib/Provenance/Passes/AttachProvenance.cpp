//===- AttachProvenance.cpp - Give ops their origins ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Torch/FxMeta.h"
#include "Tracking/Actions.h"
#include "etymon/Provenance/History.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Passes.h"
#include "etymon/Support/FieldReader.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace etymon {
#define GEN_PASS_DEF_ATTACHPROVENANCEPASS
#include "etymon/Provenance/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;

/// The pass that is named for what PyTorch did before the graph reached MLIR.
static constexpr StringLiteral kDecomposition = "decomposition";

static LogicalResult attachToOp(Operation *op, FxMetaReader &reader) {
  Attribute meta = op->removeDiscardableAttr("fx.meta");
  if (!meta) {
    if (needsOrigin(op) && !getPrimaryOrigin(op->getLoc()))
      op->setLoc(adoptLocation(op->getLoc()));
    return success();
  }
  llvm::Expected<Origin> origin = reader.read(meta);
  if (!origin)
    return emitError(op->getLoc()) << "malformed fx.meta on '" << op->getName()
                                   << "': " << toString(origin.takeError());
  op->setLoc(origin->getLoc());
  return success();
}

/// Attaches origins under `scope`, which is a function or the pass's root.
static LogicalResult attachInScope(Operation *scope) {
  FieldReader attrs(scope->getAttrDictionary());
  FxMetaReader reader(attrs.getString("sym_name").value_or(""),
                      attrs.getStrings("fx.libraries"));
  auto takeNodes = [&](StringRef key) {
    SmallVector<Origin> origins;
    for (Attribute meta : attrs.getArray(key)) {
      if (llvm::Expected<Origin> origin = reader.read(meta))
        origins.push_back(*origin);
      else
        attrs.fail("in " + key + ", " + toString(origin.takeError()));
    }
    scope->removeDiscardableAttr(key);
    return origins;
  };
  SmallVector<DeadOrigin> removed;
  for (Origin origin : takeNodes("fx.removed"))
    removed.push_back({origin, kDecomposition});
  SmallVector<Move> elided;
  for (Origin origin : takeNodes("fx.elided"))
    elided.push_back(
        {origin, std::nullopt, MoveKind::Folded, "", kDecomposition, ""});
  if (llvm::Error error = attrs.takeError())
    return emitError(scope->getLoc())
           << "malformed FX metadata: " << toString(std::move(error));
  addDeadOrigins(scope, removed);
  addHistory(scope, elided);
  scope->removeDiscardableAttr("fx.libraries");

  bool ok = true;
  scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != scope && isa<FunctionOpInterface>(op)) {
      ok &= succeeded(attachInScope(op));
      return WalkResult::skip();
    }
    ok &= succeeded(attachToOp(op, reader));
    return WalkResult::advance();
  });
  return success(ok);
}

namespace {
struct AttachProvenance
    : etymon::impl::AttachProvenancePassBase<AttachProvenance> {
  void getDependentDialects(DialectRegistry &registry) const override {
    observeActionsOf(registry);
  }

  void runOnOperation() override {
    if (failed(verifyLocations(getOperation())) ||
        failed(attachInScope(getOperation())))
      signalPassFailure();
  }
};
} // namespace
