//===- Snippets.h - The runtime of snippets -------------------------------===//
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
  /// The runtime has noted why already, or else the host knows.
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

/// Whose powers of complex numbers to follow. Python's changed in 3.14.
enum class ComplexRules : uint8_t { NumPy, Python, PythonAsC };
enum class ComplexOperation : uint8_t { Product, Quotient, QuotientOfReal };

/// The deepest recursion, unless the thread's stack ends first.
constexpr int64_t kMaxRecursionDepth = 10000;
/// `kCheckDepth` is called at each multiple of this depth.
constexpr int64_t kDepthCheckInterval = 16;

/// The words that a snippet is called with start with these. Each input then
/// has its object, a mark that is set if it is written to, and its parts.
enum Word : uint8_t {
  /// Takes the marks of memory that is no input.
  kSpareWord,
  /// The site of the last warning.
  kWarningWord,
  /// The address of the objects that the notes of the code ask for.
  kConstantsWord,
  /// The object that the call returns.
  kResultWord,
  kFirstInputWord,
};

/// The data of a list's block.
struct List {
  /// The capacity is -1 if the items are lent by the host.
  int64_t size, capacity;
  int64_t *items;
  /// The object that stands for it in a result, once there is one.
  void *object;
};

// A function that can fail gives 0 or null once it has noted why.

/// `void (i64 stop, i64 site, i64, i64)`: notes a failure, or that it has
/// passed `site`.
constexpr const char *kFail = "etymon_fail";
/// The same, but it ends the run and does not return.
constexpr const char *kStop = "etymon_stop";
/// `i64 (i64 unlocks)`: lets the host interrupt the run.
constexpr const char *kPoll = "etymon_poll";
/// `void ()`: takes the host's lock, unless the run has it.
constexpr const char *kLock = "etymon_lock";
/// `i64 (i64 depth)`: fails if the run recurses too deeply.
constexpr const char *kCheckDepth = "etymon_check_depth";
/// `i64 (i64 bytes)`: fails unless the stack has room for that much more.
constexpr const char *kHasStack = "etymon_has_stack";
/// `ptr (i64 bytes, i64 zeroed)`: a block with one reference.
constexpr const char *kAllocate = "etymon_allocate";
/// `void (i64 block, i64 change)`: counts references, and frees at none.
constexpr const char *kReference = "etymon_reference";
/// `ptr (i64 holdsLists)`: the block of an empty `List`.
constexpr const char *kMakeList = "etymon_make_list";
/// `i64 (ptr list, i64 count, i64 words)`: makes room for that many items.
constexpr const char *kReserve = "etymon_reserve";
/// `i64 (i64 kernel, ptr operands)`: a `SnippetRun::KernelResult`.
constexpr const char *kRunKernel = "etymon_run_kernel";
/// `f64 (i64, i64)`: the correctly rounded quotient; the divisor is not 0.
constexpr const char *kDivide = "etymon_divide";

using Symbols = std::vector<std::pair<const char *, void *>>;

/// The functions above, those that MLIR's memref ops call, the algorithms and
/// the host's.
Symbols getSnippetSymbols();
/// Functions on numbers and shapes, which know nothing of a run.
Symbols getAlgorithmSymbols();
/// Gives the functions through which snippets work on objects. It must be
/// called before any such snippet is loaded.
void setHostSymbols(Symbols symbols);

struct Failure {
  Stop stop = Stop::None;
  /// What the message shows, such as an index and a size.
  int64_t values[2] = {};
  /// Where it happened, and then the calls that it has passed.
  std::vector<int64_t> sites = {};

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

  /// The innermost run of this thread.
  static SnippetRun &getCurrent();

  /// Calls `entry` `count` times, or until it fails.
  bool call(void (*entry)(void **), int64_t *words, int64_t count = 1);
  /// Returns the failure and forgets it, so that the run can go on.
  Failure takeFailure() { return std::exchange(failure, {}); }

  /// Takes a reference to a block that may outlive the run, and that any thread
  /// may give to `releaseBlock`.
  void shareBlock(void *data);
  static void releaseBlock(void *data);

protected:
  enum class KernelResult : uint8_t { Failed, Declined, Ran };

  /// Each does nothing if the run has the host's lock, or lacks it, already.
  virtual void lock() {}
  virtual void unlock() {}
  /// Is called every few milliseconds. True makes the run fail.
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
