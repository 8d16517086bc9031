//===- Obstacles.cpp - Valid text that MLIR 22 cannot read ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Obstacles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace etymon;

/// The attributes that 1.0 renamed, or made operands.
static StringRef getOldAttributes(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Cases({"const", "const_shape"}, "value")
      .Case("clamp", "min_int max_int min_fp max_fp")
      .Case("mul", "shift")
      .Case("rescale", "multiplier shift input_zp output_zp double_round")
      .Case("reshape", "new_shape")
      .Case("resize", "scale offset border")
      .Case("slice", "start size")
      .Case("tile", "multiples")
      .Case("transpose_conv2d", "out_shape")
      .Default("quantization_info input_zp");
}

/// The number of operands before 1.0, where that has changed.
static size_t countOldOperands(StringRef name) {
  return llvm::StringSwitch<size_t>(name)
      .Cases({"avg_pool2d", "negate"}, 1)
      .Cases({"matmul", "pad", "transpose"}, 2)
      .Cases({"conv2d", "conv3d", "depthwise_conv2d"}, 3)
      .Default(SIZE_MAX);
}

/// Says how `op` shows that it is TOSA from before 1.0, if it does.
static std::string findOldForm(const ScannedOp &op) {
  StringRef name = op.name;
  if (!name.consume_front("tosa."))
    return "";
  if (llvm::is_contained({"div", "fully_connected", "int_div", "reduce_prod"},
                         name))
    return "is no longer an operator";
  for (StringRef key : llvm::split(getOldAttributes(name), ' '))
    if (llvm::is_contained(op.keys, key))
      return ("has the attribute '" + key + "'").str();
  if (op.uses.size() == countOldOperands(name))
    return "has " + std::to_string(op.uses.size()) +
           (op.uses.size() == 1 ? " operand" : " operands");
  return "";
}

/// A few words with a dot in them scan as an op, but are no program.
static bool hasStructure(const ScannedText &text) {
  return llvm::any_of(text.ops, [](const ScannedOp &op) {
    return !op.regions.empty() || !op.results.empty();
  });
}

static const ScannedOp *findOp(ArrayRef<ScannedOp> ops,
                               function_ref<bool(const ScannedOp &)> matches) {
  for (const ScannedOp &op : ops) {
    if (matches(op))
      return &op;
    for (const ScannedRegion &region : op.regions)
      for (const ScannedBlock &block : region.blocks)
        if (const ScannedOp *found = findOp(block.ops, matches))
          return found;
  }
  return nullptr;
}

std::optional<std::string> etymon::findObstacle(MLIRContext &context,
                                                const ScannedText &text,
                                                StringRef file) {
  auto describe = [&](const ScannedOp &op, const Twine &problem) {
    return (file + ":" + Twine(op.line) + ":" + Twine(op.column) + ": '" +
            op.name + "' " + problem)
        .str();
  };
  if (!hasStructure(text))
    return std::nullopt;
  auto isOld = [](const ScannedOp &op) { return !findOldForm(op).empty(); };
  if (const ScannedOp *op = findOp(text.ops, isOld))
    return describe(
        *op, findOldForm(*op) +
                 ", so this is TOSA from before 1.0, as LLVM 20 and earlier "
                 "write it. To run it, export the model again with a tool "
                 "that writes TOSA 1.0");

  auto isUnknown = [&](const ScannedOp &op) {
    context.getOrLoadDialect(StringRef(op.name).split('.').first);
    // A word without a dialect may be anything, such as a line of a log.
    return !op.isGeneric && op.hasDialect &&
           !context.isOperationRegistered(op.name);
  };
  if (const ScannedOp *op = findOp(text.ops, isUnknown))
    return describe(*op, "is not an op that Etymon knows, so the file can be "
                         "queried, but not run or saved");
  return std::nullopt;
}

bool etymon::isForeign(MLIRContext &context, const ScannedText &text) {
  auto getDialect = [](const ScannedOp &op) {
    return StringRef(op.name).split('.').first;
  };
  auto isUnknown = [&](const ScannedOp &op) {
    context.getOrLoadDialect(getDialect(op));
    return op.hasDialect && !context.isOperationRegistered(op.name);
  };
  // A word without a dialect may be anything, such as a line of a log.
  auto isOther = [&](const ScannedOp &op) {
    return op.hasDialect &&
           !llvm::is_contained({"builtin", "func", "tosa"}, getDialect(op));
  };
  auto isAten = [&](const ScannedOp &op) { return getDialect(op) == "aten"; };
  return hasStructure(text) &&
         (findOp(text.ops, isUnknown) ||
          (findOp(text.ops, isOther) && !findOp(text.ops, isAten)));
}
