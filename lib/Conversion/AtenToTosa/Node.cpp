//===- Node.cpp - One ATen node while it is lowered -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Node.h"

#include "Refusals.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

Layout aten::getPlainLayout(size_t rank) {
  return llvm::to_vector(llvm::seq<int64_t>(static_cast<int64_t>(rank)));
}

int64_t aten::getAxis(const Layout &layout, int64_t dim) {
  return llvm::find(layout, dim) - layout.begin();
}

int64_t aten::countDims(OperatorOp op) {
  if (op->getNumOperands() == 0)
    return 0;
  auto self = op.getArgs().getAs<OperandAttr>("self");
  Value subject = op->getOperand(self ? self.getIndex() : 0);
  return std::max<int64_t>(int64_t(getShape(subject).size()), 1);
}

static int64_t toInteger(Attribute attr) {
  if (auto flag = dyn_cast<BoolAttr>(attr))
    return flag.getValue();
  return cast<IntegerAttr>(attr).getValue().getSExtValue();
}

static double toReal(Attribute attr) {
  if (auto number = dyn_cast<FloatAttr>(attr))
    return number.getValueAsDouble();
  return static_cast<double>(toInteger(attr));
}

bool Node::has(StringRef name) const {
  return get(name) && !isa<UnitAttr>(get(name));
}

bool Node::isTensor(StringRef name) const {
  return isa_and_present<OperandAttr>(get(name));
}

bool Node::isEmpty(StringRef name) const {
  return isTensor(name) && aten::isEmpty(argument(name));
}

int64_t Node::integer(StringRef name) const { return toInteger(get(name)); }

double Node::real(StringRef name) const { return toReal(get(name)); }

SmallVector<double> Node::reals(StringRef name) const {
  if (!has(name))
    return {};
  return llvm::map_to_vector(llvm::cast<ArrayAttr>(get(name)), toReal);
}

bool Node::flag(StringRef name) const { return has(name) && integer(name); }

StringRef Node::string(StringRef name) const {
  return has(name) ? llvm::cast<StringAttr>(get(name)).getValue() : "";
}

Shape Node::integers(StringRef name, size_t count) const {
  if (!has(name))
    return {};
  auto list = dyn_cast<ArrayAttr>(get(name));
  Shape result =
      list ? llvm::map_to_vector(list, toInteger) : Shape{integer(name)};
  return result.size() == 1 ? Shape(count, result.front()) : result;
}

int64_t Node::wrapDim(int64_t dim) const {
  return dim < 0 ? dim + countDims(op) : dim;
}

int64_t Node::dim(StringRef name) const { return wrapDim(integer(name)); }

Shape Node::dims(StringRef name) const {
  return llvm::map_to_vector(integers(name),
                             [&](int64_t dim) { return wrapDim(dim); });
}

Value Node::argument(StringRef name) const {
  return op->getOperand(llvm::cast<OperandAttr>(get(name)).getIndex());
}

SmallVector<Value> Node::arguments(StringRef name) const {
  return llvm::map_to_vector(
      llvm::cast<ArrayAttr>(get(name)), [&](Attribute attr) {
        auto operand = dyn_cast<OperandAttr>(attr);
        return operand ? op->getOperand(operand.getIndex()) : Value();
      });
}

Type Node::dtype(StringRef name) const {
  if (isTensor(name))
    return getElementType(argument(name));
  if (isa<FloatAttr>(get(name)))
    return Float32Type::get(getContext());
  return IntegerType::get(getContext(), isa<BoolAttr>(get(name)) ? 1 : 64);
}

Type Node::commonDtype(StringRef lhs, StringRef rhs) const {
  // Within one category, a tensor decides over a 0-d tensor, and that over a
  // number.
  auto weight = [&](StringRef name) {
    return isTensor(name) ? 1 + !shape(name).empty() : 0;
  };
  if (weight(lhs) == weight(rhs) ||
      getCategory(dtype(lhs)) != getCategory(dtype(rhs)))
    return promoteDtypes(dtype(lhs), dtype(rhs));
  return dtype(weight(lhs) > weight(rhs) ? lhs : rhs);
}

Layout Node::layout(StringRef name) const {
  return isEmpty(name) ? getPlainLayout(shape(name).size())
                       : values.at(argument(name)).layout;
}

Layout Node::resultLayout() const {
  Layout best = getPlainLayout(resultShape().size());
  int64_t largest = 0;
  for (Value operand : op->getOperands()) {
    Layout layout = values.lookup(operand).layout;
    int64_t size = ShapedType::getNumElements(getShape(operand));
    if (layout.size() == best.size() && size > largest) {
      best = layout;
      largest = size;
    }
  }
  return best;
}

Value Node::stored(Value argument, const Layout &layout) {
  if (aten::isEmpty(argument)) {
    (void)refuse(kEmptyReason);
    return splat(getStorageType(getElementType(argument)),
                 Shape(layout.size(), 1), 0);
  }
  auto [value, current] = values.at(argument);
  if (layout.size() < current.size()) {
    (void)refuse("the rank of an operand does not fit");
    return reshape(value, Shape(layout.size(), 1));
  }
  // Broadcasting adds dimensions in front.
  auto added = static_cast<int64_t>(layout.size() - current.size());
  Layout extended = getPlainLayout(added);
  for (int64_t dim : current)
    extended.push_back(dim + added);
  Shape permutation =
      applyPermutation(invertPermutationVector(extended), layout);
  if (llvm::count(getShape(value), 1) + 1 < std::ptrdiff_t(current.size()))
    return transpose(toRank(value, layout.size()), permutation);

  // With at most one real dimension, a single reshape does both steps.
  Shape shape(added, 1);
  llvm::append_range(shape, getShape(value));
  return reshape(value, applyPermutation(shape, permutation));
}

Value Node::stored(StringRef name, const Layout &layout) {
  return stored(argument(name), layout);
}

Value Node::stored(StringRef name) {
  return stored(name, getPlainLayout(shape(name).size()));
}

Value Node::as(StringRef name, Type dtype, const Layout &layout) {
  if (isTensor(name))
    return convert(*this, stored(name, layout), this->dtype(name), dtype);
  Shape ones(layout.size(), 1);
  bool isReal = isa<FloatAttr>(get(name));
  // PyTorch reaches a narrower float through f32.
  if (isa<FloatType>(dtype))
    return splat(dtype, ones,
                 isReal ? float(real(name)) : float(integer(name)));
  if (!isReal)
    return splatInt(getStorageType(dtype), ones, integer(name));
  if (dtype.isInteger(1))
    return splatInt(dtype, ones, real(name) != 0);
  if (!(real(name) >= -0x1p63 && real(name) < 0x1p63)) {
    (void)refuse("'" + name + "' does not fit in an integer");
    return splatInt(getStorageType(dtype), ones, 0);
  }
  return splat(getStorageType(dtype), ones, real(name));
}

Value Node::widened(StringRef name, Type dtype, const Layout &layout) {
  return convert(*this, as(name, dtype, layout), dtype, getComputeType(dtype));
}

Value Node::asF32(StringRef name, const Layout &layout) {
  return as(name, getF32Type(), layout);
}

Value Node::asF32(StringRef name) {
  return asF32(name, getPlainLayout(shape(name).size()));
}

Value Node::take(Value input, int64_t axis, int64_t start, int64_t size) {
  if (start >= 0 && size > 0 && size <= getShape(input)[axis] - start)
    return slice(input, axis, start, size);
  (void)refuse("it reaches beyond its operand");
  return input;
}

LogicalResult Node::setResult(Value value, Layout layout, unsigned index) {
  if (index >= results.size())
    return refuse("it has too few results");
  if ((!isUsed(index) && index > 0) || aten::isEmpty(op->getResult(index)))
    return success();
  if (resultShape(index).empty() && countElements(value) == 1) {
    value = reshape(value, {});
    layout.clear();
  }
  if (layout.empty())
    layout = getPlainLayout(resultShape(index).size());
  if (layout.size() != resultShape(index).size())
    return refuse("the rank of its result does not follow from its operands");

  if (getElementType(value) != getStorageType(resultDtype(index)))
    value = convert(*this, value, getElementType(value), resultDtype(index));
  Shape shape = applyPermutation(resultShape(index), layout);
  value = broadcast(value, shape);
  if (getShape(value) != ArrayRef(shape))
    return refuse("the shape of its result does not follow from its operands");
  results[index] = {value, layout};
  return success();
}

LogicalResult Node::fill(double value, unsigned index) {
  if (index >= results.size() || aten::isEmpty(op->getResult(index)))
    return success();
  return setResult(
      splat(getStorageType(resultDtype(index)), resultShape(index), value), {},
      index);
}

LogicalResult Node::refuse(const Twine &why) {
  if (refusal.empty())
    refusal = why.str();
  return failure();
}
