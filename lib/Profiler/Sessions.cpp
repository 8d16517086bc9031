//===- Sessions.cpp - Starting, pausing and writing sessions --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "State.h"
#include "etymon/Support/OutputFile.h"

#include <pthread.h>

using namespace llvm;
using namespace etymon;
using namespace etymon::profiler;

/// The state is never destroyed, since threads may outlive `main`. A forked
/// child abandons it: its lock may be held, and its files are the parent's.
State &State::get() {
  static State *state = [] {
    pthread_atfork(nullptr, nullptr, [] { state = new State; });
    return new State;
  }();
  return *state;
}

Expected<Session &> State::findSession(SessionId id) {
  auto found = sessions.find(id);
  if (found == sessions.end())
    return createStringError("session " + Twine(id) + " has ended");
  return found->second;
}

bool profiler::isOn() { return State::get().isOn; }
bool profiler::isRecording() { return State::get().isRecording; }
bool profiler::isTracing() { return State::get().isTracing; }

static void updateFlags(State &state) {
  bool isRecording = false, isTracing = false;
  for (const Session &session : make_second_range(state.sessions)) {
    isRecording |= session.isActive;
    isTracing |= session.isActive && session.format == Format::ChromeTrace;
  }
  state.isOn = !state.sessions.empty();
  state.isRecording = isRecording;
  state.isTracing = isTracing;
}

static std::atomic<SessionId> nextId{0};

SessionId profiler::countStartedSessions() { return nextId; }

SessionId profiler::start(StringRef path, Format format) {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  auto found = find_if(state.sessions, [&](const auto &entry) {
    return entry.second.file == path;
  });
  if (found == state.sessions.end()) {
    Session session = {path.str(), format, createRecording(format)};
    found = state.sessions.emplace(nextId++, std::move(session)).first;
  }
  found->second.isActive = true;
  updateFlags(state);
  return found->first;
}

std::vector<SessionId> profiler::getSessions() {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  auto ids = make_first_range(state.sessions);
  return {ids.begin(), ids.end()};
}

bool profiler::setActive(SessionId session, bool isActive) {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  auto found = state.sessions.find(session);
  if (found == state.sessions.end())
    return false;
  found->second.isActive = isActive;
  updateFlags(state);
  return true;
}

static void changeHolds(SessionId session, int change) {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  auto found = state.sessions.find(session);
  if (found == state.sessions.end())
    return;
  found->second.holds += change;
  if (change > 0 || found->second.holds == 0)
    found->second.isActive = change > 0;
  updateFlags(state);
}

void profiler::hold(SessionId session) { changeHolds(session, 1); }
void profiler::release(SessionId session) { changeHolds(session, -1); }

static void endSession(State &state, SessionId id) {
  if (!state.sessions.count(id))
    return;
  state.recordOpenScopes(id);
  Session session = std::move(state.sessions.extract(id).mapped());
  state.unwritten.emplace(id, EndedSession{std::move(session), state.paths});
  updateFlags(state);
  // Exits go unseen from now on, so no scope may be taken for open later.
  if (state.sessions.empty()) {
    state.stack.clear();
    state.suspended.clear();
    state.openStates = 0;
    state.hasTextOrLists = false;
    state.paths = PathTree();
  }
}

Error profiler::finalize(SessionId session) {
  State &state = State::get();
  std::unique_lock lock(state.mutex);
  endSession(state, session);
  auto entry = state.unwritten.extract(session);
  if (!entry)
    return Error::success();
  lock.unlock();

  const EndedSession &ended = entry.mapped();
  Error error = writeFile(ended.session.file, [&](raw_ostream &os) {
    json::OStream json(os);
    ended.session.recording->write(json, ended.paths);
    os << '\n';
    return Error::success();
  });
  if (!error)
    return error;
  lock.lock();
  state.unwritten.insert(std::move(entry));
  return error;
}

void profiler::recordRun(const std::shared_ptr<const KernelTable> &table,
                         const runtime::KernelTimes &times) {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  for (Session &session : make_second_range(state.sessions))
    if (session.isActive)
      session.recording->addRun(state.locate(), table, times);
}
