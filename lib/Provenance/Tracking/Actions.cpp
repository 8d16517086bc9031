//===- Actions.cpp - Watching passes and patterns as they run -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Actions.h"

#include "PassNames.h"
#include "TrackingScope.h"
#include "UntrackedPass.h"
#include "etymon/Provenance/Tracking.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/Rewrite/PatternApplicator.h"

using namespace mlir;
using namespace etymon;

/// By role.
static thread_local std::array<ActionObserver *, 2> observers = {};

ActionObserver::ActionObserver(Role role)
    : role(role), outer(std::exchange(observers[size_t(role)], this)) {}

ActionObserver::~ActionObserver() {
  // After a crash in a pass, another thread may be the one to clean up.
  if (observers[size_t(role)] == this)
    observers[size_t(role)] = outer;
}

/// Runs an action inside each of `rest`.
static void notify(ArrayRef<ActionObserver *> rest, Operation *op,
                   const tracing::Action &action, function_ref<void()> run) {
  if (rest.empty())
    return run();
  auto runRest = [&] { notify(rest.drop_front(), op, action, run); };
  if (!rest.front())
    runRest();
  else if (action.getTag() == ApplyPatternAction::tag)
    rest.front()->observePattern(op, action, runRest);
  else
    rest.front()->observePass(op, runRest);
}

static void handle(function_ref<void()> run, const tracing::Action &action) {
  bool isPass = action.getTag() == PassExecutionAction::tag;
  ArrayRef<IRUnit> units = action.getContextIRUnits();
  auto *op = units.empty() ? nullptr : dyn_cast<Operation *>(units.front());
  if (!op || (!isPass && action.getTag() != ApplyPatternAction::tag))
    return run();
  auto runObserved = [&] { notify(observers, op, action, run); };
  if (!isPass)
    return runObserved();

  const Pass &pass = static_cast<const PassExecutionAction &>(action).getPass();
  if (onlyRunsOthers(pass) || swapsLocations(pass))
    run();
  else if (getPassName(pass).starts_with("etymon-") ||
           TrackingScope::find(&pass, op))
    runObserved();
  else
    runUntracked(op, runObserved);
}

void etymon::observeActions(MLIRContext &context) {
  if (!context.hasActionHandler())
    context.registerActionHandler(handle);
}

void etymon::observeActionsOf(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, BuiltinDialect *) {
    observeActions(*context);
  });
}

namespace {
/// Keeps the last piece of text. An action gives away the name of its pattern
/// only by printing it, as the last piece.
struct LastPiece : raw_ostream {
  LastPiece() : raw_ostream(/*unbuffered=*/true) {}
  void write_impl(const char *data, size_t size) override {
    text = {data, size};
  }
  uint64_t current_pos() const override { return 0; }

  StringRef text;
};
} // namespace

StringRef etymon::getRawPatternName(const tracing::Action &action) {
  LastPiece name;
  action.print(name);
  return name.text;
}

std::string etymon::tidyPatternName(StringRef raw) {
  std::string name = raw.str();
  // A pattern may have no name, or that of the class that wraps a function.
  if (raw.ends_with("pattern: ") || raw.contains("FnPattern"))
    return "";
  for (StringRef noise : {"(anonymous namespace)::", "{anonymous}::"})
    for (size_t at = name.find(noise); at != std::string::npos;
         at = name.find(noise, at))
      name.erase(at, noise.size());
  return name;
}
