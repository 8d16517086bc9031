//===- Snippet.cpp - A compiled snippet -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Program/Snippet.h"

#include "ArrayKernel.h"
#include "Foreign.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Dialect/Snippet/Snippet.h"
#include "etymon/Program/Diagnostics.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace etymon;
using llvm::Error;
using llvm::Expected;

static Expected<cache::Entry> compile(SnippetSource source) {
  // Registering all dialects would take longer than a small snippet does.
  DialectRegistry registry;
  registry
      .insert<snippet::SnippetDialect, arith::ArithDialect,
              cf::ControlFlowDialect, func::FuncDialect, LLVM::LLVMDialect>();
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  OwningOpRef<ModuleOp> module;
  if (Error error = collectErrors(context, [&] {
        module = parseSourceString<ModuleOp>(source.text, &context);
        PassManager pm(&context);
        pm.enableVerifier(false);
        buildSnippetPipeline(pm);
        return module ? pm.run(*module) : failure();
      }))
    return error;
  if (!source.foreign.empty())
    if (Error error = linkForeign(*module, source.foreign, source.checkForeign))
      return error;
  if (Error error = collectErrors(context, [&] { return verify(*module); }))
    return error;

  cache::Entry entry{{}, std::move(source.notes)};
  Error inner = Error::success();
  Error diagnosed = collectErrors(context, [&] {
    llvm::ErrorAsOutParameter guard(inner);
    inner = Jit::compile(*module, Jit::Mode::Scalar).moveInto(entry.object);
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
        return source ? compile(std::move(*source)) : source.takeError();
      });
  if (!entry)
    return entry.takeError();

  std::unique_ptr<Snippet> self(new Snippet());
  self->notes = (*entry)->notes;
  self->options = options;
  if (Error error =
          Jit::load((*entry)->object, /*debug=*/false).moveInto(self->jit))
    return error;
  if (Error error = self->jit->lookup(kMainSymbol).moveInto(self->entry))
    return error;
  return self;
}

void Snippet::setKernels(ArrayRef<std::string> modules) {
  kernels.clear();
  for (const std::string &text : modules)
    kernels.push_back(std::make_unique<ArrayKernel>(text, options));
}

Expected<bool> Snippet::runKernel(size_t kernel,
                                  const int64_t *operands) const {
  if (kernel >= kernels.size())
    return llvm::createStringError("there is no kernel " + Twine(kernel));
  return kernels[kernel]->run(operands);
}
