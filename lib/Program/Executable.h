//===- Executable.h - Compiled code with its weights ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROGRAM_EXECUTABLE_H
#define ETYMON_LIB_PROGRAM_EXECUTABLE_H

#include "Workspace.h"
#include "etymon/Cache/Cache.h"
#include "etymon/Codegen/Abi.h"
#include "etymon/Jit/Jit.h"
#include "etymon/Pipelines/Pipelines.h"

namespace etymon {

class WeightStore;

/// A call of a kernel.
struct Site {
  mlir::LocationAttr loc;
  /// Whether the kernel runs several others by turns, as that of attention
  /// does. Any other has at most one reduction, with the primary origin.
  bool isGroup = false;
};

/// A module of kernels, compiled, loaded and with its weights prepared. It
/// refers to the weights in the module's context.
class Executable {
public:
  /// `module` came out of the call pipeline. Unless the cache has its code,
  /// `lower` takes it on to the LLVM dialect. `store` may be null. `borrowed`
  /// has the prepared tensors that the module takes as weights.
  static llvm::Expected<std::unique_ptr<Executable>>
  create(mlir::ModuleOp module, const CodegenOptions &options,
         const cache::Options &caching, llvm::function_ref<llvm::Error()> lower,
         const WeightStore *store, std::shared_ptr<Workspace> workspace,
         const Workspace::Tensors &borrowed);

  /// `tensors` are the inputs, the variables and the outputs.
  llvm::Error run(llvm::ArrayRef<void *> tensors);
  /// Does the work on the weights alone, as `create` does, for their present
  /// values. No run may be under way.
  llvm::Error prepare();

  /// The calls that `run` may make, by their numbers.
  llvm::DenseMap<int64_t, Site> getSites() const;

private:
  llvm::Error addWeight(mlir::ElementsAttr weight);
  llvm::Error call(Jit::EntryPoint entry, llvm::ArrayRef<void *> tensors,
                   const Buffer &arena,
                   const std::function<void()> &beforeKernel = {}) const;

  const WeightStore *store = nullptr;
  std::unique_ptr<Jit> jit;
  Jit::EntryPoint entry = nullptr;
  llvm::DenseMap<int64_t, Site> sites;
  /// Those that belong to `prepare`.
  llvm::SmallVector<int64_t> prepareSites;
  llvm::SmallVector<void *> weights;
  /// Weights that MLIR keeps in a more compact form.
  llvm::SmallVector<Buffer> expanded;
  llvm::SmallVector<std::shared_ptr<char>> borrowed;
  std::shared_ptr<Buffer> prepared = std::make_shared<Buffer>();
  int64_t arenaBytes = 0;
  int64_t prepareArenaBytes = 0;
  std::shared_ptr<Workspace> workspace;
};

} // namespace etymon

#endif // ETYMON_LIB_PROGRAM_EXECUTABLE_H
