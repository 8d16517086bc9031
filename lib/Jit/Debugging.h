//===- Debugging.h - Code that gdb and perf can read ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_JIT_DEBUGGING_H
#define ETYMON_LIB_JIT_DEBUGGING_H

#include "llvm/ExecutionEngine/Orc/Layer.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace etymon {

/// Compiles `module` to an object in whose line table the positions with a
/// column are the only statements, and so the only places for breakpoints.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
emitDebuggableObject(llvm::Module &module, llvm::TargetMachine &machine);

/// Returns a linker that announces each object to gdb and perf, and withdraws
/// it from gdb when the session ends.
std::unique_ptr<llvm::orc::ObjectLayer>
createAnnouncingLinker(llvm::orc::ExecutionSession &session);

} // namespace etymon

#endif // ETYMON_LIB_JIT_DEBUGGING_H
