//===- OutputFile.cpp - All-or-nothing file output ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A temporary file has a name that the next writer can work out, and is locked
// while its writer lives. So one that can be locked was abandoned.

#include "etymon/Support/OutputFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <fcntl.h>
#include <filesystem>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

using namespace llvm;
using namespace etymon;

static Error check(bool hasSucceeded) {
  return hasSucceeded ? Error::success() : errorCodeToError(errnoAsErrorCode());
}

/// Renaming onto a link would replace the link, not the file that it names.
static std::filesystem::path followLinks(std::filesystem::path path) {
  for (std::error_code code;;) {
    std::filesystem::path next = std::filesystem::read_symlink(path, code);
    if (code)
      return path;
    path = path.parent_path() / next;
  }
}

static std::string nameTemporary(std::filesystem::path target,
                                 unsigned number) {
  constexpr size_t kLongestStem = NAME_MAX - 32;
  return target.replace_filename(
      target.filename().string().substr(0, kLongestStem) +
      kTemporarySuffix.str() + std::to_string(number));
}

static bool isNamed(int descriptor, const std::string &path) {
  struct stat opened{}, named{};
  return fstat(descriptor, &opened) == 0 && lstat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/// Returns whether there was such a file.
static bool removeIfAbandoned(const std::string &path) {
  int descriptor =
      open(path.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0)
    return false;
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && isNamed(descriptor, path))
    unlink(path.c_str());
  close(descriptor);
  return true;
}

/// Gives a new file the owner, the group and the rights of an old one.
static Error copyAccess(const char *path, const struct stat &old,
                        int descriptor) {
  constexpr const char *kAccessList = "system.posix_acl_access";
  // Only root can give a file away, and others only to a group of their own.
  bool hasGroup = fchown(descriptor, old.st_uid, old.st_gid) == 0 ||
                  fchown(descriptor, -1, old.st_gid) == 0;
  std::vector<char> list(XATTR_SIZE_MAX);
  ssize_t size = getxattr(path, kAccessList, list.data(), list.size());
  if (size <= 0)
    fremovexattr(descriptor, kAccessList);
  else if (Error error = check(
               fsetxattr(descriptor, kAccessList, list.data(), size, 0) == 0))
    return error;
  // A file system without rights refuses this, and has none to lose.
  fchmod(descriptor, old.st_mode & ACCESSPERMS & (hasGroup ? ~0 : ~S_IRWXG));
  return Error::success();
}

namespace {
/// A file that takes the place of another when it is committed.
class PendingFile {
public:
  PendingFile(StringRef path, Access access) : path(path), access(access) {}
  ~PendingFile();

  Error write(function_ref<Error(raw_ostream &)> writeBytes) {
    return describe(fill(writeBytes));
  }
  Error commit() {
    return describe(check(temporary.empty() ||
                          rename(temporary.c_str(), target.c_str()) == 0));
  }

private:
  Error fill(function_ref<Error(raw_ostream &)> writeBytes);
  Error createTemporary(mode_t mode);
  Error describe(Error error) const {
    return error ? createStringError("cannot write '" + path +
                                     "': " + toString(std::move(error)))
                 : Error::success();
  }

  std::string path, temporary;
  std::filesystem::path target;
  Access access;
  int descriptor = -1;
};
} // namespace

PendingFile::~PendingFile() {
  if (descriptor < 0)
    return;
  if (isNamed(descriptor, temporary))
    unlink(temporary.c_str());
  close(descriptor);
}

Error PendingFile::createTemporary(mode_t mode) {
  // Writers that ran side by side leave gaps between the numbers.
  constexpr unsigned kLongestGap = 4;
  for (unsigned number = 0, gap = 0; gap <= kLongestGap; ++number)
    gap = removeIfAbandoned(nameTemporary(target, number)) ? 0 : gap + 1;
  for (unsigned number = 0;; ++number) {
    temporary = nameTemporary(target, number);
    descriptor =
        open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0 && errno == EEXIST)
      continue;
    if (descriptor < 0)
      return check(false);
    // Until it is locked, another writer may take it for an abandoned one.
    flock(descriptor, LOCK_EX);
    if (isNamed(descriptor, temporary))
      return Error::success();
    close(descriptor);
  }
}

/// Unlike llvm::writeToOutput, this survives a failed write: a stream that is
/// destroyed with its error set ends the process.
static Error writeStream(raw_fd_ostream &os,
                         function_ref<Error(raw_ostream &)> write) {
  Error error = write(os);
  os.flush();
  error = joinErrors(std::move(error), errorCodeToError(os.error()));
  os.clear_error();
  return error;
}

Error PendingFile::fill(function_ref<Error(raw_ostream &)> writeBytes) {
  struct stat old{};
  bool isKept = access == Access::Kept;
  bool exists = isKept && stat(path.c_str(), &old) == 0;
  if (path == "-" || (exists && !S_ISREG(old.st_mode))) {
    std::error_code code;
    raw_fd_ostream os(path, code, sys::fs::CD_OpenAlways);
    return code ? errorCodeToError(code) : writeStream(os, writeBytes);
  }
  // A rename would go past the protection of a file that is read-only.
  if (exists ? faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0
             : isKept && errno != ENOENT)
    return check(false);

  target = isKept ? followLinks(path) : std::filesystem::path(path);
  if (Error error =
          createTemporary(isKept && !exists ? DEFFILEMODE : S_IRUSR | S_IWUSR))
    return error;
  raw_fd_ostream os(descriptor, /*shouldClose=*/false);
  if (Error error = writeStream(os, writeBytes))
    return error;
  // Some file systems tell of a full disk only when a descriptor is closed.
  if (Error error = check(close(dup(descriptor)) == 0))
    return error;
  if (!exists)
    return Error::success();
  // Otherwise a loss of power could leave neither the old bytes nor the new.
  if (Error error = check(fdatasync(descriptor) == 0 || errno == EINVAL))
    return error;
  return copyAccess(target.c_str(), old, descriptor);
}

Error etymon::writeFile(StringRef path,
                        function_ref<Error(raw_ostream &)> write,
                        Access access) {
  PendingFile file(path, access);
  if (Error error = file.write(write))
    return error;
  return file.commit();
}

Error etymon::writeFiles(ArrayRef<FileBytes> files, Access access) {
  SmallVector<std::unique_ptr<PendingFile>> pending;
  for (const FileBytes &file : files) {
    pending.push_back(std::make_unique<PendingFile>(file.path, access));
    if (Error error = pending.back()->write([&](raw_ostream &os) {
          os << file.bytes;
          return Error::success();
        }))
      return error;
  }
  for (std::unique_ptr<PendingFile> &file : pending)
    if (Error error = file->commit())
      return error;
  return Error::success();
}
