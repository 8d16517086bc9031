//===- DumpReader.cpp - The dumps in logs and folders ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "DumpReader.h"

#include "etymon/Provenance/Dumps.h"
#include "etymon/Provenance/ShortLocations.h"
#include "etymon/Support/Text.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace etymon;
namespace fs = llvm::sys::fs;

static Error refuseSize(StringRef what) {
  return createStringError(what + " is longer than " +
                           Twine(kMaxDumpBytes >> 30) + " GiB");
}

/// Calls `visit` on each line of `file`, without its end.
static Error readLines(fs::file_t file, function_ref<Error(StringRef)> visit) {
  constexpr size_t kChunk = 1 << 18;
  std::string bytes, storage;
  for (bool isFirst = true, isAtEnd = false; !isAtEnd;) {
    size_t size = bytes.size(), count = 0;
    if (size > kMaxDumpBytes)
      return refuseSize("a line, or a file in UTF-16,");
    bytes.resize(size + kChunk);
    if (Error error =
            fs::readNativeFile(file, {&bytes[size], kChunk}).moveInto(count))
      return error;
    bytes.resize(size + count);
    isAtEnd = count == 0;
    bool isWide =
        isFirst && hasUTF16ByteOrderMark({bytes.data(), bytes.size()});
    if (!isAtEnd && (isWide || !StringRef(bytes).substr(size).contains('\n')))
      continue;

    StringRef text = bytes;
    if (std::exchange(isFirst, false))
      if (Error error = decodeText(bytes, storage).moveInto(text))
        return error;
    while (!text.empty()) {
      size_t end = text.find('\n');
      if (end == StringRef::npos && !isAtEnd)
        break;
      if (Error error = visit(text.take_front(end).rtrim()))
        return error;
      text = text.substr(std::min(end, text.size()) + 1);
    }
    bytes.erase(0, isAtEnd ? 0 : bytes.size() - text.size());
  }
  return Error::success();
}

/// Reads a header. MLIR has had these forms, the last with module scope:
///
///   // -----// IR Dump After CSE (cse) //----- //
///   // -----// IR Dump After CSEPass: cse{option=1} //----- //
///   // -----// IR Dump Before CSE (cse) ('func.func' operation: @f) //----- //
static std::optional<Dump> parseHeader(StringRef line) {
  if (!line.consume_back(" //----- //"))
    return std::nullopt;
  // What the tool wrote before it need not have ended its line.
  line = line.split("// -----// IR Dump ").second;
  Dump dump;
  dump.kind =
      line.consume_front("Before ") ? Dump::Kind::Before : Dump::Kind::After;
  if (dump.kind == Dump::Kind::After && !line.consume_front("After "))
    return std::nullopt;

  if (size_t at = line.rfind(" ('");
      at != StringRef::npos && line.substr(at).contains("' operation")) {
    auto [anchor, rest] = line.substr(at + 3).split("' operation");
    dump.anchor = anchor;
    if (rest.consume_front(": @"))
      dump.symbol = rest.drop_back(rest.ends_with(')'));
    line = line.take_front(at);
  }
  line = line.take_front(line.find('{'));
  StringRef name = line, argument;
  if (line.consume_back(")"))
    std::tie(name, argument) = line.rsplit(" (");
  else
    std::tie(name, argument) = line.split(": ");
  if (name.consume_back(" Failed") || argument.consume_back(" Failed"))
    dump.kind = Dump::Kind::Failed;
  // The argument of a pass that has none is its class, as C++ spells it.
  dump.pass = (argument.empty() ? name : argument).trim().rtrim(':');
  return dump;
}

namespace {
/// Cuts the dumps out of the lines of one file. After its header, a dump has
/// aliases, one op, and the aliases of locations. The tool's other output, and
/// the data of resources, follow.
class DumpSplitter {
public:
  DumpSplitter(StringRef file, function_ref<Error(const Dump &)> visit)
      : file(file), visit(visit) {}

  Error add(StringRef line);
  Error finish();

private:
  enum class Part : uint8_t { NoHeader, Aliases, Op, Locations, Rest };

  Part getNextPart(StringRef line) const;

  StringRef file;
  function_ref<Error(const Dump &)> visit;
  Dump dump;
  std::string text;
  Part part = Part::NoHeader;
  unsigned lineNumber = 0;
};
} // namespace

DumpSplitter::Part DumpSplitter::getNextPart(StringRef line) const {
  bool isAlias = line.starts_with('#') || line.starts_with('!');
  bool opens = line.ends_with('{');
  if (part == Part::Aliases && !isAlias && !line.empty())
    return opens || !line.ends_with(')') ? Part::Op : Part::Locations;
  if (part == Part::Op && line.starts_with('}') && !opens)
    return Part::Locations;
  if (part == Part::Locations && !line.starts_with('#'))
    return Part::Rest;
  return part;
}

Error DumpSplitter::add(StringRef line) {
  ++lineNumber;
  if (std::optional<Dump> header = parseHeader(line)) {
    if (part != Part::NoHeader)
      if (Error error = finish())
        return error;
    dump = std::move(*header);
    dump.line = lineNumber + 1;
    part = Part::Aliases;
    text.clear();
    return Error::success();
  }
  part = getNextPart(line);
  if (part == Part::Rest)
    return Error::success();
  if (text.size() + line.size() > kMaxDumpBytes)
    return refuseSize("the dump at line " + std::to_string(dump.line));
  text += line;
  text += '\n';
  return Error::success();
}

Error DumpSplitter::finish() {
  dump.file = file;
  dump.text = text;
  return visit(dump);
}

static Error readFile(StringRef path, function_ref<Error(const Dump &)> visit) {
  bool isPiped = path == "-";
  fs::file_t file = fs::getStdinHandle();
  if (!isPiped)
    if (Error error = fs::openNativeFileForRead(path).moveInto(file))
      return createFileError(path, std::move(error));
  DumpSplitter splitter(isPiped ? "<stdin>" : path, visit);
  Error error =
      readLines(file, [&](StringRef line) { return splitter.add(line); });
  if (!error)
    error = splitter.finish();
  if (!isPiped)
    error = joinErrors(std::move(error), errorCodeToError(fs::closeFile(file)));
  return error ? createFileError(path, std::move(error)) : std::move(error);
}

/// A file in a tree of dumps starts with the count of passes at each level, as
/// in `3_0_cse.mlir`. That is the first on a function after pass 3 on the
/// module, so these sort as they were printed.
static SmallVector<uint64_t, 4> getCounts(StringRef path) {
  SmallVector<uint64_t, 4> counts;
  for (StringRef part : split(sys::path::filename(path), '_'))
    if (part.getAsInteger(10, counts.emplace_back())) {
      counts.pop_back();
      break;
    }
  return counts;
}

static Expected<std::vector<std::string>> listFiles(StringRef folder) {
  using File = std::pair<SmallVector<uint64_t, 4>, std::string>;
  std::vector<File> files;
  std::error_code code;
  for (fs::recursive_directory_iterator each(folder, code,
                                             /*follow_symlinks=*/false),
       end;
       each != end && !code; each.increment(code)) {
    StringRef path = each->path();
    if (is_contained({".mlir", ".log", ".txt"},
                     sys::path::extension(path).lower()) &&
        !path.ends_with(kOriginsSuffix) &&
        !sys::path::filename(path).starts_with('.') &&
        fs::is_regular_file(path))
      files.emplace_back(getCounts(path), path);
  }
  if (code)
    return createFileError(folder, code);
  sort(files, [](const File &a, const File &b) {
    return a.first != b.first
               ? a.first < b.first
               : StringRef(a.second).compare_numeric(b.second) < 0;
  });
  auto paths = make_second_range(files);
  return std::vector<std::string>(paths.begin(), paths.end());
}

Error etymon::readDumps(StringRef path,
                        function_ref<Error(const Dump &)> visit) {
  if (!fs::is_directory(path))
    return readFile(path, visit);
  std::vector<std::string> files;
  if (Error error = listFiles(path).moveInto(files))
    return error;
  auto visitIr = [&](const Dump &dump) {
    bool isNote = dump.kind == Dump::Kind::Plain &&
                  !dump.file.ends_with_insensitive(".mlir");
    return isNote ? Error::success() : visit(dump);
  };
  for (const std::string &file : files)
    if (Error error = readFile(file, visitIr))
      return error;
  return Error::success();
}

bool etymon::holdsDumps(StringRef path) {
  if (!fs::is_regular_file(path))
    return fs::is_directory(path);
  unsigned count = 0;
  // The error stops the reading.
  consumeError(readFile(path, [&](const Dump &) {
    return ++count < 2 ? Error::success() : createStringError("enough");
  }));
  return count > 1;
}
