//===- FoldQuantization.cpp - From simulated to real integers -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Forms.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "etymon/Quantization/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace etymon {
#define GEN_PASS_DEF_FOLDQUANTIZATIONPASS
#include "etymon/Quantization/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using namespace etymon::quant;

/// Whether `target` is an overload of the per-tensor or the per-channel `name`.
static bool isOperator(StringRef target, StringRef name) {
  return target.consume_front("quantized_decomposed.") &&
         target.consume_front(name) &&
         (target.starts_with("_per_tensor.") ||
          target.starts_with("_per_channel."));
}

/// Restates `parameters` for signed integers of `type`. Fails if they do not
/// fit.
static LogicalResult makeSigned(Parameters &parameters, Type type) {
  if (type.isUnsignedInteger(8))
    for (int64_t *each :
         {&parameters.zeroPoint, &parameters.lowest, &parameters.highest})
      *each -= 128;
  else if (!type.isSignlessInteger(8) && !type.isSignlessInteger(16) &&
           !type.isSignlessInteger(32))
    return failure();
  return success(
      llvm::all_of(ArrayRef<int64_t>{parameters.zeroPoint, parameters.lowest,
                                     parameters.highest},
                   [&](int64_t each) {
                     return llvm::isIntN(type.getIntOrFloatBitWidth(), each);
                   }));
}

/// Notes the forms of `result`, which is `integers` dequantized.
static void addForms(NodeRewriter &n, Forms &forms, Value result,
                     Value integers) {
  std::optional<Parameters> parameters = n.getParameters(integers);
  Type type = getElementType(integers);
  if (!parameters || failed(makeSigned(*parameters, type)) ||
      getShape(integers) != getShape(result))
    return;
  LinearForm form;
  static_cast<Parameters &>(form) = *parameters;
  // A dequantize does not check its range, so only that of the type is sure.
  form.lowest = llvm::minIntN(type.getIntOrFloatBitWidth());
  form.highest = llvm::maxIntN(type.getIntOrFloatBitWidth());
  form.integers = type.isUnsignedInteger() ? n.flipSignBit(integers) : integers;
  forms.linear[result] = form;
  if (!type.isInteger(8) || !form.isPerTensor())
    return;
  TableForm &table = forms.tables[result];
  table.integers = form.integers;
  for (int64_t byte : llvm::seq_inclusive(form.lowest, form.highest))
    table.values.push_back(float(byte - form.zeroPoint) *
                           float(form.scales.front()));
}

/// As PyTorch does it, in f32.
static int64_t quantize(double real, const Parameters &to) {
  float steps = std::nearbyint(float(real) * float(1 / to.scales.front()));
  if (std::isnan(steps))
    return to.zeroPoint;
  return int64_t(std::clamp(steps + double(to.zeroPoint), double(to.lowest),
                            double(to.highest)));
}

static Value requantize(NodeRewriter &n, const LinearForm &form,
                        const Parameters &to, unsigned bits) {
  // With the half step of its own rounding, the result stays within one.
  if (form.error > to.scales.front() / 4)
    return nullptr;
  Value integers = form.integers;
  if (form.scales != to.scales || form.zeroPoint != to.zeroPoint ||
      !getElementType(integers).isInteger(bits)) {
    n.setLoc(form.loc ? Location(form.loc) : n.node.getLoc());
    integers = n.rescale(form, to.scales.front(), to.zeroPoint, bits);
  }
  int64_t lowest = quantize(form.floor, to),
          highest = quantize(form.ceiling, to);
  if (!integers ||
      (lowest == llvm::minIntN(bits) && highest == llvm::maxIntN(bits)))
    return integers;
  n.setLoc(form.isClamped() ? n.node.getInputs().front().getLoc()
                            : n.node.getLoc());
  return n.build("etymon.clamp", integers.getType(),
                 {{"self", n.use(integers)},
                  {"min", n.getI64IntegerAttr(lowest)},
                  {"max", n.getI64IntegerAttr(highest)}});
}

static Value lookUp(NodeRewriter &n, const TableForm &table,
                    const Parameters &to) {
  n.setLoc(table.loc ? Location(table.loc) : n.node.getLoc());
  auto entries = llvm::map_to_vector(
      table.values, [&](float real) { return quantize(real, to); });
  return n.build(
      "etymon.table", table.integers.getType(),
      {{"self", n.use(table.integers)}, {"table", n.getI64ArrayAttr(entries)}});
}

/// Returns `input` quantized to `type` by integer ops alone, or null.
static Value foldQuantize(NodeRewriter &n, const Forms &forms, Value input,
                          Type type) {
  std::optional<Parameters> to = n.getParameters(input);
  if (!to || to->scales.size() != 1 || failed(makeSigned(*to, type)))
    return nullptr;
  Value integers;
  if (const LinearForm *form = forms.findLinear(input))
    integers = requantize(n, *form, *to, type.getIntOrFloatBitWidth());
  if (auto table = forms.tables.find(input);
      !integers && table != forms.tables.end() && type.isInteger(8))
    integers = lookUp(n, table->second, *to);
  n.setLoc(n.node.getLoc());
  return integers && type.isUnsignedInteger() ? n.flipSignBit(integers)
                                              : integers;
}

/// Splits a fake quantize into a quantize and a dequantize.
static void foldFakeQuantize(NodeRewriter &n, Forms &forms, Value input) {
  std::optional<Parameters> parameters = n.getParameters(input);
  if (!parameters || (!n.isNone("fake_quant_enabled") &&
                      n.getNumber("fake_quant_enabled") != 1))
    return;
  auto fits = [&](Type type) {
    Parameters copy = *parameters;
    return succeeded(makeSigned(copy, type));
  };
  SmallVector<Type> types = {n.getI8Type(),
                             n.getIntegerType(8, /*isSigned=*/false),
                             n.getI16Type(), n.getI32Type()};
  const auto *type = llvm::find_if(types, fits);
  if (type == types.end())
    return;

  auto buildWith = [&](StringRef name, Value tensor, auto build) {
    Value scales = n.buildConstant(DenseElementsAttr::get(
        RankedTensorType::get({int64_t(parameters->scales.size())},
                              n.getF32Type()),
        ArrayRef<float>(llvm::to_vector_of<float>(parameters->scales))));
    return build(
        ("quantized_decomposed." + name + "_per_channel.default").str(),
        NodeRewriter::Arguments{
            {"input", n.use(tensor)},
            {"scales", n.use(scales)},
            {"zero_points", n.getI64IntegerAttr(parameters->zeroPoint)},
            {"axis", n.getI64IntegerAttr(parameters->axis)},
            {"quant_min", n.getI64IntegerAttr(parameters->lowest)},
            {"quant_max", n.getI64IntegerAttr(parameters->highest)}});
  };
  Value integers = foldQuantize(n, forms, input, *type);
  if (!integers)
    integers =
        buildWith("quantize", input, [&](StringRef target, auto arguments) {
          return n.build(target, withElements(input, *type), arguments);
        });
  Value result =
      buildWith("dequantize", integers, [&](StringRef target, auto arguments) {
        return n.replace(target, arguments);
      });
  addForms(n, forms, result, integers);
}

static void foldNode(aten::OperatorOp node, Forms &forms) {
  auto isWhole = [](Value tensor) {
    return areStaticTensors(tensor.getType()) && countElements(tensor) > 0;
  };
  auto isUsed = [](Value result) { return !result.use_empty(); };
  if (node.getOutputs().empty() || !isWhole(node.getResult(0)) ||
      !llvm::all_of(node.getInputs(), isWhole) ||
      llvm::any_of(node.getOutputs().drop_front(), isUsed))
    return;
  NodeRewriter n(node);
  StringRef target = node.getTarget();
  Value result = node.getResult(0), input = n.getTensor("input");
  if (isOperator(target, "quantize") && input &&
      getShape(input) == getShape(result)) {
    if (Value integers = foldQuantize(n, forms, input, getElementType(result)))
      n.replace("aten.alias.default", {{"self", n.use(integers)}});
    return;
  }
  // Narrower floats round too often to be one step from the integers.
  if (!getElementType(result).isF32())
    return;
  if (isOperator(target, "dequantize") && input)
    return addForms(n, forms, result, input);
  if (Value self = n.getTensor("self"); self &&
                                        self.getType() == result.getType() &&
                                        target.contains("fake_quantize_per_"))
    return foldFakeQuantize(n, forms, self);
  foldMove(n, forms);
  foldArithmetic(n, forms);
  foldIntoTable(n, forms);
  foldProduct(n, forms);
}

static void foldBlock(Block &block) {
  Forms forms;
  DenseSet<Operation *> unusedBefore;
  for (Operation &op : block)
    if (op.use_empty())
      unusedBefore.insert(&op);
  for (auto node : llvm::to_vector(block.getOps<aten::OperatorOp>()))
    foldNode(node, forms);
  // What was unused before may be an assertion, or a node to refuse.
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isa<aten::OperatorOp, aten::ParameterOp>(op) && op.use_empty() &&
        !unusedBefore.contains(&op))
      op.erase();
}

namespace {
struct FoldQuantization
    : etymon::impl::FoldQuantizationPassBase<FoldQuantization> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      for (Block &block : function)
        foldBlock(block);
  }
};
} // namespace
