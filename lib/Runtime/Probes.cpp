//===- Probes.cpp - The time of each kernel -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Runtime/Probes.h"

#include <algorithm>
#include <chrono>
#include <utility>

using namespace etymon;
using namespace etymon::runtime;

// The pool's threads work only inside kernels, so both probes run on the thread
// that called the program.
static thread_local KernelTimes *currentTimes = nullptr;
static thread_local int64_t kernelBegin = 0;

int64_t runtime::readClock() {
  using namespace std::chrono;
  return nanoseconds(steady_clock::now().time_since_epoch()).count();
}

void runtime::startKernel() {
  if (currentTimes)
    kernelBegin = readClock();
}

void runtime::stopKernel(int32_t site) {
  KernelTimes *times = currentTimes;
  if (!times)
    return;
  int64_t end = readClock();
  if (size_t(site) >= times->totals.size())
    times->totals.resize(size_t(site) + 1);
  times->totals[site].time += end - kernelBegin;
  ++times->totals[site].count;
  if (times->keepsSpans)
    times->spans.push_back({site, kernelBegin, end});
}

void KernelTimes::add(const KernelTimes &other) {
  elapsed += other.elapsed;
  totals.resize(std::max(totals.size(), other.totals.size()));
  for (size_t site = 0; site < other.totals.size(); ++site) {
    totals[site].time += other.totals[site].time;
    totals[site].count += other.totals[site].count;
  }
}

KernelTimer::KernelTimer(KernelTimes &times)
    : outer(std::exchange(currentTimes, &times)) {}

KernelTimer::~KernelTimer() { currentTimes = outer; }
