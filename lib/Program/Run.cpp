//===- Run.cpp - Compiling and running a program --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Executable.h"
#include "Lowering.h"
#include "etymon/Program/Program.h"
#include "etymon/Program/Reader.h"
#include "etymon/Support/Dtypes.h"

using namespace mlir;
using namespace etymon;
using llvm::Error;
using llvm::Expected;

void Program::tileFor(unsigned vectorBits, unsigned vectorRegisters,
                      unsigned dotBits) {
  std::lock_guard lock(mutex);
  options.vectorBits = vectorBits;
  options.vectorRegisters = vectorRegisters;
  options.dotBits = dotBits;
}

Error Program::compile(const cache::Options &caching) {
  std::lock_guard lock(mutex);
  if (executable || varies())
    return Error::success();
  if (Error error = checkWhole())
    return error;
  if (Error error = checkWeights(*tosa, /*requireData=*/true))
    return error;
  if (!workspace)
    workspace = std::make_shared<Workspace>();
  // Two shapes that compiled at once would each prepare the weights.
  std::lock_guard alone(workspace->compiling);
  Workspace::Tensors prepared = workspace->getPrepared();
  CodegenOptions chosen = options;
  for (StringRef key : prepared.keys())
    chosen.known.push_back(key.str());
  Expected<OwningOpRef<ModuleOp>> module =
      lowerCopy(*tosa, buildCallPipeline, chosen);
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
  return Executable::create(**module, options, caching, lower, store.get(),
                            workspace, prepared)
      .moveInto(executable);
}

Expected<std::shared_ptr<State>> Program::getState() {
  std::lock_guard lock(mutex);
  if (ownState)
    return *ownState;
  if (Error error = checkWhole())
    return error;
  std::shared_ptr<State> state;
  if (Error error = State::create(*tosa,
                                  signature ? signature->unsignedStates
                                            : ArrayRef<StringRef>(),
                                  shared)
                        .moveInto(state))
    return error;
  ownState = state;
  return state;
}

Error Program::run(ArrayRef<TensorView> inputs, ArrayRef<TensorView> outputs,
                   State *state) {
  std::shared_lock lock(weightsMutex);
  return execute(inputs, outputs, state);
}

Error Program::execute(ArrayRef<TensorView> inputs,
                       ArrayRef<TensorView> outputs, State *state,
                       runtime::KernelTimes *times) {
  std::shared_ptr<Program> special;
  if (Error error = specialize(inputs).moveInto(special))
    return error;
  if (special)
    return special->execute(inputs, outputs, state, times);
  if (Error error =
          checkTensors("output", cantFail(getSignature()).outputs, outputs))
    return error;
  if (Error error = compile())
    return error;
  std::shared_ptr<State> own;
  if (Error error = getState().moveInto(own))
    return error;
  if (state && (!own || !own->isRelatedTo(*state)))
    return llvm::createStringError("the state is that of another program");

  SmallVector<void *> tensors;
  // The only float64 that a program takes is a scalar that it rounds.
  SmallVector<float> rounded(inputs.size());
  for (auto [input, scalar] : llvm::zip(inputs, rounded)) {
    bool isWide = input.dtype == "float64";
    scalar = isWide ? float(*static_cast<const double *>(input.data)) : 0;
    tensors.push_back(isWide ? &scalar : input.data);
  }
  auto finish = [&](ArrayRef<void *> variables) {
    llvm::append_range(tensors, variables);
    for (const TensorView &output : outputs) {
      if (const Dtype *dtype = Dtype::find(output.dtype))
        adviseHugePages(output.data, ShapedType::getNumElements(output.shape) *
                                         dtype->bytes);
      tensors.push_back(output.data);
    }
    return launch(tensors, times);
  };
  return own ? (state ? *state : *own).update(finish) : finish({});
}
