//===- Jit.cpp - Machine code from the LLVM dialect -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Jit/Jit.h"

#include "Debugging.h"
#include "etymon/Runtime/Runtime.h"
#include "etymon/Runtime/Snippets.h"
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

static Error optimize(Module &module, TargetMachine &machine, Jit::Mode mode) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  // On tiled code the standard pipelines would spend most of their time trying
  // to vectorise it again.
  ModulePassManager passes;
  if (mode == Jit::Mode::Scalar)
    passes = builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3);
  else if (Error error = builder.parsePassPipeline(
               passes, "always-inline,function(early-cse,instcombine<no-verify-"
                       "fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),"
                       "simplifycfg),globaldce"))
    return error;
  passes.run(module, modules);
  return Error::success();
}

static Expected<orc::JITTargetMachineBuilder> describeHost() {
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
  return host;
}

Expected<std::string> Jit::compile(mlir::ModuleOp source, Mode mode) {
  // LLVM folds some constants with the host's arithmetic.
  runtime::DefaultFloatMode floatMode;
  auto host = describeHost();
  if (!host)
    return host.takeError();
  std::unique_ptr<TargetMachine> machine;
  if (Error error = host->createTargetMachine().moveInto(machine))
    return error;

  mlir::registerBuiltinDialectTranslation(*source.getContext());
  mlir::registerLLVMDialectTranslation(*source.getContext());
  LLVMContext context;
  std::unique_ptr<Module> module =
      mlir::translateModuleToLLVMIR(source, context, "etymon");
  if (!module)
    return createStringError("cannot translate the program to LLVM IR");
  module->setDataLayout(machine->createDataLayout());
  module->setTargetTriple(machine->getTargetTriple());
  if (Error error = optimize(*module, *machine, mode))
    return error;
  auto object = mode == Mode::Debug ? emitDebuggableObject(*module, *machine)
                                    : orc::SimpleCompiler(*machine)(*module);
  if (!object)
    return object.takeError();
  return (*object)->getBuffer().str();
}

static Error defineRuntime(orc::LLJIT &session) {
  orc::SymbolMap symbols;
  for (const auto &group :
       {runtime::getSymbols(), runtime::getSnippetSymbols()})
    for (auto [name, address] : group)
      symbols[session.mangleAndIntern(name)] = {
          orc::ExecutorAddr::fromPtr(address), JITSymbolFlags::Callable};
  return session.getMainJITDylib().define(
      orc::absoluteSymbols(std::move(symbols)));
}

Expected<std::unique_ptr<Jit>> Jit::load(StringRef object, bool debug) {
  auto host = describeHost();
  if (!host)
    return host.takeError();
  orc::LLJITBuilder builder;
  // The default platform compiles a module for static constructors, which
  // would take longer than all the rest.
  builder.setJITTargetMachineBuilder(*host).setPlatformSetUp(
      orc::setUpInactivePlatform);
  if (debug)
    builder.setObjectLinkingLayerCreator(createAnnouncingLinker);
  auto session = builder.create();
  if (!session)
    return session.takeError();
  if (Error error = defineRuntime(**session))
    return error;
  if (Error error =
          (*session)->addObjectFile(MemoryBuffer::getMemBufferCopy(object)))
    return error;
  return std::unique_ptr<Jit>(new Jit(std::move(*session)));
}

Jit::Jit(std::unique_ptr<orc::LLJIT> session) : session(std::move(session)) {
  this->session->getExecutionSession().setErrorReporter(
      [this](Error error) { problems += toString(std::move(error)); });
}

Jit::~Jit() = default;

Expected<Jit::EntryPoint> Jit::lookup(StringRef name) {
  Expected<orc::ExecutorAddr> address = session->lookup(name);
  if (address)
    return address->toPtr<EntryPoint>();
  std::string message = toString(address.takeError());
  return createStringError("cannot link the code: " +
                           (problems.empty() ? message : problems));
}
