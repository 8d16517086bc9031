//===- Program.cpp - A model as TOSA, with origins ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Program/Program.h"

#include "Executable.h"
#include "Lowering.h"
#include "ShapeCache.h"
#include "WeightStore.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Conversion/Passes.h"
#include "etymon/Dialect/Aten/Aten.h"
#include "etymon/Pipelines/Pipelines.h"
#include "etymon/Program/Diagnostics.h"
#include "etymon/Program/Reader.h"
#include "etymon/Provenance/Dumps/Scanner.h"
#include "etymon/Provenance/Passes.h"
#include "etymon/Provenance/ShortLocations.h"
#include "etymon/Support/Bytecode.h"
#include "etymon/Support/OutputFile.h"
#include "etymon/Target/DebugJson.h"
#include "etymon/Target/TosaFlatbuffer.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace etymon;
using llvm::Error;
using llvm::Expected;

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

Error Program::adopt(OwningOpRef<ModuleOp> module,
                     std::optional<ArrayRef<Shape>> shapes) {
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
    isAten |= isa_and_present<aten::AtenDialect>(op->getDialect()) ||
              op->hasAttr("fx.libraries") || op->hasAttr(aten::kSymbolsAttr);
  });
  if (shapes) {
    auto spelled = llvm::map_to_vector<1>(
        *shapes, [](const Shape &shape) { return spellShape(shape); });
    if (Error error = runPasses(*module, [&](OpPassManager &pm) {
          if (isAten)
            return pm.addPass(createSpecializeSizesPass({spelled}));
          pm.addPass(createTrackedPass(createRaiseToTosaPass()));
          pm.addPass(createTrackedPass(createSelectEntryPass(
              {std::exchange(options.entry, ""), spelled})));
        }))
      return error;
  }
  if (isAten)
    aten = module->clone();
  tosa = std::move(module);
  // The specification's checks are of operators and element types, and the
  // example's shapes have passed them.
  auto build = [&](OpPassManager &pm) {
    if (isAten)
      buildCapturePipeline(pm, "", /*validates=*/!shapes);
    else
      pm.addPass(createAttachProvenancePass());
  };
  if (Error error = runPasses(*tosa, build, /*verifiesEach=*/!shapes))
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
  if (!entry)
    return Error::success();
  Signature read;
  if (Error error = Signature::read(entry).moveInto(read))
    return error;
  if (auto symbolic =
          aten ? aten->lookupSymbol<func::FuncOp>(entry.getName()) : nullptr;
      symbolic && symbolic->hasAttr(aten::kSymbolsAttr))
    read.generalize(symbolic);
  if (read.varies)
    specializations = std::make_unique<ShapeCache>();
  signature = std::move(read);
  return Error::success();
}

ModuleOp Program::getGeneralModule() const {
  return varies() && aten ? aten.get() : tosa.get();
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
  if (!signature)
    return llvm::createStringError(
        "the program has no entry function: one named 'main', exactly one "
        "public one, or one that is named as the entry when it is loaded");
  return *signature;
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
        pm.addPass(createSpecializeSizesPass());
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
    return writeFile(
        path, [&](raw_ostream &os) { return write(getGeneralModule(), os); });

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
