//===- QueryTest.cpp - Selecting origins ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Query.h"

#include "gtest/gtest.h"

using namespace etymon;

static bool matchesLine(llvm::StringRef line, llvm::StringRef file) {
  OriginInfo info;
  info.frames = {{file, 42, "", ""}, {"other.py", 1, "", ""}};
  OriginQuery query;
  EXPECT_EQ(toString(query.setLine(line)), "");
  return query.matches(info);
}

static bool matchesModule(llvm::StringRef pattern, llvm::StringRef path) {
  OriginInfo info;
  info.modules = {{"", "", ""}, {"", path, ""}};
  OriginQuery query;
  query.setModule(pattern);
  return query.matches(info);
}

TEST(QueryTest, ALineMatchesByWholePathComponents) {
  EXPECT_TRUE(matchesLine("model.py:42", "/a/model.py"));
  EXPECT_TRUE(matchesLine("./a/model.py:42", "/a/model.py"));
  EXPECT_TRUE(matchesLine("C:\\a\\model.py:42", "C:\\a\\model.py"));
  EXPECT_FALSE(matchesLine("model.py:42", "/a/my_model.py"));
  EXPECT_FALSE(matchesLine("model.py:4", "/a/model.py"));
}

TEST(QueryTest, ALineNeedsAFileAndANumber) {
  for (const char *line : {"model.py", ":3", "model.py:x", "model.py:0"})
    EXPECT_NE(toString(OriginQuery().setLine(line)), "") << line;
}

TEST(QueryTest, AModuleIncludesThoseInsideIt) {
  EXPECT_TRUE(matchesModule("layer1", "layer1.0.conv1"));
  EXPECT_TRUE(matchesModule("layer?.0", "layer1.0.conv1"));
  EXPECT_TRUE(matchesModule("odd[", "odd[.fc"));
  EXPECT_FALSE(matchesModule("layer1", "layer10.conv1"));
  EXPECT_FALSE(matchesModule("conv1", "layer1.0.conv1"));
}
