//===- Profiler.h - Sessions that record scopes and kernels ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_PROFILER_PROFILER_H
#define ETYMON_PROFILER_PROFILER_H

#include "etymon/Runtime/Probes.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

/// Any thread may call these functions at any time. A forked child starts with
/// no session and no scope.
namespace etymon::profiler {

//===----------------------------------------------------------------------===//
// Sessions
//===----------------------------------------------------------------------===//

using SessionId = int64_t;
enum class Format : uint8_t { Hatchet, ChromeTrace };

/// Starts a session that will write the file `path`. If there is one already,
/// it is made active instead.
SessionId start(llvm::StringRef path, Format format);
/// Sessions are numbered from 0, and this is the next number.
SessionId countStartedSessions();
/// The sessions that have been started and not finalized, oldest first.
std::vector<SessionId> getSessions();
/// Pauses or resumes a session. Returns false if it is not among those.
bool setActive(SessionId session, bool isActive);
/// A session is active from `hold` until each hold has had its `release`, so
/// calls that overlap do not pause each other. One that has ended is ignored.
void hold(SessionId session);
void release(SessionId session);
/// Ends a session, unless that is done, and writes its file. If that fails, the
/// data is kept for another call.
llvm::Error finalize(SessionId session);

/// A session records into one phase at a time, from 0 on, and its file holds
/// the last. These functions fail for a session that has ended, and for a phase
/// that has not begun.
using Phase = int64_t;
enum class Encoding : uint8_t { Json, MessagePack };

llvm::Expected<Phase> getPhase(SessionId session);
/// Begins the next phase, and returns it.
llvm::Expected<Phase> advancePhase(SessionId session);
/// What the session's file would hold for `phase`, without the open scopes.
llvm::Expected<std::string> readPhase(SessionId session, Phase phase,
                                      Encoding encoding);
/// Forgets what was recorded in `phase`, and `withEarlier` in those before it.
llvm::Error clearPhase(SessionId session, Phase phase, bool withEarlier);

/// Whether there is a session, be it paused.
bool isOn();
/// Whether a session is active.
bool isRecording();

//===----------------------------------------------------------------------===//
// Scopes
//===----------------------------------------------------------------------===//

struct Metric {
  using Number = std::variant<int64_t, double>;
  /// Is added up element by element.
  using List = std::vector<Number>;
  using Value = std::variant<Number, List, std::string>;
  enum class Kind : uint8_t {
    /// Is added up, and viewers sum it into the scopes around.
    Inclusive,
    /// Is added up within its scope only.
    Exclusive,
    /// Keeps its last value.
    Property,
  };

  Metric() : kind(Kind::Inclusive) {}
  Metric(llvm::StringRef name, Number number, Kind kind = Kind::Inclusive)
      : name(name), value(number), kind(kind) {}

  /// Names a metric that has its value, in place, since moving one is slow.
  /// Takes the kind from a suffix `(inc)`, `(exc)` or `(pty)`, but text is
  /// always a property. Refuses a reserved name and a number that is not
  /// finite.
  llvm::Error complete(llvm::StringRef fullName);

  bool isNumber() const { return std::holds_alternative<Number>(value); }

  std::string name;
  Value value;
  Kind kind;
};

/// Is never reused. Functions do nothing for a scope that is not open, and all
/// scopes end with the last session.
using ScopeId = int64_t;
constexpr ScopeId kNoScope = 0;

enum class ScopeKind : uint8_t {
  Block,
  /// A block that gets the metric `cpu_time (ns)`.
  TimedBlock,
  /// One that `exitManualScope` leaves.
  Manual,
  /// A state is no level of the path. The innermost one adds its name to the
  /// end of the path of all that is recorded, however deep.
  State,
  /// One that `exitManualState` leaves.
  ManualState,
};

/// Whether `checkMetrics` could fail. It cannot while all metrics are numbers.
bool needsCheck(llvm::ArrayRef<Metric> metrics);
/// Fails if `metrics` cannot be added to what the scope `name` would hold if it
/// were entered now, as with two lists of different lengths.
llvm::Error checkMetrics(llvm::StringRef name, llvm::ArrayRef<Metric> metrics);

/// Opens a scope inside this thread's innermost one. It is recorded in the
/// sessions that are active now. Returns `kNoScope` unless `isOn()`.
ScopeId enterScope(llvm::StringRef name, llvm::ArrayRef<Metric> metrics,
                   ScopeKind kind);
/// Leaves a scope of any thread, innermost or not. With `unwind`, the manual
/// scopes inside it are left too.
void exitScope(ScopeId scope, bool unwind);
/// Adds `metrics` to this thread's innermost manual scope, if any, and leaves
/// it. Fails, and leaves nothing, if it has another name than `name`, or
/// cannot take the metrics.
llvm::Expected<ScopeId> exitManualScope(std::optional<llvm::StringRef> name,
                                        llvm::ArrayRef<Metric> metrics);
/// Leaves this thread's manual state, unless it lies outside a block's state.
void exitManualState();
/// How many of the scopes that this thread is in are recorded by `session`.
llvm::Expected<size_t> getDepth(SessionId session);
/// Takes a scope and those inside it off their thread's stack, and puts them on
/// this thread's. A generator does so when it yields and when it goes on.
void suspendScope(ScopeId scope);
/// Returns the scopes that it put back, outermost first.
std::vector<ScopeId> resumeScope(ScopeId scope);

/// Tasks that take turns on a thread each have their own scopes. This says that
/// the one that runs from now on is inside `scopes`. The thread's others are
/// hidden until their task's turn: they stay open, but nothing is filed there.
void switchTask(llvm::ArrayRef<ScopeId> scopes);
/// This thread's innermost scope that is not hidden, or `kNoScope`.
ScopeId getInnermostScope();
bool isHidden(ScopeId scope);

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

/// Whose work each kernel of a program does.
struct KernelTable {
  /// A part of the model, such as one ATen node.
  struct Owner {
    /// A dotted path, or empty.
    std::string module;
    std::string name;
    /// `FILE:LINE`, or empty.
    std::string source;
  };
  struct Share {
    size_t owner;
    /// Of the kernel's time.
    double fraction;
    /// What each run of the kernel computes for the owner.
    double flops;
  };

  std::vector<Owner> owners;
  /// By site, the largest first. Each site that a call can run has one or more.
  std::vector<std::vector<Share>> shares;
};

/// Whether an active session needs the spans of kernels.
bool isTracing();
/// Files one run of a program under this thread's innermost scope.
void recordRun(const std::shared_ptr<const KernelTable> &table,
               const runtime::KernelTimes &times);

} // namespace etymon::profiler

#endif // ETYMON_PROFILER_PROFILER_H
