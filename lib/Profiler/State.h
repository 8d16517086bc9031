//===- State.h - The sessions and scopes of the process -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_PROFILER_STATE_H
#define ETYMON_LIB_PROFILER_STATE_H

#include "Recording.h"

#include <atomic>
#include <map>
#include <mutex>

namespace etymon::profiler {

struct Session {
  std::string file;
  Format format;
  std::unique_ptr<Recording> recording;
  bool isActive = true;
  int64_t holds = 0;
  /// The phase of `recording`, and those before it that are not cleared.
  Phase phase = 0;
  std::map<Phase, std::unique_ptr<Recording>> earlier = {};
};

struct OpenScope {
  OpenScope(ScopeId id, ScopeKind kind, Place place)
      : id(id), kind(kind), place(place) {}

  ScopeId id;
  ScopeKind kind;
  /// The path of a state is its name alone.
  Place place;
  /// When it was entered, and when it was last entered or resumed.
  int64_t entered = 0, resumed = 0;
  /// Whether those times matter: a tree has none for a plain scope.
  bool needsClock = false;
  llvm::SmallVector<Metric, 2> metrics;
  /// Those that were active when it was entered.
  llvm::SmallVector<SessionId, 2> sessions;
  /// Whether it belongs to a task that is waiting for its turn.
  bool isHidden = false;

  bool isSeenBy(uint64_t thread) const {
    return place.thread == thread && !isHidden;
  }
};

/// A session that has ended, and whose file is not written yet.
struct EndedSession {
  Session session;
  PathTree paths;
};

/// The atomic members may be read at any time. All else needs `mutex`.
struct State {
  static State &get();

  /// The calling thread, its innermost scope and its state. With `name`, the
  /// place of such a scope if it were entered now.
  Place locate(std::optional<llvm::StringRef> name = std::nullopt);
  llvm::Expected<Session &> findSession(SessionId id);
  /// Gives `session` the scopes that are still open, as if they ended now.
  void recordOpenScopes(SessionId session);

  std::mutex mutex;
  std::atomic<bool> isOn{false}, isRecording{false}, isTracing{false};
  /// Whether a metric has been text or a list since profiling was last off.
  std::atomic<bool> hasTextOrLists{false};
  std::map<SessionId, Session> sessions;
  std::map<SessionId, EndedSession> unwritten;
  PathTree paths;
  /// The stacks of all threads in one, since a generator may enter a scope on
  /// one thread and leave it on another.
  std::vector<OpenScope> stack;
  /// By the outermost scope of each part of a stack.
  std::map<ScopeId, std::vector<OpenScope>> suspended;
  /// How many of `stack` and `suspended` are states.
  size_t openStates = 0;
};

} // namespace etymon::profiler

#endif // ETYMON_LIB_PROFILER_STATE_H
