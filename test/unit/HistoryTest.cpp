//===- HistoryTest.cpp - The history in a function's location -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/History.h"

#include "TestSupport.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/Support/FormatVariadic.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::test;

using Strings = std::vector<std::string>;

static Strings describe(ArrayRef<Move> moves) {
  Strings lines;
  for (const Move &move : moves)
    lines.push_back(llvm::formatv(
        "{0}|{1}|{2}|{3}|{4}|{5}", move.origin.getLoc(),
        move.into ? move.into->getInfo().node : "nothing",
        stringifyMoveKind(move.kind), move.op, move.pass, move.pattern));
  return lines;
}

namespace {
class HistoryTest : public testing::Test {
protected:
  Origin makeOrigin(StringRef node) {
    OriginInfo info;
    info.kind = OriginKind::Fx;
    info.node = node;
    info.frames = {{"net.py", 4, "forward", "y = \"x\""}};
    return Origin::get(context.get(), info);
  }

  std::unique_ptr<MLIRContext> context = makeContext();
  OwningOpRef<ModuleOp> module =
      parse(*context, "func.func @f() { return } loc(\"f\")");
  Operation *function = &module->getBody()->front();
  Origin a = makeOrigin("a"), b = makeOrigin("b"), c = makeOrigin("c");
};
} // namespace

TEST_F(HistoryTest, ItSurvivesTextAndBytecode) {
  const Move moves[] = {
      {a, c, MoveKind::Merged, "abs", "cse", ""},
      {b, c, MoveKind::Merged, "abs", "cse", ""},
      {c, a, MoveKind::Absorbed, "clamp", "canonicalize", "Fuse<\"a\">"},
      {a, std::nullopt, MoveKind::Folded, "", "decomposition", ""}};
  addHistory(function, ArrayRef(moves).take_front(3));
  addDeadOrigins(function, DeadOrigin{b, "dce"});
  addHistory(function, moves[3]);
  EXPECT_EQ(describe(getHistory(function)), describe(moves));

  std::string bytecode;
  llvm::raw_string_ostream os(bytecode);
  ASSERT_TRUE(succeeded(writeBytecodeToFile(*module, os)));
  for (const std::string &saved : {print(*module), bytecode}) {
    std::unique_ptr<MLIRContext> other = makeContext();
    OwningOpRef<ModuleOp> loaded = parse(*other, saved);
    Operation *copy = &loaded->getBody()->front();
    EXPECT_TRUE(succeeded(verifyLocations(copy)));
    EXPECT_EQ(describe(getHistory(copy)), describe(moves));
    EXPECT_EQ(getDeadOrigins(copy).size(), 1U);
  }
}

TEST_F(HistoryTest, EarlierPassesComeFirstEvenIfOneRunsAgain) {
  const Move moves[] = {{a, b, MoveKind::Merged, "abs", "cse", ""},
                        {b, c, MoveKind::Folded, "abs", "canonicalize", ""},
                        {c, a, MoveKind::Merged, "abs", "cse", ""}};
  addHistory(function, moves);
  EXPECT_EQ(describe(getHistory(function)), describe(moves));
}

TEST_F(HistoryTest, ItGivesTheFunctionNoOrigin) {
  Location before = function->getLoc();
  addHistory(function, {});
  EXPECT_EQ(function->getLoc(), before);
  addHistory(function, Move{a, b, MoveKind::Merged, "abs", "cse", ""});
  EXPECT_EQ(getNodes(function->getLoc()), Strings());
}
