//===- Snippets.cpp - What compiled snippets call -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Runtime/Snippets.h"

#include <chrono>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include <pthread.h>

using namespace etymon::runtime;

static constexpr int64_t kPollMilliseconds = 50;
/// What must be left of the stack for recursion to go on. A TOSA kernel may be
/// compiled at any depth.
static constexpr size_t kStackReserve = 256 << 10;
/// A stack without a limit would otherwise grow until memory runs out.
static constexpr size_t kMaxStackSize = 1 << 30;

/// Precedes the data of a block.
struct alignas(16) SnippetRun::Block {
  Block *previous;
  Block *next;
  int64_t references;

  static Block *of(void *data) { return static_cast<Block *>(data) - 1; }
};

static thread_local SnippetRun *currentRun = nullptr;

static uintptr_t findStackLimit() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes))
    return 0;
  void *lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<uintptr_t>(lowest) + size -
         std::min(kMaxStackSize, size) + std::min(kStackReserve, size / 2);
}

/// Divides with two bits more than a double holds, of which the last says
/// whether anything remained, so that the conversion rounds only once.
static double divide(int64_t dividend, int64_t divisor) {
  auto magnitude = [](int64_t x) { return x < 0 ? -uint64_t(x) : uint64_t(x); };
  uint64_t top = magnitude(dividend), bottom = magnitude(divisor);
  int shift = 64 + __builtin_clzll(top | 1);
  __uint128_t scaled = __uint128_t(top) << shift;
  double quotient =
      std::ldexp(double(scaled / bottom | (scaled % bottom != 0)), -shift);
  return (dividend < 0) == (divisor < 0) ? quotient : -quotient;
}

namespace {
/// MLIR's unranked memref. The sizes and then the strides follow the offset.
struct MemRef {
  struct Ranked {
    char *allocated;
    char *aligned;
    int64_t offset;
  };

  int64_t getSize(int64_t axis) const {
    return reinterpret_cast<const int64_t *>(ranked + 1)[axis];
  }
  int64_t getStride(int64_t axis) const { return getSize(rank + axis); }

  int64_t rank;
  const Ranked *ranked;
};
} // namespace

static void copyAxes(int64_t bytes, const MemRef &from, const MemRef &to,
                     int64_t axis, int64_t source, int64_t target) {
  if (axis == from.rank) {
    std::memmove(to.ranked->aligned + target * bytes,
                 from.ranked->aligned + source * bytes, bytes);
    return;
  }
  for (int64_t index = 0; index < from.getSize(axis); ++index)
    copyAxes(bytes, from, to, axis + 1, source + index * from.getStride(axis),
             target + index * to.getStride(axis));
}

static void copyMemRef(int64_t bytes, const MemRef *from, const MemRef *to) {
  copyAxes(bytes, *from, *to, 0, from->ranked->offset, to->ranked->offset);
}

namespace etymon::runtime {
/// These leave by `longjmp`, so they hold nothing with a destructor.
struct SnippetCalls {
  using Block = SnippetRun::Block;

  [[noreturn]] static void stop(int64_t why, int64_t site, int64_t first,
                                int64_t second) {
    currentRun->failure = {Stop(why), site, {first, second}};
    _longjmp(currentRun->exit, 1);
  }

  static void poll(int64_t site) {
    using namespace std::chrono;
    int64_t now =
        duration_cast<milliseconds>(steady_clock::now().time_since_epoch())
            .count();
    int64_t &next = currentRun->nextPoll;
    if (next && now < next)
      return;
    if (std::exchange(next, now + kPollMilliseconds) &&
        currentRun->isInterrupted())
      stop(int64_t(Stop::Host), site, 0, 0);
  }

  static int64_t hasStack(int64_t bytes, int64_t site) {
    static thread_local const uintptr_t limit = findStackLimit();
    if (++currentRun->depthChecks % 1024 == 0)
      poll(site);
    auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    return here >= limit && here - limit >= uint64_t(bytes);
  }

  static void checkDepth(int64_t depth, int64_t site) {
    if (depth >= kMaxRecursionDepth || !hasStack(0, site))
      stop(int64_t(Stop::Recursion), site, depth, 0);
  }

  static void *allocate(int64_t bytes, int64_t zeroed, int64_t site) {
    size_t size = sizeof(Block) + size_t(bytes);
    auto *block = static_cast<Block *>(bytes < 0 ? nullptr
                                       : zeroed  ? std::calloc(1, size)
                                                 : std::malloc(size));
    if (!block)
      stop(int64_t(Stop::OutOfMemory), site, bytes, 0);
    *block = {nullptr, currentRun->blocks, 1};
    if (block->next)
      block->next->previous = block;
    currentRun->blocks = block;
    return block + 1;
  }

  static void reference(void *data, int64_t change) {
    Block *block = Block::of(data);
    block->references += change;
    if (block->references == 0) {
      currentRun->unlink(block);
      std::free(block);
    }
  }

  static int64_t runKernel(int64_t kernel, const int64_t *operands,
                           int64_t site) {
    auto result = currentRun->runKernel(kernel, operands);
    if (result == SnippetRun::KernelResult::Failed)
      stop(int64_t(Stop::Host), site, 0, 0);
    poll(site);
    return result == SnippetRun::KernelResult::Ran;
  }

  static void *allocateMemRef(int64_t bytes) { return allocate(bytes, 0, 0); }
  static void freeMemRef(void *data) { reference(data, -1); }
};
} // namespace etymon::runtime

std::vector<std::pair<const char *, void *>>
etymon::runtime::getSnippetSymbols() {
  auto address = [](auto *function) {
    return reinterpret_cast<void *>(function);
  };
  return {
      {kStop, address(&SnippetCalls::stop)},
      {kPoll, address(&SnippetCalls::poll)},
      {kCheckDepth, address(&SnippetCalls::checkDepth)},
      {kHasStack, address(&SnippetCalls::hasStack)},
      {kAllocate, address(&SnippetCalls::allocate)},
      {kReference, address(&SnippetCalls::reference)},
      {kDivide, address(&divide)},
      {kRunKernel, address(&SnippetCalls::runKernel)},
      {"memrefCopy", address(&copyMemRef)},
      {"_mlir_memref_to_llvm_alloc", address(&SnippetCalls::allocateMemRef)},
      {"_mlir_memref_to_llvm_free", address(&SnippetCalls::freeMemRef)}};
}

bool SnippetRun::call(void (*entry)(void **), int64_t *words, int64_t count) {
  // A signal handler of the host may run another snippet.
  SnippetRun *outer = std::exchange(currentRun, this);
  if (!_setjmp(exit)) {
    for (int64_t round = 1; round <= count; ++round) {
      if (blocks)
        freeBlocks();
      if (round % 4096 == 0)
        SnippetCalls::poll(0);
      entry(reinterpret_cast<void **>(words));
    }
  }
  currentRun = outer;
  return failure.stop == Stop::None;
}

void SnippetRun::unlink(Block *block) {
  (block->previous ? block->previous->next : blocks) = block->next;
  if (block->next)
    block->next->previous = block->previous;
}

void SnippetRun::takeBlock(void *data) { unlink(Block::of(data)); }

void SnippetRun::freeBlock(void *data) { std::free(Block::of(data)); }

void SnippetRun::freeBlocks() {
  while (blocks)
    std::free(std::exchange(blocks, blocks->next));
}

std::pair<std::string, std::string> Failure::describe() const {
  std::string first = std::to_string(values[0]);
  switch (stop) {
  case Stop::None:
  case Stop::Check:
  case Stop::Host:
    break;
  case Stop::Overflow:
    return {"OverflowError", "the result does not fit a 64-bit int"};
  case Stop::DivisionByZero:
    return {"ZeroDivisionError", "division by zero"};
  case Stop::IndexOutOfRange:
    return {"IndexError", "index " + first + " is out of range for size " +
                              std::to_string(values[1])};
  case Stop::NegativeShift:
    return {"ValueError", "negative shift count"};
  case Stop::NanToInteger:
    return {"ValueError", "cannot convert float NaN to integer"};
  case Stop::MathDomain:
    return {"ValueError", "math domain error"};
  case Stop::MathRange:
    return {"OverflowError", "math range error"};
  case Stop::Recursion:
    return {"RecursionError", "calls nest " + first + " deep"};
  case Stop::OutOfMemory:
    return {"MemoryError", "cannot allocate " + first + " bytes"};
  case Stop::Verification:
    return {"IndexError", "an index or a size is out of range"};
  case Stop::Assertion:
    return {"AssertionError", "the assertion failed"};
  case Stop::Stack:
    return {"RecursionError", "the thread's stack is full"};
  }
  return {};
}
