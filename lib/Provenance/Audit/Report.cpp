//===- Report.cpp - The findings of an audit ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report.h"

#include "etymon/Provenance/Audit.h"
#include "etymon/Support/OutputFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace etymon;

/// The version of the report in docs/formats.md.
static constexpr int64_t kAuditFormatVersion = 1;

static void collect(const PassReport &pass,
                    SmallVectorImpl<const PassReport *> &passes) {
  if (!pass.name.empty())
    passes.push_back(&pass);
  for (const auto &[place, inner] : pass.inner)
    collect(*inner, passes);
}

static SmallVector<const PassReport *> listPasses(const PassReport &root) {
  SmallVector<const PassReport *> passes;
  collect(root, passes);
  return passes;
}

/// Threads finish functions in any order, and the report must not show it.
static SmallVector<const Finding *> sortByFunction(ArrayRef<Finding> findings) {
  auto sorted = to_vector(make_pointer_range(findings));
  llvm::sort(sorted, [](const Finding *lhs, const Finding *rhs) {
    return std::tie(lhs->function, lhs) < std::tie(rhs->function, rhs);
  });
  return sorted;
}

static bool hasFindings(const PassReport *pass) {
  return !pass->lost.empty() || !pass->withoutOrigin.empty();
}

bool Audit::isClean() const { return none_of(listPasses(*root), hasFindings); }

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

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
  auto writeOp = [&](const Finding &finding) {
    json.attribute("op", toJson(finding.op));
    json.attribute("function", toJson(finding.function));
  };
  json.attribute("pass", toJson(pass.name));
  json.attribute("anchor", toJson(pass.anchor));
  json.attributeArray("lost", [&] {
    for (const Finding *finding : sortByFunction(pass.lost))
      json.object([&] {
        writeOrigin(json, *finding);
        writeOp(*finding);
      });
  });
  json.attributeArray("without_origin", [&] {
    for (const Finding *finding : sortByFunction(pass.withoutOrigin))
      json.object([&] {
        writeOp(*finding);
        if (finding->kind.empty())
          json.attribute("feeds", nullptr);
        else
          json.attributeObject("feeds", [&] { writeOrigin(json, *finding); });
      });
  });
}

void Audit::writeJson(raw_ostream &os) const {
  {
    json::OStream json(os, /*IndentSize=*/2);
    json.object([&] {
      json.attribute("version", kAuditFormatVersion);
      json.attributeArray("passes", [&] {
        for (const PassReport *pass : listPasses(*root))
          json.object([&] { writePass(json, *pass); });
      });
    });
  }
  os << '\n';
}

Error Audit::save(StringRef path) const {
  return writeFile(path, [&](raw_ostream &os) {
    writeJson(os);
    return Error::success();
  });
}

//===----------------------------------------------------------------------===//
// Summary
//===----------------------------------------------------------------------===//

static std::string count(size_t number, StringRef one, StringRef many) {
  return (Twine(number) + " " + (number == 1 ? one : many)).str();
}

static std::string describeOrigin(const Finding &finding) {
  SmallVector<std::string, 3> facts;
  if (!finding.target.empty())
    facts.push_back(finding.target);
  if (!finding.module.empty())
    facts.push_back("module " + finding.module);
  if (!finding.file.empty())
    facts.push_back(finding.file + ":" + std::to_string(finding.line));
  if (finding.node.empty())
    return facts.empty() ? "an unnamed location" : join(facts, ", ");
  return facts.empty() ? finding.node
                       : finding.node + " (" + join(facts, ", ") + ")";
}

static void printFindings(raw_ostream &os, ArrayRef<Finding> findings,
                          bool areLost) {
  constexpr size_t kMostShown = 5;
  SmallVector<const Finding *> sorted = sortByFunction(findings);
  for (const Finding *finding : ArrayRef(sorted).take_front(kMostShown)) {
    std::string text = finding->op;
    if (!finding->function.empty())
      text += " in @" + finding->function;
    if (areLost)
      text = describeOrigin(*finding).append(", from ").append(text);
    else if (!finding->kind.empty())
      text += ", which feeds " + describeOrigin(*finding);
    // Text from the input must not steer the terminal.
    for (char &c : text)
      if (isASCII(c) && !isPrint(c))
        c = '?';
    os << (areLost ? "    lost: " : "    no origin: ") << text << '\n';
  }
  if (findings.size() > kMostShown)
    os << "    and " << findings.size() - kMostShown << " more\n";
}

void Audit::printSummary(raw_ostream &os) const {
  SmallVector<const PassReport *> passes = listPasses(*root);
  std::string total = count(passes.size(), "pass", "passes");
  if (isClean()) {
    os << "etymon audit: no findings in " << total << '\n';
    return;
  }
  os << "etymon audit: findings in " << count_if(passes, hasFindings) << " of "
     << total << '\n';
  for (auto [position, pass] : enumerate(passes)) {
    if (!hasFindings(pass))
      continue;
    os << "  " << position + 1 << ". " << pass->name << " lost "
       << count(pass->lost.size(), "origin", "origins") << " and left "
       << count(pass->withoutOrigin.size(), "op", "ops") << " without one\n";
    printFindings(os, pass->lost, /*areLost=*/true);
    printFindings(os, pass->withoutOrigin, /*areLost=*/false);
  }
}
