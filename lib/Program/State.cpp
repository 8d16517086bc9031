//===- State.cpp - The values of a program's variables --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Program/State.h"

#include "Buffer.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Program/Diagnostics.h"
#include "etymon/Program/Program.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace etymon;
using llvm::Error;
using llvm::Expected;

struct State::Layout {
  struct Variable {
    ElementsAttr initial;
    int64_t offset, bytes;
  };

  std::shared_ptr<void> owner;
  SmallVector<TensorSpec, 0> specs;
  SmallVector<Variable> variables;
  int64_t bytes = 0;
};

State::~State() = default;

/// Returns the size of the buffer of `op`.
static Expected<int64_t> measure(tosa::VariableOp op) {
  constexpr double kMaxElements = 0x1p40;
  auto refuse = [&](const Twine &reason) {
    return llvm::make_error<UnsupportedError>(formatPlace(op.getLoc()) +
                                              "cannot hold the variable '" +
                                              op.getSymName() + "': " + reason);
  };
  RankedTensorType type = tosa::getVariableType(op);
  Type stored = getStorageType(type.getElementType());
  if (!stored || !type.hasStaticShape() ||
      llvm::product_of(type.getShape(), 1.0) > kMaxElements)
    return refuse(
        "it needs a static shape and an element type that the JIT has");
  int64_t bytes = getByteSize(type.clone(stored));
  Attribute initial = op.getInitialValueAttr();
  auto dense = dyn_cast_if_present<DenseIntOrFPElementsAttr>(initial);
  auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(initial);
  if (initial && (!dense || dense.getType() != type) &&
      (!resource || int64_t(resource.getData().size()) != bytes))
    return refuse("its initial value is missing, or does not have its type");
  return bytes;
}

Expected<std::shared_ptr<State>>
State::create(ModuleOp module, ArrayRef<StringRef> unsignedNames,
              std::shared_ptr<void> owner) {
  auto layout = std::make_shared<Layout>();
  layout->owner = std::move(owner);
  for (auto op : module.getOps<tosa::VariableOp>()) {
    int64_t bytes = 0;
    if (Error error = measure(op).moveInto(bytes))
      return error;
    TensorSpec &spec = layout->specs.emplace_back(
        TensorSpec::of(tosa::getVariableType(op), op.getSymName()));
    if (spec.dtype == "int8" &&
        llvm::is_contained(unsignedNames, op.getSymName()))
      spec.dtype = "uint8";
    layout->variables.push_back(
        {cast_if_present<ElementsAttr>(op.getInitialValueAttr()), layout->bytes,
         bytes});
    layout->bytes += int64_t(llvm::alignTo(bytes, kBufferAlignment));
  }
  if (layout->specs.empty())
    return nullptr;
  Expected<std::shared_ptr<State>> state = allocate(std::move(layout));
  if (state)
    (*state)->reset();
  return state;
}

Expected<std::shared_ptr<State>>
State::allocate(std::shared_ptr<const Layout> layout) {
  std::shared_ptr<State> state(new State);
  state->memory = std::make_unique<Buffer>();
  if (Error error = Buffer::allocate(layout->bytes).moveInto(*state->memory))
    return error;
  for (const Layout::Variable &variable : layout->variables)
    state->variables.push_back(state->memory->data() + variable.offset);
  state->layout = std::move(layout);
  return state;
}

ArrayRef<TensorSpec> State::getSpecs() const { return layout->specs; }

Expected<std::shared_ptr<State>> State::fork() {
  Expected<std::shared_ptr<State>> copy = allocate(layout);
  if (!copy)
    return copy;
  std::lock_guard lock(mutex);
  std::memcpy((*copy)->memory->data(), memory->data(), layout->bytes);
  (*copy)->needsReset = needsReset;
  return copy;
}

void State::reset() {
  std::lock_guard lock(mutex);
  for (auto [variable, data] : llvm::zip(layout->variables, variables)) {
    if (variable.initial)
      copyElements(variable.initial, static_cast<char *>(data));
    else
      std::memset(data, 0, variable.bytes);
  }
  needsReset = false;
}

Error State::read(ArrayRef<TensorView> tensors) {
  if (Error error = checkTensors("output", layout->specs, tensors))
    return error;
  std::lock_guard lock(mutex);
  for (auto [variable, data, tensor] :
       llvm::zip(layout->variables, variables, tensors))
    std::memcpy(tensor.data, data, variable.bytes);
  return Error::success();
}

Error State::write(ArrayRef<TensorView> tensors) {
  if (Error error = checkTensors("state", layout->specs, tensors))
    return error;
  std::lock_guard lock(mutex);
  for (auto [variable, data, tensor] :
       llvm::zip(layout->variables, variables, tensors))
    std::memcpy(data, tensor.data, variable.bytes);
  needsReset = false;
  return Error::success();
}

Error State::update(function_ref<Error(ArrayRef<void *>)> run) {
  std::lock_guard lock(mutex);
  if (needsReset)
    return llvm::createStringError("an earlier call failed while it was "
                                   "changing the state; call reset() first");
  Error error = run(variables);
  needsReset = !!error;
  return error;
}
