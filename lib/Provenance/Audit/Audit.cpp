//===- Audit.cpp - Which pass lost an origin ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Audit.h"

#include "PassAudit.h"
#include "Tracking/PassNames.h"
#include "Tracking/TrackingScope.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"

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
  std::unique_ptr<PassReport> &report =
      outer ? outer->report->inner[{anchor, outer->counts[op]++, name}]
            : root->inner[{"", root->inner.size(), ""}];
  if (!report)
    report.reset(new PassReport{name, anchor, {}, {}, {}});

  Run &run = runs.emplace_front();
  run.pass = pass;
  run.op = op;
  run.outer = outer;
  run.report = report.get();
  if (!name.empty())
    run.audit.emplace(op);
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
  pm.addInstrumentation(std::make_unique<Auditor>(root));
}
