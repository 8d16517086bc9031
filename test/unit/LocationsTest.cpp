//===- LocationsTest.cpp - Origins and marks in locations -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Locations.h"

#include "gtest/gtest.h"

using namespace mlir;
using namespace etymon;

namespace {
class LocationsTest : public testing::Test {
protected:
  Origin makeOrigin(StringRef node) {
    OriginInfo info;
    info.kind = OriginKind::Fx;
    info.node = node;
    return Origin::get(&context, info);
  }

  MLIRContext context;
};
} // namespace

TEST_F(LocationsTest, AnOriginDecodesToWhatWasEncoded) {
  OriginInfo info;
  info.kind = OriginKind::Fx;
  info.graph = "main";
  info.node = "addmm";
  info.target = "aten.addmm.default";
  info.modules = {{"L__self__", "", "Net"}, {"L__self__fc@1", "fc", "Linear"}};
  info.call = 1;
  info.frames = {{"net.py", 7, "forward", "self.fc(x)"},
                 {"linear.py", 134, "forward", ""}};
  info.libraryFrames = 1;

  Origin origin = Origin::get(&context, info);
  OriginInfo decoded = origin.getInfo();
  EXPECT_EQ(toString(origin.verify()), "");
  EXPECT_EQ(Origin::get(&context, decoded), origin);
  EXPECT_EQ(decoded.getSource()->text, "self.fc(x)");
  EXPECT_EQ(decoded.describe(), "aten.addmm.default (node addmm, module fc)");
}

TEST_F(LocationsTest, WithOnlyLibraryFramesTheSourceIsTheInnermost) {
  OriginInfo info;
  EXPECT_EQ(info.getSource(), nullptr);
  info.frames = {{"container.py", 1, "", ""}, {"linear.py", 2, "", ""}};
  info.libraryFrames = 2;
  EXPECT_EQ(info.getSource()->file, "linear.py");
}

TEST_F(LocationsTest, FusingKeepsTheOrderAndEachOriginOnceWithItsMark) {
  Origin a = makeOrigin("a"), b = makeOrigin("b");
  Location marked = addValueMark(a.getLoc(), {1, 0, {1, 0}, {2, 3}});
  Location inner = fuseLocations(&context, {b.getLoc(), marked});
  Location fused = fuseLocations(&context, {a.getLoc(), inner, b.getLoc()});

  SmallVector<MarkedOrigin> origins = getMarkedOrigins(fused);
  ASSERT_EQ(origins.size(), 2U);
  EXPECT_EQ(origins[0].origin, a);
  ASSERT_TRUE(origins[0].mark);
  EXPECT_EQ(origins[0].mark->nodeResult, 1U);
  EXPECT_EQ(origins[0].mark->permutation, SmallVector<int64_t>({1, 0}));
  EXPECT_FALSE(origins[1].mark);
  EXPECT_EQ(dropValueMarks(fused),
            fuseLocations(&context, {a.getLoc(), b.getLoc()}));
}

TEST_F(LocationsTest, ACoverKeepsTheOriginsUnderIt) {
  Origin a = makeOrigin("a");
  Location cover = FileLineColLoc::get(&context, "other.py", 1, 0);
  EXPECT_EQ(getPrimaryOrigin(coverLocation(a.getLoc(), cover)), a);
}

TEST_F(LocationsTest, APartThatIsSharedIsVisitedOnce) {
  // As a tree, this has 2^200 leaves.
  Location loc = makeOrigin("a").getLoc();
  for (int level = 0; level < 200; ++level)
    loc = CallSiteLoc::get(loc, loc);
  EXPECT_EQ(getOrigins(loc).size(), 1U);
  EXPECT_EQ(dropValueMarks(loc), loc);
}
