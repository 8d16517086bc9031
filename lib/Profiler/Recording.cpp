//===- Recording.cpp - What one session keeps -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Recording.h"

using namespace llvm;
using namespace etymon;
using namespace etymon::profiler;

PathTree::Id PathTree::getChild(Id parent, StringRef name) {
  if (Id recent = nodes[parent].recent;
      recent != kRoot && getName(recent) == name)
    return recent;
  auto [entry, isNew] = nodes[parent].children.try_emplace(name, nodes.size());
  Id child = nodes[parent].recent = entry->second;
  if (isNew)
    nodes.push_back({parent, name.str(), {}});
  return child;
}

std::unique_ptr<Recording> profiler::createRecording(Format format) {
  return format == Format::Hatchet ? createHatchetRecording()
                                   : createTraceRecording();
}

SmallVector<StringRef> profiler::getEnclosingModules(StringRef module) {
  SmallVector<StringRef> modules;
  for (size_t end = 1; end <= module.size(); ++end)
    if (end == module.size() || module[end] == '.')
      modules.push_back(module.take_front(end));
  return modules;
}

std::string profiler::toJsonText(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}
