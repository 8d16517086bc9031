//===- TrackingTest.cpp - Tracking on seeded random graphs ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FormatVariadic.h"
#include "gtest/gtest.h"

#include <random>
#include <set>

using namespace mlir;
using namespace etymon;

namespace {
/// A function with much to fold and merge. Op `i` is named "i".
struct Graph {
  std::string text;
  std::set<std::string> live, dead;
};
} // namespace

static Graph makeGraph(unsigned seed) {
  constexpr unsigned kOps = 40;
  static const char *const forms[] = {
      "tosa.abs {0} : (!t) -> !t",
      "tosa.exp {0} : (!t) -> !t",
      "tosa.add {0}, {1} : (!t, !t) -> !t",
      "tosa.sub {0}, {1} : (!t, !t) -> !t",
      "tosa.transpose {0} {perms = array<i32: 1, 0>} : (!t) -> !t",
      "tosa.clamp {0} {min_val = 0.0 : f32, max_val = 6.0 : f32} : (!t) -> !t",
      "\"tosa.const\"() <{values = dense<0.0> : !t}> : () -> !t",
      "\"tosa.const\"() <{values = dense<2.0> : !t}> : () -> !t"};
  std::mt19937 random(seed);
  Graph graph;
  graph.text = "!t = tensor<2x2xf32>\nfunc.func @main(%v0: !t) -> (!t, !t) {\n";
  std::vector<std::vector<unsigned>> operands(kOps + 1);
  for (unsigned op = 1; op <= kOps; ++op) {
    std::string line = forms[random() % std::size(forms)];
    for (StringRef slot : {"{0}", "{1}"}) {
      if (size_t at = line.find(slot); at != std::string::npos) {
        operands[op].push_back(op - 1 - random() % std::min(op, 3U));
        line.replace(at, slot.size(),
                     "%v" + std::to_string(operands[op].back()));
      }
    }
    graph.text += llvm::formatv("%v{0} = {1} loc(\"{0}\")\n", op, line).str();
  }
  graph.text +=
      llvm::formatv("return %v{0}, %v{1} : !t, !t\n}", kOps, kOps / 2);

  std::set<unsigned> reached = {kOps, kOps / 2};
  for (unsigned op = kOps; op > 0; --op) {
    (reached.count(op) ? graph.live : graph.dead).insert(std::to_string(op));
    if (reached.count(op))
      reached.insert(operands[op].begin(), operands[op].end());
  }
  return graph;
}

static OwningOpRef<ModuleOp> optimize(MLIRContext &context, const Graph &graph,
                                      bool tracked) {
  auto module = parseSourceString<ModuleOp>(graph.text, &context);
  PassManager pm(&context);
  pm.addPass(createAttachProvenancePass());
  for (int round = 0; round < 4; ++round) {
    auto pass = round % 2 ? createCanonicalizerPass() : createCSEPass();
    pm.addPass(tracked ? createTrackedPass(std::move(pass)) : std::move(pass));
  }
  return module && succeeded(pm.run(*module)) ? std::move(module) : nullptr;
}

static std::string printWithoutLocations(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

TEST(TrackingTest, LiveOriginsStayOnOpsAndTheOthersAreRecorded) {
  MLIRContext context;
  context.loadDialect<func::FuncDialect, tosa::TosaDialect>();
  for (unsigned seed = 0; seed < 300; ++seed) {
    Graph graph = makeGraph(seed);
    SCOPED_TRACE(graph.text);
    OwningOpRef<ModuleOp> tracked = optimize(context, graph, true);
    OwningOpRef<ModuleOp> plain = optimize(context, graph, false);
    ASSERT_TRUE(tracked && plain);
    ASSERT_EQ(printWithoutLocations(*tracked), printWithoutLocations(*plain));

    std::set<std::string> onOps, recorded;
    tracked->walk([&](Operation *op) {
      EXPECT_TRUE(!needsOrigin(op) || getPrimaryOrigin(op->getLoc()));
      EXPECT_FALSE(op->getLoc()->findInstanceOf<OpaqueLoc>());
      for (Origin origin : getOrigins(op->getLoc()))
        onOps.insert(origin.getInfo().node.str());
      for (const DeadOrigin &dead : getDeadOrigins(op))
        recorded.insert(dead.origin.getInfo().node.str());
    });
    ASSERT_EQ(onOps, graph.live);
    ASSERT_EQ(recorded, graph.dead);
  }
}
