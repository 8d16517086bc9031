//===- Promotion.cpp - The dtypes that NumPy and torch compute in ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

using Kind = Dtype::Kind;

const Dtype *py::getDefaultDtype(Level level) {
  static const Dtype *const kDefaults[] = {
      Dtype::find("bool"), Dtype::find("int64"), Dtype::find("float64"),
      Dtype::find("complex128")};
  return kDefaults[size_t(level)];
}

const Dtype *py::getDtype(Type type) {
  if (auto array = dyn_cast<ArrayType>(type))
    return array.getDtype();
  if (auto element = dyn_cast<ElementType>(type))
    return element.getDtype();
  return getDefaultDtype(*getLevel(type));
}

const Dtype *py::getTorchDefault(Emitter &b) {
  auto name =
      b.environment.module->getAttrOfType<StringAttr>("py.torch_default");
  const Dtype *found = name ? Dtype::find(name.getValue()) : nullptr;
  return found ? found : Dtype::find("float32");
}

/// The bytes of the smallest float, or half of a complex, that holds `dtype`.
static unsigned getFloatBytes(const Dtype *dtype) {
  if (getLevel(dtype) <= Level::Int)
    return std::min(2 * dtype->bytes, 8U);
  return dtype->kind == Kind::Complex  ? dtype->bytes / 2
         : dtype->kind == Kind::BFloat ? 4
                                       : dtype->bytes;
}

/// NumPy's `promote_types`, to which a bfloat16 is a float32.
static const Dtype *promoteTypes(const Dtype *x, const Dtype *y) {
  if (getLevel(x) > getLevel(y))
    std::swap(x, y);
  unsigned bytes = std::max(getFloatBytes(x), getFloatBytes(y));
  if (y->kind == Kind::Complex)
    return Dtype::find(Kind::Complex, 2 * bytes);
  if (getLevel(y) == Level::Float)
    return Dtype::find(Kind::Float, bytes);
  if (x->kind == Kind::Bool || x->kind == y->kind)
    return x->bytes > y->bytes ? x : y;
  if (x->kind == Kind::Signed)
    std::swap(x, y);
  return x->bytes == 8
             ? getDefaultDtype(Level::Float)
             : Dtype::find(Kind::Signed, std::max(2 * x->bytes, y->bytes));
}

/// A Python number yields to any dtype of its own level or a higher one.
static const Dtype *getCommon(Vals operands) {
  const Dtype *common = getDefaultDtype(Level::Bool);
  Level weak = Level::Bool;
  for (const Val &operand : operands) {
    if (operand.is<ArrayType, ElementType>())
      common = promoteTypes(common, getDtype(operand.type));
    else
      weak = std::max(weak, *getLevel(operand.type));
  }
  if (weak <= getLevel(common))
    return common;
  return getLevel(common) == Level::Float
             ? promoteTypes(common, Dtype::find("complex64"))
             : getDefaultDtype(weak);
}

/// The dtype of the loop that NumPy chooses, or null.
static const Dtype *chooseLoop(StringRef op, Vals operands) {
  const Dtype *common = getCommon(operands);
  Level level = getLevel(common);
  auto isAny = [&](std::initializer_list<StringRef> ops) {
    return llvm::is_contained(ops, op);
  };
  if (isAny({"floor", "ceil"}) || (op == "+" && operands.size() == 2))
    return common;
  if (!getLibmName(op).empty()) {
    unsigned bytes = 2;
    for (const Val &operand : operands)
      bytes = std::max(bytes, getFloatBytes(operand.is<IntType, RealType>()
                                                ? common
                                                : getDtype(operand.type)));
    return Dtype::find(Kind::Float, bytes);
  }
  if (op == "/" && level <= Level::Int)
    return getDefaultDtype(Level::Float);
  if (level == Level::Bool && isAny({"//", "%", "**", "<<", ">>"}))
    return Dtype::find("int8");
  if ((level == Level::Bool && isAny({"+", "-"})) ||
      (level >= Level::Float && isAny({"<<", ">>", "&", "|", "^", "~"})) ||
      (level == Level::Complex && isAny({"//", "%"})))
    return nullptr;
  return common;
}

static Dtypes promoteAsNumpy(StringRef op, Vals operands) {
  Dtypes dtypes = llvm::map_to_vector<4>(
      operands, [](const Val &operand) { return getDtype(operand.type); });
  auto has = [&](auto test) { return llvm::any_of(dtypes, test); };
  const Dtype *flag = getDefaultDtype(Level::Bool);
  // Ints are compared exactly, whatever their ranges.
  if (isComparison(op) &&
      !has([](const Dtype *each) { return getLevel(each) != Level::Int; }))
    return {dtypes[0], dtypes[1], flag};
  const Dtype *loop = chooseLoop(op, operands);
  if (!loop)
    return {};
  // Where bfloat16 is the only float, it stays.
  SmallVector<const Dtype *> floats;
  for (const Val &operand : operands)
    if (operand.is<ArrayType, ElementType>() &&
        getLevel(getDtype(operand.type)) == Level::Float)
      floats.push_back(getDtype(operand.type));
  if (getLevel(loop) == Level::Float && !floats.empty() &&
      llvm::all_equal(floats) && floats[0]->kind == Kind::BFloat)
    loop = floats[0];
  dtypes.assign(operands.size(), loop);
  dtypes.push_back(isComparison(op) ? flag
                   : op == "abs" && loop->kind == Kind::Complex
                       ? Dtype::find(Kind::Float, loop->bytes / 2)
                       : loop);
  return dtypes;
}

static const Dtype *promoteTensors(const Dtype *x, const Dtype *y) {
  if (!x || x == y)
    return y;
  if (getLevel(x) > getLevel(y))
    std::swap(x, y);
  return getLevel(x) <= Level::Int && getLevel(y) > Level::Int
             ? y
             : promoteTypes(x, y);
}

/// Tensors with axes count most, then those without, then Python's numbers.
/// Each group counts only if it is of a higher level than those before it.
static const Dtype *getTorchCommon(Vals operands, const Dtype *usual) {
  const Dtype *groups[3] = {}, *common = nullptr;
  const Dtype *complex = Dtype::find("complex64");
  for (const Val &operand : operands) {
    const Dtype *&group = groups[operand.is<ArrayType>()     ? 0
                                 : operand.is<ElementType>() ? 1
                                                             : 2];
    group = promoteTensors(group, operand.is<RealType>() ? usual
                                  : operand.is<PairType>()
                                      ? promoteTensors(usual, complex)
                                      : getDtype(operand.type));
  }
  for (const Dtype *group : groups)
    if (group && (!common || getLevel(group) > getLevel(common)))
      common = common && getLevel(common) == Level::Float
                   ? promoteTensors(common, complex)
                   : group;
  return common;
}

static Dtypes promoteAsTorch(StringRef op, Vals operands, const Dtype *usual) {
  const Dtype *dtype = getTorchCommon(operands, usual);
  if (op == "/" && getLevel(dtype) <= Level::Int)
    dtype = usual;
  Level level = getLevel(dtype);
  auto isAny = [&](std::initializer_list<StringRef> ops) {
    return llvm::is_contained(ops, op);
  };
  if ((level == Level::Bool && isAny({"-", "**", "//", "%", "<<", ">>"})) ||
      (level >= Level::Float && isAny({"<<", ">>", "&", "|", "^", "~"})) ||
      (level == Level::Complex && isAny({"//", "%"})))
    return {};
  if (op == "abs" && level == Level::Complex)
    return promoteAsNumpy(op, operands);

  Dtypes dtypes(operands.size(), dtype);
  auto isPython = [](const Val &x) { return !x.is<ArrayType, ElementType>(); };
  // A number that scales a 16-bit tensor is not rounded to 16 bits first.
  if (isAny({"*", "/", "//"}) && level == Level::Float && dtype->bytes == 2) {
    if (op == "*" && isPython(operands[0]))
      dtypes[0] = Dtype::find("float32");
    if (!operands[1].is<ArrayType>())
      dtypes[1] = Dtype::find("float32");
  }
  if (op == "**" && level == Level::Int && isPython(operands[1]))
    dtypes[1] = getDefaultDtype(Level::Int);
  dtypes.push_back(isComparison(op) ? getDefaultDtype(Level::Bool) : dtype);
  return dtypes;
}

Dtypes py::promote(Emitter &b, StringRef op, Vals operands, bool isTorch) {
  if (op != "where")
    return isTorch ? promoteAsTorch(op, operands, getTorchDefault(b))
                   : promoteAsNumpy(op, operands);
  Dtypes dtypes = promote(b, "+", operands.drop_front(), isTorch);
  dtypes.insert(dtypes.begin(), getDefaultDtype(Level::Bool));
  return dtypes;
}

bool py::canUpdate(ElementType target, const Dtype *result) {
  if (target.getSource() == Source::Numpy &&
      target.getDtype()->kind == Kind::Unsigned && result->kind == Kind::Signed)
    return false;
  return getLevel(result) <= getLevel(target.getDtype());
}
