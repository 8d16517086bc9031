//===- Executable.cpp - Compiled code with its weights --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Executable.h"

#include "WeightStore.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Runtime/Runtime.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace etymon;

llvm::Error Executable::addWeight(ElementsAttr weight) {
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(weight);
  auto resource = dyn_cast<DenseResourceElementsAttr>(weight);
  if (!dense && !resource)
    return llvm::createStringError(
        "a constant is neither dense nor a resource");
  ArrayRef<char> data = dense ? dense.getRawData() : resource.getData();
  bool isBits = dense && dense.getElementType().isInteger(1);
  if (resource || (!isBits && !dense.isSplat())) {
    weights.push_back(const_cast<char *>(data.data()));
    return llvm::Error::success();
  }

  llvm::Expected<Buffer> buffer =
      Buffer::allocate(getByteSize(dense.getType()));
  if (!buffer)
    return buffer.takeError();
  copyElements(dense, buffer->data());
  weights.push_back(buffer->data());
  expanded.push_back(std::move(*buffer));
  return llvm::Error::success();
}

/// By now the weights are arguments, and whatever was read from them stands in
/// the kernels. So the key is exact without their bytes.
static cache::Key computeKey(ModuleOp module, const CodegenOptions &options) {
  OpPrintingFlags flags;
  flags.printGenericOpForm().assumeVerified().enableDebugInfo(
      options.debugInfo);
  std::string text;
  llvm::raw_string_ostream os(text);
  os << options.debug << ' ' << options.debugInfo << ' ' << options.vectorBits
     << ' ' << options.vectorRegisters << '\n';
  Abi abi = Abi::read(module), weightless = abi;
  weightless.weights.clear();
  weightless.preparedParts.clear();
  weightless.attachTo(module);
  module.print(os, flags);
  abi.attachTo(module);
  return cache::Key().add("program").add(text);
}

llvm::Expected<std::unique_ptr<Executable>>
Executable::create(ModuleOp module, const CodegenOptions &options,
                   const cache::Options &caching,
                   function_ref<llvm::Error()> lower, const WeightStore *store,
                   std::shared_ptr<Workspace> workspace,
                   const Workspace::Tensors &borrowed) {
  auto self = std::make_unique<Executable>();
  self->store = store;
  self->workspace = std::move(workspace);
  SymbolTable symbols(module);
  module.walk([&](func::CallOp op) {
    if (auto site = op->getAttrOfType<IntegerAttr>(kSiteAttr)) {
      auto kernel = symbols.lookup<func::FuncOp>(op.getCallee());
      self->sites[site.getInt()] = {op->getLoc(),
                                    !kernel.getOps<func::CallOp>().empty()};
      if (op->getParentOfType<FunctionOpInterface>().getName() == "prepare")
        self->prepareSites.push_back(site.getInt());
    }
  });
  Abi abi = Abi::read(module);
  self->arenaBytes = abi.arenaBytes;
  self->prepareArenaBytes = abi.prepareArenaBytes;
  for (ElementsAttr weight : abi.weights) {
    auto resource = dyn_cast<DenseResourceElementsAttr>(weight);
    if (auto tensor = resource
                          ? borrowed.lookup(resource.getRawHandle().getKey())
                          : nullptr)
      self->weights.push_back(
          self->borrowed.emplace_back(std::move(tensor)).get());
    else if (llvm::Error error = self->addWeight(weight))
      return error;
  }

  if (llvm::Error error =
          Buffer::allocate(abi.preparedBytes).moveInto(*self->prepared))
    return error;
  auto code = cache::getOrCompile(
      computeKey(module, options), caching,
      [&]() -> llvm::Expected<cache::Entry> {
        if (llvm::Error error = lower())
          return error;
        auto object = Jit::compile(module, options.debug ? Jit::Mode::Debug
                                                         : Jit::Mode::Tiled);
        if (!object)
          return object.takeError();
        return cache::Entry{std::move(*object), {}};
      });
  if (!code)
    return code.takeError();
  if (llvm::Error error =
          Jit::load((*code)->object, options.debug).moveInto(self->jit))
    return error;
  if (llvm::Error error = self->jit->lookup(kMainSymbol).moveInto(self->entry))
    return error;
  if (llvm::Error error = self->prepare())
    return error;
  for (auto [key, offset] : abi.preparedParts)
    self->workspace->offer(key,
                           {self->prepared, self->prepared->data() + offset});
  return self;
}

llvm::Error Executable::prepare() {
  runtime::DefaultFloatMode floatMode;
  Jit::EntryPoint function = nullptr;
  Buffer arena;
  if (llvm::Error error = jit->lookup(kPrepareSymbol).moveInto(function))
    return error;
  if (llvm::Error error = Buffer::allocate(prepareArenaBytes).moveInto(arena))
    return error;
  // A weight is thus never in memory for long beside its packed form.
  auto evict = [&] {
    if (store)
      store->evict();
  };
  llvm::Error error = call(function, {}, arena, evict);
  evict();
  return error;
}

DenseMap<int64_t, Site> Executable::getSites() const {
  DenseMap<int64_t, Site> ofMain = sites;
  for (int64_t site : prepareSites)
    ofMain.erase(site);
  return ofMain;
}

static const char *describe(runtime::Fault fault) {
  if (fault == runtime::Fault::Overflow)
    return "a narrowed int64 does not fit in int32";
  return fault == runtime::Fault::IndexOutOfRange ? "an index is out of range"
                                                  : "integer division by zero";
}

/// Reads the context without changing it, since other threads may be running.
static llvm::Error describeFault(runtime::Fault fault, LocationAttr loc) {
  std::string message = describe(fault);
  if (std::optional<Origin> origin =
          loc ? getPrimaryOrigin(loc) : std::nullopt) {
    OriginInfo info = origin->getInfo();
    if (info.target.starts_with("aten._assert"))
      message = "an assertion failed";
    message += " in " + info.describe();
    if (const Frame *source = info.getSource())
      message =
          (source->file + ":" + Twine(source->line) + ": " + message).str();
  }
  return llvm::createStringError(message);
}

llvm::Error Executable::call(Jit::EntryPoint function, ArrayRef<void *> tensors,
                             const Buffer &arena,
                             const std::function<void()> &beforeKernel) const {
  SmallVector<void *> arguments(tensors);
  llvm::append_range(arguments, weights);
  arguments.append({prepared->data(), arena.data()});
  auto [fault, site] = runtime::run(function, arguments.data(), beforeKernel);
  if (fault == runtime::Fault::None)
    return llvm::Error::success();
  return describeFault(fault, sites.lookup(site).loc);
}

llvm::Error Executable::run(ArrayRef<void *> tensors) {
  return workspace->withArena(arenaBytes, [&](const Buffer &arena) {
    return call(entry, tensors, arena);
  });
}
