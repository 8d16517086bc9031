//===- TrackingTest.cpp - Tracking on seeded random graphs ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Tracking.h"

#include "RandomGraph.h"
#include "TestSupport.h"
#include "etymon/Provenance/History.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::test;

namespace {
/// A module of random functions, and random passes to run on it.
struct Case {
  Case(unsigned seed, Stage stage, unsigned functions);

  /// Parses the module and runs the passes.
  OwningOpRef<ModuleOp> run(MLIRContext &context, bool isTracked,
                            Audit *audit = nullptr) const;

  std::vector<RandomGraph> graphs;
  std::vector<std::string> passes;
  std::string text, pipeline;
};

class TrackingTest : public testing::TestWithParam<Stage> {
protected:
  /// Calls `check` for `count` seeds, times ETYMON_TEST_EFFORT if that is set.
  void forEachCase(unsigned count, unsigned functions,
                   function_ref<void(Case &)> check) {
    if (const char *effort = std::getenv("ETYMON_TEST_EFFORT"))
      count *= std::stoi(effort);
    for (unsigned seed = 0; seed < count; ++seed) {
      context = makeContext();
      Case each(seed, GetParam(), functions);
      SCOPED_TRACE("seed " + std::to_string(seed) + ": " + each.pipeline);
      check(each);
    }
  }

  std::unique_ptr<MLIRContext> context;
};
} // namespace

static void runPipeline(ModuleOp module, StringRef pipeline, bool isTracked,
                        Audit *audit) {
  PassManager pm(module.getContext());
  ASSERT_TRUE(succeeded(parsePassPipeline(pipeline, pm)));
  if (isTracked)
    enableTracking(pm);
  if (audit)
    audit->watch(pm);
  ASSERT_TRUE(succeeded(pm.run(module)));
}

Case::Case(unsigned seed, Stage stage, unsigned functions) {
  std::mt19937 random(seed * 3 + static_cast<unsigned>(stage));
  passes = makeRandomPasses(stage, random);
  pipeline = llvm::join(passes, ",");
  for (unsigned index = 0; index < functions; ++index) {
    unsigned size = 1 + random() % (index % 2 ? 12 : 40);
    graphs.emplace_back("f" + std::to_string(index), size, random);
    text += graphs.back().text;
  }
}

OwningOpRef<ModuleOp> Case::run(MLIRContext &context, bool isTracked,
                                Audit *audit) const {
  OwningOpRef<ModuleOp> module = parse(context, text);
  runPipeline(*module, pipeline, isTracked, audit);
  return module;
}

static Operation *getFunction(ModuleOp module, size_t index) {
  return module.lookupSymbol("f" + std::to_string(index));
}

/// The ops with a path to an output. On buffers that is taken to be every op.
static DenseSet<Operation *> findLiveOps(Operation *function, Stage stage) {
  DenseSet<Operation *> live;
  for (Operation &op : llvm::reverse(function->getRegion(0).front())) {
    if (stage == Stage::Loops || op.hasTrait<OpTrait::IsTerminator>() ||
        llvm::any_of(op.getUsers(),
                     [&](Operation *user) { return live.contains(user); }))
      op.walk([&](Operation *inner) { live.insert(inner); });
  }
  return live;
}

static Names getLiveNodes(Operation *function, Stage stage) {
  Names nodes;
  for (Operation *op : findLiveOps(function, stage))
    for (const std::string &node : getNodes(op->getLoc()))
      nodes.insert(node);
  return nodes;
}

static Names subtract(Names names, const Names &others) {
  for (const std::string &name : others)
    names.erase(name);
  return names;
}

/// Calls `visit` with the node and the elements of each value mark.
static void
forEachMark(Operation *function,
            function_ref<void(const std::string &, const Elements &)> visit) {
  DenseMap<Value, Elements> values = evaluate(function);
  for (Operation &op : function->getRegion(0).front().without_terminator())
    for (const auto &[origin, mark] : getMarkedOrigins(op.getLoc()))
      if (mark)
        visit(origin.getInfo().node.str(), values.at(op.getResult(0)));
}

static void checkNothingIsLost(const RandomGraph &graph, Operation *function,
                               Stage stage) {
  Names onLiveOps = getLiveNodes(function, stage), onOps, recorded;
  function->walk([&](Operation *op) {
    std::vector<std::string> nodes = getNodes(op->getLoc());
    EXPECT_FALSE(needsOrigin(op) && nodes.empty())
        << "no origin: " << op->getName().getStringRef().str();
    onOps.insert(nodes.begin(), nodes.end());
  });
  for (const DeadOrigin &dead : getDeadOrigins(function))
    recorded.insert(dead.origin.getInfo().node.str());
  EXPECT_EQ(subtract(graph.live, onLiveOps), Names()) << "lost";
  EXPECT_EQ(subtract(onLiveOps, graph.live), Names()) << "dead, on a live op";
  EXPECT_EQ(subtract(recorded, graph.dead), Names()) << "live, but recorded";
  EXPECT_EQ(subtract(subtract(graph.dead, onOps), recorded), Names())
      << "dead, but not recorded";
}

/// Unrelated nodes may well share a constant, an element of one, an empty
/// tensor or a view of a buffer.
static bool mayBeShared(Operation *op) {
  StringRef name = op->getName().getStringRef();
  return op->getNumOperands() == 0 || name == "tensor.extract" ||
         name == "memref.expand_shape" || name == "memref.collapse_shape" ||
         name.starts_with("bufferization.");
}

/// An op may hold only origins that are related to its primary one.
static void checkNothingStrays(const RandomGraph &graph, Operation *function,
                               Stage stage) {
  std::map<std::string, Names> relatives;
  for (const std::string &node : graph.live)
    relatives[node] = graph.getRelatives(node);
  // Once lowered, all matmuls start from an equal tensor of zeros.
  if (stage != Stage::Tosa)
    for (auto &[node, names] : relatives)
      if (subtract(graph.matmuls, names) != graph.matmuls)
        names.insert(graph.matmuls.begin(), graph.matmuls.end());
  for (Operation *op : findLiveOps(function, stage)) {
    if (!needsOrigin(op) || mayBeShared(op))
      continue;
    std::vector<std::string> nodes = getNodes(op->getLoc());
    for (const std::string &node : nodes)
      EXPECT_TRUE(relatives[node].count(nodes[0]) ||
                  relatives[nodes[0]].count(node))
          << "stray: " << node << " on the "
          << op->getName().getStringRef().str() << " of " << nodes[0];
  }
}

TEST_P(TrackingTest, OriginsStayWithTheirWork) {
  forEachCase(60, /*functions=*/4, [&](Case &each) {
    OwningOpRef<ModuleOp> before = parse(*context, each.text);
    OwningOpRef<ModuleOp> after = each.run(*context, /*isTracked=*/true);
    EXPECT_FALSE(hasStamp(*after));
    EXPECT_TRUE(succeeded(verifyLocations(*after)));
    for (size_t index = 0; index < each.graphs.size(); ++index) {
      RandomGraph &graph = each.graphs[index];
      Operation *function = getFunction(*after, index);
      SCOPED_TRACE(graph.text);
      forEachMark(getFunction(*before, index), [&](auto &node, auto &elements) {
        graph.values[node] = elements;
      });
      checkNothingIsLost(graph, function, GetParam());
      checkNothingStrays(graph, function, GetParam());
      if (GetParam() == Stage::Tosa)
        forEachMark(function, [&](auto &node, auto &elements) {
          EXPECT_TRUE(elements == graph.values[node]) << "wrong mark: " << node;
        });
    }
  });
}

TEST_P(TrackingTest, OnlyLocationsChangeAndTheAuditIsClean) {
  forEachCase(20, /*functions=*/4, [&](Case &each) {
    Audit audit;
    OwningOpRef<ModuleOp> audited = each.run(*context, true, &audit);
    EXPECT_TRUE(audit.isClean()) << getReport(audit);
    EXPECT_EQ(print(*audited), print(*each.run(*context, true)));
    EXPECT_EQ(print(*audited, /*withLocations=*/false),
              print(*each.run(*context, false), /*withLocations=*/false));
  });
}

TEST_P(TrackingTest, ThreadsChangeNothing) {
  forEachCase(3, /*functions=*/24, [&](Case &each) {
    for (bool isTracked : {true, false}) {
      Audit serial, parallel;
      std::unique_ptr<MLIRContext> threaded = makeContext(/*hasThreads=*/true);
      OwningOpRef<ModuleOp> module = each.run(*threaded, isTracked, &parallel);
      EXPECT_FALSE(hasStamp(*module));
      EXPECT_EQ(print(*module), print(*each.run(*context, isTracked, &serial)));
      EXPECT_EQ(getReport(parallel), getReport(serial));
    }
  });
}

TEST_P(TrackingTest, TheAuditListsWhatWentMissing) {
  forEachCase(40, /*functions=*/1, [&](Case &each) {
    SCOPED_TRACE(each.text);
    OwningOpRef<ModuleOp> module = parse(*context, each.text);
    Operation *function = getFunction(*module, 0);
    Names before = each.graphs[0].live;
    Stage stage = Stage::Tosa;
    for (StringRef pass : each.passes) {
      if (pass.contains("bufferize"))
        stage = Stage::Loops;
      Audit audit;
      runPipeline(*module, pass, /*isTracked=*/false, &audit);
      Names after = getLiveNodes(function, stage), reported;
      for (StringRef finding : getFindings(audit, "lost", "node"))
        reported.insert(finding.rsplit(' ').second.str());
      EXPECT_EQ(reported, subtract(before, after)) << "audit of " << pass.str();
      before = std::move(after);
    }
    EXPECT_FALSE(hasStamp(*module));
    EXPECT_EQ(print(*module), print(*each.run(*context, false)));
  });
}

static std::string getStageName(const testing::TestParamInfo<Stage> &stage) {
  return std::array{"Tosa", "Linalg", "Loops"}[stage.index];
}

INSTANTIATE_TEST_SUITE_P(, TrackingTest,
                         testing::Values(Stage::Tosa, Stage::Linalg,
                                         Stage::Loops),
                         getStageName);
