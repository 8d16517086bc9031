//===- Signature.h - How a program is called ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROGRAM_SIGNATURE_H
#define ETYMON_PROGRAM_SIGNATURE_H

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace etymon {

/// The version of the `etymon.signature` attribute in docs/formats.md.
constexpr int64_t kSignatureVersion = 1;

struct TensorSpec {
  std::string name;
  /// PyTorch's name for it.
  llvm::StringRef dtype;
  llvm::SmallVector<int64_t> shape;
  /// For an output that is the new value of an input, that input.
  std::optional<int64_t> writesInput;
  /// For an integer that is passed in a wider one, its own width.
  unsigned bits = 0;
};

struct Signature {
  /// Reads and checks the attribute of `entry`. A function without one is
  /// described by its types.
  static llvm::Expected<Signature> read(mlir::func::FuncOp entry);

  llvm::SmallVector<TensorSpec, 2> inputs;
  llvm::SmallVector<TensorSpec, 2> outputs;
  /// How tensors and constants nest in the model's arguments and in its result.
  /// Null for a function without the attribute.
  mlir::Attribute arguments;
  mlir::Attribute result;
  /// If no tensor can be passed for one of the types, why, and where.
  std::string obstacle;
};

} // namespace etymon

#endif // ETYMON_PROGRAM_SIGNATURE_H
