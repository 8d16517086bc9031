//===- EmitDebugInfo.cpp - DWARF scopes from origins ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Codegen/Passes.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/BinaryFormat/Dwarf.h"

namespace etymon {
#define GEN_PASS_DEF_EMITDEBUGINFOPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using LLVM::DISubprogramAttr;

/// The file of code that no line of the model made.
static constexpr StringLiteral kGeneratedFile = "<etymon>";

namespace {
class DebugInfoBuilder {
public:
  explicit DebugInfoBuilder(MLIRContext *context)
      : b(context),
        unit(LLVM::DICompileUnitAttr::get(
            DistinctAttr::create(b.getUnitAttr()), llvm::dwarf::DW_LANG_C,
            LLVM::DIFileAttr::get(context, kGeneratedFile, ""),
            b.getStringAttr("Etymon"), /*isOptimized=*/true,
            LLVM::DIEmissionKind::Full)) {}

  void describe(LLVM::LLVMFuncOp function) {
    Location base = getPosition({kGeneratedFile, 0, function.getName(), ""});
    DenseMap<Location, LocationAttr> described;
    function.walk([&](Operation *op) {
      if (op == function)
        return;
      LocationAttr &loc = described[op->getLoc()];
      if (!loc)
        loc = describe(op->getLoc(), base);
      op->setLoc(loc);
    });
    // The translation finds a function's scope by walking its location.
    function->setLoc(coverLocation(function.getLoc(), base));
  }

private:
  /// The frames of the primary origin, as if inlined into the function.
  Location describe(Location loc, Location base) {
    std::optional<Origin> origin = getPrimaryOrigin(loc);
    if (!origin)
      return base;
    Location chain = base;
    for (const Frame &frame : origin->getInfo().frames)
      chain = CallSiteLoc::get(getPosition(frame), chain);
    return coverLocation(loc, chain);
  }

  Location getPosition(const Frame &frame) {
    MLIRContext *context = b.getContext();
    DISubprogramAttr &scope = scopes[{frame.file, frame.function}];
    if (!scope) {
      auto file = LLVM::DIFileAttr::get(context, frame.file, "");
      StringAttr name =
          b.getStringAttr(frame.function.empty() ? "?" : frame.function);
      scope = DISubprogramAttr::get(
          context, DistinctAttr::create(b.getUnitAttr()), unit, file, name,
          /*linkageName=*/StringAttr(), file, /*line=*/0, /*scopeLine=*/0,
          LLVM::DISubprogramFlags::Definition |
              LLVM::DISubprogramFlags::Optimized,
          LLVM::DISubroutineTypeAttr::get(context, {}), /*retainedNodes=*/{},
          /*annotations=*/{});
    }
    Location position = FileLineColLoc::get(context, frame.file, frame.line, 0);
    return FusedLoc::get(context, {position}, scope);
  }

  Builder b;
  LLVM::DICompileUnitAttr unit;
  /// By file and function.
  DenseMap<std::pair<StringRef, StringRef>, DISubprogramAttr> scopes;
};

struct EmitDebugInfo : etymon::impl::EmitDebugInfoPassBase<EmitDebugInfo> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect>();
  }
  void runOnOperation() override {
    DebugInfoBuilder builder(&getContext());
    for (auto function : getOperation().getOps<LLVM::LLVMFuncOp>())
      if (!function.isExternal())
        builder.describe(function);
  }
};
} // namespace
