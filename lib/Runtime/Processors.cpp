//===- Processors.cpp - The processors that the process may use -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Runtime/Processors.h"

#include "etymon/Runtime/Runtime.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <thread>

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

using namespace etymon;

/// The loaded libraries that may be OpenMP. Wheels rename theirs, as in
/// `libgomp-a34b3233.so.1`.
static std::vector<std::string> findOpenMp() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t, void *found) {
        for (const char *name : {"/libgomp", "/libiomp", "/libomp"})
          if (std::strstr(library->dlpi_name, name))
            static_cast<decltype(paths) *>(found)->push_back(
                library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

/// OpenMP binds the thread that loads it to its first place, after which only
/// its list of places tells what the process was given.
static void addPlaces(void *openMp, cpu_set_t &processors) {
  auto *countPlaces =
      reinterpret_cast<int (*)()>(dlsym(openMp, "omp_get_num_places"));
  auto *countIds =
      reinterpret_cast<int (*)(int)>(dlsym(openMp, "omp_get_place_num_procs"));
  auto *getIds = reinterpret_cast<void (*)(int, int *)>(
      dlsym(openMp, "omp_get_place_proc_ids"));
  if (!countPlaces || !countIds || !getIds)
    return;
  for (int place = 0; place < countPlaces(); ++place) {
    std::vector<int> ids(countIds(place));
    getIds(place, ids.data());
    for (int id : ids)
      CPU_SET(id, &processors);
  }
}

cpu_set_t runtime::getUsableProcessors() {
  cpu_set_t usable, allowed;
  CPU_ZERO(&usable);
  for (pid_t thread : {getpid(), pid_t(0)})
    if (sched_getaffinity(thread, sizeof(allowed), &allowed) == 0)
      CPU_OR(&usable, &usable, &allowed);
  // Asking would start an OpenMP that is idle, so it is done only if one binds.
  if (std::getenv("OMP_PROC_BIND") || std::getenv("OMP_PLACES") ||
      std::getenv("GOMP_CPU_AFFINITY") || std::getenv("KMP_AFFINITY"))
    for (const std::string &path : findOpenMp())
      if (void *openMp = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
        addPlaces(openMp, usable);
        dlclose(openMp);
      }
  return usable;
}

static bool listsCpu(const std::string &controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

/// The path of the process's cgroup in version 2's one hierarchy, or in version
/// 1's for the CPU.
static std::string findCgroup(const std::string &root, bool isUnified) {
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
       std::getline(file, path);)
    if (isUnified ? id == "0" : listsCpu(controllers))
      return path;
  return "";
}

/// Without a limit, version 2 has the quota "max" and version 1 has -1.
static std::optional<int> readQuota(const std::string &folder, bool isUnified) {
  int64_t quota = 0, period = 0;
  if (isUnified) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0)
    return std::nullopt;
  return int(std::min<int64_t>((quota - 1) / period + 1, runtime::kMaxThreads));
}

std::optional<int> runtime::readCpuQuota(const std::string &root) {
  std::optional<int> least;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // ID PARENT DEVICE TOP FOLDER OPTIONS... - TYPE SOURCE CONTROLLERS
    std::istringstream fields(line);
    std::string word, top, folder, type, controllers;
    fields >> word >> word >> word >> top >> folder;
    while (fields >> word && word != "-") {
    }
    fields >> type >> word >> controllers;
    bool isUnified = type == "cgroup2";
    if (!isUnified && (type != "cgroup" || !listsCpu(controllers)))
      continue;

    // A container's mount shows only the cgroups from its own down.
    std::string path = findCgroup(root, isUnified) + "/";
    top += top == "/" ? "" : "/";
    path = path.rfind(top, 0) == 0 ? path.substr(top.size() - 1) : "/";
    folder.insert(0, root);
    for (size_t end = 0; end < path.size(); end = path.find('/', end + 1))
      if (auto quota = readQuota(folder + path.substr(0, end), isUnified))
        least = std::min(least.value_or(*quota), *quota);
  }
  return least;
}

int runtime::getDefaultThreadCount(const std::string &root) {
  // Its later numbers, as in "4,2", are for nested loops.
  if (const char *setting = std::getenv("OMP_NUM_THREADS"))
    if (long count = std::strtol(setting, nullptr, 10); count > 0)
      return int(std::min<long>(count, kMaxThreads));
  cpu_set_t usable = getUsableProcessors();
  int count = CPU_COUNT(&usable);
  if (count == 0)
    count = int(std::thread::hardware_concurrency());
  return std::clamp(count, 1, readCpuQuota(root).value_or(kMaxThreads));
}
