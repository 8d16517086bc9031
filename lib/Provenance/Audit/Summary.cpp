//===- Summary.cpp - The findings of an audit, for people -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report.h"

#include "etymon/Support/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace etymon;

static constexpr size_t kMostShown = 5;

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

static std::string describe(const Finding &finding, bool isOfOrigin) {
  std::string text = finding.op;
  if (!finding.function.empty())
    text += " in @" + finding.function;
  if (!finding.kind.empty())
    text = isOfOrigin ? describeOrigin(finding) + ", from " + text
                      : text + ", which feeds " + describeOrigin(finding);
  if (!finding.pattern.empty())
    text += ", by the pattern " + finding.pattern;
  if (!finding.transform.empty())
    text += ", in " + finding.transform;
  if (!finding.reason.empty())
    text += ": " + finding.reason;
  return text;
}

static size_t countNew(ArrayRef<Finding> findings) {
  return count_if(findings, [](const Finding &each) { return !each.isKnown; });
}

static bool hasNewFindings(const PassReport *pass) {
  return countNew(pass->lost) || countNew(pass->withoutOrigin);
}

static void printList(raw_ostream &os, StringRef label,
                      ArrayRef<Finding> findings, bool listsAll) {
  size_t shown = 0;
  for (const Finding &finding : findings)
    if (listsAll || (!finding.isKnown && shown++ < kMostShown))
      os << "    " << label << ": "
         << makePrintable(describe(finding, label != "no origin"))
         << (finding.isKnown ? " (in the baseline)\n" : "\n");
  if (shown > kMostShown)
    os << "    and " << shown - kMostShown << " more\n";
}

static void printUnchecked(raw_ostream &os, ArrayRef<PassReport *> passes,
                           bool listsAll) {
  size_t seen = 0;
  for (auto [position, pass] : enumerate(passes))
    if (!pass->unchecked.empty() && (listsAll || seen++ < kMostShown))
      os << "  not checked: " << position + 1 << ". "
         << makePrintable(pass->name + ": " + pass->unchecked) << '\n';
  if (seen > kMostShown)
    os << "  not checked: " << seen - kMostShown << " more\n";
}

void etymon::printSummary(ArrayRef<PassReport *> passes, SummaryOptions options,
                          raw_ostream &os) {
  StringRef findings = options.hasBaseline ? "new findings" : "findings";
  size_t guilty = count_if(passes, hasNewFindings);
  os << "etymon audit: " << (guilty ? "" : "no ") << findings << " in ";
  if (guilty)
    os << guilty << " of ";
  os << count(passes.size(), "pass", "passes") << '\n';

  size_t known = 0, dead = 0, undecided = 0;
  for (auto [position, pass] : enumerate(passes)) {
    size_t lost = countNew(pass->lost), bare = countNew(pass->withoutOrigin);
    size_t old = pass->lost.size() + pass->withoutOrigin.size() - lost - bare;
    known += old;
    dead += pass->dead.size();
    undecided += pass->undecided.size();
    bool hasMore = old || !pass->dead.empty() || !pass->undecided.empty();
    if (!lost && !bare && !(options.listsAll && hasMore))
      continue;
    os << "  " << position + 1 << ". " << makePrintable(pass->name);
    if (lost || bare)
      os << " lost " << count(lost, "origin", "origins") << " and left "
         << count(bare, "op", "ops") << " without one";
    os << '\n';
    printList(os, "lost", pass->lost, options.listsAll);
    printList(os, "no origin", pass->withoutOrigin, options.listsAll);
    if (options.listsAll) {
      printList(os, "dead", pass->dead, /*listsAll=*/true);
      printList(os, "undecided", pass->undecided, /*listsAll=*/true);
    }
  }
  if (known)
    os << "  " << count(known, "finding is", "findings are")
       << " in the baseline\n";
  if (dead)
    os << "  " << count(dead, "origin was", "origins were")
       << " written off as dead\n";
  if (undecided)
    os << "  " << count(undecided, "case is", "cases are")
       << " undecided: the dumps cannot tell a loss from dead code\n";
  printUnchecked(os, passes, options.listsAll);
}
