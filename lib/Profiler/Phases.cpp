//===- Phases.cpp - Reading and clearing a running session ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "State.h"

#include "llvm/BinaryFormat/MsgPack.h"
#include "llvm/BinaryFormat/MsgPackWriter.h"
#include "llvm/Support/EndianStream.h"

using namespace llvm;
using namespace etymon;
using namespace etymon::profiler;

static Expected<Session &> findPhase(State &state, SessionId id, Phase phase) {
  Expected<Session &> session = state.findSession(id);
  if (session && (phase < 0 || phase > session->phase))
    return createStringError("session " + Twine(id) + " has no phase " +
                             Twine(phase));
  return session;
}

Expected<Phase> profiler::getPhase(SessionId id) {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  Expected<Session &> session = state.findSession(id);
  if (!session)
    return session.takeError();
  return session->phase;
}

Expected<Phase> profiler::advancePhase(SessionId id) {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  Expected<Session &> session = state.findSession(id);
  if (!session)
    return session.takeError();
  session->earlier[session->phase] =
      std::exchange(session->recording, createRecording(session->format));
  return ++session->phase;
}

Error profiler::clearPhase(SessionId id, Phase phase, bool withEarlier) {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  Expected<Session &> session = findPhase(state, id, phase);
  if (!session)
    return session.takeError();
  auto &earlier = session->earlier;
  earlier.erase(earlier.lower_bound(withEarlier ? 0 : phase),
                earlier.upper_bound(phase));
  if (phase == session->phase)
    session->recording = createRecording(session->format);
  return Error::success();
}

static void pack(const json::Value &value, raw_ostream &os) {
  msgpack::Writer writer(os);
  if (const json::Object *object = value.getAsObject()) {
    writer.writeMapSize(object->size());
    for (const auto *entry : json::sortedElements(*object)) {
      writer.write(StringRef(entry->first));
      pack(entry->second, os);
    }
  } else if (const json::Array *array = value.getAsArray()) {
    writer.writeArraySize(array->size());
    for (const json::Value &element : *array)
      pack(element, os);
  } else if (std::optional<StringRef> text = value.getAsString()) {
    writer.write(*text);
  } else if (std::optional<double> number = value.getAsNumber()) {
    std::optional<int64_t> integer = value.getAsInteger();
    if (integer && double(*integer) == *number)
      return writer.write(*integer);
    // The writer would round it to 32 bits.
    os << char(msgpack::FirstByte::Float64);
    support::endian::write(os, *number, msgpack::Endianness);
  }
}

/// Parsing and packing recurse, and so do the readers of the result.
static Error checkNesting(const PathTree &paths) {
  constexpr unsigned kMaxDepth = 400;
  std::vector<unsigned> depths(paths.size());
  for (PathTree::Id path = 1; path < paths.size(); ++path) {
    depths[path] = depths[paths.getParent(path)] + 1;
    if (depths[path] > kMaxDepth)
      return createStringError("scopes that nest more than " +
                               Twine(kMaxDepth) +
                               " deep can only be written to a file");
  }
  return Error::success();
}

static Expected<std::string> readJson(SessionId id, Phase phase) {
  State &state = State::get();
  std::lock_guard lock(state.mutex);
  Expected<Session &> session = findPhase(state, id, phase);
  if (!session)
    return session.takeError();
  if (session->format == Format::Hatchet)
    if (Error error = checkNesting(state.paths))
      return error;
  std::string text;
  raw_string_ostream os(text);
  json::OStream json(os);
  auto earlier = session->earlier.find(phase);
  if (phase == session->phase)
    session->recording->write(json, state.paths);
  else if (earlier != session->earlier.end())
    earlier->second->write(json, state.paths);
  else
    createRecording(session->format)->write(json, PathTree());
  return text;
}

Expected<std::string> profiler::readPhase(SessionId id, Phase phase,
                                          Encoding encoding) {
  Expected<std::string> text = readJson(id, phase);
  if (!text || encoding == Encoding::Json)
    return text;
  Expected<json::Value> value = json::parse(*text);
  if (!value)
    return value.takeError();
  std::string bytes;
  raw_string_ostream os(bytes);
  pack(*value, os);
  return bytes;
}
