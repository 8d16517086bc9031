//===- Scope.h - The names of one block of a file -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_TARGET_TOSAFLATBUFFER_SCOPE_H
#define ETYMON_LIB_TARGET_TOSAFLATBUFFER_SCOPE_H

#include "Wire.h"
#include "mlir/IR/Value.h"
#include "llvm/ADT/MapVector.h"

namespace etymon::wire {

/// A tensor or a shape, as its block declares it.
struct Declaration {
  llvm::StringRef name;
  mlir::Type type;
  llvm::ArrayRef<uint8_t> data;
  /// For a variable, the name under which all blocks know it.
  std::optional<llvm::StringRef> variable;
  /// Null until the input or operator that defines it has been read.
  mlir::Value value;
  /// If TOSA's ops in MLIR cannot take it, why.
  llvm::StringRef obstacle;
};

class Scope {
public:
  /// Reads and checks the declarations of `block`, which lies within `outer`
  /// unless that is null. `file` has the data that lies behind the flatbuffer.
  static mlir::FailureOr<Scope> read(mlir::MLIRContext *context,
                                     const BasicBlock &block, Scope *outer,
                                     bool isDraft, llvm::ArrayRef<uint8_t> file,
                                     const Place &place);

  auto getDeclarations() { return llvm::make_second_range(declarations); }

  /// Finds the tensors to be defined here. Reports a name that is not declared.
  mlir::FailureOr<llvm::SmallVector<Declaration *>> lookup(const Names *names,
                                                           const Place &place);

  /// Finds the tensors to be used here, which may be those of outer blocks.
  /// Reports one that is neither a variable nor defined yet.
  mlir::FailureOr<llvm::SmallVector<Declaration *>> resolve(const Names *names,
                                                            const Place &place);

private:
  Scope(const BasicBlock &block, Scope *outer) : block(&block), outer(outer) {}

  /// Reports why `name`, which is needed now, has no value.
  mlir::LogicalResult reportUndefined(llvm::StringRef name,
                                      const Place &place) const;

  const BasicBlock *block;
  Scope *outer;
  llvm::MapVector<llvm::StringRef, Declaration> declarations;
};

} // namespace etymon::wire

#endif // ETYMON_LIB_TARGET_TOSAFLATBUFFER_SCOPE_H
