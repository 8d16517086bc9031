//===- SignaturesTest.cpp - The record of the lowerings' signatures -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Signatures.h"
#include "Lowerings.h"

#include "llvm/ADT/StringExtras.h"
#include "gtest/gtest.h"

using namespace etymon::aten;
using llvm::StringRef;

TEST(Signatures, EachLoweringOfAnOperatorHasOne) {
  for (StringRef target : getLowerings().keys())
    EXPECT_TRUE(target == "operator.getitem" || target.starts_with("etymon.") ||
                getRecordedSignatures().contains(target))
        << "add " << target.str() << " to Signatures.txt";
}

TEST(Signatures, EachHasALowering) {
  for (StringRef target : getRecordedSignatures().keys())
    EXPECT_TRUE(getLowerings().contains(target)) << target.str();
}

TEST(Signatures, LoweringsNeedOnlyArgumentsThatTheirsHas) {
  for (const auto &[target, signature] : getRecordedSignatures()) {
    StringRef parameters = getLowerings().lookup(target).parameters;
    for (StringRef parameter : llvm::split(parameters, ", ")) {
      // Overloads share a list, in which what only some have is optional.
      auto [type, name] = parameter.split(' ');
      EXPECT_TRUE(type.empty() || type.ends_with("?") ||
                  signature.findArgument(name))
          << target.str() << " has no argument " << name.str();
    }
  }
}
