//===- Lowerings.cpp - The table of lowerings -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowerings.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

static bool isDimension(OperatorOp op, int64_t dim) {
  return -countDims(op) <= dim && dim < countDims(op);
}

static bool fits(OperatorOp op, Attribute attr, StringRef type) {
  if (type.consume_back("?") && (!attr || isa<UnitAttr>(attr)))
    return true;
  if (!attr)
    return false;
  if (type.consume_back("[]")) {
    if (auto list = dyn_cast<ArrayAttr>(attr))
      return llvm::all_of(list,
                          [&](Attribute item) { return fits(op, item, type); });
    if (type != "int" && type != "dim")
      return false;
  }
  auto integer = dyn_cast<IntegerAttr>(attr);
  bool isInteger = integer && integer.getValue().isSignedIntN(64);
  bool isNumber = isInteger || isa<FloatAttr>(attr);
  return llvm::StringSwitch<bool>(type)
      .Case("Tensor", isa<OperandAttr>(attr))
      .Case("Scalar", isNumber)
      .Case("Value", isNumber || isa<OperandAttr>(attr))
      .Cases({"int", "bool"}, isInteger)
      .Case("str", isa<StringAttr>(attr))
      .Case("dim",
            isInteger && isDimension(op, integer.getValue().getSExtValue()))
      .Default(false);
}

llvm::Expected<DictionaryAttr> aten::readArguments(OperatorOp op,
                                                   StringRef parameters) {
  NamedAttrList arguments;
  for (StringRef parameter : llvm::split(parameters, ", ")) {
    auto [type, name] = parameter.split(' ');
    Attribute argument = op.getArgs().get(name);
    if (!fits(op, argument, type))
      return llvm::createStringError("argument '" + name + "' is not a valid " +
                                     type);
    if (argument)
      arguments.set(name, argument);
  }
  return arguments.getDictionary(op.getContext());
}

const LoweringTable &aten::getLowerings() {
  static const LoweringTable lowerings = [] {
    LoweringTable table;
    addActivationLowerings(table);
    addArithmeticLowerings(table);
    addBitLowerings(table);
    addConvolutionLowerings(table);
    addCountingLowerings(table);
    addCreationLowerings(table);
    addDistanceLowerings(table);
    addIndexingLowerings(table);
    addLogicLowerings(table);
    addMatmulLowerings(table);
    addNormalizationLowerings(table);
    addPaddingLowerings(table);
    addPoolingLowerings(table);
    addQuantizedLowerings(table);
    addReductionLowerings(table);
    addResizeLowerings(table);
    addScatterLowerings(table);
    addShapeLowerings(table);
    addSortLowerings(table);
    addStridedLowerings(table);
    addTranscendentalLowerings(table);
    addWeightOnlyLowerings(table);
    return table;
  }();
  return lowerings;
}
