//===- Cache.cpp - The cache of compiled code -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Cache/Cache.h"

#include "Folder.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>

#include <pthread.h>

using namespace llvm;
using namespace etymon::cache;

using SharedEntry = std::shared_ptr<const Entry>;

static constexpr size_t kMaxMemoryBytes = 64 << 20;

static std::atomic<uint64_t> memoryHits, diskHits, compiles;
static thread_local std::vector<std::string> warnings;

namespace {
/// The entries that were used last, and the names that threads are working on.
class Memory {
public:
  static Memory &get() {
    // It is never destroyed, since threads may outlive `main`. A forked child
    // starts afresh, since the threads that hold its lock and claims are gone.
    static Memory *memory = [] {
      pthread_atfork(nullptr, nullptr, [] { memory = new Memory; });
      return new Memory;
    }();
    return *memory;
  }

  /// Waits until no other thread has claimed `name`. Returns its entry, if any.
  SharedEntry claim(StringRef name) {
    std::unique_lock lock(mutex);
    released.wait(lock, [&] { return claimed.insert(name).second; });
    auto found = index.find(name);
    return found == index.end() ? nullptr : found->second->second;
  }

  /// Ends the claim. An `entry` becomes the most recently used.
  void release(StringRef name, const SharedEntry &entry) {
    std::lock_guard lock(mutex);
    claimed.erase(name);
    released.notify_all();
    if (!entry)
      return;
    if (auto old = index.find(name); old != index.end())
      remove(old->second);
    index[name] = items.emplace(items.end(), name.str(), entry);
    bytes += getSize(*entry);
    while (bytes > kMaxMemoryBytes)
      remove(items.begin());
  }

private:
  using Items = std::list<std::pair<std::string, SharedEntry>>;

  static size_t getSize(const Entry &entry) {
    return entry.object.size() + entry.notes.size();
  }

  void remove(Items::iterator item) {
    bytes -= getSize(*item->second);
    index.erase(item->first);
    items.erase(item);
  }

  std::mutex mutex;
  std::condition_variable released;
  StringSet<> claimed;
  Items items;
  StringMap<Items::iterator> index;
  size_t bytes = 0;
};
} // namespace

static void warn(Error error) {
  if (!error)
    return;
  std::string message =
      "compiled code is not kept on disk: " + toString(std::move(error));
  if (!is_contained(warnings, message))
    warnings.push_back(std::move(message));
}

Expected<SharedEntry>
etymon::cache::getOrCompile(const Key &key, const Options &options,
                            function_ref<Expected<Entry>()> compile) {
  std::optional<Folder> folder;
  warn(Folder::find(options.folder).moveInto(folder));
  std::string name = key.getName();
  // A caller that names another folder expects the entry to get there.
  std::string nameInMemory = name + (folder ? folder->getPath() : "");
  SharedEntry entry = Memory::get().claim(nameInMemory);
  scope_exit release([&] { Memory::get().release(nameInMemory, entry); });
  if (entry && !options.force) {
    ++memoryHits;
    return SharedEntry(entry);
  }

  std::optional<Entry> made =
      folder && !options.force ? folder->read(name) : std::nullopt;
  if (made) {
    ++diskHits;
  } else {
    if (Error error = compile().moveInto(made))
      return error;
    ++compiles;
    if (folder)
      warn(folder->write(name, *made));
  }
  entry = std::make_shared<const Entry>(std::move(*made));
  return SharedEntry(entry);
}

std::vector<std::string> etymon::cache::takeWarnings() {
  return std::exchange(warnings, {});
}

Statistics etymon::cache::getStatistics() {
  return {memoryHits, diskHits, compiles};
}

void etymon::cache::countMemoryHit() {
  memoryHits.fetch_add(1, std::memory_order_relaxed);
}

Expected<Usage> etymon::cache::measure(StringRef path) {
  Expected<Folder> folder = Folder::find(path);
  return folder ? folder->measure() : folder.takeError();
}

Expected<Usage> etymon::cache::clear(StringRef path) {
  Expected<Folder> folder = Folder::find(path);
  return folder ? folder->clear() : folder.takeError();
}
