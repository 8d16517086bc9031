//===- ArrayKernel.cpp - TOSA compiled for each shape ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArrayKernel.h"

#include <cstring>

using namespace mlir;
using namespace etymon;
using llvm::Error;
using llvm::Expected;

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
  Shape sizes;
  for (const TensorView &input : inputs)
    llvm::append_range(sizes, input.shape);
  {
    std::lock_guard lock(mutex);
    if (seen.size() == kMaxShapes && !seen.count(sizes))
      return false;
    seen.insert(sizes);
    if (!general)
      if (Error error =
              Program::parse(text, {}, /*debug=*/false).moveInto(general))
        return error;
  }

  // The snippet has checked the dtypes.
  Expected<const Signature &> signature = general->getSignature();
  if (!signature)
    return signature.takeError();
  for (auto [tensor, spec] :
       llvm::zip(tensors, llvm::concat<const TensorSpec>(signature->inputs,
                                                         signature->outputs)))
    tensor.dtype = spec.dtype;
  std::shared_ptr<Program> special;
  if (Error error = general->specialize(inputs).moveInto(special))
    return error;
  Program &program = special ? *special : *general;
  if (Error error = program.compile(options))
    return error;
  if (Error error =
          program.run(inputs, ArrayRef(tensors).drop_front(inputCount)))
    return error;
  return true;
}
