//===- OpRoles.h - What an op is, by its looks ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The dialects of a dump are not at hand, and may be of another LLVM. What
// traits and interfaces would tell comes from the habits of naming that MLIR's
// dialects share. Where those say nothing, the audit says that it is unsure.

#ifndef ETYMON_LIB_PROVENANCE_DUMPS_OPROLES_H
#define ETYMON_LIB_PROVENANCE_DUMPS_OPROLES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringMap.h"

namespace etymon {

struct OpRole {
  static OpRole get(llvm::StringRef name);

  bool isFunction = false;
  bool isConstant = false;
  bool isCall = false;
  /// It is a terminator, if it ends a block and has no results.
  bool mayTerminate = false;
  /// It can go if it has results and nothing uses them.
  bool isPure = false;
  /// Its name says that it has an effect. A few ops without results only read.
  bool hasEffect = false;
  /// Its custom syntax may leave out a body, whose ops may have no locations.
  bool mayHideBody = false;
  /// It does no more than the ops in its regions.
  bool isStructural = false;
  /// Its first operands decide which of its regions or successors run.
  bool branches = false;
  /// Its last operands, the last arguments of its body, and its results are
  /// the same variables, as in `scf.for`.
  bool isLoop = false;
  /// It is a loop whose condition lies in a region.
  bool isWhile = false;
};

/// Keeps the role of each name from one dump to the next.
class OpKinds {
public:
  struct Kind {
    mlir::StringAttr name;
    OpRole role;
  };

  explicit OpKinds(mlir::MLIRContext *context) : context(context) {}
  mlir::MLIRContext *getContext() const { return context; }
  const Kind &get(llvm::StringRef name);

private:
  mlir::MLIRContext *context;
  llvm::StringMap<Kind> kinds;
};

} // namespace etymon

#endif // ETYMON_LIB_PROVENANCE_DUMPS_OPROLES_H
