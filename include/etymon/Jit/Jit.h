//===- Jit.h - Machine code from the LLVM dialect -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_JIT_JIT_H
#define ETYMON_JIT_JIT_H

#include "llvm/Support/Error.h"

#include <memory>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace etymon {

/// One module, compiled for the host and loaded with ORC. Its code may call the
/// runtime and the C library, and lives as long as this object.
class Jit {
public:
  using EntryPoint = void (*)(void **arguments);

  enum class Mode : uint8_t {
    /// The loops are tiled and vectorised already.
    Tiled,
    /// The same, and breakpoints go only to positions that have a column.
    Debug,
    /// The loops are scalar, and get all of LLVM's optimisations.
    Scalar,
  };

  /// Returns an archive of object files for `module`, which holds only the LLVM
  /// dialect.
  static llvm::Expected<std::string> compile(mlir::ModuleOp module, Mode mode);
  /// Links a copy of `code`. With `debug`, gdb and perf are told of the code.
  static llvm::Expected<std::unique_ptr<Jit>> load(llvm::StringRef code,
                                                   bool debug);
  ~Jit();

  llvm::Expected<EntryPoint> lookup(llvm::StringRef name);

private:
  explicit Jit(std::unique_ptr<llvm::orc::LLJIT> session);

  /// What the session has reported, such as symbols that are missing.
  std::string problems;
  std::unique_ptr<llvm::orc::LLJIT> session;
};

} // namespace etymon

#endif // ETYMON_JIT_JIT_H
