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

static bool isState(ScopeKind kind) {
  return kind == ScopeKind::State || kind == ScopeKind::ManualState;
}

static uint64_t getThread() {
  static thread_local uint64_t thread = get_threadid();
  return thread;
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

static Position findState(State &state) {
  if (state.openStates == 0)
    return state.stack.end();
  return findInnermost(state, [](const OpenScope &each) {
    return isState(each.kind) && each.isSeenBy(getThread());
  });
}

Place State::locate(std::optional<StringRef> name) {
  uint64_t thread = getThread();
  auto scope = findInnermost(*this, [&](const OpenScope &each) {
    return each.isSeenBy(thread) && !isState(each.kind);
  });
  PathTree::Id path =
      scope == stack.end() ? PathTree::kRoot : scope->place.path;
  if (name)
    path = paths.getChild(path, *name);
  auto state = findState(*this);
  if (state == stack.end())
    return {thread, path, path};
  // Adding a path may move the names.
  return {thread, path,
          paths.getChild(path, paths.getName(state->place.path).str())};
}

static bool hasTextOrLists(ArrayRef<Metric> metrics) {
  return !all_of(metrics, [](const Metric &each) { return each.isNumber(); });
}

bool profiler::needsCheck(ArrayRef<Metric> metrics) {
  State &state = State::get();
  return state.isOn && (state.hasTextOrLists || hasTextOrLists(metrics));
}

static void addActiveSessions(const State &state,
                              SmallVectorImpl<SessionId> &active) {
  for (const auto &[id, session] : state.sessions)
    if (session.isActive)
      active.push_back(id);
}

/// Compares `metrics` with all that `sessions` have, or will have, at `leaf`.
static Error checkAt(State &state, ArrayRef<SessionId> sessions,
                     PathTree::Id leaf, ArrayRef<Metric> metrics) {
  auto takesPart = [&](SessionId id) { return is_contained(sessions, id); };
  if (hasTextOrLists(metrics))
    state.hasTextOrLists = true;
  SmallVector<ArrayRef<Metric>> known = {metrics};
  for (const auto &[id, session] : state.sessions)
    if (takesPart(id))
      known.push_back(session.recording->getTotals(leaf));
  auto addOpen = [&](ArrayRef<OpenScope> scopes) {
    for (const OpenScope &scope : scopes)
      if (scope.place.leaf == leaf && any_of(scope.sessions, takesPart))
        known.push_back(scope.metrics);
  };
  addOpen(state.stack);
  for_each(make_second_range(state.suspended), addOpen);
  for (ArrayRef<Metric> each : known)
    if (Error error = checkAddable(each, metrics))
      return error;
  return Error::success();
}

Error profiler::checkMetrics(StringRef name, ArrayRef<Metric> metrics) {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  if (state.sessions.empty())
    return Error::success();
  SmallVector<SessionId, 2> active;
  addActiveSessions(state, active);
  return checkAt(state, active, state.locate(name).leaf, metrics);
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
    scope.metrics.emplace_back("cpu_time (ns)", now - scope.entered,
                               Metric::Kind::Exclusive);
}

static void leave(State &state, Position scope, int64_t now) {
  addTime(*scope, now);
  record(state, *scope, now, scope->metrics, scope->sessions);
  state.openStates -= isState(scope->kind);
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

static Place placeState(State &state, StringRef name) {
  PathTree::Id path = state.paths.getChild(PathTree::kRoot, name);
  return {getThread(), path, path};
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
  Place place = isState(kind) ? placeState(state, name) : state.locate(name);
  OpenScope &scope = state.stack.emplace_back(++lastId, kind, place);
  if (isState(kind)) {
    ++state.openStates;
    return scope.id;
  }
  for (const Metric &metric : metrics)
    scope.metrics.emplace_back(metric);
  addActiveSessions(state, scope.sessions);
  scope.needsClock = kind == ScopeKind::TimedBlock || state.isTracing;
  if (scope.needsClock)
    scope.entered = scope.resumed = readClock();
  return scope.id;
}

void profiler::exitScope(ScopeId id, bool unwind) {
  if (id == kNoScope)
    return;
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  auto scope = findScope(state, id);
  if (scope == state.stack.end())
    return;
  int64_t now = scope->needsClock || unwind ? readClock() : 0;
  // Erasing keeps the positions before it valid.
  for (auto inner = std::prev(state.stack.end()); unwind && inner != scope;) {
    auto current = inner--;
    if ((current->kind == ScopeKind::Manual ||
         current->kind == ScopeKind::ManualState) &&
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
  if (needsCheck(metrics))
    if (Error error =
            checkAt(state, scope->sessions, scope->place.leaf, metrics))
      return error;
  ScopeId id = scope->id;
  append_range(scope->metrics, metrics);
  leave(state, scope, readClock());
  return id;
}

void profiler::exitManualState() {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  auto scope = findState(state);
  if (scope != state.stack.end() && scope->kind == ScopeKind::ManualState)
    leave(state, scope, readClock());
}

Expected<size_t> profiler::getDepth(SessionId session) {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  if (Error error = state.findSession(session).takeError())
    return error;
  return count_if(state.stack, [&](const OpenScope &each) {
    return each.isSeenBy(getThread()) && is_contained(each.sessions, session);
  });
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
