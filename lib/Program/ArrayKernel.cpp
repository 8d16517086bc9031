//===- ArrayKernel.cpp - TOSA compiled for each shape ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArrayKernel.h"

#include "Reader.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Program/Diagnostics.h"
#include "etymon/Program/Snippet.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace etymon;
using llvm::Error;
using llvm::Expected;

static LogicalResult fixShapes(ModuleOp module, ArrayRef<TensorView> inputs) {
  func::FuncOp entry = findEntry(module).value_or(nullptr);
  if (!entry)
    return failure();
  bool isStatic = true;
  for (auto [argument, input] : llvm::zip(entry.getArguments(), inputs)) {
    auto type = cast<ShapedType>(argument.getType());
    isStatic &= type.hasStaticShape();
    argument.setType(type.clone(input.shape));
  }
  if (isStatic)
    return success();
  entry.setType(FunctionType::get(module.getContext(),
                                  entry.front().getArgumentTypes(),
                                  entry.getResultTypes()));
  PassManager pm(entry->getName());
  pm.addPass(tosa::createTosaInferShapesPass());
  if (failed(pm.run(entry)))
    return failure();

  // The pass casts the results back to their old types.
  Operation *terminator = entry.front().getTerminator();
  for (auto cast : llvm::make_early_inc_range(entry.getOps<tensor::CastOp>())) {
    cast.replaceAllUsesWith(cast.getSource());
    cast.erase();
  }
  entry.setType(FunctionType::get(module.getContext(), entry.getArgumentTypes(),
                                  terminator->getOperandTypes()));
  return success();
}

static Expected<std::string> specialize(StringRef text,
                                        ArrayRef<TensorView> inputs) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  auto module = readModule(
      context, llvm::MemoryBuffer::getMemBufferCopy(text, kForeignFile));
  if (!module)
    return module.takeError();
  if (Error error =
          collectErrors(context, [&] { return fixShapes(**module, inputs); }))
    return error;
  std::string result;
  llvm::raw_string_ostream os(result);
  (*module)->print(os, OpPrintingFlags().enableDebugInfo());
  return result;
}

Expected<Program *> ArrayKernel::getProgram(ArrayRef<TensorView> inputs) {
  SmallVector<int64_t> sizes;
  for (const TensorView &input : inputs)
    llvm::append_range(sizes, input.shape);
  std::lock_guard lock(mutex);
  if (auto found = programs.find(sizes); found != programs.end())
    return found->second.get();
  if (programs.size() == kMaxShapes)
    return nullptr;

  std::string fixed;
  std::unique_ptr<Program> program;
  if (Error error = specialize(text, inputs).moveInto(fixed))
    return error;
  if (Error error =
          Program::parse(fixed, {}, /*debug=*/false).moveInto(program))
    return error;
  if (Error error = program->compile(options))
    return error;
  return (programs[sizes] = std::move(program)).get();
}

Expected<bool> ArrayKernel::run(const int64_t *operands) {
  size_t inputCount = operands[0];
  SmallVector<TensorView, 4> tensors(inputCount + operands[1]);
  operands += 2;
  for (TensorView &tensor : tensors) {
    std::memcpy(static_cast<void *>(&tensor.data), operands, sizeof(void *));
    tensor.shape.assign(operands + 2, operands + 2 + operands[1]);
    operands += 2 + operands[1];
  }
  ArrayRef<TensorView> inputs = ArrayRef(tensors).take_front(inputCount);
  Expected<Program *> program = getProgram(inputs);
  if (!program)
    return program.takeError();
  if (!*program)
    return false;

  // The snippet has checked the dtypes.
  Expected<const Signature &> signature = (*program)->getSignature();
  if (!signature)
    return signature.takeError();
  for (auto [tensor, spec] :
       llvm::zip(tensors, llvm::concat<const TensorSpec>(signature->inputs,
                                                         signature->outputs)))
    tensor.dtype = spec.dtype;
  if (Error error =
          (*program)->run(inputs, ArrayRef(tensors).drop_front(inputCount)))
    return error;
  return true;
}
