//===- OutputFile.cpp - All-or-nothing file output ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/OutputFile.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

/// Unlike llvm::writeToOutput, this survives a failed write: a stream that is
/// destroyed with its error set ends the process.
static Error writeStream(StringRef path, sys::fs::CreationDisposition creation,
                         function_ref<Error(raw_ostream &)> write) {
  std::error_code code;
  raw_fd_ostream os(path, code, creation);
  if (code)
    return errorCodeToError(code);
  Error error = write(os);
  if (path == "-")
    os.flush();
  else
    os.close();
  code = os.error();
  os.clear_error();
  return joinErrors(std::move(error), errorCodeToError(code));
}

static Error writeAndRename(StringRef path,
                            function_ref<Error(raw_ostream &)> write) {
  sys::fs::file_status status;
  if (path == "-" || (!sys::fs::status(path, status) && is_other(status)))
    return writeStream(path, sys::fs::CD_OpenAlways, write);

  // Renaming onto a link would replace the link, not the file that it names.
  SmallString<256> target;
  if (sys::fs::real_path(path, target))
    target = path;
  std::string temporary =
      (target + ".tmp" + Twine(sys::Process::getProcessId()) + "-" +
       Twine(sys::Process::GetRandomNumber()))
          .str();
  Error error = writeStream(temporary, sys::fs::CD_CreateNew, write);
  if (!error)
    error = errorCodeToError(sys::fs::rename(temporary, target));
  if (error)
    consumeError(errorCodeToError(sys::fs::remove(temporary)));
  return error;
}

Error etymon::writeFile(StringRef path,
                        function_ref<Error(raw_ostream &)> write) {
  if (Error error = writeAndRename(path, write))
    return createStringError("cannot write '" + path +
                             "': " + toString(std::move(error)));
  return Error::success();
}
