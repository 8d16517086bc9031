//===- Query.cpp - Selecting origins --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Query.h"

#include "etymon/Provenance/Dumps/Scanner.h"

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

OriginQuery::Pattern::Pattern(StringRef text)
    : text(std::make_unique<std::string>(text)),
      glob(expectedToOptional(
          GlobPattern::create(*this->text, /*MaxSubPatterns=*/1024))) {}

bool OriginQuery::Pattern::matches(StringRef name) const {
  return name == *text || (glob && glob->match(name));
}

void OriginQuery::setModule(StringRef pattern) { module.emplace(pattern); }

void OriginQuery::setSymbol(StringRef pattern) {
  pattern.consume_front("@");
  symbol.emplace(pattern);
}

bool OriginQuery::matchesFile(StringRef path) const {
  auto isSeparator = [](char c) { return c == '/' || c == '\\'; };
  return path.consume_back(file) && (path.empty() || isSeparator(path.back()) ||
                                     isSeparator(file.front()));
}

bool OriginQuery::matchesFrame(const Frame &frame) const {
  return frame.line == line && matchesFile(frame.file);
}

bool OriginQuery::isOnlyLine(StringRef path, unsigned number) const {
  return !module && !symbol && !node && line && line == number &&
         matchesFile(path);
}

bool OriginQuery::admitsSymbol(StringRef name) const {
  return !symbol || symbol->matches(name);
}

bool OriginQuery::admits(mlir::Operation *op) const {
  if (!symbol)
    return true;
  auto isAsked = [&](mlir::Attribute name) {
    auto text = dyn_cast_if_present<mlir::StringAttr>(name);
    return text && symbol->matches(text);
  };
  for (; op; op = op->getParentOp()) {
    auto names = op->getAttrOfType<mlir::ArrayAttr>(kScannedSymbols);
    if (isAsked(op->getAttr("sym_name")) || (names && any_of(names, isAsked)))
      return true;
  }
  return false;
}

bool OriginQuery::matchesModule(StringRef path) const {
  // Containers such as ModuleList are never called, so they are on no module
  // stack; they show only as prefixes of paths.
  while (!module->matches(path)) {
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
  return !module || any_of(info.modules, [&](const ModuleScope &scope) {
    return matchesModule(scope.path);
  });
}
