//===- SchemaTest.cpp - Operator schemas ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The Python tests compare the parser and the rules with PyTorch's.

#include "etymon/Schema/Schema.h"

#include "gtest/gtest.h"

using namespace etymon::schema;

static Schema parse(const std::string &text) {
  return std::get<Schema>(Schema::parse(text));
}

TEST(Schema, HoldsEachPart) {
  Schema schema = parse("ns::pool.out(Tensor(a -> *) x, int[2]? size=None, *, "
                        "Tensor(b!)[] out) -> (Tensor(b!) y, ...)");
  EXPECT_EQ(schema.name, "ns::pool");
  EXPECT_EQ(schema.overload, "out");
  ASSERT_EQ(schema.arguments.size(), 3u);
  EXPECT_EQ(schema.arguments[0].type.alias->after, std::set<std::string>{"*"});
  EXPECT_EQ(schema.arguments[1].type.kind, Type::Kind::Optional);
  EXPECT_EQ(schema.arguments[1].type.stripOptional().size, 2);
  EXPECT_FALSE(schema.arguments[1].isOut());
  EXPECT_TRUE(schema.arguments[2].isOut());
  EXPECT_EQ(schema.results.at(0).name, "y");
  EXPECT_TRUE(schema.hasMoreResults);
}

TEST(Schema, ComparesDefaultsByValue) {
  Schema schema = parse("f(float a=1e-6, int[2] b=3, str c='\\101', "
                        "ScalarType d=long, Scalar e=1) -> ()");
  EXPECT_TRUE(schema.findArgument("a")->defaultsTo("0.000001"));
  EXPECT_TRUE(schema.findArgument("b")->defaultsTo("[3, 3]"));
  EXPECT_FALSE(schema.findArgument("b")->defaultsTo("[3]"));
  EXPECT_TRUE(schema.findArgument("c")->defaultsTo("\"A\""));
  EXPECT_TRUE(schema.findArgument("d")->defaultsTo("4"));
  EXPECT_FALSE(schema.findArgument("e")->defaultsTo("1.0"));
  EXPECT_FALSE(schema.findArgument("e")->defaultsTo("1 2"));
}

TEST(Schema, RefusesEachTruncation) {
  std::string text = "a::f.g(Dict(str, t)(a!) d, int[2] k=[1, -2], *, "
                     "str s=\"\\\"\", complex z=1.+2.j) -> (Tensor! y, int)";
  EXPECT_EQ(parse(text).str(), text);
  for (size_t size = 0; size < text.size(); ++size) {
    // A copy of the exact size lets a sanitizer see a read past the end.
    std::vector<char> part(text.begin(), text.begin() + size);
    auto parsed = Schema::parse({part.data(), size});
    ASSERT_TRUE(std::holds_alternative<ParseError>(parsed)) << size;
    EXPECT_LE(std::get<ParseError>(parsed).offset, size);
  }
}
