//===- Audit.cpp - Which pass lost an origin ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Audit.h"

#include "Baseline.h"
#include "PassAudit.h"
#include "Tracking/PassNames.h"
#include "Tracking/TrackingScope.h"
#include "etymon/Provenance/Tracking.h"
#include "etymon/Support/OutputFile.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/MemoryBuffer.h"

#include <list>

using namespace mlir;
using namespace etymon;

namespace {
/// The pass manager calls these hooks one at a time.
class Auditor : public PassInstrumentation {
public:
  explicit Auditor(std::shared_ptr<PassReport> root) : root(std::move(root)) {}

  void runBeforePass(Pass *pass, Operation *op) override;
  void runAfterPass(Pass *pass, Operation *op) override {
    finish(pass, op, /*isValid=*/true);
  }
  void runAfterPassFailed(Pass *pass, Operation *op) override {
    finish(pass, op, /*isValid=*/false);
  }

private:
  /// One pass running on one op.
  struct Run {
    Pass *pass;
    Operation *op;
    Run *outer;
    PassReport *report;
    std::optional<PassAudit> audit;
    /// How many passes this one has run on each op.
    DenseMap<Operation *, unsigned> counts;
  };

  void finish(Pass *pass, Operation *op, bool isValid);

  std::shared_ptr<PassReport> root;
  /// The latest first.
  std::list<Run> runs;
};
} // namespace

void Auditor::runBeforePass(Pass *pass, Operation *op) {
  auto found =
      llvm::find_if(runs, [&](Run &run) { return run.op->isAncestor(op); });
  Run *outer = found == runs.end() ? nullptr : &*found;
  std::string name = onlyRunsOthers(*pass) ? "" : getPassName(*pass).str();
  std::string anchor = op->getName().getStringRef().str();
  PassReport &report =
      outer ? outer->report->getInner({anchor, outer->counts[op]++, name}, name,
                                      anchor)
            : root->getInner({"", root->inner.size(), ""}, name, anchor);
  Run &run = runs.emplace_front();
  run.pass = pass;
  run.op = op;
  run.outer = outer;
  run.report = &report;
  if (!name.empty() && !swapsLocations(*pass))
    run.audit.emplace(op, name);
}

void Auditor::finish(Pass *pass, Operation *op, bool isValid) {
  auto run = llvm::find_if(
      runs, [&](Run &each) { return each.pass == pass && each.op == op; });
  assert(run != runs.end() && "a pass ended that had not begun");
  // What a failed pass leaves may not be IR that can be analysed.
  if (run->audit && isValid) {
    // Repairs count, whichever of the two instrumentations was added first.
    if (TrackingScope *scope = TrackingScope::find(pass, op))
      scope->finish(/*hasSucceeded=*/true);
    run->audit->compare(*run->report);
    for (Run *outer = run->outer; outer; outer = outer->outer)
      if (outer->audit)
        outer->audit->excuse(*run->audit);
  }
  runs.erase(run);
}

Audit::Audit() : root(std::make_shared<PassReport>()) {}

Audit::~Audit() = default;

void Audit::watch(PassManager &pm) {
  observeActions(*pm.getContext());
  pm.addInstrumentation(std::make_unique<Auditor>(root));
}

llvm::Error Audit::readBaseline(StringRef path) {
  auto buffer = llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path));
  llvm::Expected<Baseline> parsed =
      buffer ? Baseline::parse((*buffer)->getBuffer()) : buffer.takeError();
  if (!parsed)
    return llvm::createStringError("cannot read the baseline '" + path +
                                   "': " + toString(parsed.takeError()));
  baseline = std::make_shared<Baseline>(std::move(*parsed));
  return llvm::Error::success();
}

std::vector<PassReport *> Audit::listPasses() const {
  std::vector<PassReport *> passes = root->listPasses();
  if (baseline)
    baseline->mark(passes);
  return passes;
}

bool Audit::isClean() const {
  auto isKnown = [](const Finding &finding) { return finding.isKnown; };
  return llvm::all_of(listPasses(), [&](const PassReport *pass) {
    return llvm::all_of(pass->lost, isKnown) &&
           llvm::all_of(pass->withoutOrigin, isKnown);
  });
}

void Audit::writeJson(raw_ostream &os) const { writeReport(listPasses(), os); }

llvm::Error Audit::save(StringRef path) const {
  return writeFile(path, [&](raw_ostream &os) {
    writeJson(os);
    return llvm::Error::success();
  });
}

void Audit::printSummary(raw_ostream &os, bool listsAll) const {
  etymon::printSummary(listPasses(), {!!baseline, listsAll}, os);
}
