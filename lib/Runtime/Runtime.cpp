//===- Runtime.cpp - What generated code calls ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Runtime/Runtime.h"

#include "etymon/Runtime/Probes.h"

#include <array>
#include <atomic>
#include <cmath>
#include <cstring>

using namespace etymon::runtime;

namespace {
/// One run of an entry point, shared by the threads that work on it.
struct Run {
  const std::function<void()> &beforeKernel;
  int32_t site = 0;
  std::atomic<Fault> fault{Fault::None};
  int32_t faultSite = 0;
};
} // namespace

static thread_local Run *currentRun = nullptr;

static void enterSite(int32_t site) {
  currentRun->site = site;
  if (currentRun->beforeKernel)
    currentRun->beforeKernel();
}

static void reportFault(int32_t fault) {
  Fault none = Fault::None;
  if (currentRun->fault.compare_exchange_strong(none, Fault(fault)))
    currentRun->faultSite = currentRun->site;
}

static int32_t getFault() { return int32_t(currentRun->fault.load()); }

static void *getScratch(int32_t depth, int64_t bytes) {
  struct alignas(64) Line {
    std::array<char, 64> bytes;
  };
  thread_local std::array<std::vector<Line>, 2> buffers;
  std::vector<Line> &lines = buffers[depth];
  if (size_t count = bytes / sizeof(Line) + 1; count > lines.size())
    lines = std::vector<Line>(count);
  return lines.data();
}

static void shareLoop(Task task, int64_t begin, int64_t end, void *data) {
  struct Shared {
    Task task;
    void *data;
    Run *run;
  } shared{task, data, currentRun};
  auto work = [](int64_t partBegin, int64_t partEnd, void *opaque) {
    const auto &loop = *static_cast<Shared *>(opaque);
    currentRun = loop.run;
    loop.task(partBegin, partEnd, loop.data);
  };
  parallelFor(work, begin, end, &shared);
}

/// LLVM calls this where it has moved a bf16 as an f32, and older libgcc lacks
/// it. The result is returned in the low half of a float register.
static float truncateToBFloat16(float value) {
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  // Round to nearest, ties to even, but never round a NaN to infinity.
  bits = std::isnan(value) ? (bits >> 16) | 0x40
                           : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
  std::memcpy(&value, &bits, sizeof(bits));
  return value;
}

std::vector<std::pair<const char *, void *>> etymon::runtime::getSymbols() {
  return {{kEnterSite, reinterpret_cast<void *>(&enterSite)},
          {kReportFault, reinterpret_cast<void *>(&reportFault)},
          {kGetFault, reinterpret_cast<void *>(&getFault)},
          {kGetScratch, reinterpret_cast<void *>(&getScratch)},
          {kParallelFor, reinterpret_cast<void *>(&shareLoop)},
          {kRank, reinterpret_cast<void *>(&rank)},
          {kStartKernel, reinterpret_cast<void *>(&startKernel)},
          {kStopKernel, reinterpret_cast<void *>(&stopKernel)},
          {"__truncsfbf2", reinterpret_cast<void *>(&truncateToBFloat16)}};
}

Outcome etymon::runtime::run(void (*entry)(void **), void **arguments,
                             const std::function<void()> &beforeKernel) {
  Run state{beforeKernel};
  Run *outer = std::exchange(currentRun, &state);
  entry(arguments);
  currentRun = outer;
  return {state.fault, state.faultSite};
}
