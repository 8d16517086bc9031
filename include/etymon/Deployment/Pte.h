//===- Pte.h - ExecuTorch's program file ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DEPLOYMENT_PTE_H
#define ETYMON_DEPLOYMENT_PTE_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <map>
#include <string>
#include <vector>

namespace etymon::deploy {

/// The most sizes, arguments and bytes of names that a method may spell out.
constexpr uint64_t kMaxPteItems = uint64_t(1) << 26;

struct PteTensor {
  /// PyTorch's name of its element type. Empty if that is not known.
  llvm::StringRef dtype;
  llvm::SmallVector<int64_t> shape;
  uint64_t bytes = 0;
  /// Whether the shape is only an upper bound.
  bool isDynamic = false;
  /// The value that holds the tensor's memory, if this is a view of it.
  std::optional<int32_t> base;
};

struct PteDelegate {
  std::string backend;
  llvm::StringMap<std::string> options;
  /// Where its blob is in the file.
  uint64_t offset = 0, size = 0;
};

/// A call of a CPU kernel or of a delegate.
struct PteCall {
  /// Its place among all instructions, which an ETRecord and an ETDump use.
  int32_t instruction = 0;
  /// The operator of a kernel, as `aten.add.out`.
  std::string target;
  /// The index of a delegate.
  std::optional<size_t> delegate;
  /// The numbers of the tensors that it reads, and then of those it writes.
  llvm::SmallVector<int32_t> tensors;
  size_t numInputs = 0;
  /// Its arguments that are floats, such as a scale.
  llvm::SmallVector<double, 1> reals;

  llvm::ArrayRef<int32_t> getInputs() const {
    return llvm::ArrayRef(tensors).take_front(numInputs);
  }
  llvm::ArrayRef<int32_t> getOutputs() const {
    return llvm::ArrayRef(tensors).drop_front(numInputs);
  }
};

/// One method of a `.pte` file, without any weights.
struct PteMethod {
  std::string name;
  std::map<int32_t, PteTensor> tensors;
  llvm::SmallVector<int32_t> inputs, outputs;
  std::vector<PteDelegate> delegates;
  std::vector<PteCall> calls;
  size_t numInstructions = 0;
  /// The memory that is planned for the tensors between the calls.
  uint64_t arenaBytes = 0;
};

/// Reads the method `name`: by default `forward`, or the only one that
/// computes. `bytes` is the whole file, aligned to 8. Its weights are not
/// touched.
llvm::Expected<PteMethod> readPte(llvm::StringRef bytes, llvm::StringRef name);

/// Returns `add` for `aten.add.Tensor` and for `aten.add.out`.
llvm::StringRef getOperatorName(llvm::StringRef target);

/// Whether the operator quantizes or dequantizes.
bool isConversion(llvm::StringRef target);

} // namespace etymon::deploy

#endif // ETYMON_DEPLOYMENT_PTE_H
