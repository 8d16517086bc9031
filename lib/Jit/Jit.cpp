//===- Jit.cpp - Machine code from the LLVM dialect -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Jit/Jit.h"

#include "Debugging.h"
#include "etymon/Runtime/Runtime.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;
using namespace etymon;

static Error optimize(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  // Tiling and vectorisation are done, and the standard pipelines would spend
  // most of their time trying them again.
  ModulePassManager passes;
  if (Error error = builder.parsePassPipeline(
          passes, "always-inline,function(early-cse,instcombine<no-verify-"
                  "fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),"
                  "simplifycfg),globaldce"))
    return error;
  passes.run(module, modules);
  return Error::success();
}

static Expected<std::unique_ptr<MemoryBuffer>>
compileObject(mlir::ModuleOp source, TargetMachine &machine, bool debug) {
  mlir::registerBuiltinDialectTranslation(*source.getContext());
  mlir::registerLLVMDialectTranslation(*source.getContext());
  LLVMContext context;
  std::unique_ptr<Module> module =
      mlir::translateModuleToLLVMIR(source, context, "etymon");
  if (!module)
    return createStringError("cannot translate the program to LLVM IR");
  module->setDataLayout(machine.createDataLayout());
  module->setTargetTriple(machine.getTargetTriple());
  if (Error error = optimize(*module, machine))
    return error;
  return debug ? emitDebuggableObject(*module, machine)
               : orc::SimpleCompiler(machine)(*module);
}

static Error defineRuntime(orc::LLJIT &session) {
  orc::SymbolMap symbols;
  for (auto [name, address] : runtime::getSymbols())
    symbols[session.mangleAndIntern(name)] = {
        orc::ExecutorAddr::fromPtr(address), JITSymbolFlags::Callable};
  return session.getMainJITDylib().define(
      orc::absoluteSymbols(std::move(symbols)));
}

Expected<std::unique_ptr<Jit>> Jit::compile(mlir::ModuleOp module, bool debug) {
  static const bool noTarget = InitializeNativeTarget() ||
                               InitializeNativeTargetAsmPrinter() ||
                               InitializeNativeTargetAsmParser();
  if (noTarget)
    return createStringError("this LLVM cannot generate code for the host");

  auto host = orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  host->setRelocationModel(Reloc::PIC_).setCodeModel(CodeModel::Small);
  // Only operations that ask for it are fused, as TOSA rounds after each op.
  host->getOptions().AllowFPOpFusion = FPOpFusion::Standard;
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();
  auto object = compileObject(module, **machine, debug);
  if (!object)
    return object.takeError();

  orc::LLJITBuilder builder;
  builder.setJITTargetMachineBuilder(*host);
  if (debug)
    builder.setObjectLinkingLayerCreator(createAnnouncingLinker);
  auto session = builder.create();
  if (!session)
    return session.takeError();
  if (Error error = defineRuntime(**session))
    return error;
  if (Error error = (*session)->addObjectFile(std::move(*object)))
    return error;
  return std::unique_ptr<Jit>(new Jit(std::move(*session)));
}

Jit::Jit(std::unique_ptr<orc::LLJIT> session) : session(std::move(session)) {}

Jit::~Jit() = default;

Expected<Jit::EntryPoint> Jit::lookup(StringRef name) {
  Expected<orc::ExecutorAddr> address = session->lookup(name);
  if (!address)
    return address.takeError();
  return address->toPtr<EntryPoint>();
}
