//===- Probes.h - The time of each kernel ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_RUNTIME_PROBES_H
#define ETYMON_RUNTIME_PROBES_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace etymon::runtime {

/// `void ()` and `void (int32_t site)`: stand before and after each call of a
/// kernel, and do nothing unless their thread has a `KernelTimer`.
constexpr const char *kStartKernel = "etymon_start_kernel";
constexpr const char *kStopKernel = "etymon_stop_kernel";
void startKernel();
void stopKernel(int32_t site);

/// Nanoseconds on the monotonic clock.
int64_t readClock();

/// The wall time of a program's kernels, in nanoseconds.
struct KernelTimes {
  struct Total {
    int64_t time = 0;
    int64_t count = 0;
  };
  struct Span {
    int32_t site;
    int64_t begin, end;
  };

  /// Adds all of `other` but its spans.
  void add(const KernelTimes &other);

  /// Of the whole runs, with what lies between the kernels.
  int64_t elapsed = 0;
  /// By site. Sites past the end have not run.
  std::vector<Total> totals;
  /// With `keepsSpans`, each call of a kernel, in order.
  std::vector<Span> spans;
  bool keepsSpans = false;
};

/// While it lives, the kernels that its thread runs are added to `times`.
class KernelTimer {
public:
  explicit KernelTimer(KernelTimes &times);
  KernelTimer(const KernelTimer &) = delete;
  KernelTimer &operator=(const KernelTimer &) = delete;
  ~KernelTimer();

private:
  KernelTimes *outer;
};

} // namespace etymon::runtime

#endif // ETYMON_RUNTIME_PROBES_H
