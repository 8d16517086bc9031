//===- EmitDebugInfo.cpp - DWARF scopes from origins ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Stops.h"
#include "etymon/Codegen/Abi.h"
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
    Location base = getPosition(getFrame(function));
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

  void insert(const Stop &stop) {
    Location caller =
        getPosition(getFrame(stop.before->getParentOfType<LLVM::LLVMFuncOp>()));
    for (const Frame &frame : ArrayRef(stop.frames).drop_back())
      caller = CallSiteLoc::get(getPosition(frame), caller);
    const Frame &frame = stop.frames.back();
    DISubprogramAttr function = getScope(frame);
    LLVM::DIScopeAttr scope = function;
    if (stop.repeat)
      scope = LLVM::DILexicalBlockAttr::get(function, function.getFile(),
                                            frame.line, stop.repeat);
    Location position = getPosition(scope, frame, /*column=*/1);
    ImplicitLocOpBuilder at(
        coverLocation(stop.origin.getLoc(), CallSiteLoc::get(position, caller)),
        stop.before);
    // gdb breaks at a line once in each block, and a block needs a variable.
    if (stop.repeat)
      declareRepeat(at, scope, stop.repeat);
    LLVM::InlineAsmOp::create(
        at, TypeRange(), ValueRange(), "nop", /*constraints=*/"",
        /*has_side_effects=*/true, /*is_align_stack=*/false,
        LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
        /*operand_attrs=*/nullptr);
  }

private:
  static Frame getFrame(LLVM::LLVMFuncOp function) {
    return {kGeneratedFile, 0, function.getName(), ""};
  }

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

  static void declareRepeat(ImplicitLocOpBuilder &at, LLVM::DIScopeAttr scope,
                            unsigned repeat) {
    auto type = LLVM::DIBasicTypeAttr::get(at.getContext(),
                                           llvm::dwarf::DW_TAG_base_type, "int",
                                           32, llvm::dwarf::DW_ATE_signed);
    auto variable = LLVM::DILocalVariableAttr::get(
        scope, "repeat", /*file=*/nullptr, /*line=*/0, /*arg=*/0,
        /*alignInBits=*/0, type, LLVM::DIFlags::Artificial);
    LLVM::DbgValueOp::create(
        at, LLVM::ConstantOp::create(at, at.getI32Type(), repeat), variable);
  }

  Location getPosition(const Frame &frame) {
    return getPosition(getScope(frame), frame, /*column=*/0);
  }

  Location getPosition(LLVM::DIScopeAttr scope, const Frame &frame,
                       unsigned column) {
    MLIRContext *context = b.getContext();
    Location position =
        FileLineColLoc::get(context, frame.file, frame.line, column);
    return FusedLoc::get(context, {position}, scope);
  }

  DISubprogramAttr getScope(const Frame &frame) {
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
    return scope;
  }

  Builder b;
  LLVM::DICompileUnitAttr unit;
  /// By file and function.
  DenseMap<std::pair<StringRef, StringRef>, DISubprogramAttr> scopes;
};

struct EmitDebugInfo : etymon::impl::EmitDebugInfoPassBase<EmitDebugInfo> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect>();
  }
  void runOnOperation() override {
    DebugInfoBuilder builder(&getContext());
    for (auto function : getOperation().getOps<LLVM::LLVMFuncOp>())
      if (!function.isExternal())
        builder.describe(function);
    if (!stops)
      return;
    for (const Stop &stop : findStops(getOperation()))
      builder.insert(stop);
    // The entry points only call kernels. Scheduling them would move other
    // lines' instructions in among the stops, and drop their variables.
    for (StringRef name : {kMainSymbol, kPrepareSymbol}) {
      if (auto entry = getOperation().lookupSymbol<LLVM::LLVMFuncOp>(name)) {
        entry.setNoInline(true);
        entry.setOptimizeNone(true);
      }
    }
  }
};
} // namespace
