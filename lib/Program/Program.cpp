//===- Program.cpp - A model as TOSA, with origins ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Program/Program.h"

#include "Buffer.h"
#include "Executable.h"
#include "Reader.h"
#include "WeightStore.h"
#include "etymon/Dialect/Aten/Aten.h"
#include "etymon/Pipelines/Pipelines.h"
#include "etymon/Program/Diagnostics.h"
#include "etymon/Provenance/Dumps/Scanner.h"
#include "etymon/Provenance/Passes.h"
#include "etymon/Provenance/ShortLocations.h"
#include "etymon/Runtime/Processors.h"
#include "etymon/Runtime/Runtime.h"
#include "etymon/Support/Bytecode.h"
#include "etymon/Support/Dtypes.h"
#include "etymon/Support/OutputFile.h"
#include "etymon/Target/DebugJson.h"
#include "etymon/Target/TosaFlatbuffer.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;
using namespace etymon;
using llvm::Error;
using llvm::Expected;

static Error runPasses(ModuleOp module,
                       function_ref<void(OpPassManager &)> build) {
  // Folders compute with the host's arithmetic.
  runtime::DefaultFloatMode floatMode;
  PassManager pm(module->getName());
  build(pm);
  return collectErrors(*module.getContext(), [&] { return pm.run(module); });
}

Program::Program(bool debug) : options{debug, /*debugInfo=*/debug} {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

Program::~Program() = default;

Expected<std::unique_ptr<Program>>
Program::parse(StringRef text, ArrayRef<Weight> weights, bool debug) {
  std::unique_ptr<Program> self(new Program(debug));
  auto module = readModule(
      self->context, llvm::MemoryBuffer::getMemBufferCopy(text, "<graph>"));
  if (!module)
    return module.takeError();
  if (Error error =
          WeightStore::copy(self->context, weights).moveInto(self->store))
    return error;
  if (Error error = self->adopt(std::move(*module)))
    return error;
  return self;
}

/// Resolves the short locations of the module that was read from `path`.
static Error resolveShortLocations(ModuleOp module, StringRef path,
                                   StringRef origins) {
  if (!origins.empty())
    return resolveLocations(module, origins);
  std::string beside = ShortLocations::getPathBeside(path);
  if (!llvm::sys::fs::exists(beside) || !ShortLocations::areIn(module))
    return Error::success();
  return resolveLocations(module, beside);
}

Error Program::readMlir(StringRef path,
                        std::unique_ptr<llvm::MemoryBuffer> buffer,
                        const LoadOptions &loading) {
  if (!loading.debugJson.empty())
    return llvm::createStringError("a debug.json goes with a .tosa file only");
  OwningOpRef<ModuleOp> module;
  if (Error error = readModule(context, std::move(buffer),
                               {store.get(), &obstacle, loading.listsAnyOp})
                        .moveInto(module))
    return error;
  if (!obstacle.empty() && !loading.listsAnyOp)
    warnings.push_back(obstacle);
  if (Error error = resolveShortLocations(*module, path, loading.origins))
    return error;
  if (ShortLocations::areIn(*module))
    warnings.push_back("the locations in '" + path.str() +
                       "' are short, and the file of their origins is not "
                       "beside it; name it with --origins");
  if (Error error = adopt(std::move(module)))
    return error;
  if (!loading.listsAnyOp)
    return Error::success();

  SmallString<128> absolute = path;
  if (!llvm::sys::fs::make_absolute(absolute))
    scannedPath = absolute.str();
  DenseSet<Operation *> listed(llvm::from_range, ops);
  tosa->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (needsOrigin(op) && !listed.contains(op))
      ops.push_back(op);
  });
  return Error::success();
}

Error Program::read(StringRef path, const LoadOptions &loading) {
  std::unique_ptr<llvm::MemoryBuffer> buffer, events;
  if (Error error = readFile(path, &store).moveInto(buffer))
    return error;
  if (!path.ends_with_insensitive(".tosa") &&
      buffer->getBuffer().substr(4, 4) != "TOSA")
    return readMlir(path, std::move(buffer), loading);
  if (!loading.origins.empty())
    return llvm::createStringError("a .tosa file has no short locations");

  StringRef debugJson = loading.debugJson;
  std::optional<llvm::MemoryBufferRef> eventsRef;
  if (!debugJson.empty()) {
    if (Error error = readFile(debugJson).moveInto(events))
      return llvm::createFileError(debugJson, std::move(error));
    eventsRef = *events;
  }
  OwningOpRef<ModuleOp> module;
  auto import = [&] {
    module = importTosa(&context, *buffer, eventsRef);
    return success(!!module);
  };
  if (Error error = collectErrors(context, import, &warnings))
    return error;
  return adopt(std::move(module));
}

Expected<std::unique_ptr<Program>> Program::load(StringRef path,
                                                 const LoadOptions &options) {
  std::unique_ptr<Program> self(new Program(options.debug));
  self->options.entry = options.entry;
  Error error = self->read(path, options);
  if (!error) {
    if (!self->store)
      self->store = WeightStore::adopt(self->context);
    return self;
  }
  if (error.isA<UnsupportedError>())
    return error;
  return llvm::createStringError("cannot load '" + path +
                                 "': " + toString(std::move(error)));
}

Error Program::adopt(OwningOpRef<ModuleOp> module) {
  auto mayBeFunction = [](Operation *op) {
    return isa<FunctionOpInterface>(op) || !op->isRegistered()
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (!module->walk(mayBeFunction).wasInterrupted())
    return llvm::createStringError("it holds no function");
  if (Error error = checkWeights(*module, /*requireData=*/false))
    return error;
  bool isAten = false;
  module->walk([&](Operation *op) {
    isAten |= isa<aten::OperatorOp, aten::ParameterOp>(op) ||
              op->hasAttr("fx.libraries");
  });
  if (isAten)
    aten = module->clone();
  tosa = std::move(module);
  if (Error error = runPasses(*tosa, [&](OpPassManager &pm) {
        if (isAten)
          buildCapturePipeline(pm);
        else
          pm.addPass(createAttachProvenancePass());
      }))
    return error;

  ops = getTosaOps(*tosa);
  dead = Records(*tosa).dead;
  if (!obstacle.empty())
    return Error::success();
  func::FuncOp entry;
  Error missing = collectErrors(context, [&] {
    entry = findEntry(*tosa, options.entry).value_or(nullptr);
    return success(!!entry);
  });
  if (missing && !options.entry.empty())
    return missing;
  // A module without an entry can still be queried.
  consumeError(std::move(missing));
  return entry ? Signature::read(entry).moveInto(signature) : Error::success();
}

std::vector<size_t> Program::find(const OriginQuery &query) const {
  DenseMap<Location, bool> verdicts;
  auto matches = [&](Origin origin) {
    auto [verdict, isNew] = verdicts.try_emplace(origin.getLoc());
    if (isNew)
      verdict->second = query.matches(origin.getInfo());
    return verdict->second;
  };
  std::vector<size_t> found;
  for (auto [index, op] : llvm::enumerate(ops))
    if (query.admits(op) && llvm::any_of(getOrigins(op->getLoc()), matches))
      found.push_back(index);
  return found;
}

std::vector<Account> Program::explain(const OriginQuery &query) const {
  return explainQuery(tosa.get(), ops, query);
}

Error Program::explainMiss(const OriginQuery &query) const {
  SmallVector<Origin> carried;
  for (const Account &account : explain(OriginQuery()))
    if (!account.ops.empty() || !account.otherOps.empty())
      carried.push_back(account.origin);
  return query.explainMiss(carried);
}

std::optional<size_t> Program::findInFile(const OriginQuery &query) const {
  for (auto [index, op] : llvm::enumerate(ops))
    if (auto line = op->getAttrOfType<IntegerAttr>(kScannedLine);
        line && !obstacle.empty() &&
        query.isOnlyLine(scannedPath, line.getInt()))
      return index;
  return std::nullopt;
}

Expected<std::vector<Account>> Program::explain(int64_t index) const {
  if (index < 0 || size_t(index) >= ops.size())
    return llvm::createStringError("there is no op " + Twine(index));
  return explainOp(tosa.get(), ops, index);
}

Error Program::checkWhole() const {
  return obstacle.empty() ? Error::success()
                          : llvm::make_error<UnsupportedError>(obstacle);
}

Expected<const Signature &> Program::getSignature() const {
  if (Error error = checkWhole())
    return error;
  if (signature && !signature->obstacle.empty())
    return llvm::make_error<UnsupportedError>(signature->obstacle);
  if (!signature)
    return llvm::createStringError(
        "the program has no entry function: one named 'main', exactly one "
        "public one, or one that is named as the entry when it is loaded");
  return *signature;
}

static Expected<OwningOpRef<ModuleOp>>
lowerCopy(ModuleOp tosa, void (*build)(OpPassManager &, const CodegenOptions &),
          CodegenOptions options) {
  OwningOpRef<ModuleOp> module = tosa.clone();
  Error error =
      runPasses(*module, [&](OpPassManager &pm) { build(pm, options); });
  if (!error)
    return module;
  if (options.debug || error.isA<UnsupportedError>())
    return error;
  // An error in a shared kernel has no place. Unshared, it has the op's.
  options.debug = true;
  Expected<OwningOpRef<ModuleOp>> again = lowerCopy(tosa, build, options);
  if (again)
    return error;
  consumeError(std::move(error));
  return again;
}

Expected<std::string> Program::print(Stage stage, bool weights) {
  std::lock_guard lock(mutex);
  if (Error error = checkWhole())
    return error;
  ModuleOp module = stage == Stage::Aten ? aten.get() : tosa.get();
  if (!module)
    return llvm::createStringError(
        "the program was loaded as TOSA, so it has no aten stage");
  OwningOpRef<ModuleOp> lowered;
  if (stage > Stage::Tosa) {
    auto build =
        stage == Stage::Linalg ? buildKernelPipeline : buildCodegenPipeline;
    if (Error error = lowerCopy(*tosa, build, options).moveInto(lowered))
      return error;
    module = *lowered;
  }
  OpPrintingFlags flags;
  if (!weights || lowered)
    flags.elideLargeResourceString(0);
  std::string text;
  llvm::raw_string_ostream os(text);
  module->print(os, flags.enableDebugInfo());
  return text;
}

Expected<std::vector<ListingRow>> Program::list(bool atenStage) {
  std::lock_guard lock(mutex);
  if (!atenStage)
    return listModule(*tosa, ops);
  if (!aten)
    return std::vector<ListingRow>();
  OwningOpRef<ModuleOp> module = aten->clone();
  if (Error error = runPasses(*module, [](OpPassManager &pm) {
        pm.addPass(createAttachProvenancePass());
      }))
    return error;
  return listModule(*module, {});
}

std::string Program::getDebugJson() {
  std::string text;
  llvm::raw_string_ostream os(text);
  writeDebugJson(*tosa, os);
  return text;
}

Error Program::saveDebugJson(StringRef path) {
  return writeFile(path, [&](raw_ostream &os) {
    writeDebugJson(*tosa, os);
    return Error::success();
  });
}

Error Program::save(StringRef path, const SaveOptions &saving) {
  std::lock_guard lock(mutex);
  if (Error error = checkWhole())
    return error;
  auto write = [&](ModuleOp module, raw_ostream &os) {
    return collectErrors(context, [&] {
      if (saving.bytecode)
        return writeBytecode(module, os);
      module->print(os, OpPrintingFlags().enableDebugInfo().printGenericOpForm(
                            saving.generic));
      return success();
    });
  };
  if (!saving.shortLocations)
    return writeFile(path, [&](raw_ostream &os) { return write(*tosa, os); });

  if (ShortLocations::areIn(*tosa))
    return llvm::createStringError("the locations are short already, and "
                                   "their origins were not loaded");
  OwningOpRef<ModuleOp> module = tosa->clone();
  std::string bytes, table;
  llvm::raw_string_ostream bytesStream(bytes), tableStream(table);
  ShortLocations::shorten(*module).print(tableStream);
  if (Error error = write(*module, bytesStream))
    return error;
  return writeFiles(
      {{path, bytes}, {ShortLocations::getPathBeside(path), table}});
}

Expected<std::vector<std::string>>
Program::saveFlatbuffer(StringRef path, StringRef debugJson, bool narrowInt64) {
  std::lock_guard lock(mutex);
  if (Error error = checkWhole())
    return error;
  if (Error error = checkWeights(*tosa, /*requireData=*/true))
    return error;
  std::string bytes, events;
  llvm::raw_string_ostream bytesStream(bytes), eventsStream(events);
  TosaExportOptions exporting = {debugJson.empty() ? nullptr : &eventsStream,
                                 narrowInt64};
  std::vector<std::string> doubts;
  if (Error error = collectErrors(
          context, [&] { return exportTosa(*tosa, bytesStream, exporting); },
          &doubts))
    return error;
  SmallVector<FileBytes, 2> files = {{path, bytes}};
  if (!debugJson.empty())
    files.push_back({debugJson, events});
  if (Error error = writeFiles(files))
    return error;
  return doubts;
}

void Program::tileFor(unsigned vectorBits, unsigned vectorRegisters) {
  std::lock_guard lock(mutex);
  options.vectorBits = vectorBits;
  options.vectorRegisters = vectorRegisters;
}

/// These passes are half of a first call. So threads share the kernels, and the
/// IR is verified only as linalg and at the end.
static Error lowerBodies(ModuleOp module, const CodegenOptions &options) {
  runtime::DefaultFloatMode floatMode;
  MLIRContext &context = *module.getContext();
  constexpr int kMostThreads = 4;
  int count = std::min(kMostThreads, runtime::getDefaultThreadCount());
  llvm::DefaultThreadPool threads(llvm::hardware_concurrency(count));
  if (count > 1)
    context.setThreadPool(threads);
  llvm::scope_exit restore([&] { context.disableMultithreading(); });
  return collectErrors(context, [&] {
    return success(llvm::all_of(
        std::array{buildLinalgPipeline, buildBodyPipeline}, [&](auto build) {
          PassManager pm(module->getName());
          pm.enableVerifier(false);
          build(pm, options);
          return succeeded(pm.run(module)) && succeeded(verify(module));
        }));
  });
}

Error Program::compile(const cache::Options &caching) {
  std::lock_guard lock(mutex);
  if (executable)
    return Error::success();
  if (Error error = checkWhole())
    return error;
  if (Error error = checkWeights(*tosa, /*requireData=*/true))
    return error;
  Expected<OwningOpRef<ModuleOp>> module =
      lowerCopy(*tosa, buildCallPipeline, options);
  if (!module)
    return module.takeError();
  auto lower = [&]() -> Error {
    Error error = lowerBodies(**module, options);
    if (!error)
      return error;
    // A run from the start finds the place of an error in a shared kernel.
    Error placed = lowerCopy(*tosa, buildCodegenPipeline, options).takeError();
    if (!placed)
      return error;
    consumeError(std::move(error));
    return placed;
  };
  return Executable::create(**module, options, caching, lower, store.get())
      .moveInto(executable);
}

static std::string formatShape(ArrayRef<int64_t> shape) {
  auto sizes = llvm::map_range(shape, llvm::itostr);
  return "[" + llvm::join(sizes, ", ") + "]";
}

static Error checkTensors(StringRef role, ArrayRef<TensorSpec> specs,
                          ArrayRef<TensorView> tensors) {
  if (specs.size() != tensors.size())
    return llvm::createStringError("expected " + Twine(specs.size()) + " " +
                                   role + (specs.size() == 1 ? "" : "s") +
                                   ", but got " + Twine(tensors.size()));
  for (auto [spec, tensor] : llvm::zip(specs, tensors)) {
    if (spec.dtype != tensor.dtype)
      return llvm::createStringError(role + " '" + spec.name +
                                     "' must have dtype " + spec.dtype +
                                     ", but has " + tensor.dtype);
    if (spec.shape != tensor.shape)
      return llvm::createStringError(
          role + " '" + spec.name + "' must have shape " +
          formatShape(spec.shape) + ", but has " + formatShape(tensor.shape) +
          "; a program's shapes are fixed when it is captured");
  }
  return Error::success();
}

/// An i4 is passed in a byte, and an i48 in eight.
static Error checkRange(const TensorSpec &spec, const TensorView &input) {
  if (!spec.bits)
    return Error::success();
  for (int64_t at : llvm::seq(ShapedType::getNumElements(input.shape))) {
    int64_t value = spec.bits < 8
                        ? static_cast<const int8_t *>(input.data)[at]
                        : static_cast<const int64_t *>(input.data)[at];
    if (!llvm::isIntN(spec.bits, value))
      return llvm::createStringError("input '" + spec.name + "' is of i" +
                                     Twine(spec.bits) + ", but holds " +
                                     Twine(value));
  }
  return Error::success();
}

Error Program::run(ArrayRef<TensorView> inputs, ArrayRef<TensorView> outputs) {
  return runWith({}, inputs, outputs);
}

Error Program::execute(ArrayRef<TensorView> inputs,
                       ArrayRef<TensorView> outputs,
                       runtime::KernelTimes *times) {
  Expected<const Signature &> expected = getSignature();
  if (!expected)
    return expected.takeError();
  // The compiler says what is wrong with a type that has no name.
  if (llvm::any_of(expected->inputs,
                   [](const TensorSpec &spec) { return spec.dtype.empty(); }))
    if (Error error = compile())
      return error;
  if (Error error = checkTensors("input", expected->inputs, inputs))
    return error;
  if (Error error = checkTensors("output", expected->outputs, outputs))
    return error;
  for (auto [spec, input] : llvm::zip(expected->inputs, inputs))
    if (Error error = checkRange(spec, input))
      return error;
  if (Error error = compile())
    return error;
  for (const TensorView &output : outputs)
    if (const Dtype *dtype = Dtype::find(output.dtype))
      adviseHugePages(output.data,
                      ShapedType::getNumElements(output.shape) * dtype->bytes);
  SmallVector<void *> tensors;
  for (const TensorView &tensor :
       llvm::concat<const TensorView>(inputs, outputs))
    tensors.push_back(tensor.data);
  return launch(tensors, times);
}
