//===- NarrowScalars.cpp - Scalars of float64 in narrower arithmetic ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StepBuilder.h"
#include "etymon/Conversion/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSwitch.h"

namespace etymon {
#define GEN_PASS_DEF_NARROWSCALARSPASS
#include "etymon/Conversion/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;
using Real = std::optional<double>;
using Constants = llvm::MapVector<Value, double>;

static bool isWideScalar(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.getRank() == 0 && type.getElementType().isF64();
}

static bool isNarrowFloat(Type type) {
  return isa<Float32Type, Float16Type, BFloat16Type>(
      getElementTypeOrSelf(type));
}

/// Whether `user` computes in a narrower float. A comparison does, if a tensor
/// with dimensions decides its dtype.
static bool narrows(Operation *user) {
  auto node = dyn_cast<OperatorOp>(user);
  if (!node || node.getTarget().contains("quantize") ||
      node.getTarget() == "aten.view.dtype")
    return false;
  if (user->getNumResults() != 1)
    return node.getTarget() == "aten._assert_tensor_metadata.default";
  Type result = user->getResult(0).getType();
  return isNarrowFloat(result) ||
         (getElementTypeOrSelf(result).isInteger(1) &&
          llvm::any_of(user->getOperandTypes(), [](Type type) {
            return isNarrowFloat(type) && isa<RankedTensorType>(type) &&
                   cast<ShapedType>(type).getRank() > 0;
          }));
}

static Real fold(OperatorOp op, const Constants &constants) {
  auto read = [&](std::initializer_list<StringRef> names) -> Real {
    for (StringRef name : names) {
      Attribute argument = op.getArgs().get(name);
      if (auto operand = dyn_cast_if_present<OperandAttr>(argument)) {
        Value tensor = op->getOperand(operand.getIndex());
        // torch.compile makes a size an integer tensor first.
        auto maker = tensor.getDefiningOp<OperatorOp>();
        if (maker && maker.getTarget() == "aten.scalar_tensor.default" &&
            getElementTypeOrSelf(tensor).isInteger(64) &&
            maker.getArgs().getAs<IntegerAttr>("s"))
          return fold(maker, constants);
        const auto *found = constants.find(tensor);
        return found == constants.end() ? Real() : found->second;
      }
      if (auto real = dyn_cast_if_present<FloatAttr>(argument))
        return real.getValueAsDouble();
      if (auto integer = dyn_cast_if_present<IntegerAttr>(argument))
        return integer.getValue().roundToDouble(!isa<BoolAttr>(argument));
    }
    return std::nullopt;
  };
  auto [name, overload] = op.getTarget().split('.').second.split('.');
  Real x = read({"s", "fill_value", "self", "a"}),
       y = read({"other", "exponent"});
  if (!x || overload.ends_with("_mode"))
    return std::nullopt;
  double alpha = read({"alpha"}).value_or(1);
  if (y)
    return llvm::StringSwitch<Real>(name)
        .Case("add", *x + alpha * *y)
        .Case("sub", *x - alpha * *y)
        .Case("mul", *x * *y)
        .Case("div", *x / *y)
        .Case("pow", std::pow(*x, *y))
        .Default(std::nullopt);
  return llvm::StringSwitch<Real>(name)
      .Cases({"_to_copy", "alias", "clone", "convert_element_type", "detach",
              "full", "lift_fresh_copy", "scalar_tensor"},
             x)
      .Case("abs", std::abs(*x))
      .Case("neg", -*x)
      .Case("reciprocal", 1 / *x)
      .Case("sqrt", std::sqrt(*x))
      .Case("rsqrt", 1 / std::sqrt(*x))
      .Case("exp", std::exp(*x))
      .Case("log", std::log(*x))
      .Default(std::nullopt);
}

static void narrowConstants(func::FuncOp function) {
  Constants constants;
  function.walk([&](Operation *op) {
    if (op->getNumResults() != 1 || !isWideScalar(op->getResult(0)))
      return;
    Real value;
    if (auto node = dyn_cast<OperatorOp>(op))
      value = fold(node, constants);
    else if (auto parameter = dyn_cast<ParameterOp>(op);
             parameter && isa<DenseElementsAttr>(parameter.getValue()))
      value = parameter.getValue().getSplatValue<double>();
    if (value)
      constants[op->getResult(0)] = *value;
  });
  for (auto [wide, number] : llvm::reverse(constants)) {
    Operation *op = wide.getDefiningOp();
    if (llvm::any_of(op->getUsers(), narrows))
      wide.replaceUsesWithIf(
          StepBuilder(op->getLoc(), op).scalar(number),
          [](OpOperand &use) { return narrows(use.getOwner()); });
    if (op->use_empty())
      op->erase();
  }
}

namespace {
struct NarrowScalars : etymon::impl::NarrowScalarsPassBase<NarrowScalars> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal())
        continue;
      narrowConstants(function);
      for (BlockArgument input : function.getArguments())
        if (isWideScalar(input) && llvm::all_of(input.getUsers(), narrows))
          input.setType(
              RankedTensorType::get({}, Float32Type::get(&getContext())));
      function.setType(FunctionType::get(&getContext(),
                                         function.front().getArgumentTypes(),
                                         function.getResultTypes()));
    }
  }
};
} // namespace
