//===- Tasks.h - The profiler's scopes of each asyncio task ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PYTHON_BINDINGS_TASKS_H
#define ETYMON_PYTHON_BINDINGS_TASKS_H

#include "etymon/Profiler/Profiler.h"

/// All of these need the GIL.
namespace etymon::bindings {

/// Tells the profiler if another task runs on this thread than at the last
/// call. It must come before all that depends on the thread's scopes.
void followTask();

/// As `enterScope` and `resumeScope`, for the running task and those that it
/// starts meanwhile.
profiler::ScopeId enterInTask(llvm::StringRef name,
                              llvm::ArrayRef<profiler::Metric> metrics,
                              profiler::ScopeKind kind);
void resumeInTask(profiler::ScopeId scope);

} // namespace etymon::bindings

#endif // ETYMON_PYTHON_BINDINGS_TASKS_H
