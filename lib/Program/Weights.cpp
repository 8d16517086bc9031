//===- Weights.cpp - Running a program with the caller's weights ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Executable.h"
#include "ShapeCache.h"
#include "WeightStore.h"
#include "etymon/Program/Program.h"
#include "etymon/Runtime/Runtime.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace etymon;
using llvm::Error;

namespace {
/// The program's copy of a weight, and the caller's value of it.
struct Binding {
  MutableArrayRef<char> held;
  ArrayRef<char> given;

  bool isStale() const {
    return !runtime::haveSameBytes(held.data(), given.data(),
                                   static_cast<int64_t>(given.size()));
  }
};
} // namespace

static llvm::Expected<SmallVector<Binding>>
bindWeights(MLIRContext &context, ArrayRef<Program::Weight> weights) {
  SmallVector<Binding> bindings;
  for (const Program::Weight &weight : weights) {
    auto *entry = DenseResourceElementsHandle::getManagerInterface(&context)
                      .getBlobManager()
                      .lookup(weight.name);
    AsmResourceBlob *blob = entry ? entry->getBlob() : nullptr;
    if (!blob || !blob->isMutable())
      return llvm::createStringError("the program has no weight '" +
                                     weight.name + "' that can be replaced");
    if (blob->getData().size() != weight.data.size())
      return llvm::createStringError("weight '" + weight.name + "' must have " +
                                     Twine(blob->getData().size()) +
                                     " bytes, but has " +
                                     Twine(weight.data.size()));
    bindings.push_back({blob->getMutableData(), weight.data});
  }
  return bindings;
}

Error Program::runWith(ArrayRef<Weight> weights, ArrayRef<TensorView> inputs,
                       ArrayRef<TensorView> outputs) {
  SmallVector<Binding> bindings;
  if (std::lock_guard lock(mutex); !weights.empty())
    if (Error error = bindWeights(context, weights).moveInto(bindings))
      return error;
  // Only the bytes tell: torch's version counters miss a write through `.data`.
  if (std::shared_lock lock(weightsMutex);
      llvm::none_of(bindings, std::mem_fn(&Binding::isStale)))
    return execute(inputs, outputs);

  // The lock lasts through the run, since other callers may have other values.
  std::unique_lock alone(weightsMutex);
  {
    std::unique_lock<std::mutex> making;
    if (varies())
      making = std::unique_lock(specializations->making);
    std::lock_guard lock(mutex);
    if (store)
      store->pin();
    for (const Binding &binding : bindings)
      llvm::copy(binding.given, binding.held.begin());
    // The next calls prepare the weights again, and find their code in the
    // cache.
    if (varies()) {
      specializations->clear();
      workspace.reset();
    }
    if (Error error = executable ? executable->prepare() : Error::success()) {
      // Its prepared weights are now partly old, so it must not run again.
      executable.reset();
      attribution.reset();
      return error;
    }
  }
  return execute(inputs, outputs);
}
