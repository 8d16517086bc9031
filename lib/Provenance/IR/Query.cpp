//===- Query.cpp - Selecting origins --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Query.h"

using namespace llvm;
using namespace etymon;

Error OriginQuery::setLine(StringRef fileAndLine) {
  auto [path, number] = fileAndLine.rsplit(':');
  path.consume_front("./");
  if (path.empty() || number.getAsInteger(10, line) || line == 0)
    return createStringError("expected FILE:LINE, such as model.py:42, not '" +
                             fileAndLine + "'");
  file = path.str();
  return Error::success();
}

void OriginQuery::setModule(StringRef pattern) {
  modulePattern = std::make_unique<std::string>(pattern);
  // A module's name may hold any character, so what is no glob is a name.
  moduleGlob = expectedToOptional(
      GlobPattern::create(*modulePattern, /*MaxSubPatterns=*/1024));
}

bool OriginQuery::matchesFrame(const Frame &frame) const {
  StringRef rest = frame.file;
  if (frame.line != line || !rest.consume_back(file))
    return false;
  auto isSeparator = [](char c) { return c == '/' || c == '\\'; };
  return rest.empty() || isSeparator(rest.back()) || isSeparator(file.front());
}

bool OriginQuery::matchesModule(StringRef path) const {
  // Containers such as ModuleList are never called, so they are on no module
  // stack; they show only as prefixes of paths.
  while (path != *modulePattern && !(moduleGlob && moduleGlob->match(path))) {
    size_t dot = path.rfind('.');
    if (dot == StringRef::npos)
      return false;
    path = path.take_front(dot);
  }
  return true;
}

bool OriginQuery::matches(const OriginInfo &info) const {
  if (node && info.node != *node)
    return false;
  if (!file.empty() && none_of(info.frames, [&](const Frame &frame) {
        return matchesFrame(frame);
      }))
    return false;
  return !modulePattern || any_of(info.modules, [&](const ModuleScope &scope) {
    return matchesModule(scope.path);
  });
}
