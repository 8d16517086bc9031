//===- Signature.h - How a program is called ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROGRAM_SIGNATURE_H
#define ETYMON_PROGRAM_SIGNATURE_H

#include "etymon/Support/Shapes.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace etymon {

/// The version of the `etymon.signature` attribute in docs/formats.md.
constexpr int64_t kSignatureVersion = 1;

/// A dense, row-major tensor of the caller's.
struct TensorView {
  void *data;
  std::string dtype;
  Shape shape;
};

struct TensorSpec {
  std::string name;
  /// PyTorch's name for it.
  llvm::StringRef dtype;
  /// A size that varies is negative.
  Shape shape;
  bool isRanked = true;
  /// For an output that is the new value of an input, that input.
  std::optional<int64_t> writesInput;
  /// For an integer that is passed in a wider one, its own width.
  unsigned bits = 0;
  /// For an 8-bit float, whose bits are passed as uint8, PyTorch's name for it.
  llvm::StringRef format;

  /// Describes a tensor as its buffer holds it.
  static TensorSpec of(mlir::Type type, const llvm::Twine &name);
  /// `role` is a word such as "input".
  llvm::Error check(llvm::StringRef role, const TensorView &tensor) const;
};

struct Signature {
  /// Reads and checks the attribute of `entry`. A function without one is
  /// described by its types.
  static llvm::Expected<Signature> read(mlir::func::FuncOp entry);

  /// Takes the sizes that vary from the function that this one is an example
  /// of.
  void generalize(mlir::func::FuncOp symbolic);

  llvm::SmallVector<TensorSpec, 2> inputs;
  llvm::SmallVector<TensorSpec, 2> outputs;
  /// How tensors and constants nest in the model's arguments and in its result.
  /// Null for a function without the attribute.
  mlir::Attribute arguments;
  mlir::Attribute result;
  /// The variables whose bytes are unsigned.
  llvm::SmallVector<llvm::StringRef> unsignedStates;
  /// Whether the shapes are known only at a call.
  bool varies = false;
};

/// Checks the number of `tensors`, and each against its spec.
llvm::Error checkTensors(llvm::StringRef role, llvm::ArrayRef<TensorSpec> specs,
                         llvm::ArrayRef<TensorView> tensors);

} // namespace etymon

#endif // ETYMON_PROGRAM_SIGNATURE_H
