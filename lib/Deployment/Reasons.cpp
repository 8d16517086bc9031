//===- Reasons.cpp - Why a partitioner refused a node ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reasons.h"
#include "etymon/Deployment/Pte.h"
#include "etymon/Support/Json.h"
#include "etymon/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace etymon;
using namespace etymon::deploy;

static constexpr int64_t kRecordVersion = 1;

void Reasons::add(StringRef node, StringRef target, StringRef reason) {
  std::string name = getOperatorName(target).str();
  auto [shared, isNew] = reasons.try_emplace({name, ""}, reason);
  if (!isNew && shared->second != reason)
    shared->second.clear();
  reasons.try_emplace({name, node.str()}, reason);
}

StringRef Reasons::find(StringRef node, StringRef target) const {
  for (StringRef key : {node, StringRef()})
    if (auto known = reasons.find({getOperatorName(target).str(), key.str()});
        known != reasons.end())
      return known->second;
  return "";
}

Error Reasons::readRecord(StringRef text) {
  Expected<json::Value> file = parseJson(text);
  if (!file)
    return file.takeError();
  json::Path::Root root("file");
  json::Path path(root);
  json::ObjectMapper fields(*file, path);
  int64_t version = 0;
  std::vector<std::map<std::string, std::string>> refused;
  if (!fields || !fields.map("version", version))
    return root.getError();
  if (version != kRecordVersion)
    return createStringError("it is of version " + Twine(version) +
                             ", and only " + Twine(kRecordVersion) +
                             " is read");
  if (!fields.map("refused", refused))
    return root.getError();
  for (auto &entry : refused)
    add(entry["node"], entry["target"], entry["reason"]);
  return Error::success();
}

/// The log of every export is appended to the file. Its tables are drawn with
/// lines, and wrap their cells: the node, its operator, its function and the
/// reason.
void Reasons::readReport(StringRef text, StringRef specification) {
  std::string heading =
      ("nodes were rejected for " + specification + ":").str();
  size_t start = text.rfind(heading);
  if (start == StringRef::npos)
    return;
  std::string node, target, reason;
  for (StringRef line : split(text.substr(start), '\n')) {
    SmallVector<StringRef> cells;
    line.split(cells, "│");
    if (cells.size() == 6) {
      node += cells[1].trim();
      target += cells[2].trim();
      reason += (cells[4].trim() + " ").str();
      continue;
    }
    if (!node.empty())
      add(node, target, StringRef(reason).trim());
    node = target = reason = "";
    if (line.starts_with("(Placeholders"))
      break;
  }
}

Expected<Reasons> Reasons::read(StringRef folder, StringRef specification) {
  Reasons result;
  std::string record = (folder + "/etymon-export.json").str();
  std::string path = sys::fs::exists(record)
                         ? record
                         : (folder + "/partition_report.txt").str();
  if (!sys::fs::is_regular_file(path))
    return result;
  ErrorOr<std::unique_ptr<MemoryBuffer>> buffer = MemoryBuffer::getFile(path);
  if (!buffer)
    return createFileError(path, buffer.getError());
  std::string storage;
  StringRef text;
  if (Error error = decodeText((*buffer)->getBuffer(), storage).moveInto(text))
    return createFileError(path, std::move(error));
  result.recorded = true;
  if (path != record)
    result.readReport(text, specification);
  else if (Error error = result.readRecord(text))
    return createFileError(path, std::move(error));
  return result;
}
