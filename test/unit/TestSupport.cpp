//===- TestSupport.cpp - Running passes and reading origins ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TestSupport.h"

#include "etymon/Provenance/Locations.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;
using namespace etymon;

std::unique_ptr<MLIRContext> test::makeContext(bool hasThreads) {
  static const DialectRegistry registry = [] {
    registerAllPasses();
    DialectRegistry all;
    registerAllDialects(all);
    return all;
  }();
  auto context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  // A pool of our own, as the default one has one thread on one core.
  static llvm::DefaultThreadPool pool(llvm::hardware_concurrency(4));
  if (hasThreads)
    context->setThreadPool(pool);
  return context;
}

OwningOpRef<ModuleOp> test::parse(MLIRContext &context, StringRef text) {
  auto module = parseSourceString<ModuleOp>(text, &context, "input.mlir");
  if (!module)
    llvm::report_fatal_error("cannot parse:\n" + text);
  return module;
}

std::string test::print(Operation *op, bool withLocations) {
  std::string text;
  llvm::raw_string_ostream os(text);
  op->print(os,
            OpPrintingFlags().enableDebugInfo(withLocations).useLocalScope());
  return text;
}

std::vector<std::string> test::getNodes(Location loc) {
  std::vector<std::string> nodes;
  for (Origin origin : getOrigins(loc))
    nodes.push_back(origin.getInfo().node.str());
  return nodes;
}

bool test::hasStamp(Location loc) {
  return Attribute(LocationAttr(loc))
      .walk([](OpaqueLoc) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

bool test::hasStamp(Operation *root) {
  SmallVector<Location> locs;
  root->walk([&](Operation *op) { locs.push_back(op->getLoc()); });
  root->walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      locs.push_back(argument.getLoc());
  });
  return hasStamp(FusedLoc::get(root->getContext(), locs, Attribute()));
}

std::string test::getReport(const Audit &audit) {
  std::string text;
  llvm::raw_string_ostream os(text);
  audit.writeJson(os);
  return text;
}

std::vector<std::string> test::getFindings(const Audit &audit, StringRef kind,
                                           StringRef field) {
  llvm::json::Value report = cantFail(llvm::json::parse(getReport(audit)));
  std::vector<std::string> findings;
  for (llvm::json::Value &entry : *report.getAsObject()->getArray("passes")) {
    llvm::json::Object &pass = *entry.getAsObject();
    for (llvm::json::Value &finding : *pass.getArray(kind))
      findings.push_back((*pass.getString("pass") + ": " +
                          finding.getAsObject()->getString(field).value_or(""))
                             .str());
  }
  return findings;
}
