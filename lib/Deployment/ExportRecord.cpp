//===- ExportRecord.cpp - What the hook wrote during an export ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ExportRecord.h"
#include "etymon/Deployment/Deployment.h"
#include "etymon/Support/Json.h"
#include "etymon/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace etymon;
using namespace etymon::deploy;

static constexpr int64_t kVersion = 1;

std::string deploy::getFingerprint(StringRef bytes) {
  constexpr size_t kPieces = 64, kPieceSize = 65536;
  size_t stride = std::max(bytes.size() / kPieces, kPieceSize);
  std::string hashes = utostr(bytes.size());
  for (size_t at = 0; at < bytes.size(); at += stride)
    hashes += " " + utostr(xxh3_64bits(bytes.substr(at, kPieceSize)));
  return utohexstr(xxh3_64bits(hashes), /*LowerCase=*/true, /*Width=*/16);
}

static Expected<ExportRecord> parse(StringRef bytes) {
  std::string storage;
  StringRef text;
  if (Error error = decodeText(bytes, storage).moveInto(text))
    return error;
  Expected<json::Value> file = parseJson(text);
  if (!file)
    return file.takeError();
  json::Path::Root root("file");
  json::ObjectMapper fields(*file, root);
  int64_t version = 0;
  if (!fields || !fields.map("version", version))
    return root.getError();
  if (version != kVersion)
    return createStringError("it is of version " + Twine(version) +
                             ", and only " + Twine(kVersion) + " is read");
  ExportRecord record;
  if (!fields.map("refused", record.refused) ||
      !fields.mapOptional("compiled", record.compiled))
    return root.getError();
  return record;
}

Expected<std::optional<ExportRecord>> ExportRecord::read(StringRef folder) {
  std::string path = (folder + "/etymon-export.json").str();
  if (!sys::fs::is_regular_file(path))
    return std::nullopt;
  ErrorOr<std::unique_ptr<MemoryBuffer>> buffer = MemoryBuffer::getFile(path);
  if (!buffer)
    return createFileError(path, buffer.getError());
  Expected<ExportRecord> record = parse((*buffer)->getBuffer());
  if (!record)
    return createFileError(path, record.takeError());
  return record;
}

bool ExportRecord::contradicts(StringRef tosa, StringRef blob) const {
  bool knowsOne = false;
  for (auto pair : compiled) {
    bool isTosa = pair["tosa"] == tosa, isBlob = pair["blob"] == blob;
    if (isTosa && isBlob)
      return false;
    knowsOne |= isTosa || isBlob;
  }
  return knowsOne;
}
