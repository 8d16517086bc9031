//===- ThreadPool.h - Threads that share one loop -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_RUNTIME_THREADPOOL_H
#define ETYMON_LIB_RUNTIME_THREADPOOL_H

#include "etymon/Runtime/Runtime.h"

namespace etymon::runtime {

/// Runs `task` on parts of [begin, end) and returns when all are done. While
/// the pool is busy with another caller's loop, this thread does all the work.
void parallelFor(Task task, int64_t begin, int64_t end, void *data);

} // namespace etymon::runtime

#endif // ETYMON_LIB_RUNTIME_THREADPOOL_H
