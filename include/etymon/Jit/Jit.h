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

  /// `module` holds only the LLVM dialect. With `debug`, gdb and perf are told
  /// of the code, and breakpoints go only to positions that have a column.
  static llvm::Expected<std::unique_ptr<Jit>> compile(mlir::ModuleOp module,
                                                      bool debug);
  ~Jit();

  llvm::Expected<EntryPoint> lookup(llvm::StringRef name);

private:
  explicit Jit(std::unique_ptr<llvm::orc::LLJIT> session);

  std::unique_ptr<llvm::orc::LLJIT> session;
};

} // namespace etymon

#endif // ETYMON_JIT_JIT_H
