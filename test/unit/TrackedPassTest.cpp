//===- TrackedPassTest.cpp - Tracking around passes that misbehave --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TestSupport.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Provenance/Passes.h"
#include "etymon/Provenance/Tracking.h"
#include "mlir/IR/Builders.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::test;

using Strings = std::vector<std::string>;

namespace {
/// Calls `body`, and then runs `inner` as a dynamic pipeline if it has passes.
struct TestPass : PassWrapper<TestPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TestPass)
  using Body = std::function<LogicalResult(Operation *)>;

  TestPass(StringRef name, Body body, OpPassManager inner = {})
      : name(name), body(std::move(body)), inner(std::move(inner)) {}

  StringRef getArgument() const override { return name; }

  void runOnOperation() override {
    if (failed(body(getOperation())) ||
        (!inner.empty() && failed(runPipeline(inner, getOperation()))))
      signalPassFailure();
  }

  StringRef name;
  Body body;
  OpPassManager inner;
};

class TrackedPassTest : public testing::Test {
protected:
  /// Parses `text` and gives its ops their origins.
  void load(StringRef text) {
    module = parse(*context, text);
    PassManager attach(context.get());
    attach.addPass(createAttachProvenancePass());
    ASSERT_TRUE(succeeded(attach.run(*module)));
  }

  template <typename... Args>
  void addPass(Args &&...args) {
    pm.nest("func.func")
        .addPass(std::make_unique<TestPass>(std::forward<Args>(args)...));
  }

  /// Each op that does work, with its origins: "addf sum zero".
  Strings describe() {
    Strings ops;
    module->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!needsOrigin(op))
        return;
      ops.push_back(op->getName().stripDialect().str());
      for (const std::string &node : getNodes(op->getLoc()))
        ops.back() += " " + node;
    });
    return ops;
  }

  std::unique_ptr<MLIRContext> context = makeContext(/*hasThreads=*/true);
  OwningOpRef<ModuleOp> module;
  PassManager pm{context.get()};
};
} // namespace

static constexpr StringLiteral kChain = R"(
func.func @f(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("sin")
  %1 = arith.addf %0, %x : f32 loc("sum")
  %2 = math.cos %1 : f32 loc("cos")
  return %2 : f32
})";

/// Its ops share one location, so tracking has to stamp them.
static std::string makeSharing(const std::string &name) {
  std::string loc = " loc(\"" + name + "\"(\"net.py\":3:0))\n";
  return "func.func @" + name + "(%x: f32) -> f32 {\n" +
         "%0 = math.sin %x : f32" + loc + "%1 = math.sin %x : f32" + loc +
         "%2 = arith.addf %0, %1 : f32" + loc + "return %2 : f32\n}\n";
}

static Block &getBody(Operation *function) {
  return function->getRegion(0).front();
}

static LogicalResult doNothing(Operation *) { return success(); }

/// Replaces `op` with a copy at an unknown location.
static void rebuild(Operation *op) {
  Operation *copy = OpBuilder(op).clone(*op);
  copy->setLoc(UnknownLoc::get(op->getContext()));
  op->replaceAllUsesWith(copy);
  op->erase();
}

static LogicalResult rebuildAdds(Operation *function) {
  function->walk([](Operation *op) {
    if (op->getName().getStringRef() == "arith.addf")
      rebuild(op);
  });
  return success();
}

static LogicalResult rebuildAll(Operation *function) {
  function->walk([](Operation *op) {
    if (needsOrigin(op))
      rebuild(op);
  });
  return success();
}

//===----------------------------------------------------------------------===//
// Diagnostics and failures
//===----------------------------------------------------------------------===//

TEST_F(TrackedPassTest, ADiagnosticAndItsNotesHaveTheRealLocation) {
  std::string text;
  for (int index = 0; index < 64; ++index)
    text += makeSharing("f" + std::to_string(index));
  load(text);
  std::vector<Location> expected, seen;
  for (Operation &function : *module->getBody())
    expected.insert(expected.end(), 3, getBody(&function).front().getLoc());

  ScopedDiagnosticHandler handler(context.get(), [&](Diagnostic &diagnostic) {
    seen.push_back(diagnostic.getLocation());
    for (Diagnostic &note : diagnostic.getNotes())
      seen.push_back(note.getLocation());
  });
  context->printOpOnDiagnostic(false);
  addPass("warn", [](Operation *function) {
    Operation *second = getBody(function).front().getNextNode();
    InFlightDiagnostic warning = second->emitWarning("twice");
    warning.attachNote(second->getNextNode()->getLoc()) << "used here";
    warning.attachNote() << "same place";
    return success();
  });
  enableTracking(pm);
  ASSERT_TRUE(succeeded(pm.run(*module)));
  EXPECT_TRUE(seen == expected);
}

TEST_F(TrackedPassTest, AFailingPassLeavesNoStamp) {
  load(makeSharing("f") + makeSharing("g") + makeSharing("h"));
  std::string before = print(*module);
  addPass("fail", [](Operation *) { return failure(); });
  enableTracking(pm);
  EXPECT_TRUE(failed(pm.run(*module)));
  EXPECT_FALSE(hasStamp(*module));
  EXPECT_EQ(print(*module), before);
}

TEST_F(TrackedPassTest, AStampIsTakenFromWhereverAPassCopiedIt) {
  load(makeSharing("f"));
  addPass("copy", [](Operation *function) {
    Operation *add = getBody(function).back().getPrevNode();
    Location loc = add->getLoc();
    getBody(function).getArgument(0).setLoc(loc);
    getBody(function).back().setLoc(CallSiteLoc::get(loc, loc));
    add->setLoc(NameLoc::get(StringAttr::get(loc.getContext(), "name"), loc));
    function->setLoc(
        FusedLoc::get(loc.getContext(), {function->getLoc(), loc}));
    return failure();
  });
  enableTracking(pm);
  EXPECT_TRUE(failed(pm.run(*module)));
  EXPECT_FALSE(hasStamp(*module));
}

TEST_F(TrackedPassTest, InvalidIRIsLeftWithoutStamps) {
  using Damage = void (*)(Block &);
  const Damage damages[] = {
      [](Block &body) { body.back().erase(); },
      [](Block &body) { body.front().moveBefore(&body.back()); },
      [](Block &body) {
        body.front().setOperand(0, body.front().getResult(0));
      },
      [](Block &body) { body.back().getPrevNode()->eraseOperand(0); },
      [](Block &body) { body.getParent()->emplaceBlock(); },
      [](Block &body) {
        body.front().dropAllUses();
        body.front().erase();
      }};
  for (Damage damage : damages) {
    for (bool admitsIt : {false, true}) {
      load(makeSharing("f"));
      ScopedDiagnosticHandler handler(context.get(), [](Diagnostic &error) {
        EXPECT_FALSE(hasStamp(error.getLocation()));
      });
      PassManager breaking(context.get());
      breaking.nest("func.func")
          .addPass(std::make_unique<TestPass>("break", [=](Operation *op) {
            damage(getBody(op));
            return failure(admitsIt);
          }));
      Audit audit;
      audit.watch(breaking);
      enableTracking(breaking);
      EXPECT_TRUE(failed(breaking.run(*module)));
      EXPECT_FALSE(hasStamp(*module));
      EXPECT_TRUE(audit.isClean());
    }
  }
}

TEST_F(TrackedPassTest, AnOpaqueLocationOfTheUsersIsKept) {
  load(makeSharing("f"));
  Block &body = getBody(&module->getBody()->front());
  Location own = OpaqueLoc::get<Block *>(&body, body.front().getLoc());
  for (Operation &op : body)
    op.setLoc(own);
  addPass("nothing", doNothing);
  enableTracking(pm);
  ASSERT_TRUE(succeeded(pm.run(*module)));
  for (Operation &op : body)
    EXPECT_EQ(op.getLoc(), own);
}

//===----------------------------------------------------------------------===//
// Ops built without a location
//===----------------------------------------------------------------------===//

TEST_F(TrackedPassTest, TheAuditNamesThePassThatRebuiltAnAdd) {
  load(kChain);
  addPass("first", doNothing);
  addPass("second", rebuildAdds);
  addPass("third", doNothing);
  Audit audit;
  audit.watch(pm);
  ASSERT_TRUE(succeeded(pm.run(*module)));
  EXPECT_EQ(getFindings(audit, "lost", "node"), Strings{"second: sum"});
  EXPECT_EQ(getFindings(audit, "without_origin", "op"),
            Strings{"second: arith.addf"});
  EXPECT_EQ(describe(), (Strings{"sin sin", "addf", "cos cos"}));
}

TEST_F(TrackedPassTest, TheAuditSeesTheRepairsWhicheverWasSetUpFirst) {
  for (bool watchesFirst : {false, true}) {
    load(kChain);
    PassManager three(context.get());
    for (auto *body : {doNothing, rebuildAdds, doNothing})
      three.nest("func.func").addPass(std::make_unique<TestPass>("each", body));
    Audit audit;
    if (watchesFirst)
      audit.watch(three);
    enableTracking(three);
    if (!watchesFirst)
      audit.watch(three);
    ASSERT_TRUE(succeeded(three.run(*module)));
    EXPECT_TRUE(audit.isClean()) << getReport(audit);
    EXPECT_EQ(describe(), (Strings{"sin sin", "addf sum", "cos cos"}));
  }
}

TEST_F(TrackedPassTest, EachOpOfARebuiltChainGetsItsOwnOriginBack) {
  load(R"(
func.func @f(%x: f32, %y: f32, %flag: i1) -> (f32, f32) {
  %0 = math.sin %x : f32 loc("a")
  %1 = math.sin %0 : f32 loc("b")
  %2 = math.sin %y : f32 loc("c")
  %3 = arith.addf %1, %2 : f32 loc("d")
  %4 = math.sin %3 : f32 loc("e")
  %5 = scf.if %flag -> f32 {
    %6 = math.cos %y : f32 loc("f")
    scf.yield %6 : f32
  } else {
    %6 = math.cos %2 : f32 loc("g")
    scf.yield %6 : f32
  } loc("h")
  return %4, %5 : f32, f32
})");
  Strings before = describe();
  addPass("rebuild", rebuildAll);
  enableTracking(pm);
  ASSERT_TRUE(succeeded(pm.run(*module)));
  EXPECT_EQ(describe(), before);
}

TEST_F(TrackedPassTest, ARebuiltStoreGetsItsOriginBack) {
  load(R"(
func.func @f(%x: f32, %a: memref<f32>, %b: memref<f32>) {
  %0 = math.sin %x : f32 loc("sin")
  memref.store %0, %a[] : memref<f32> loc("first")
  memref.store %x, %b[] : memref<f32> loc("second")
  return
})");
  Strings before = describe();
  addPass("rebuild", rebuildAll);
  enableTracking(pm);
  ASSERT_TRUE(succeeded(pm.run(*module)));
  EXPECT_EQ(describe(), before);
}

TEST_F(TrackedPassTest, ARewriteOutsideAnyPassIsTracked) {
  load(kChain);
  EXPECT_TRUE(failed(trackOrigins(*module, "rewrite", [&] {
    return failure(succeeded(rebuildAll(*module)));
  })));
  EXPECT_EQ(describe(), (Strings{"sin sin", "addf sum", "cos cos"}));
}

//===----------------------------------------------------------------------===//
// Dynamic pipelines
//===----------------------------------------------------------------------===//

static constexpr StringLiteral kTwins = R"(
func.func @f(%x: f32) -> f32 {
  %0 = math.sin %x : f32 loc("a")
  %1 = math.sin %x : f32 loc("b")
  %2 = math.cos %x : f32 loc("unused")
  %3 = arith.addf %0, %1 : f32 loc("sum")
  %4 = math.exp %3 : f32 loc("sum")
  return %4 : f32
})";

static OpPassManager makeCsePipeline() {
  OpPassManager inner("func.func");
  inner.addPass(createCSEPass());
  return inner;
}

TEST_F(TrackedPassTest, APassAndThePipelineThatItRunsAreBothTracked) {
  load(kTwins);
  addPass("outer", rebuildAdds, makeCsePipeline());
  enableTracking(pm);
  ASSERT_TRUE(succeeded(pm.run(*module)));
  EXPECT_EQ(describe(), (Strings{"sin a b", "addf sum", "exp sum"}));
  EXPECT_FALSE(hasStamp(*module));
  auto dead = getDeadOrigins(&module->getBody()->front());
  ASSERT_EQ(dead.size(), 1U);
  EXPECT_EQ(dead[0].origin.getInfo().node, "unused");
  EXPECT_EQ(dead[0].pass, "cse");
}

TEST_F(TrackedPassTest, TheAuditBlamesTheInnerPassAlone) {
  load(kTwins);
  addPass("outer", rebuildAdds, makeCsePipeline());
  Audit audit;
  audit.watch(pm);
  ASSERT_TRUE(succeeded(pm.run(*module)));
  EXPECT_EQ(getFindings(audit, "lost", "node"), Strings{"cse: b"});
  EXPECT_EQ(getFindings(audit, "without_origin", "op"),
            Strings{"outer: arith.addf"});
}

TEST_F(TrackedPassTest, AFailureInADynamicPipelineLeavesNoStamp) {
  load(kTwins);
  OpPassManager inner = makeCsePipeline();
  inner.addPass(std::make_unique<TestPass>(
      "fail", [](Operation *) { return failure(); }));
  addPass("outer", doNothing, inner);
  enableTracking(pm);
  EXPECT_TRUE(failed(pm.run(*module)));
  EXPECT_EQ(describe(), (Strings{"sin a b", "addf sum", "exp sum"}));
  EXPECT_FALSE(hasStamp(*module));
}

TEST_F(TrackedPassTest, APassManagerMayBeTrackedTwiceAndRunTwice) {
  pm.addPass(createCSEPass());
  enableTracking(pm);
  enableTracking(pm);
  for (int run = 0; run < 2; ++run) {
    load(kTwins);
    ASSERT_TRUE(succeeded(pm.run(*module)));
    EXPECT_EQ(describe(), (Strings{"sin a b", "addf sum", "exp sum"}));
    EXPECT_FALSE(hasStamp(*module));
  }
}

TEST_F(TrackedPassTest, ADropThatIsIntendedIsNoFinding) {
  load(kChain);
  addPass("approximate", [](Operation *function) {
    Operation *sin = &getBody(function).front();
    markIntendedDrop(sin, "small angles");
    sin->replaceAllUsesWith(sin->getOperands());
    sin->erase();
    return rebuildAdds(function);
  });
  Audit audit;
  audit.watch(pm);
  ASSERT_TRUE(succeeded(pm.run(*module)));
  EXPECT_EQ(getFindings(audit, "lost", "node"), Strings({"approximate: sum"}));
  EXPECT_EQ(getFindings(audit, "dead", "reason"),
            Strings({"approximate: dropped on purpose: small angles"}));
}

TEST_F(TrackedPassTest, AnOpMayBeMeantToHaveNoOrigin) {
  load(kChain);
  addPass("instrument", [](Operation *function) {
    Operation *sin = &getBody(function).front();
    Operation *copy = OpBuilder(sin).clone(*sin);
    copy->setLoc(UnknownLoc::get(sin->getContext()));
    sin->setOperand(0, copy->getResult(0));
    markIntendedDrop(copy, "a probe");
    return success();
  });
  Audit audit;
  audit.watch(pm);
  ASSERT_TRUE(succeeded(pm.run(*module)));
  EXPECT_TRUE(audit.isClean());
}
