//===- NodeRewriter.cpp - Reading nodes, and building integer ones --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Forms.h"

#include "etymon/Dialect/Tosa/TosaBuilder.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::quant;

RankedTensorType etymon::quant::withElements(Value like, Type elementType) {
  return RankedTensorType::get(getShape(like), elementType);
}

static std::optional<double> toNumber(Attribute attr) {
  if (auto flag = dyn_cast_if_present<BoolAttr>(attr))
    return flag.getValue();
  if (auto integer = dyn_cast_if_present<IntegerAttr>(attr))
    return integer.getValue().signedRoundToDouble();
  if (auto real = dyn_cast_if_present<FloatAttr>(attr))
    return real.getValueAsDouble();
  return std::nullopt;
}

SmallVector<double, 1> etymon::quant::readConstant(Value value) {
  if (auto full = value ? value.getDefiningOp<aten::OperatorOp>() : nullptr;
      full && full.getTarget() == "aten.full.default" &&
      areStaticTensors(value.getType()) && countElements(value) == 1) {
    // A number becomes the nearest that the tensor's type has, which 0 and 1
    // are.
    std::optional<double> fill = toNumber(full.getArgs().get("fill_value"));
    if (fill && (*fill == 0 || *fill == 1 || getElementType(value).isF32()))
      return {float(*fill)};
  }
  auto parameter = value ? value.getDefiningOp<aten::ParameterOp>() : nullptr;
  auto dense =
      parameter ? dyn_cast<DenseElementsAttr>(parameter.getValue()) : nullptr;
  if (!dense || !dense.getElementType().isIntOrFloat())
    return {};
  if (isa<FloatType>(dense.getElementType()))
    return llvm::map_to_vector<1>(dense.getValues<APFloat>(), [](APFloat each) {
      return FloatAttr::getValueAsDouble(std::move(each));
    });
  bool isSigned = !dense.getElementType().isUnsignedInteger() &&
                  !dense.getElementType().isInteger(1);
  return llvm::map_to_vector<1>(
      dense.getValues<APInt>(),
      [&](const APInt &each) { return each.roundToDouble(isSigned); });
}

Attribute NodeRewriter::get(StringRef name) const {
  return aten::OperatorOp(node).getArgs().get(name);
}

bool NodeRewriter::isNone(StringRef name) const {
  return !get(name) || isa<UnitAttr>(get(name));
}

Value NodeRewriter::getTensor(StringRef name) const {
  auto operand = dyn_cast_if_present<aten::OperandAttr>(get(name));
  return operand ? node->getOperand(operand.getIndex()) : nullptr;
}

std::optional<double> NodeRewriter::getNumber(StringRef name) const {
  if (Value tensor = getTensor(name); tensor && countElements(tensor) != 1)
    return std::nullopt;
  SmallVector<double, 1> numbers = getNumbers(name);
  return numbers.size() == 1 ? std::optional(numbers.front()) : std::nullopt;
}

SmallVector<double, 1> NodeRewriter::getNumbers(StringRef name) const {
  if (Value tensor = getTensor(name))
    return readConstant(tensor);
  Attribute attr = get(name);
  auto list = dyn_cast_if_present<ArrayAttr>(attr);
  SmallVector<double, 1> numbers;
  for (Attribute item : list ? list.getValue() : ArrayRef(attr)) {
    std::optional<double> number = toNumber(item);
    if (!number)
      return {};
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<Parameters> NodeRewriter::getParameters(Value input) const {
  Parameters found;
  found.scales = getNumbers(isNone("scale") ? "scales" : "scale");
  StringRef zeroName = isNone("zero_point") ? "zero_points" : "zero_point";
  SmallVector<double, 1> zeros =
      isNone(zeroName) ? SmallVector<double, 1>{0} : getNumbers(zeroName);
  double lowest = getNumber("quant_min").value_or(1);
  double highest = getNumber("quant_max").value_or(0);
  auto isWhole = [](double x) {
    return x == std::floor(x) && std::abs(x) <= 0x1p31;
  };
  auto isScale = [](double x) { return std::isnormal(float(x)) && x > 0; };
  // TOSA has one zero point for a tensor.
  if (found.scales.empty() || zeros.empty() || !llvm::all_equal(zeros) ||
      !llvm::all_of(found.scales, isScale) || lowest > highest ||
      !llvm::all_of(ArrayRef<double>{zeros.front(), lowest, highest}, isWhole))
    return std::nullopt;
  if (found.scales.size() > 1) {
    auto rank = double(getShape(input).size());
    double axis = getNumber("axis").value_or(rank);
    if (!(-rank <= axis && axis < rank))
      return std::nullopt;
    found.axis = int64_t(axis < 0 ? axis + rank : axis);
    if (size_t(getShape(input)[found.axis]) != found.scales.size())
      return std::nullopt;
  }
  found.zeroPoint = int64_t(zeros.front());
  found.lowest = int64_t(lowest);
  found.highest = int64_t(highest);
  return found;
}

Attribute NodeRewriter::use(Value value) {
  operands.push_back(value);
  return aten::OperandAttr::get(getContext(), operands.size() - 1);
}

Value NodeRewriter::build(StringRef target, Type type, Arguments arguments) {
  NamedAttrList fields;
  for (auto [name, value] : arguments)
    fields.set(name, value);
  auto op =
      aten::OperatorOp::create(*this, type, target, std::exchange(operands, {}),
                               fields.getDictionary(getContext()));
  op->setDiscardableAttr(aten::kStepAttr, getUnitAttr());
  return op.getResult(0);
}

Value NodeRewriter::rebuild(Type elementType, Arguments changed) {
  SmallVector<std::pair<StringRef, Attribute>> arguments;
  for (NamedAttribute field : node.getArgs())
    arguments.emplace_back(field.getName(), field.getValue());
  llvm::append_range(arguments, changed);
  return build(node.getTarget(), withElements(node.getResult(0), elementType),
               arguments);
}

Value NodeRewriter::replace(StringRef target, Arguments arguments) {
  setLoc(node.getLoc());
  Value result = build(target, node.getResult(0).getType(), arguments);
  result.getDefiningOp()->removeDiscardableAttr(aten::kStepAttr);
  node.getResult(0).replaceAllUsesWith(result);
  return result;
}

Value NodeRewriter::buildConstant(DenseElementsAttr values) {
  auto op = aten::ParameterOp::create(*this, values.getType(), values);
  op->setDiscardableAttr(aten::kStepAttr, getUnitAttr());
  return op;
}

Value NodeRewriter::flipSignBit(Value bytes) {
  Type other = getElementType(bytes).isUnsignedInteger()
                   ? getI8Type()
                   : getIntegerType(8, /*isSigned=*/false);
  return build("etymon.flip_sign_bit", withElements(bytes, other),
               {{"self", use(bytes)}});
}

Value NodeRewriter::rescale(const LinearForm &form, double scale,
                            int64_t zeroPoint, unsigned bits) {
  auto factors =
      llvm::map_to_vector(form.scales, [&](double own) { return own / scale; });
  // TOSA has zero points only for bytes.
  bool isByte = getElementType(form.integers).isInteger(8);
  if ((form.zeroPoint && !isByte) || (zeroPoint && bits != 8) ||
      !fitsAccumulator(2 * std::max(form.getReach(), 2.0) *
                       *llvm::max_element(factors)))
    return nullptr;
  return build("etymon.rescale",
               withElements(form.integers, getIntegerType(bits)),
               {{"self", use(form.integers)},
                {"factors", getF64ArrayAttr(factors)},
                {"dim", getI64IntegerAttr(form.isPerTensor() ? 0 : form.axis)},
                {"input_zp", getI64IntegerAttr(form.zeroPoint)},
                {"output_zp", getI64IntegerAttr(zeroPoint)}});
}

std::optional<LinearForm> NodeRewriter::widen(const LinearForm &form,
                                              double scale) {
  LinearForm wide;
  wide.integers = form.isClamped() ? nullptr : rescale(form, scale, 0, 32);
  if (!wide.integers)
    return std::nullopt;
  bool isExact = form.isPerTensor() && form.scales.front() == scale;
  wide.scales = {scale};
  wide.highest =
      int64_t(std::ceil(form.getReach() * form.getGreatestScale() / scale));
  wide.lowest = -wide.highest;
  wide.error = form.error + (isExact ? 0 : scale);
  wide.loc = getLoc();
  return wide;
}
