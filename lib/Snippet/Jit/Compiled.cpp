//===- Compiled.cpp - Machine code for a snippet --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Snippet/Compiled.h"

#include "ArrayKernel.h"
#include "Foreign.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Program/Diagnostics.h"
#include "etymon/Snippet/Passes.h"
#include "etymon/Snippet/Py.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace etymon;
using llvm::Error;
using llvm::Expected;
namespace json = llvm::json;

static json::Value toJson(Attribute attribute) {
  if (auto fields = dyn_cast<DictionaryAttr>(attribute)) {
    json::Object object;
    for (NamedAttribute field : fields)
      object[field.getName().str()] = toJson(field.getValue());
    return object;
  }
  if (auto items = dyn_cast<ArrayAttr>(attribute))
    return json::Array(llvm::map_to_vector<0>(items, toJson));
  if (auto flag = dyn_cast<BoolAttr>(attribute))
    return flag.getValue();
  if (auto number = dyn_cast<IntegerAttr>(attribute))
    return number.getInt();
  return json::fixUTF8(cast<StringAttr>(attribute).getValue());
}

static Error run(ModuleOp module, void (*build)(OpPassManager &)) {
  PassManager pm(module->getName());
  pm.enableVerifier(false);
  build(pm);
  return collectErrors(*module.getContext(), [&] { return pm.run(module); });
}

namespace {
/// A snippet after `etymon-lower-py`.
struct Lowered {
  Error read(StringRef text) {
    // Registering all dialects would take longer than a small snippet does.
    context.loadDialect<py::PyDialect, func::FuncDialect>();
    if (Error error = collectErrors(context, [&] {
          module = parseSourceString<ModuleOp>(text, &context);
          return success(!!module);
        }))
      return error;
    if (Error error = run(*module, buildPyPipeline))
      return error;
    notes = llvm::to_string(toJson(module.get()->removeAttr(kNotesAttr)));
    return Error::success();
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  std::string notes;
};
} // namespace

Expected<std::pair<std::string, std::string>>
etymon::showSnippet(StringRef text) {
  Lowered lowered;
  if (Error error = lowered.read(text))
    return error;
  std::string shown;
  llvm::raw_string_ostream os(shown);
  lowered.module->print(os,
                        OpPrintingFlags().enableDebugInfo().useLocalScope());
  return std::pair(shown, lowered.notes);
}

static Expected<cache::Entry> compile(const SnippetSource &source) {
  Lowered lowered;
  if (Error error = lowered.read(source.text))
    return error;
  ModuleOp module = *lowered.module;
  if (Error error = run(module, buildSnippetPipeline))
    return error;
  if (!source.foreign.empty())
    if (Error error = linkForeign(module, source.foreign, source.checkForeign))
      return error;
  if (Error error =
          collectErrors(lowered.context, [&] { return verify(module); }))
    return error;

  cache::Entry entry{{}, std::move(lowered.notes)};
  Error inner = Error::success();
  Error diagnosed = collectErrors(lowered.context, [&] {
    llvm::ErrorAsOutParameter guard(inner);
    inner = Jit::compile(module, Jit::Mode::Scalar).moveInto(entry.object);
    return failure(entry.object.empty());
  });
  if (Error error = joinErrors(std::move(diagnosed), std::move(inner)))
    return error;
  return entry;
}

Snippet::Snippet() = default;
Snippet::~Snippet() = default;

Expected<std::unique_ptr<Snippet>>
Snippet::create(StringRef identity, const cache::Options &options,
                function_ref<Expected<SnippetSource>()> generate) {
  auto entry = cache::getOrCompile(
      cache::Key().add("snippet").add(identity), options,
      [&]() -> Expected<cache::Entry> {
        Expected<SnippetSource> source = generate();
        return source ? compile(*source) : source.takeError();
      });
  if (!entry)
    return entry.takeError();

  std::unique_ptr<Snippet> self(new Snippet());
  self->notes = (*entry)->notes;
  Expected<json::Value> notes = json::parse(self->notes);
  if (!notes)
    return notes.takeError();
  for (const json::Value &text : *notes->getAsObject()->getArray("kernels"))
    self->kernels.push_back(
        std::make_unique<ArrayKernel>(text.getAsString()->str(), options));
  if (Error error =
          Jit::load((*entry)->object, /*debug=*/false).moveInto(self->jit))
    return error;
  if (Error error = self->jit->lookup(kMainSymbol).moveInto(self->entry))
    return error;
  return self;
}

Expected<bool> Snippet::runKernel(size_t kernel,
                                  const int64_t *operands) const {
  if (kernel >= kernels.size())
    return llvm::createStringError("there is no kernel " + Twine(kernel));
  return kernels[kernel]->run(operands);
}
