//===- Reasons.cpp - Why a partitioner refused a node ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reasons.h"
#include "etymon/Deployment/Pte.h"
#include "etymon/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace etymon;
using namespace etymon::deploy;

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

Expected<Reasons> Reasons::read(StringRef folder, StringRef specification,
                                const ExportRecord *hooked) {
  Reasons result;
  if (hooked) {
    result.recorded = true;
    for (auto entry : hooked->refused)
      result.add(entry["node"], entry["target"], entry["reason"]);
    return result;
  }
  std::string path = (folder + "/partition_report.txt").str();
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
  result.readReport(text, specification);
  return result;
}
