//===- Report.cpp - The findings of an audit ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report.h"

#include "etymon/Provenance/Origin.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace etymon;

Finding::Finding(StringRef op, StringRef function, mlir::LocationAttr origin)
    : op(op), function(function) {
  if (!origin)
    return;
  OriginInfo info = Origin::adopt(origin).getInfo();
  kind = stringifyOriginKind(info.kind);
  graph = info.graph;
  node = info.node;
  target = info.target;
  module = info.modules.empty() ? "" : info.modules.back().path;
  if (const Frame *source = info.getSource()) {
    file = source->file;
    line = source->line;
  } else if (auto name = origin.findInstanceOf<mlir::NameLoc>();
             name && node.empty()) {
    // A call site may be made of names alone.
    node = name.getName().str();
  }
}

PassReport &PassReport::getInner(const Place &place, StringRef innerName,
                                 StringRef innerAnchor) {
  std::unique_ptr<PassReport> &report = inner[place];
  if (!report) {
    report = std::make_unique<PassReport>();
    report->name = innerName;
    report->anchor = innerAnchor;
  }
  return *report;
}

static void sortByFunction(std::vector<Finding> &findings) {
  std::multimap<std::string, Finding> sorted;
  for (Finding &finding : findings) {
    std::string function = finding.function;
    sorted.emplace(std::move(function), std::move(finding));
  }
  for (auto [finding, entry] : zip(findings, sorted))
    finding = std::move(entry.second);
}

std::vector<PassReport *> PassReport::listPasses() {
  std::vector<PassReport *> passes;
  if (!name.empty())
    passes.push_back(this);
  // Threads finish functions in any order, and the report must not show it.
  for (std::vector<Finding> *list : {&lost, &withoutOrigin, &dead, &undecided})
    sortByFunction(*list);
  for (const auto &[place, each] : inner)
    append_range(passes, each->listPasses());
  return passes;
}

static json::Value toJson(StringRef text) {
  if (text.empty())
    return nullptr;
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

static void writeOrigin(json::OStream &json, const Finding &finding) {
  json.attribute("node", toJson(finding.node));
  json.attribute("graph", toJson(finding.graph));
  json.attribute("kind", toJson(finding.kind));
  json.attribute("target", toJson(finding.target));
  json.attribute("module", toJson(finding.module));
  json.attribute("file", toJson(finding.file));
  json.attribute("line", finding.line ? json::Value(finding.line) : nullptr);
}

static void writePass(json::OStream &json, const PassReport &pass) {
  auto writeList = [&](StringRef key, ArrayRef<Finding> findings,
                       function_ref<void(const Finding &)> write) {
    json.attributeArray(key, [&] {
      for (const Finding &finding : findings)
        json.object([&] { write(finding); });
    });
  };
  auto writeOp = [&](const Finding &finding) {
    json.attribute("op", toJson(finding.op));
    json.attribute("function", toJson(finding.function));
  };
  auto writeVerdict = [&](const Finding &finding) {
    json.attribute("pattern", toJson(finding.pattern));
    json.attribute("transform", toJson(finding.transform));
    json.attribute("new", !finding.isKnown);
  };
  auto writeExcused = [&](const Finding &finding) {
    writeOrigin(json, finding);
    writeOp(finding);
    json.attribute("reason", toJson(finding.reason));
  };

  json.attribute("pass", toJson(pass.name));
  json.attribute("anchor", toJson(pass.anchor));
  writeList("lost", pass.lost, [&](const Finding &finding) {
    writeOrigin(json, finding);
    writeOp(finding);
    writeVerdict(finding);
  });
  writeList("without_origin", pass.withoutOrigin, [&](const Finding &finding) {
    writeOp(finding);
    if (finding.kind.empty())
      json.attribute("feeds", nullptr);
    else
      json.attributeObject("feeds", [&] { writeOrigin(json, finding); });
    writeVerdict(finding);
  });
  writeList("dead", pass.dead, writeExcused);
  writeList("undecided", pass.undecided, writeExcused);
  json.attribute("unchecked", toJson(pass.unchecked));
}

void etymon::writeReport(ArrayRef<PassReport *> passes, raw_ostream &os) {
  {
    json::OStream json(os, /*IndentSize=*/2);
    json.object([&] {
      json.attribute("version", kAuditFormatVersion);
      json.attributeArray("passes", [&] {
        for (const PassReport *pass : passes)
          json.object([&] { writePass(json, *pass); });
      });
    });
  }
  os << '\n';
}
