//===- Runtime.h - What generated code calls ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_RUNTIME_RUNTIME_H
#define ETYMON_RUNTIME_RUNTIME_H

#include <cfenv>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace etymon::runtime {

enum class Fault : uint8_t { None, IndexOutOfRange, DivisionByZero, Overflow };

/// `void (int32_t site)`: says which call of a kernel comes next.
constexpr const char *kEnterSite = "etymon_enter_site";
/// `void (int32_t fault)`: records a `Fault` at the current site.
constexpr const char *kReportFault = "etymon_report_fault";
/// `int32_t ()`: returns the first `Fault` of the run so far.
constexpr const char *kGetFault = "etymon_get_fault";
/// `void (Task, int64_t begin, int64_t end, void *data)`: runs parts of the
/// range on the pool's threads and returns when all are done.
constexpr const char *kParallelFor = "etymon_parallel_for";

/// `void *(int32_t depth, int64_t bytes)`: returns memory of this thread,
/// aligned to 64, which stays its own until the next call with that depth, 0
/// or 1.
constexpr const char *kGetScratch = "etymon_get_scratch";

/// The function `rank` below.
constexpr const char *kRank = "etymon_rank";

using Task = void (*)(int64_t begin, int64_t end, void *data);

/// The functions above and the compiler's helpers, by name, for a JIT to
/// define.
std::vector<std::pair<const char *, void *>> getSymbols();

/// The first fault of a run of generated code.
struct Outcome {
  Fault fault = Fault::None;
  int32_t site = 0;
};

/// Calls an entry point of generated code. Any number of threads may do so.
Outcome run(void (*entry)(void **), void **arguments,
            const std::function<void()> &beforeKernel = {});

/// While it lives, its thread rounds to nearest and keeps subnormals. Work
/// whose result outlasts a call must not depend on the mode of that call.
class DefaultFloatMode {
public:
  DefaultFloatMode() {
    std::fegetenv(&outer);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatMode(const DefaultFloatMode &) = delete;
  DefaultFloatMode &operator=(const DefaultFloatMode &) = delete;
  ~DefaultFloatMode() { std::fesetenv(&outer); }

private:
  std::fenv_t outer;
};

constexpr int kMaxThreads = 1024;
/// Sets how many threads, the caller included, share a loop: 1 to
/// `kMaxThreads`. Until then it is `getDefaultThreadCount()`.
void setThreadCount(int count);
int getThreadCount();

/// Runs `task` on parts of [begin, end) and returns when all are done. While
/// the pool is busy with another caller's loop, this thread does all the work.
/// Each part runs in the caller's floating-point mode.
void parallelFor(Task task, int64_t begin, int64_t end, void *data);

enum class KeyType : uint8_t { Float32, Int32, Int64 };

/// Gives each element of `rows` rows of `size` the number of those in its row
/// that are less, or equal with a lesser tag. `keyType` is that of `values`.
void rank(const void *values, const int32_t *tags, int32_t *places,
          int64_t rows, int64_t size, int64_t keyType);

/// Compares `size` bytes, on the threads that share loops if they are many.
bool haveSameBytes(const char *first, const char *second, int64_t size);

} // namespace etymon::runtime

#endif // ETYMON_RUNTIME_RUNTIME_H
