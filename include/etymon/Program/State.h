//===- State.h - The values of a program's variables ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROGRAM_STATE_H
#define ETYMON_PROGRAM_STATE_H

#include "etymon/Program/Signature.h"
#include "mlir/IR/BuiltinOps.h"

#include <mutex>

namespace etymon {

class Buffer;

/// One stream of calls: a value for each TOSA variable of a program. All
/// methods may be called from several threads, which take turns.
class State {
public:
  /// Returns the initial state of `module`, or null if that has no variables.
  /// `owner` keeps its context alive.
  static llvm::Expected<std::shared_ptr<State>>
  create(mlir::ModuleOp module, llvm::ArrayRef<llvm::StringRef> unsignedNames,
         std::shared_ptr<void> owner);
  ~State();

  llvm::ArrayRef<TensorSpec> getSpecs() const;
  /// Whether the two are states of one program.
  bool isRelatedTo(const State &other) const { return layout == other.layout; }

  /// Returns a copy that goes its own way.
  llvm::Expected<std::shared_ptr<State>> fork();
  /// Restores the initial values. A variable without one is zero.
  void reset();
  /// These two take a tensor for each of `getSpecs`.
  llvm::Error read(llvm::ArrayRef<TensorView> tensors);
  llvm::Error write(llvm::ArrayRef<TensorView> tensors);

  /// Lets `run` change the variables in place. If it fails, they may be partly
  /// new, so all later runs are refused until a reset or a write.
  llvm::Error
  update(llvm::function_ref<llvm::Error(llvm::ArrayRef<void *>)> run);

private:
  struct Layout;

  static llvm::Expected<std::shared_ptr<State>>
  allocate(std::shared_ptr<const Layout> layout);
  State() = default;

  std::shared_ptr<const Layout> layout;
  std::unique_ptr<Buffer> memory;
  llvm::SmallVector<void *> variables;
  bool needsReset = false;
  std::mutex mutex;
};

} // namespace etymon

#endif // ETYMON_PROGRAM_STATE_H
