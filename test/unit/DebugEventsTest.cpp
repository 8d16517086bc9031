//===- DebugEventsTest.cpp - Debug JSON for any backend -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/DebugEvents.h"

#include "etymon/Provenance/Origin.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/JSON.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace etymon;
namespace json = llvm::json;

/// Returns the value of `key` in each event that is written for `ops`.
template <typename Ops>
static json::Array collect(Ops ops, StringRef key) {
  std::string text;
  llvm::raw_string_ostream os(text);
  writeDebugEvents(ops, os);
  json::Value events = llvm::cantFail(json::parse(text));
  json::Array values;
  for (json::Value &event : *events.getAsArray())
    values.push_back(*event.getAsObject()->get(key));
  return values;
}

static json::Value describe(StringRef node, StringRef name, int64_t id) {
  return json::Object{
      {"node_name", node}, {"operator_name", name}, {"operator_id", id}};
}

TEST(DebugEvents, AreWrittenForOpsThatDoWork) {
  MLIRContext context;
  context.loadDialect<arith::ArithDialect, func::FuncDialect>();
  context.allowUnregisteredDialects();
  OwningOpRef<Operation *> root = parseSourceString(R"(
    func.func @f(%x: f32) -> f32 {
      %0 = arith.constant 2.0 : f32
      %1 = arith.addf %x, %0 : f32
      %2 = "npu.act"(%1) : (f32) -> f32
      return %2 : f32
    })",
                                                    &context);
  ASSERT_TRUE(root);
  EXPECT_EQ(collect(*root, "event_id"), (json::Array{0, 1}));
  EXPECT_EQ(collect(*root, "tosa_info"),
            (json::Array{describe("addf_1", "arith.addf", 0),
                         describe("act_2", "npu.act", 0)}));
}

TEST(DebugEvents, TakeNamesAndIdsFromTheBackend) {
  MLIRContext context;
  Origin relu = Origin::adopt(NameLoc::get(StringAttr::get(&context, "relu")));
  BackendOp ops[] = {{relu.getLoc(), "pc_0x40", "ACT", 17},
                     {UnknownLoc::get(&context), "bad\xff", "DMA", 3}};
  EXPECT_EQ(collect(ArrayRef(ops), "tosa_info"),
            (json::Array{describe("pc_0x40", "ACT", 17),
                         describe("bad\xef\xbf\xbd", "DMA", 3)}));
  EXPECT_EQ(
      collect(ArrayRef(ops), "aten_info"),
      (json::Array{json::Object{{"node_name", "relu"}, {"operator_name", ""}},
                   json::Object{{"node_name", ""}, {"operator_name", ""}}}));
}
