//===- Inference.h - The types in each function of a snippet --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_SNIPPET_TRANSFORMS_INFERENCE_H
#define ETYMON_LIB_SNIPPET_TRANSFORMS_INFERENCE_H

#include "Escapes.h"
#include "llvm/ADT/SetVector.h"

#include <deque>

namespace etymon::py {

/// A function for some types of arguments.
struct Instance {
  /// What an op does on the operands that it was last seen with.
  struct Fact {
    SmallVector<std::pair<Type, mlir::Attribute>, 3> operands;
    /// For the op of a variable, the type that the variable has before it.
    Type held;
    /// Without parts.
    Val result;
    Effects effects;
    bool isLong = false;
    ListType list;
    llvm::SmallSetVector<Instance *, 1> callees;
  };

  mlir::func::FuncOp function;
  SmallVector<Type> arguments;
  bool isDense;
  Type result;
  llvm::DenseMap<mlir::Operation *, Fact> facts;
  /// The types of the variables where each block starts.
  llvm::DenseMap<mlir::Block *, std::vector<Type>> entries;
  /// For each block that is reached, its terminator or the op that always
  /// raises.
  llvm::DenseMap<mlir::Block *, mlir::Operation *> ends;
  llvm::SmallSetVector<Instance *, 2> callers;
};

/// Runs the rules on types alone, until no type grows any more.
class Inference : public Environment {
public:
  Inference(mlir::ModuleOp module, mlir::SymbolTable &symbols,
            llvm::ArrayRef<Input> inputs);

  /// Returns the instances of `@main`: for dense inputs, and perhaps for
  /// others.
  mlir::FailureOr<SmallVector<Instance *, 2>> run(mlir::func::FuncOp main);

private:
  Val callFunction(Emitter &b, StringRef function, Vals arguments) override;
  ListType getNewList(Emitter &b) override;
  void noteItem(ListType list, Type item) override {
    escapes.noteItem(list, item);
  }
  void noteWrite(ListType list) override { escapes.noteWrite(list); }
  void noteEscape(Type type, const Twine &why) override {
    escapes.noteEscape(type, why);
  }

  void findStorage();
  Instance &getInstance(mlir::func::FuncOp function, ArrayRef<Type> arguments,
                        bool isDense);
  /// Goes through the function once. Returns whether a type has grown.
  bool visit(Instance &instance);
  /// Runs `rule` for `op`, unless it has for the same operands.
  const Val &learn(mlir::Operation *op, Type held,
                   function_ref<Val(Vals)> rule);
  const Val &visitVariable(mlir::Operation *op, Type &held);
  void visitReturn(ReturnOp op);

  Escapes escapes;
  std::deque<Instance> instances;
  std::map<std::vector<const void *>, Instance *> known;
  llvm::SetVector<Instance *> pending;
  /// The shared variables that an inner function assigns to.
  llvm::DenseSet<Type> rebound;
  llvm::DenseMap<Type, llvm::SmallSetVector<Instance *, 2>> readers;

  /// The rules write into a module of their own.
  mlir::OwningOpRef<mlir::ModuleOp> scratch;
  std::optional<mlir::SymbolTable> scratchSymbols;
  Notes notes;
  std::optional<Emitter> emitter;

  Instance *current = nullptr;
  Instance::Fact *fact = nullptr;
  llvm::DenseMap<Value, Val> values;
};

} // namespace etymon::py

#endif // ETYMON_LIB_SNIPPET_TRANSFORMS_INFERENCE_H
