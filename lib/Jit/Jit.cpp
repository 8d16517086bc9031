//===- Jit.cpp - Machine code from the LLVM dialect -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Jit/Jit.h"

#include "Debugging.h"
#include "etymon/Runtime/Processors.h"
#include "etymon/Runtime/Runtime.h"
#include "etymon/Runtime/Snippets.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/Transforms/Utils/SplitModule.h"

using namespace llvm;
using namespace etymon;

static constexpr StringLiteral kInlining = "always-inline,globaldce";
/// On tiled code the standard pipelines would spend most of their time trying
/// to vectorise it again.
static constexpr StringLiteral kCleanup =
    "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),simplifycfg)";

static Error optimize(Module &module, TargetMachine &machine,
                      StringRef pipeline) {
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

  ModulePassManager passes;
  if (Error error = builder.parsePassPipeline(passes, pipeline))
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

using Object = std::unique_ptr<MemoryBuffer>;

static Expected<std::string> archive(MutableArrayRef<Object> objects) {
  std::vector<NewArchiveMember> members;
  for (const Object &object : objects)
    members.emplace_back(MemoryBufferRef(object->getBuffer(), "part.o"));
  auto buffer = writeArchiveToBuffer(members, SymtabWritingMode::NoSymtab,
                                     object::Archive::K_GNU,
                                     /*Deterministic=*/true, /*Thin=*/false);
  if (!buffer)
    return buffer.takeError();
  return (*buffer)->getBuffer().str();
}

/// A context serves one thread, so each part gets its own, by way of bitcode.
static Expected<Object> emitPart(StringRef bitcode,
                                 orc::JITTargetMachineBuilder host) {
  LLVMContext context;
  auto part = parseBitcodeFile(MemoryBufferRef(bitcode, "part"), context);
  if (!part)
    return part.takeError();
  auto machine = host.createTargetMachine();
  if (!machine)
    return machine.takeError();
  if (Error error = optimize(**part, **machine, kCleanup))
    return error;
  return orc::SimpleCompiler(**machine)(**part);
}

/// Choosing instructions is most of a first call, so threads share it.
static Expected<std::string>
emitInParts(Module &module, unsigned count,
            const orc::JITTargetMachineBuilder &host) {
  // The parts may be loaded far from each other.
  for (GlobalValue &value : module.global_values()) {
    if (value.hasLocalLinkage()) {
      value.setLinkage(GlobalValue::ExternalLinkage);
      value.setDSOLocal(false);
    }
  }
  std::vector<Object> objects(count);
  std::vector<std::string> problems(count);
  DefaultThreadPool threads(hardware_concurrency(count));
  size_t started = 0;
  auto start = [&](std::unique_ptr<Module> part) {
    std::string bitcode;
    raw_string_ostream stream(bitcode);
    WriteBitcodeToFile(*part, stream);
    threads.async([&, index = started++, bitcode = std::move(bitcode)] {
      problems[index] =
          toString(emitPart(bitcode, host).moveInto(objects[index]));
    });
  };
  SplitModule(module, count, start, /*PreserveLocals=*/false,
              /*RoundRobin=*/true);
  threads.wait();
  for (const std::string &problem : problems)
    if (!problem.empty())
      return createStringError(problem);
  return archive(objects);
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
  if (Error error = optimize(*module, *machine,
                             mode == Mode::Scalar ? "default<O3>" : kInlining))
    return error;
  constexpr unsigned kMostParts = 4, kInstructionsInPart = 3000;
  unsigned parts =
      std::min({kMostParts, unsigned(runtime::getDefaultThreadCount()),
                module->getInstructionCount() / kInstructionsInPart});
  if (mode == Mode::Tiled && parts > 1)
    return emitInParts(*module, parts, *host);
  if (mode != Mode::Scalar)
    if (Error error = optimize(*module, *machine, kCleanup))
      return error;
  auto object = mode == Mode::Debug ? emitDebuggableObject(*module, *machine)
                                    : orc::SimpleCompiler(*machine)(*module);
  if (!object)
    return object.takeError();
  return archive(*object);
}

static Error addObjects(orc::LLJIT &session, StringRef code) {
  Error error = Error::success();
  object::Archive objects(MemoryBufferRef(code, "code"), error);
  if (error)
    return error;
  for (const object::Archive::Child &member : objects.children(error)) {
    Expected<StringRef> object = member.getBuffer();
    if (Error inner = object ? session.addObjectFile(
                                   MemoryBuffer::getMemBufferCopy(*object))
                             : object.takeError())
      return joinErrors(std::move(error), std::move(inner));
  }
  return error;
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

Expected<std::unique_ptr<Jit>> Jit::load(StringRef code, bool debug) {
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
  if (Error error = addObjects(**session, code))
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
