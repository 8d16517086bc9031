//===- TosaOriginsTest.cpp - Origins in location text ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Target/TosaOrigins.h"

#include "TestSupport.h"
#include "etymon/Provenance/Locations.h"
#include "etymon/Target/DebugJson.h"
#include "llvm/Support/JSON.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::test;

static constexpr StringLiteral kModule = R"mlir(
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  %1 = tosa.exp %0 : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
})mlir";

namespace {
struct LocationText : testing::Test {
  /// Imports the module, with these texts on its two operators.
  bool read(StringRef first, StringRef second = "") {
    messages.clear();
    return succeeded(attachImportedOrigins(
        *module,
        {{ops[0], "y", "ABS", 32, first}, {ops[1], "z", "EXP", 37, second}},
        "net.tosa", std::nullopt));
  }

  OriginInfo getInfo(size_t index = 0) {
    return getOrigins(ops[0]->getLoc())[index].getInfo();
  }

  void expectIgnored(StringRef text, StringRef reason) {
    ASSERT_TRUE(read(text));
    EXPECT_EQ(getInfo().node, "y");
    EXPECT_TRUE(getInfo().frames.empty());
    expectMessage("warning: net.tosa: the location text of 'y' (ABS) is "
                  "ignored: ",
                  reason);
  }

  void expectMessage(StringRef start, StringRef part) {
    ASSERT_EQ(messages.size(), 1u);
    EXPECT_TRUE(StringRef(messages[0]).starts_with(start)) << messages[0];
    EXPECT_TRUE(StringRef(messages[0]).contains(part)) << messages[0];
  }

  std::unique_ptr<MLIRContext> context = makeContext();
  OwningOpRef<ModuleOp> module = parse(*context, kModule);
  SmallVector<Operation *> ops = getTosaOps(*module);
  std::vector<std::string> messages;
  ScopedDiagnosticHandler handler{
      context.get(), [this](Diagnostic &diagnostic) {
        bool isError = diagnostic.getSeverity() == DiagnosticSeverity::Error;
        messages.push_back((isError ? "error: " : "warning: ") +
                           diagnostic.str());
      }};
};
} // namespace

TEST_F(LocationText, AnObjectMayHoldOnlyAName) {
  ASSERT_TRUE(read(R"({"node_name": "conv1"})"));
  EXPECT_EQ(getInfo().node, "conv1");
  EXPECT_TRUE(messages.empty());
}

TEST_F(LocationText, NoTextGivesTheNameOfTheOutput) {
  for (StringRef text : {"", " \n", "loc(unknown)"}) {
    ASSERT_TRUE(read(text));
    EXPECT_EQ(getInfo().kind, OriginKind::Location);
    EXPECT_EQ(getInfo().node, "y");
    EXPECT_TRUE(getInfo().frames.empty());
    EXPECT_TRUE(messages.empty());
  }
}

TEST_F(LocationText, FreeTextIsOnlyAName) {
  ASSERT_TRUE(read("net.py:3 caf\xE9"));
  EXPECT_EQ(getInfo().kind, OriginKind::Location);
  EXPECT_EQ(getInfo().node, "net.py:3 caf\xEF\xBF\xBD");
  EXPECT_TRUE(getInfo().frames.empty());
  EXPECT_EQ(getNodes(ops[1]->getLoc()), std::vector<std::string>{"z"});
}

TEST_F(LocationText, EachPartOfAFusedLocationIsAnOrigin) {
  ASSERT_TRUE(read(R"(loc(fused["conv"(callsite(
      "/site-packages/torch/nn/modules/conv.py":5:0 at "net.py":9:0)),
      "other.py":2:1]))"));
  EXPECT_EQ(getInfo().node, "conv");
  EXPECT_EQ(getInfo().frames.size(), 2u);
  EXPECT_EQ(getInfo().getSource()->file, "net.py");
  EXPECT_EQ(getInfo(1).getSource()->file, "other.py");
  EXPECT_TRUE(messages.empty());
}

TEST_F(LocationText, BrokenTextIsIgnored) {
  expectIgnored(R"(loc("a.py":1)", "it ends inside brackets");
  expectIgnored(R"(loc(callsite("a.py":1:1)))", "expected 'at'");
  expectIgnored(R"(loc("a") loc("b"))", "more text at character 10");
  expectIgnored("loc(#loc3)", "something other than a location");
  expectIgnored(R"(loc(fused<{etymon.origin = 1}>["a"]))", "'kind'");
  expectIgnored(R"({"event_id": 0, "aten_)", "it is not JSON");
  expectIgnored(R"({"layer": 3})", "expected an object at event.aten_info");
}

TEST_F(LocationText, CostlyTextIsIgnored) {
  expectIgnored("loc(fused<" + std::string(100000, '['), "more than 2500 deep");
  expectIgnored("{\"a\":" + std::string(100000, '['), "more than 64 deep");
  expectIgnored(R"(loc(fused<1 : i16777215>["a"]))", "a word is too long");
  expectIgnored(R"(loc(fused<dense<1> : tensor<9xi8>>["a"]))",
                "something other than a location");
}

TEST_F(LocationText, TooManyFramesAreIgnored) {
  std::string text = "loc(";
  for (size_t frame = 0; frame < kMaxFrames; ++frame)
    text += "callsite(\"a.py\":1:0 at ";
  text += "\"a.py\":1:0" + std::string(kMaxFrames + 1, ')');
  expectIgnored(text, "more than 1024 frames");
}

TEST_F(LocationText, SharedTextCountsForEachOperator) {
  std::string text(1 << 20, 'a');
  std::vector<ImportedOperator> operators(1025, {ops[0], "y", "ABS", 32, text});
  EXPECT_TRUE(failed(
      attachImportedOrigins(*module, operators, "net.tosa", std::nullopt)));
  expectMessage("error: net.tosa: ", "more than 1024 MiB of location text");
}

TEST_F(LocationText, OneWarningCountsAllBrokenTexts) {
  ASSERT_TRUE(read("loc(", "{"));
  expectMessage("warning: ", "so is that of 1 more");
}

TEST_F(LocationText, ABrokenKeyOfOursIsAnError) {
  for (auto [fields, reason] :
       {std::pair(R"("version": 2)", "is 2, but this Etymon reads up to 1"),
        {"", "it has no version"},
        {R"("version": 1, "location": "3")", "it is not a location"},
        {R"("version": 1, "signature": "{")", "in 'signature', it ends"},
        {R"("version": 1, "function": {"terminators": []})",
         "in 'function', in 'terminators', expected 1 locations"}}) {
    EXPECT_FALSE(read(std::string("{\"etymon\": {") + fields + "}}"));
    expectMessage("error: net.tosa: the location text of 'y' (ABS)", reason);
  }
}

TEST_F(LocationText, OurOwnTextKeepsLocationsExactly) {
  OriginInfo info;
  info.kind = OriginKind::Parameter;
  info.graph = "other";
  info.node = "p_w";
  info.frames.assign(kMaxFrames, {"caf\xE9 \"1\".py", 3, "f", "x = {\\"});
  Origin origin = Origin::get(context.get(), info);
  ops[0]->setLoc(addValueMark(origin.getLoc(), {1, 0, {1, 0}, {2, 1}}));
  ops[1]->setLoc(adoptLocation(ops[1]->getLoc()));
  Operation *function = ops[0]->getParentOp();
  addDeadOrigins(function, {{origin, "cse"}});
  addDeadOrigins(*module, {{origin, "inline"}});
  addOrigin(ops[1]->getNextNode(), origin);

  SmallVector<Location> before, after;
  module->walk([&](Operation *op) { before.push_back(op->getLoc()); });
  std::vector<std::string> texts = getLocationTexts(*module, true);
  module->walk(
      [](Operation *op) { op->setLoc(UnknownLoc::get(op->getContext())); });
  ASSERT_TRUE(read(texts[0], texts[1]));
  module->walk([&](Operation *op) { after.push_back(op->getLoc()); });
  EXPECT_TRUE(before == after);
  EXPECT_TRUE(messages.empty());
}

TEST_F(LocationText, ALocationTooLargeForTextIsLeftOut) {
  Location loc = ops[0]->getLoc();
  for (int doubling = 0; doubling < 40; ++doubling)
    loc = CallSiteLoc::get(loc, loc);
  ops[0]->setLoc(loc);
  EXPECT_LT(getLocationTexts(*module, true)[0].size(), 1000u);
  expectMessage("warning: the location of a 'tosa.abs' is not kept exactly",
                "more than 16777216 parts");
}
