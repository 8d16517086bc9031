//===- Folder.cpp - Cache entries as files --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Folder.h"

#include "etymon/Support/OutputFile.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <filesystem>
#include <unistd.h>

using namespace llvm;
using namespace etymon::cache;
namespace fs = llvm::sys::fs;

/// Its last character is the version of the layout.
static constexpr StringLiteral kMagic = "ETYMONC1";
static constexpr StringLiteral kSuffix = ".etymon";
static constexpr size_t kNameSize = 64;
static constexpr size_t kChecksumSize = 32;
static constexpr uint64_t kDefaultMaxBytes = 256 << 20;
/// A temporary file of this age has lost its writer.
static constexpr std::chrono::minutes kAbandonedAfter(10);

namespace {
struct File {
  std::string path;
  uint64_t bytes;
  sys::TimePoint<> used;
  bool isTemporary;
};
} // namespace

/// Lists the files that a cache made, the least recently used first.
static Expected<std::vector<File>> listFiles(StringRef folder) {
  std::vector<File> files;
  std::error_code code;
  for (fs::directory_iterator item(folder, code, /*follow_symlinks=*/false),
       end;
       !code && item != end; item.increment(code)) {
    StringRef name = sys::path::filename(item->path());
    StringRef rest = name.substr(kNameSize);
    if (!all_of(name.take_front(kNameSize), isHexDigit) ||
        !rest.consume_front(kSuffix) ||
        !(rest.empty() || rest.starts_with(etymon::kTemporarySuffix)))
      continue;
    // Another process may have evicted it since.
    if (auto status = item->status(); status && fs::is_regular_file(*status))
      files.push_back({item->path(), status->getSize(),
                       status->getLastModificationTime(), !rest.empty()});
  }
  if (code && code != std::errc::no_such_file_or_directory)
    return createFileError(folder, code);
  sort(files, [](const File &a, const File &b) { return a.used < b.used; });
  return files;
}

/// The name is covered too, so a file that was renamed is no entry.
static std::string computeChecksum(StringRef name, StringRef payload) {
  SHA256 hash;
  hash.update(name);
  hash.update(payload);
  return toStringRef(hash.final()).str();
}

static bool isTrusted(const fs::file_status &status, fs::perms forbidden) {
  return (status.getUser() == geteuid() || status.getUser() == 0) &&
         !(status.permissions() & forbidden);
}

/// Times of access are often not kept, and the kernel's own stamps are coarse.
static void markUsed(const std::string &file) {
  std::error_code ignored;
  std::filesystem::last_write_time(
      file, std::filesystem::file_time_type::clock::now(), ignored);
}

Expected<Folder> Folder::find(StringRef path) {
  SmallString<256> found(path);
  if (found.empty())
    found = sys::Process::GetEnv("ETYMON_CACHE_DIR").value_or("");
  if (found.empty()) {
    // XDG says to ignore a value that is empty or relative.
    found = sys::Process::GetEnv("XDG_CACHE_HOME").value_or("");
    if (!sys::path::is_absolute(found)) {
      if (!sys::path::home_directory(found))
        return createStringError("there is no home; set ETYMON_CACHE_DIR");
      sys::path::append(found, ".cache");
    }
    sys::path::append(found, "etymon");
  }
  if (std::error_code code = fs::make_absolute(found))
    return createFileError(found, code);

  Folder folder;
  folder.path = found.str();
  folder.maxBytes = kDefaultMaxBytes;
  std::string limit =
      sys::Process::GetEnv("ETYMON_CACHE_MAX_BYTES").value_or("");
  if (!limit.empty() && StringRef(limit).getAsInteger(10, folder.maxBytes))
    return createStringError(
        "ETYMON_CACHE_MAX_BYTES must be a number of bytes, not '" + limit +
        "'");
  return folder;
}

Error Folder::checkPrivate() const {
  fs::file_status status;
  if (std::error_code code = fs::status(path, status))
    return createFileError(path, code);
  if (!isTrusted(status, fs::others_write))
    return createStringError("'" + path + "': other users can write to it");
  return Error::success();
}

std::optional<Entry> Folder::read(StringRef name) const {
  std::string file = (path + "/" + name + kSuffix).str();
  int descriptor = -1;
  // Opening a pipe would block.
  if (errorToBool(checkPrivate()) || !fs::is_regular_file(file) ||
      fs::openFileForRead(file, descriptor))
    return std::nullopt;
  scope_exit closer([&] { close(descriptor); });
  fs::file_status status;
  if (fs::status(descriptor, status) ||
      !isTrusted(status, fs::group_write | fs::others_write))
    return std::nullopt;
  // A mapped file could change after it was checked.
  auto buffer = MemoryBuffer::getOpenFile(descriptor, file, status.getSize(),
                                          /*RequiresNullTerminator=*/true,
                                          /*IsVolatile=*/true);
  StringRef bytes = buffer ? (*buffer)->getBuffer() : "";
  if (!bytes.consume_front(kMagic))
    return std::nullopt;
  StringRef payload = bytes.substr(kChecksumSize);
  if (payload.size() < sizeof(uint64_t) ||
      !bytes.starts_with(computeChecksum(name, payload)))
    return std::nullopt;
  markUsed(file);
  uint64_t objectSize = support::endian::read64le(payload.data());
  payload = payload.drop_front(sizeof(uint64_t));
  return Entry{payload.take_front(objectSize).str(),
               payload.substr(objectSize).str()};
}

Error Folder::write(StringRef name, const Entry &entry) const {
  if (std::error_code code =
          fs::create_directories(path, /*IgnoreExisting=*/true, fs::owner_all))
    return createFileError(path, code);
  if (Error error = checkPrivate())
    return error;
  std::string payload(sizeof(uint64_t), '\0');
  support::endian::write64le(payload.data(), entry.object.size());
  payload += entry.object + entry.notes;
  std::string bytes = kMagic.str() + computeChecksum(name, payload) + payload;
  std::string file = (path + "/" + name + kSuffix).str();
  if (bytes.size() <= maxBytes) {
    if (Error error = writeFiles({{file, bytes}}, Access::Private))
      return error;
    markUsed(file);
  }
  return evict();
}

Error Folder::evict() const {
  Expected<std::vector<File>> files = listFiles(path);
  if (!files)
    return files.takeError();
  auto abandoned = std::chrono::system_clock::now() - kAbandonedAfter;
  uint64_t total = 0;
  for (const File &file : reverse(*files)) {
    total += file.isTemporary ? 0 : file.bytes;
    if (file.isTemporary ? file.used < abandoned : total > maxBytes)
      if (std::error_code code = fs::remove(file.path))
        return createFileError(file.path, code);
  }
  return Error::success();
}

Expected<Usage> Folder::measure() const {
  Expected<std::vector<File>> files = listFiles(path);
  if (!files)
    return files.takeError();
  Usage usage{path, 0, 0, maxBytes};
  for (const File &file : *files) {
    usage.entries += !file.isTemporary;
    usage.bytes += file.bytes;
  }
  return usage;
}

Expected<Usage> Folder::clear() const {
  Usage usage;
  std::vector<File> files;
  if (Error error = measure().moveInto(usage))
    return error;
  if (Error error = listFiles(path).moveInto(files))
    return error;
  for (const File &file : files)
    if (std::error_code code = fs::remove(file.path))
      return createFileError(file.path, code);
  return usage;
}
