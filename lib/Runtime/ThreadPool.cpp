//===- ThreadPool.cpp - Threads that share one loop -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Kernels last microseconds, less than LLVM's pool takes to wake a thread. So
// workers spin for a moment before they sleep, and the caller works too and
// never waits for a worker that has not started.

#include "etymon/Runtime/Processors.h"
#include "etymon/Runtime/Runtime.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#include <pthread.h>
#include <sched.h>

using namespace etymon::runtime;

/// Enough parts to even out threads that run at different speeds.
static constexpr int64_t kPartsPerThread = 16;
static constexpr int kMaxShares = 16;
static constexpr std::chrono::microseconds kSpinTime(500);

/// Zero until it is set or first needed, by when the process has made its
/// settings.
static std::atomic<int> threadCount{0};

namespace {
/// Each thread starts on a share of its own, and then helps the others. From
/// kernel to kernel it thus finds the same part of a tensor in its cache.
class Loop {
public:
  Loop(Task task, void *data, int64_t begin, int64_t end, int threads)
      : task(task), data(data), count(std::min(threads, kMaxShares)),
        part(
            std::max<int64_t>(1, (end - begin) / (threads * kPartsPerThread))) {
    for (int share = 0; share < count; ++share) {
      shares[share].next.store(begin, std::memory_order_relaxed);
      begin += (end - begin) / (count - share);
      shares[share].end = begin;
    }
  }

  void work(int rank) {
    for (int turn = 0; turn < count; ++turn) {
      auto &[next, end] = shares[(rank + turn) % count];
      for (int64_t begin = next.fetch_add(part); begin < end;
           begin = next.fetch_add(part))
        task(begin, std::min(begin + part, end), data);
    }
  }

private:
  struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };

  Task task;
  void *data;
  int count;
  int64_t part;
  std::array<Share, kMaxShares> shares;
};

class Pool {
public:
  /// Returns false, having done nothing, if another loop is running.
  bool tryRun(Loop &loop, int threads) {
    std::unique_lock owner(ownership, std::try_to_lock);
    if (!owner)
      return false;
    startWorkers(threads - 1);
    std::fegetenv(&floatMode);
    current = &loop;
    ++generation;
    if (sleepers > 0) {
      std::lock_guard lock(sleeping);
      wake.notify_all();
    }
    loop.work(0);
    // A worker announces itself before it looks, so after this none has `loop`.
    current = nullptr;
    while (active > 0)
      std::this_thread::yield();
    return true;
  }

private:
  void startWorkers(int count) {
    if (workers >= count)
      return;
    cpu_set_t processors = getUsableProcessors();
    try {
      for (; workers < count; ++workers) {
        std::thread worker(&Pool::serve, this, workers + 1);
        // It inherits the caller's processors, which may be only one.
        pthread_setaffinity_np(worker.native_handle(), sizeof(processors),
                               &processors);
        worker.detach();
      }
    } catch (const std::system_error &) {
      // The system has no more threads to give. Those that exist will do.
      threadCount = workers + 1;
    }
  }

  [[noreturn]] void serve(int rank) {
    for (uint64_t seen = 0;;) {
      auto isCalled = [&] { return generation != seen && rank < threadCount; };
      auto deadline = std::chrono::steady_clock::now() + kSpinTime;
      while (!isCalled() && std::chrono::steady_clock::now() < deadline)
        std::this_thread::yield();
      if (!isCalled()) {
        std::unique_lock lock(sleeping);
        ++sleepers;
        wake.wait(lock, isCalled);
        --sleepers;
      }
      seen = generation;
      ++active;
      if (Loop *loop = current) {
        std::fesetenv(&floatMode);
        loop->work(rank);
      }
      --active;
    }
  }

  std::mutex ownership, sleeping;
  std::condition_variable wake;
  std::atomic<Loop *> current{nullptr};
  /// How the caller of the current loop rounds, and if it flushes subnormals.
  std::fenv_t floatMode;
  std::atomic<uint64_t> generation{0};
  std::atomic<int> active{0}, sleepers{0};
  int workers = 0;
};
} // namespace

/// The pool is never destroyed, since its workers outlive every caller. A
/// forked child has none of them, and starts over.
static Pool &getPool() {
  static Pool *pool = [] {
    pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
    return new Pool;
  }();
  return *pool;
}

void etymon::runtime::parallelFor(Task task, int64_t begin, int64_t end,
                                  void *data) {
  int threads = getThreadCount();
  Loop loop(task, data, begin, end, threads);
  if (threads == 1 || !getPool().tryRun(loop, threads))
    task(begin, end, data);
}

void etymon::runtime::setThreadCount(int count) {
  threadCount = std::clamp(count, 1, kMaxThreads);
}

int etymon::runtime::getThreadCount() {
  if (int unset = 0; threadCount == unset)
    threadCount.compare_exchange_strong(unset, getDefaultThreadCount());
  return threadCount;
}
