//===- Processors.h - The processors that the process may use -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_RUNTIME_PROCESSORS_H
#define ETYMON_RUNTIME_PROCESSORS_H

#include <optional>
#include <string>

#include <sched.h>

namespace etymon::runtime {

/// The processors that the main thread, the calling one or OpenMP's may run on.
/// Empty if the system does not tell.
cpu_set_t getUsableProcessors();

/// How many processors' time the tightest cgroup around the process allows,
/// rounded up. `root` is the folder that holds `proc` and the cgroups' mounts.
std::optional<int> readCpuQuota(const std::string &root);

/// `OMP_NUM_THREADS`, or else the usable processors that the quota can keep
/// busy.
int getDefaultThreadCount(const std::string &root = "");

} // namespace etymon::runtime

#endif // ETYMON_RUNTIME_PROCESSORS_H
