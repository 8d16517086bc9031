//===- Snippets.h - What compiled snippets call ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_RUNTIME_SNIPPETS_H
#define ETYMON_RUNTIME_SNIPPETS_H

#include <csetjmp>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace etymon::runtime {

/// Why a snippet stopped.
enum class Stop : uint8_t {
  None,
  /// A `snippet.check` failed, and its site says what that means.
  Check,
  /// The host asked for it, and knows why.
  Host,
  Overflow,
  DivisionByZero,
  IndexOutOfRange,
  NegativeShift,
  NanToInteger,
  MathDomain,
  MathRange,
  Recursion,
  OutOfMemory,
  /// A check of upstream's `generate-runtime-verification` failed.
  Verification,
  Assertion,
  Stack,
};

/// The deepest recursion, unless the thread's stack ends first.
constexpr int64_t kMaxRecursionDepth = 10000;
/// `kCheckDepth` is called at each multiple of this depth.
constexpr int64_t kDepthCheckInterval = 16;

/// `void (i64 stop, i64 site, i64, i64)`: ends the run, and does not return.
constexpr const char *kStop = "etymon_stop";
/// `void (i64 site)`: lets the host interrupt the run.
constexpr const char *kPoll = "etymon_poll";
/// `void (i64 depth, i64 site)`: ends a run that recurses too deeply.
constexpr const char *kCheckDepth = "etymon_check_depth";
/// `i64 (i64 bytes, i64 site)`: whether the stack has room for that much more.
constexpr const char *kHasStack = "etymon_has_stack";
/// `ptr (i64 bytes, i64 zeroed, i64 site)`: a block with one reference.
constexpr const char *kAllocate = "etymon_allocate";
/// `void (i64 block, i64 change)`: counts references, and frees at none.
constexpr const char *kReference = "etymon_reference";
/// `f64 (i64, i64)`: the correctly rounded quotient; the divisor is not 0.
constexpr const char *kDivide = "etymon_divide";
/// `i64 (i64 kernel, ptr operands, i64 site)`: see `SnippetRun::runKernel`.
constexpr const char *kRunKernel = "etymon_run_kernel";

/// The functions above, and those that MLIR's memref ops call.
std::vector<std::pair<const char *, void *>> getSnippetSymbols();

struct Failure {
  Stop stop = Stop::None;
  int64_t site = 0;
  /// What the message shows, such as an index and a size.
  int64_t values[2] = {};

  /// The name of Python's exception for it, and a message. Both are empty for
  /// `Check` and `Host`.
  std::pair<std::string, std::string> describe() const;
};

/// One call of a snippet on this thread. It owns the blocks that the snippet
/// allocates, so none is lost when the snippet stops.
class SnippetRun {
public:
  SnippetRun() = default;
  SnippetRun(const SnippetRun &) = delete;
  SnippetRun &operator=(const SnippetRun &) = delete;
  virtual ~SnippetRun() { freeBlocks(); }

  /// Calls `entry` `count` times, or until it fails. The blocks of the last
  /// call remain.
  bool call(void (*entry)(void **), int64_t *words, int64_t count = 1);
  const Failure &getFailure() const { return failure; }

  /// Takes a block from the run. It must be given to `freeBlock`.
  void takeBlock(void *data);
  static void freeBlock(void *data);

protected:
  enum class KernelResult : uint8_t { Declined, Ran, Failed };

  /// Is called about every 50 ms. True ends the run.
  virtual bool isInterrupted() { return false; }
  /// Runs one of the snippet's TOSA functions. Where it declines, the snippet
  /// does the work in loops of its own.
  virtual KernelResult runKernel(int64_t kernel, const int64_t *operands) {
    return KernelResult::Declined;
  }

private:
  friend struct SnippetCalls;
  struct Block;

  void freeBlocks();
  void unlink(Block *block);

  Failure failure;
  Block *blocks = nullptr;
  int64_t nextPoll = 0;
  unsigned depthChecks = 0;
  std::jmp_buf exit;
};

} // namespace etymon::runtime

#endif // ETYMON_RUNTIME_SNIPPETS_H
