//===- Elementwise.cpp - Whole-array arithmetic, as trees -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

Tree::Ptr Tree::of(const Val &value) {
  if (value.pending)
    return value.pending;
  Sizes shape = value.is<ArrayType>() ? View::of(value).shape : Sizes();
  return std::make_shared<Tree>(Tree{getDtype(value.type), shape, value});
}

void Tree::getLeaves(SmallVector<const Tree *> &leaves) const {
  for (const Ptr &operand : operands)
    operand->getLeaves(leaves);
  if (leaf && llvm::none_of(leaves, [&](const Tree *other) {
        return other->leaf.type == leaf.type && other->leaf.parts == leaf.parts;
      }))
    leaves.push_back(this);
}

static bool isTorch(const Val &value) {
  auto array = value.as<ArrayType>();
  auto element = value.as<ElementType>();
  return (array && array.isTensor()) ||
         (element && element.getSource() == Source::Torch);
}

Source py::getSource(Vals operands) {
  return llvm::any_of(operands, isTorch) ? Source::Torch : Source::Numpy;
}

bool py::hasTorchRules(Vals operands) {
  return getSource(operands) == Source::Torch &&
         llvm::all_of(operands, [](const Val &value) {
           return !value.is<ArrayType>() || isTorch(value);
         });
}

Sizes py::broadcast(Emitter &b, ArrayRef<Sizes> shapes) {
  Sizes result;
  for (const Sizes &shape : shapes)
    if (shape.size() > result.size())
      result = shape;
  for (const Sizes &shape : shapes) {
    for (auto [ours, theirs] :
         llvm::zip(llvm::reverse(result), llvm::reverse(shape))) {
      if (ours == theirs)
        continue;
      ours = b.select(b.compare(Int::eq, ours, 1), theirs, ours);
      b.require(b.any(b.compare(Int::eq, theirs, ours),
                      b.compare(Int::eq, theirs, 1)),
                "ValueError", "cannot broadcast a size of {0} to one of {1}",
                {theirs, ours});
    }
  }
  return result;
}

/// Returns None unless NumPy or torch must do the work.
static Val checkOperands(Emitter &b, StringRef op, Vals operands) {
  for (const Val &value : operands) {
    if (value.isNone() && !isComparison(op) && op != "where")
      return b.raise("!TypeError",
                     "unsupported operand type for " + op + ": None");
    if (!value.isNumber() && !value.is<ArrayType>())
      return b.decline("an array and a " + describe(value.type) +
                       " have no native " + op);
    bool isOrder = op == "maximum" || op == "minimum" ||
                   (isComparison(op) && op != "==" && op != "!=");
    if (getLevel(getDtype(value.type)) == Level::Complex &&
        (isOrder || !getLibmName(op).empty()))
      return b.decline("complex numbers have no native " + op);
  }
  return b.none();
}

Val py::applyElementwise(Emitter &b, StringRef op, Vals given, bool isTorch,
                         bool warns) {
  auto operands = llvm::map_to_vector<3>(
      given, [&](const Val &x) { return viewList(b, x); });
  if (Val checked = checkOperands(b, op, operands); !checked)
    return checked;
  Tree tree = {nullptr, {}, {}, op.str(), promote(b, op, operands, isTorch)};
  if (tree.inner.empty())
    return b.raise("!TypeError",
                   "unsupported operand types for " + op + ": " +
                       llvm::join(llvm::map_range(operands,
                                                  [](const Val &value) {
                                                    return describe(value.type);
                                                  }),
                                  " and "));
  tree.dtype = tree.inner.pop_back_val();
  SmallVector<Sizes> shapes;
  SmallVector<Val, 3> numbers;
  for (auto [value, dtype] : llvm::zip_equal(operands, tree.inner)) {
    auto type = ElementType::get(b.getContext(), Source::Numpy, dtype);
    bool wraps = value.is<ElementType>() || isTorch || op == "where";
    if (!value.is<ArrayType>())
      numbers.push_back((wraps ? castElement : convertElement)(b, value, type));
    tree.operands.push_back(
        Tree::of(value.is<ArrayType>() ? value : numbers.back()));
    shapes.push_back(tree.operands.back()->shape);
  }
  // Both refuse to raise ints to a negative Python int.
  tree.isTorch = isTorch && !(op == "**" && operands[1].is<IntType>());
  // A root differs from the power at -inf. Both take one, except for NumPy's
  // scalars and torch's float16.
  if (op == "**" && operands[1].getReal() == 0.5 &&
      getLevel(tree.dtype) == Level::Float &&
      (isTorch ? tree.dtype->name != "float16" : operands[0].is<ArrayType>())) {
    tree.op = "sqrt";
    tree.inner.pop_back();
    tree.operands.pop_back();
  }

  tree.shape = broadcast(b, shapes);
  Source source = getSource(operands);
  if (!tree.shape.empty()) {
    Val array = {
        ArrayType::get(b.getContext(), source, tree.dtype, tree.shape.size())};
    array.pending = std::make_shared<Tree>(std::move(tree));
    // The memory of a list may move before a later op reads it.
    return llvm::any_of(given, std::mem_fn(&Val::is<ListType>))
               ? force(b, array)
               : array;
  }
  Val result =
      evaluate(b, tree, [&](const View &view) { return view.load(b); });
  if (warns && b.checks && numbers.size() == operands.size())
    warnAsNumpy(b, op, numbers);
  return {ElementType::get(b.getContext(), source, tree.dtype), result.parts};
}

/// To torch, a NumPy scalar is a Python number, and a float if it is a bool.
static Val showToTorch(Emitter &b, StringRef op, const Val &value) {
  if (!value.is<ElementType>() || isTorch(value))
    return value;
  bool isFloat =
      value.isNumber(Level::Bool) &&
      !llvm::is_contained<StringRef>({"&", "|", "^", "<<", ">>"}, op);
  return isFloat ? widen(b, value, Level::Float) : getNumber(b, value);
}

Val py::operateElementwise(Emitter &b, StringRef op, Vals operands) {
  const Val &first = operands.front();
  if (!hasTorchRules(operands)) {
    auto run = [&] {
      return applyElementwise(b, op, operands, /*isTorch=*/false,
                              /*warns=*/getSource(operands) == Source::Numpy);
    };
    if (op != "**" || !first.is<ArrayType>() ||
        getLevel(getDtype(first.type)) != Level::Bool ||
        !operands[1].is<IntType>())
      return run();
    // NumPy's square of bools is of int8, and any other power of int64.
    return b.either(
        binaryOnNumbers(b, "==", operands[1], b.knownInt(2)),
        [&] { return copy(b, first, Dtype::find("int8")).getVal(); }, run);
  }
  if (llvm::any_of(operands, std::mem_fn(&Val::is<ListType>)))
    return b.decline("a tensor and a list have no native " + op);
  auto shown = llvm::map_to_vector<2>(
      operands, [&](const Val &value) { return showToTorch(b, op, value); });
  if (op != "/" || !shown[0].isNumber() || shown[0].is<ElementType>())
    return applyElementwise(b, op, shown, /*isTorch=*/true);
  // torch multiplies a number by the reciprocal.
  Val one = {ElementType::get(b.getContext(), Source::Torch,
                              getDefaultDtype(Level::Bool)),
             {b.flag(true)}};
  Val inverse = applyElementwise(b, "/", {one, shown[1]}, /*isTorch=*/true);
  return applyElementwise(b, "*", {inverse, shown[0]}, /*isTorch=*/true);
}
