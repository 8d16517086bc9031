//===- Snippets.cpp - What compiled snippets call -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Runtime/Snippets.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>

#include <pthread.h>

using namespace etymon::runtime;

static constexpr int64_t kPollMilliseconds = 5;
/// A traceback shows no more calls than this.
static constexpr size_t kMostSites = 200;
/// What must be left of the stack for recursion to go on. A TOSA kernel may be
/// compiled at any depth.
static constexpr size_t kStackReserve = 256 << 10;
/// A stack without a limit would otherwise grow until memory runs out.
static constexpr size_t kMaxStackSize = 1 << 30;

/// Precedes the data of a block.
struct alignas(16) SnippetRun::Block {
  /// A shared block is in no run's list, and is counted atomically.
  enum class Kind : uint8_t { Plain, Shared, List, ListOfLists };

  Block *previous;
  Block *next;
  int64_t references;
  Kind kind;

  List *getList() {
    return kind >= Kind::List ? reinterpret_cast<List *>(this + 1) : nullptr;
  }
  void free() {
    if (List *list = getList(); list && list->capacity >= 0)
      std::free(list->items);
    std::free(this);
  }

  static Block *of(void *data) { return static_cast<Block *>(data) - 1; }
};

static thread_local SnippetRun *currentRun = nullptr;
static Symbols hostSymbols;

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
/// These may leave by `longjmp`, so they hold nothing with a destructor.
struct SnippetCalls {
  using Block = SnippetRun::Block;

  /// Gives 0, for a function that fails to return.
  static int64_t note(Stop why, int64_t first = 0, int64_t second = 0) {
    if (currentRun->failure.stop == Stop::None)
      currentRun->failure = {why, {first, second}};
    return 0;
  }

  static void fail(int64_t why, int64_t site, int64_t first, int64_t second) {
    note(Stop(why), first, second);
    if (site && currentRun->failure.sites.size() < kMostSites)
      currentRun->failure.sites.push_back(site);
    lock();
  }

  [[noreturn]] static void stop(int64_t why, int64_t site, int64_t first,
                                int64_t second) {
    fail(why, site, first, second);
    _longjmp(currentRun->exit, 1);
  }

  static void lock() { currentRun->lock(); }

  static int64_t poll(int64_t unlocks) {
    using namespace std::chrono;
    if (unlocks)
      currentRun->unlock();
    int64_t now =
        duration_cast<milliseconds>(steady_clock::now().time_since_epoch())
            .count();
    int64_t &next = currentRun->nextPoll;
    if (next && now < next)
      return 1;
    bool isStopped = next && currentRun->isInterrupted();
    // Waiting for the lock must not use up the time until the next wait.
    next = duration_cast<milliseconds>(steady_clock::now().time_since_epoch())
               .count() +
           kPollMilliseconds;
    return !isStopped;
  }

  static bool fitsStack(int64_t bytes) {
    static thread_local const uintptr_t limit = findStackLimit();
    auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    return here >= limit && here - limit >= uint64_t(bytes);
  }

  static int64_t hasStack(int64_t bytes) {
    if (!fitsStack(bytes))
      return note(Stop::Stack);
    return ++currentRun->depthChecks % 1024 || poll(0);
  }

  static int64_t checkDepth(int64_t depth) {
    if (depth >= kMaxRecursionDepth || !fitsStack(0))
      return note(Stop::Recursion, depth);
    return hasStack(0);
  }

  static void *allocate(int64_t bytes, int64_t zeroed) {
    size_t size = sizeof(Block) + size_t(bytes);
    auto *block = static_cast<Block *>(bytes < 0 ? nullptr
                                       : zeroed  ? std::calloc(1, size)
                                                 : std::malloc(size));
    if (!block) {
      note(Stop::OutOfMemory, bytes);
      return nullptr;
    }
    *block = {nullptr, currentRun->blocks, 1, Block::Kind::Plain};
    if (block->next)
      block->next->previous = block;
    currentRun->blocks = block;
    return block + 1;
  }

  static void reference(void *data, int64_t change) {
    Block *block = Block::of(data);
    if (block->kind == Block::Kind::Shared) {
      if (!__atomic_add_fetch(&block->references, change, __ATOMIC_ACQ_REL))
        block->free();
      return;
    }
    block->references += change;
    if (block->references)
      return;
    if (block->kind == Block::Kind::ListOfLists) {
      const List *list = block->getList();
      for (int64_t index = 0; index < list->size; ++index)
        reference(reinterpret_cast<void **>(list->items)[index], -1);
    }
    currentRun->unlink(block);
    block->free();
  }

  static void *makeList(int64_t holdsLists) {
    void *data = allocate(sizeof(List), /*zeroed=*/1);
    if (data)
      Block::of(data)->kind =
          holdsLists ? Block::Kind::ListOfLists : Block::Kind::List;
    return data;
  }

  static int64_t reserve(List *list, int64_t count, int64_t words) {
    int64_t capacity = std::max({count, list->capacity / 2 * 3, int64_t(4)});
    int64_t bytes = 0;
    if (__builtin_mul_overflow(capacity, words * 8, &bytes))
      return note(Stop::OutOfMemory, INT64_MAX);
    void *items = std::realloc(list->items, bytes);
    if (!items)
      return note(Stop::OutOfMemory, bytes);
    list->items = static_cast<int64_t *>(items);
    list->capacity = capacity;
    return 1;
  }

  static int64_t runKernel(int64_t kernel, const int64_t *operands) {
    auto result = int64_t(currentRun->runKernel(kernel, operands));
    return result && poll(0) ? result : 0;
  }

  static void *allocateMemRef(int64_t bytes) {
    void *data = allocate(bytes, 0);
    if (!data)
      stop(int64_t(Stop::Host), 0, 0, 0);
    return data;
  }
  static void freeMemRef(void *data) { reference(data, -1); }
};
} // namespace etymon::runtime

void etymon::runtime::setHostSymbols(Symbols symbols) {
  hostSymbols = std::move(symbols);
}

Symbols etymon::runtime::getSnippetSymbols() {
  auto address = [](auto *function) {
    return reinterpret_cast<void *>(function);
  };
  Symbols symbols = {
      {kFail, address(&SnippetCalls::fail)},
      {kStop, address(&SnippetCalls::stop)},
      {kPoll, address(&SnippetCalls::poll)},
      {kLock, address(&SnippetCalls::lock)},
      {kCheckDepth, address(&SnippetCalls::checkDepth)},
      {kHasStack, address(&SnippetCalls::hasStack)},
      {kAllocate, address(&SnippetCalls::allocate)},
      {kReference, address(&SnippetCalls::reference)},
      {kMakeList, address(&SnippetCalls::makeList)},
      {kReserve, address(&SnippetCalls::reserve)},
      {kRunKernel, address(&SnippetCalls::runKernel)},
      {"memrefCopy", address(&copyMemRef)},
      {"_mlir_memref_to_llvm_alloc", address(&SnippetCalls::allocateMemRef)},
      {"_mlir_memref_to_llvm_free", address(&SnippetCalls::freeMemRef)}};
  for (const Symbols &group : {getAlgorithmSymbols(), hostSymbols})
    symbols.insert(symbols.end(), group.begin(), group.end());
  return symbols;
}

SnippetRun &SnippetRun::getCurrent() { return *currentRun; }

bool SnippetRun::call(void (*entry)(void **), int64_t *words, int64_t count) {
  // An object or a signal handler of the host may run another snippet.
  SnippetRun *outer = std::exchange(currentRun, this);
  if (!_setjmp(exit)) {
    for (int64_t round = 1; round <= count && failure.stop == Stop::None;
         ++round) {
      if (blocks)
        freeBlocks();
      if (round % 4096 == 0 && !SnippetCalls::poll(0))
        SnippetCalls::stop(int64_t(Stop::Host), 0, 0, 0);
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

void SnippetRun::shareBlock(void *data) {
  Block *block = Block::of(data);
  if (block->kind != Block::Kind::Shared) {
    unlink(block);
    block->kind = Block::Kind::Shared;
  }
  SnippetCalls::reference(data, 1);
}

void SnippetRun::releaseBlock(void *data) { SnippetCalls::reference(data, -1); }

void SnippetRun::freeBlocks() {
  while (blocks)
    std::exchange(blocks, blocks->next)->free();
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
