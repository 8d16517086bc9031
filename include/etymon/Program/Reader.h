//===- Reader.h - Modules from untrusted files ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROGRAM_READER_H
#define ETYMON_PROGRAM_READER_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace etymon {

/// The deepest nesting of brackets that `readModule` accepts in text.
constexpr unsigned kMaxBracketDepth = 2500;

class WeightStore;

/// Reads all of a file, so that no later change of it matters. Given `store`,
/// large bytecode is copied straight to a new one, where its resources can
/// stay.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path, std::shared_ptr<WeightStore> *store = nullptr);

struct ReadOptions {
  /// The store that `readFile` put the bytes in, if any.
  const WeightStore *store = nullptr;
  /// With this, valid text that MLIR 22 cannot read is no error. It becomes a
  /// module of opaque ops, without attributes or weights, and this says why.
  std::string *obstacle = nullptr;
  /// With `obstacle`: does that for any text that is not a program of ours.
  bool scansOthers = false;
};

/// Parses and verifies MLIR text or bytecode, in which an unknown op may stand
/// in its generic form. The resources of bytecode stay in `buffer`, which they
/// keep alive.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
readModule(mlir::MLIRContext &context,
           std::unique_ptr<llvm::MemoryBuffer> buffer,
           const ReadOptions &options = {});

/// Checks that each resource under `module` has as many bytes as its type. One
/// without any data passes unless `requireData` is set.
llvm::Error checkWeights(mlir::ModuleOp module, bool requireData);

} // namespace etymon

#endif // ETYMON_PROGRAM_READER_H
