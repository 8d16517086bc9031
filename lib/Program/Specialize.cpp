//===- Specialize.cpp - A program for each shape --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A context never frees a type or an attribute. So each shape gets a context of
// its own, which goes when the cache drops it, and only refers to the weights.

#include "ShapeCache.h"
#include "Workspace.h"
#include "etymon/Program/Diagnostics.h"
#include "etymon/Program/Reader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace etymon;
using llvm::Error;
using llvm::Expected;

static DialectResourceBlobManager &getBlobs(MLIRContext &context) {
  return DenseResourceElementsHandle::getManagerInterface(&context)
      .getBlobManager();
}

/// A large constant that is spelled out would be copied with the bytecode.
static void turnIntoResource(tosa::ConstOp op) {
  constexpr size_t kLarge = 1 << 16;
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(op.getValues());
  if (dense && dense.getRawData().size() >= kLarge &&
      dense.getElementType().isIntOrFloat() &&
      llvm::is_contained({8U, 16U, 32U, 64U},
                         dense.getElementType().getIntOrFloatBitWidth()))
    op.setValuesAttr(DenseResourceElementsAttr::get(
        dense.getType(), "constant",
        UnmanagedAsmResourceBlob::allocateWithAlign(dense.getRawData(),
                                                    alignof(uint64_t))));
}

static Error takeApart(ModuleOp general, ShapeCache &cache) {
  if (Error error = checkWeights(general, /*requireData=*/true))
    return error;
  OwningOpRef<ModuleOp> module = general.clone();
  module->walk(turnIntoResource);
  MLIRContext &context = *general.getContext();
  getBlobs(context).getBlobMap([&](const auto &entries) {
    for (const auto &[name, entry] : entries)
      if (const AsmResourceBlob *blob = entry.getBlob())
        cache.weights[name] = blob->getData();
  });
  BytecodeWriterConfig config;
  config.setElideResourceDataFlag();
  llvm::raw_string_ostream os(cache.bytecode);
  return collectErrors(
      context, [&] { return writeBytecodeToFile(*module, os, config); });
}

Expected<std::shared_ptr<Program>>
Program::makeSpecialization(ArrayRef<Shape> shapes) {
  std::shared_ptr<Program> special(new Program(options.debug));
  std::shared_ptr<State> state;
  if (Error error = getState().moveInto(state))
    return error;
  {
    std::lock_guard lock(mutex);
    if (specializations->bytecode.empty())
      if (Error error = takeApart(getGeneralModule(), *specializations))
        return error;
    if (!workspace)
      workspace = std::make_shared<Workspace>();
    special->workspace = workspace;
    special->options = options;
    special->context.allowUnregisteredDialects(
        context.allowsUnregisteredDialects());
  }
  special->options.sharesWeights = true;
  special->ownState = state;
  special->store = store;

  OwningOpRef<ModuleOp> module;
  if (Error error = collectErrors(special->context, [&] {
        module = parseSourceString<ModuleOp>(
            specializations->bytecode,
            {&special->context, /*verifyAfterParse=*/false});
        return success(!!module);
      }))
    return error;
  // Each resource keeps the general program's context alive.
  for (const auto &[name, data] : specializations->weights)
    if (auto *entry = getBlobs(special->context).lookup(name))
      entry->setBlob(UnmanagedAsmResourceBlob::allocateWithAlign(
          data, 1, [owner = shared](void *, size_t, size_t) {}));
  if (Error error = special->adopt(std::move(module), shapes))
    return error;
  if (special->varies())
    return llvm::make_error<UnsupportedError>(
        "the shapes of the results do not follow from those of the inputs");
  return special;
}

Expected<std::shared_ptr<Program>>
Program::specialize(ArrayRef<TensorView> inputs) {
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
  if (!varies())
    return nullptr;
  auto shapes = llvm::map_to_vector(inputs, std::mem_fn(&TensorView::shape));
  if (std::shared_ptr<Program> found = specializations->find(shapes))
    return found;
  std::lock_guard lock(specializations->making);
  std::shared_ptr<Program> special = specializations->find(shapes);
  if (special)
    return special;
  if (Error error = makeSpecialization(shapes).moveInto(special))
    return error;
  specializations->add(shapes, special);
  return special;
}

std::vector<std::shared_ptr<Program>> Program::getSpecializations() const {
  return varies() ? specializations->list()
                  : std::vector<std::shared_ptr<Program>>();
}
