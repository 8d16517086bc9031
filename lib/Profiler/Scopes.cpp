//===- Scopes.cpp - Entering and leaving scopes ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "State.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/Threading.h"

using namespace llvm;
using namespace etymon;
using namespace etymon::profiler;
using runtime::readClock;
using Position = std::vector<OpenScope>::iterator;

static uint64_t getThread() {
  static thread_local uint64_t thread = get_threadid();
  return thread;
}

Place State::locate() const {
  uint64_t thread = getThread();
  for (const OpenScope &scope : reverse(stack))
    if (scope.isSeenBy(thread))
      return scope.place;
  return {thread, PathTree::kRoot};
}

/// Returns the last of the open scopes that `matches`, or the stack's end.
template <typename Predicate>
static Position findInnermost(State &state, Predicate matches) {
  auto found = std::find_if(state.stack.rbegin(), state.stack.rend(), matches);
  return found == state.stack.rend() ? state.stack.end()
                                     : std::prev(found.base());
}

static Position findScope(State &state, ScopeId id) {
  return findInnermost(state,
                       [&](const OpenScope &scope) { return scope.id == id; });
}

/// Records the time since `scope` was entered or resumed.
static void record(State &state, const OpenScope &scope, int64_t now,
                   ArrayRef<Metric> metrics, ArrayRef<SessionId> sessions) {
  for (SessionId id : sessions)
    if (auto found = state.sessions.find(id); found != state.sessions.end())
      found->second.recording->addScope(
          scope.place, scope.isHidden ? now : scope.resumed, now, metrics);
}

static void addTime(OpenScope &scope, int64_t now) {
  if (scope.kind == ScopeKind::TimedBlock)
    scope.metrics.push_back(
        {"cpu_time (ns)", now - scope.entered, Metric::Kind::Exclusive});
}

static void leave(State &state, Position scope, int64_t now) {
  addTime(*scope, now);
  record(state, *scope, now, scope->metrics, scope->sessions);
  state.stack.erase(scope);
}

void State::recordOpenScopes(SessionId session) {
  int64_t now = readClock();
  auto recordCopy = [&](OpenScope scope, bool isSuspended) {
    if (!is_contained(scope.sessions, session))
      return;
    if (isSuspended)
      scope.resumed = now;
    addTime(scope, now);
    record(*this, scope, now, scope.metrics, session);
  };
  for (const OpenScope &scope : stack)
    recordCopy(scope, false);
  for (const std::vector<OpenScope> &scopes : make_second_range(suspended))
    for (const OpenScope &scope : scopes)
      recordCopy(scope, true);
}

ScopeId profiler::enterScope(StringRef name, ArrayRef<Metric> metrics,
                             ScopeKind kind) {
  static std::atomic<ScopeId> lastId{kNoScope};
  State &state = State::get();
  if (!state.isOn)
    return kNoScope;
  std::lock_guard lock(state.mutex);
  if (state.sessions.empty())
    return kNoScope;
  Place place = state.locate();
  place.path = state.paths.getChild(place.path, name);
  OpenScope &scope = state.stack.emplace_back();
  scope.id = ++lastId;
  scope.kind = kind;
  scope.place = place;
  scope.metrics.assign(metrics.begin(), metrics.end());
  for (const auto &[id, session] : state.sessions)
    if (session.isActive)
      scope.sessions.push_back(id);
  scope.entered = scope.resumed = readClock();
  return scope.id;
}

void profiler::exitScope(ScopeId id, bool unwind) {
  if (id == kNoScope)
    return;
  int64_t now = readClock();
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  auto scope = findScope(state, id);
  if (scope == state.stack.end())
    return;
  // Erasing keeps the positions before it valid.
  for (auto inner = std::prev(state.stack.end()); unwind && inner != scope;) {
    auto current = inner--;
    if (current->kind == ScopeKind::Manual &&
        current->isSeenBy(scope->place.thread))
      leave(state, current, now);
  }
  leave(state, scope, now);
}

Expected<ScopeId> profiler::exitManualScope(std::optional<StringRef> name,
                                            ArrayRef<Metric> metrics) {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  auto scope = findInnermost(state, [](const OpenScope &each) {
    return each.kind == ScopeKind::Manual && each.isSeenBy(getThread());
  });
  // One task may leave what another has entered.
  if (scope == state.stack.end())
    scope = findInnermost(state, [](const OpenScope &each) {
      return each.kind == ScopeKind::Manual && each.place.thread == getThread();
    });
  if (scope == state.stack.end())
    return kNoScope;
  StringRef actual = state.paths.getName(scope->place.path);
  if (name && *name != actual)
    return createStringError("cannot exit the scope '" + *name +
                             "': the innermost one is '" + actual + "'");
  ScopeId id = scope->id;
  append_range(scope->metrics, metrics);
  leave(state, scope, readClock());
  return id;
}

void profiler::suspendScope(ScopeId id) {
  if (id == kNoScope)
    return;
  int64_t now = readClock();
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  auto outermost = findScope(state, id);
  if (outermost == state.stack.end())
    return;
  uint64_t thread = outermost->place.thread;
  for (auto scope = outermost; scope != state.stack.end();) {
    if (scope->id != id && !scope->isSeenBy(thread)) {
      ++scope;
      continue;
    }
    record(state, *scope, now, {}, scope->sessions);
    state.suspended[id].push_back(std::move(*scope));
    scope = state.stack.erase(scope);
  }
}

std::vector<ScopeId> profiler::resumeScope(ScopeId id) {
  if (id == kNoScope)
    return {};
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  auto entry = state.suspended.extract(id);
  if (!entry)
    return {};
  std::vector<ScopeId> resumed;
  for (OpenScope &scope : entry.mapped()) {
    scope.place.thread = getThread();
    scope.resumed = readClock();
    scope.isHidden = false;
    resumed.push_back(scope.id);
    state.stack.push_back(std::move(scope));
  }
  return resumed;
}

void profiler::switchTask(ArrayRef<ScopeId> scopes) {
  DenseSet<ScopeId> seen(from_range, scopes);
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  int64_t now = readClock();
  for (OpenScope &scope : state.stack) {
    bool hides = !seen.contains(scope.id);
    if (scope.place.thread != getThread() || scope.isHidden == hides)
      continue;
    // The events of a thread must nest, so a scope gets one for each turn.
    if (hides)
      record(state, scope, now, {}, scope.sessions);
    scope.resumed = now;
    scope.isHidden = hides;
  }
}

ScopeId profiler::getInnermostScope() {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  auto scope = findInnermost(
      state, [](const OpenScope &each) { return each.isSeenBy(getThread()); });
  return scope == state.stack.end() ? kNoScope : scope->id;
}

bool profiler::isHidden(ScopeId id) {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  auto scope = findScope(state, id);
  return scope != state.stack.end() && scope->isHidden;
}
