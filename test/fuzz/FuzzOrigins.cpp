//===- FuzzOrigins.cpp - Fuzz the readers of debug data -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Locations.h"
#include "etymon/Target/DebugJson.h"
#include "etymon/Target/TosaOrigins.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace etymon;

/// The operators of test/python/Inputs/executorch/halves, so that its
/// debug.json is a seed that gets past the matching.
static constexpr StringLiteral kModule = R"mlir(
func.func @main(%x: tensor<1x1x1x1xf32>, %zero: tensor<1xf32>)
    -> tensor<1x1x1x1xf32> {
  %bias = "tosa.const"() {values = dense<1.0> : tensor<1xf32>}
      : () -> tensor<1xf32>
  %0 = tosa.transpose %x {perms = array<i32: 0, 2, 3, 1>}
      : (tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
  %1 = tosa.conv2d %0, %x, %bias, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>,
       pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>,
         tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
  %2 = tosa.transpose %1 {perms = array<i32: 0, 3, 1, 2>}
      : (tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
  return %2 : tensor<1x1x1x1xf32>
})mlir";

static void require(bool condition, const char *promise) {
  if (!condition)
    llvm::report_fatal_error(promise);
}

static SmallVector<ImportedOperator> listOperators(ModuleOp module) {
  SmallVector<Operation *> ops = getTosaOps(module);
  return {{ops[0], "p_second_bias", "CONST", 67, ""},
          {ops[1], "tosa_transpose_default", "TRANSPOSE", 61, ""},
          {ops[2], "tosa_conv2d_default", "CONV2D", 3, ""},
          {ops[3], "tosa_transpose_default_1", "TRANSPOSE", 61, ""}};
}

/// What was accepted must be well formed, and must be read again once written.
static void checkAccepted(ModuleOp module) {
  require(succeeded(verifyLocations(module)), "origins are well formed");
  std::vector<std::string> texts = getLocationTexts(module, true);
  SmallVector<ImportedOperator> operators = listOperators(module);
  for (auto [op, text] : llvm::zip(operators, texts)) {
    require(getPrimaryOrigin(op.op->getLoc()).has_value(),
            "every op has an origin");
    op.locationText = text;
  }
  require(succeeded(attachImportedOrigins(module, operators, "again.tosa",
                                          std::nullopt)),
          "our own location text is read");
}

/// Reads the input as an operator's location text, and as a debug.json.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef input(reinterpret_cast<const char *>(data), size);
  // A context never frees its attributes, so none serves for long.
  static std::unique_ptr<MLIRContext> context;
  static OwningOpRef<ModuleOp> original;
  static unsigned runs = 0;
  if (runs++ % 1000 == 0) {
    original = nullptr;
    context = std::make_unique<MLIRContext>(MLIRContext::Threading::DISABLED);
    context->loadDialect<func::FuncDialect, tosa::TosaDialect>();
    context->getDiagEngine().registerHandler([](Diagnostic &) {});
    original = parseSourceString<ModuleOp>(kModule, context.get());
    require(static_cast<bool>(original), "the module parses");
  }

  for (bool isFile : {false, true}) {
    OwningOpRef<ModuleOp> module = original->clone();
    SmallVector<ImportedOperator> operators = listOperators(*module);
    std::optional<llvm::MemoryBufferRef> debugJson;
    if (isFile)
      debugJson.emplace(input, "debug.json");
    else
      operators[2].locationText = input;
    if (succeeded(
            attachImportedOrigins(*module, operators, "in.tosa", debugJson)))
      checkAccepted(*module);
  }
  return 0;
}
