//===- Compare.cpp - Comparing large buffers ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Runtime/Runtime.h"

#include <algorithm>
#include <atomic>
#include <cstring>

using namespace etymon;

/// Less than this is compared sooner than another thread wakes.
static constexpr int64_t kBlockBytes = int64_t(1) << 18;

namespace {
struct Comparison {
  const char *first;
  const char *second;
  int64_t size;
  std::atomic<bool> differs = false;
};
} // namespace

static void compareBlocks(int64_t begin, int64_t end, void *data) {
  auto &comparison = *static_cast<Comparison *>(data);
  int64_t start = begin * kBlockBytes;
  int64_t stop = std::min(end * kBlockBytes, comparison.size);
  if (!comparison.differs &&
      std::memcmp(comparison.first + start, comparison.second + start,
                  stop - start) != 0)
    comparison.differs = true;
}

bool runtime::haveSameBytes(const char *first, const char *second,
                            int64_t size) {
  if (size <= kBlockBytes)
    return std::equal(first, first + size, second);
  Comparison comparison{first, second, size};
  parallelFor(compareBlocks, 0, (size + kBlockBytes - 1) / kBlockBytes,
              &comparison);
  return !comparison.differs;
}
