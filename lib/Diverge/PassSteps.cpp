//===- PassSteps.cpp - A program after each pass --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Diverge/PassSteps.h"

#include "../Provenance/InnerPipeline.h"
#include "etymon/Provenance/Tracking.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/Support/DynamicLibrary.h"

#include <dlfcn.h>

using namespace mlir;
using namespace etymon;

/// Returns the lock on MLIR's registry of passes, which it fills at first.
static std::unique_lock<std::mutex> lockRegistry() {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  if (!PassPipelineInfo::lookup("etymon-capture-pipeline")) {
    registerAllPasses();
    registerPasses();
  }
  return lock;
}

/// A plugin may leave MLIR's symbols for its host to supply, as `mlir-opt`
/// does. In Python they are private to the extension.
static void exposeMlir() {
  Dl_info info;
  if (dladdr(reinterpret_cast<void *>(&registerAllPasses), &info))
    dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

llvm::Error etymon::loadPassPlugin(StringRef path) {
  std::unique_lock lock = lockRegistry();
  exposeMlir();
  llvm::Expected<PassPlugin> plugin = PassPlugin::load(path.str());
  if (!plugin)
    return llvm::createStringError("cannot load the pass plugin '" + path +
                                   "': " + toString(plugin.takeError()));
  // MLIR aborts when a pipeline is registered again.
  static DenseSet<void *> loaded;
  auto library =
      llvm::sys::DynamicLibrary::getPermanentLibrary(path.str().c_str());
  if (loaded.insert(library.getOSSpecificHandle()).second)
    plugin->registerPassRegistryCallbacks();
  return llvm::Error::success();
}

namespace {
struct State {
  std::string pass;
  size_t number;
  OwningOpRef<ModuleOp> module;
};

/// Copies the module after each pass that changes it.
class Recorder : public PassInstrumentation {
public:
  Recorder(ModuleOp module, std::vector<State> &states)
      : module(module), states(states), last(module) {}

  void runBeforePass(Pass *pass, Operation *) override {
    // What a pass such as the inliner runs is a part of its own work.
    if (!running && !onlyRunsOthers(*pass))
      running = pass;
  }

  void runAfterPass(Pass *pass, Operation *) override {
    if (pass != running)
      return;
    running = nullptr;
    ++count;
    if (OperationFingerPrint now(module); std::exchange(last, now) != now)
      states.push_back({getPassName(*pass).str(), count, module.clone()});
  }

  void runAfterPassFailed(Pass *pass, Operation *op) override {
    if (pass == running)
      emitError(UnknownLoc::get(op->getContext()))
          << "the pass '" << getPassName(*pass) << "' failed";
  }

private:
  ModuleOp module;
  std::vector<State> &states;
  OperationFingerPrint last;
  Pass *running = nullptr;
  size_t count = 0;
};
} // namespace

static LogicalResult parse(StringRef pipeline, PassManager &pm) {
  StringRef text = pipeline.trim();
  if (text.ends_with(")") && text.consume_front("builtin.module("))
    text = text.drop_back();
  std::string message;
  llvm::raw_string_ostream os(message);
  std::unique_lock lock = lockRegistry();
  if (succeeded(parsePassPipeline(text, pm, os)))
    return success();
  return emitError(UnknownLoc::get(pm.getContext()))
         << "cannot parse the passes: " << StringRef(message).trim();
}

llvm::Expected<std::vector<PassStep>> etymon::runPassSteps(Program &program,
                                                           StringRef pipeline) {
  std::vector<State> states;
  auto run = [&](func::FuncOp entry) {
    OwningOpRef<ModuleOp> module = entry->getParentOfType<ModuleOp>().clone();
    PassManager pm(module.get()->getName(), PassManager::Nesting::Implicit);
    // The first instrumentation is the last to hear that a pass is over, so the
    // copies have their origins repaired.
    pm.addInstrumentation(std::make_unique<Recorder>(*module, states));
    enableTracking(pm);
    return success(succeeded(parse(pipeline, pm)) &&
                   succeeded(pm.run(*module)));
  };
  if (llvm::Error error = program.inspect(run))
    return error;

  std::vector<PassStep> steps;
  for (State &state : states) {
    auto derived = program.derive(std::move(state.module));
    if (!derived)
      return llvm::createStringError("after the pass '" + state.pass +
                                     "': " + toString(derived.takeError()));
    steps.push_back({state.pass, state.number, std::move(*derived)});
  }
  return steps;
}
