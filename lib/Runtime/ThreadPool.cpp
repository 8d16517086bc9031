//===- ThreadPool.cpp - Threads that share one loop -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Kernels last microseconds, less than LLVM's pool takes to wake a thread. So
// workers spin for a moment before they sleep, and the caller works too and
// never waits for a worker that has not started.

#include "ThreadPool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <pthread.h>
#include <sched.h>

using namespace etymon::runtime;

/// Enough parts to even out threads that run at different speeds.
static constexpr int64_t kPartsPerThread = 8;
static constexpr std::chrono::microseconds kSpinTime(500);

static int countProcessors() noexcept {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
    return std::min(CPU_COUNT(&allowed), kMaxThreads);
#endif
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1,
                    kMaxThreads);
}

static std::atomic<int> threadCount{countProcessors()};

namespace {
struct Loop {
  Task task;
  void *data;
  int64_t end;
  int64_t part;
  std::atomic<int64_t> next;

  void work() {
    for (int64_t begin = next.fetch_add(part); begin < end;
         begin = next.fetch_add(part))
      task(begin, std::min(begin + part, end), data);
  }
};

class Pool {
public:
  /// Returns false, having done nothing, if another loop is running.
  bool tryRun(Loop &loop, int threads) {
    std::unique_lock owner(ownership, std::try_to_lock);
    if (!owner)
      return false;
    startWorkers(threads - 1);
    current = &loop;
    ++generation;
    if (sleepers > 0) {
      std::lock_guard lock(sleeping);
      wake.notify_all();
    }
    loop.work();
    // A worker announces itself before it looks, so after this none has `loop`.
    current = nullptr;
    while (active > 0)
      std::this_thread::yield();
    return true;
  }

private:
  void startWorkers(int count) {
    try {
      for (; workers < count; ++workers)
        std::thread(&Pool::serve, this, workers + 1).detach();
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
      if (Loop *loop = current)
        loop->work();
      --active;
    }
  }

  std::mutex ownership, sleeping;
  std::condition_variable wake;
  std::atomic<Loop *> current{nullptr};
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
  int threads = threadCount;
  int64_t part =
      std::max<int64_t>(1, (end - begin) / (threads * kPartsPerThread));
  Loop loop{task, data, end, part, {begin}};
  if (threads == 1 || !getPool().tryRun(loop, threads))
    task(begin, end, data);
}

void etymon::runtime::setThreadCount(int count) {
  threadCount = std::clamp(count, 1, kMaxThreads);
}

int etymon::runtime::getThreadCount() { return threadCount; }
