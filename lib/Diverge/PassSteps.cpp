//===- PassSteps.cpp - A program after each pass --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Diverge/PassSteps.h"

#include "../Provenance/Tracking/PassNames.h"
#include "Plugins.h"
#include "etymon/Provenance/Tracking.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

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

llvm::Error etymon::loadPassPlugin(StringRef path) {
  std::unique_lock lock = lockRegistry();
  auto refuse = [&](const Twine &reason) {
    return llvm::createStringError("cannot load the pass plugin '" + path +
                                   "': " + reason);
  };
  // Upstream's loader would make the symbols of the plugin and of MLIR global.
  llvm::Expected<void *> library = openBesideMlir(path);
  if (!library)
    return refuse(toString(library.takeError()));
  void *entry = dlsym(*library, "mlirGetPassPluginInfo");
  if (!entry)
    return refuse("it has no function mlirGetPassPluginInfo");
  auto plugin = reinterpret_cast<PassPluginLibraryInfo (*)()>(entry)();
  if (plugin.apiVersion != MLIR_PLUGIN_API_VERSION ||
      !plugin.registerPassRegistryCallbacks)
    return refuse("it is not made for this version of MLIR");
  // MLIR aborts when a pipeline is registered again.
  static DenseSet<void *> loaded;
  if (loaded.insert(entry).second)
    plugin.registerPassRegistryCallbacks();
  return llvm::Error::success();
}

namespace {
struct Copy {
  std::string pass;
  size_t number;
  OwningOpRef<ModuleOp> module;
};

/// Copies the module after each pass that changes it.
class Recorder : public PassInstrumentation {
public:
  Recorder(ModuleOp module, std::vector<Copy> &states)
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
  std::vector<Copy> &states;
  OperationFingerPrint last;
  Pass *running = nullptr;
  size_t count = 0;
};
} // namespace

/// Splits `text` at the commas outside brackets and quotes.
static SmallVector<StringRef> splitPipeline(StringRef text) {
  SmallVector<StringRef> elements;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '"' || c == '\'')
      at = std::min(text.find(c, at + 1), text.size());
    depth += (c == '(' || c == '{') - (c == ')' || c == '}');
    if (c == ',' && depth == 0)
      elements.push_back(text.slice(std::exchange(start, at + 1), at).trim());
  }
  if (StringRef last = text.substr(start).trim(); !last.empty())
    elements.push_back(last);
  return elements;
}

static bool runsOnModules(StringRef element, MLIRContext *context) {
  // Only this tells of a pass that needs an interface, as `tosa-to-linalg`
  // does.
  struct Opened : Pass {
    using Pass::canScheduleOn;
  };
  bool (Pass::*canScheduleOn)(RegisteredOperationName) const =
      &Opened::canScheduleOn;
  auto name =
      OperationName(ModuleOp::getOperationName(), context).getRegisteredInfo();
  OpPassManager trial(ModuleOp::getOperationName());
  return name && succeeded(parsePassPipeline(element, trial, llvm::nulls())) &&
         llvm::all_of(trial.getPasses(),
                      [&](Pass &pass) { return (pass.*canScheduleOn)(*name); });
}

static LogicalResult parse(StringRef pipeline, PassManager &pm) {
  SmallVector<StringRef> elements = splitPipeline(pipeline);
  if (StringRef only = elements.size() == 1 ? elements.front() : "";
      only.consume_front("builtin.module(") && only.consume_back(")"))
    elements = splitPipeline(only);
  std::unique_lock lock = lockRegistry();
  for (StringRef element : elements) {
    std::string message;
    llvm::raw_string_ostream os(message);
    OpPassManager &target =
        runsOnModules(element, pm.getContext()) ? pm : pm.nest<func::FuncOp>();
    if (failed(parsePassPipeline(element, target, os)))
      return emitError(UnknownLoc::get(pm.getContext()))
             << "cannot parse the passes: " << StringRef(message).trim();
  }
  return success();
}

llvm::Expected<PassSteps> etymon::runPassSteps(Program &program,
                                               StringRef pipeline) {
  std::vector<Copy> states;
  bool isParsed = false;
  llvm::Error error = program.inspect([&](func::FuncOp entry) {
    OwningOpRef<ModuleOp> module = entry->getParentOfType<ModuleOp>().clone();
    PassManager pm(module.get()->getName());
    // The first instrumentation is the last to hear that a pass is over, so the
    // copies have their origins repaired.
    pm.addInstrumentation(std::make_unique<Recorder>(*module, states));
    enableTracking(pm);
    isParsed = succeeded(parse(pipeline, pm));
    return isParsed ? pm.run(*module) : failure();
  });
  if (!isParsed)
    return error;

  PassSteps result = {{}, toString(std::move(error))};
  for (Copy &state : states) {
    auto derived = program.derive(std::move(state.module));
    if (!derived) {
      result.failure = "after the pass '" + state.pass +
                       "': " + toString(derived.takeError());
      break;
    }
    result.steps.push_back({state.pass, state.number, std::move(*derived)});
  }
  return result;
}
