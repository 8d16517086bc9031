//===- Sweeps.cpp - The loops that compute a tree -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

Val py::evaluate(Emitter &b, const Tree &tree,
                 function_ref<Val(const View &)> load) {
  if (tree.leaf)
    return tree.leaf.is<ArrayType>() ? load(View::of(tree.leaf)) : tree.leaf;
  llvm::SaveAndRestore unchecked(b.checks, false);
  auto cast = [&](const Val &value, const Dtype *dtype) {
    return castElement(b, value,
                       ElementType::get(b.getContext(), Source::Numpy, dtype));
  };
  SmallVector<Val, 3> values;
  for (auto [operand, dtype] : llvm::zip_equal(tree.operands, tree.inner))
    values.push_back(cast(evaluate(b, *operand, load), dtype));
  if (tree.op == "where")
    return select(b, values[0], values[1], values[2]);
  return cast(computeElement(b, tree.op, tree.isTorch, values), tree.dtype);
}

/// The loops are written once more for the usual case, that no last axis is
/// stretched, in which LLVM can vectorise them.
void py::sweep(Emitter &b, const Tree &tree, ValueRange shape,
               function_ref<void(ElementAt)> write) {
  SmallVector<const Tree *> leaves;
  tree.getLeaves(leaves);
  SmallVector<View, 2> views;
  Value isUsual;
  for (const Tree *each : leaves) {
    if (!each->leaf.is<ArrayType>())
      continue;
    const View &view = views.emplace_back(View::of(each->leaf));
    if (view.shape.empty() || !view.type.getDense() ||
        view.shape.back() == shape.back())
      continue;
    Value fits = b.compare(Int::eq, view.shape.back(), shape.back());
    isUsual = isUsual ? b.both(isUsual, fits) : fits;
  }
  auto emit = [&](bool keepsLast) {
    SmallVector<View, 2> stretched;
    for (const View &view : views)
      stretched.push_back(view.stretch(b, keepsLast));
    write([&](ValueRange positions) {
      return evaluate(b, tree, [&](const View &view) {
        return stretched[llvm::find(views, view) - views.begin()].load(
            b, positions);
      });
    });
    return b.none();
  };
  b.either(
      isUsual ? b.boolean(isUsual) : b.knownBool(true),
      [&] { return emit(true); }, [&] { return emit(false); });
}

void py::fill(Emitter &b, const View &target, const Tree &tree) {
  sweep(b, tree, target.shape, [&](ElementAt getElement) {
    b.loops(target.shape, [&](ValueRange positions) {
      target.store(b, positions, getElement(positions));
    });
  });
}

View py::copy(Emitter &b, const Val &value, const Dtype *dtype) {
  Tree::Ptr tree = Tree::of(value);
  View result =
      allocate(b, getSource(value), dtype ? dtype : tree->dtype, tree->shape);
  runTree(b, *tree, result, [&] { fill(b, result, *tree); });
  return result;
}

Val py::force(Emitter &b, const Val &value) {
  return value.pending ? copy(b, value).getVal() : value;
}

View py::makeContiguous(Emitter &b, const View &view) {
  if (view.type.getSwapped())
    return copy(b, view.getVal());
  return View::of(b.either(
      b.boolean(view.isContiguous(b)), [&] { return view.getVal(); },
      [&] { return Val{view.type, copy(b, view.getVal()).getVal().parts}; }));
}

/// Copies `value`, which may overlap the target, and checks all that may fail.
static View prepareSource(Emitter &b, const View &target, const Val &value,
                          bool mayStretch) {
  View source = copy(b, value);
  for (auto [size, whole] :
       llvm::zip(llvm::reverse(source.shape), llvm::reverse(target.shape))) {
    Value fits = b.compare(Int::eq, size, whole);
    b.require(mayStretch ? b.any(fits, b.compare(Int::eq, size, 1)) : fits,
              "ValueError",
              Twine(mayStretch ? "cannot broadcast" : "cannot assign") +
                  " a size of {0} to one of {1}",
              {size, whole});
  }
  if (target.type.isTensor())
    for (auto [size, stride] : llvm::zip_equal(target.shape, target.strides))
      b.require(
          b.any(b.compare(Int::sle, size, 1), b.compare(Int::ne, stride, 0)),
          "RuntimeError", "the tensor's elements share their memory");
  // The numbers of a sequence are stored one by one, and each must fit.
  if (getLevel(target.type.getDtype()) == Level::Int && !value.isArray())
    b.loops(source.shape, [&](ValueRange positions) {
      convertElement(b, getNumber(b, source.load(b, positions)),
                     target.type.getElement());
    });
  return source;
}

Val py::assignArray(Emitter &b, const View &target, const Val &given,
                    bool mayStretch) {
  ArrayType type = target.type;
  if (Val writable = requireWritable(b, type); !writable)
    return writable;
  Val value = viewList(b, given);
  if (!value.isNumber() && !value.is<ArrayType>())
    return b.decline("storing a " + describe(value.type) +
                     " in an array has no native form");
  Level level = getLevel(getDtype(value.type));
  // Python's buffers neither broadcast nor round.
  if (!canCast(value.type, type.getDtype()) ||
      (type.isBuffer() && level == Level::Float &&
       getLevel(type.getDtype()) == Level::Int))
    return b.raise("!TypeError", "cannot store " + describe(value.type) +
                                     " in a " + describe(type));
  if (value.is<ArrayType>() && !value.as<ArrayType>().getRank())
    value = castElement(b, View::of(value).load(b), type.getElement());
  if (type.isBuffer()) {
    value = getNumber(b, value);
    mayStretch = false;
  }
  unsigned rank = value.is<ArrayType>() ? value.as<ArrayType>().getRank() : 0;
  if (rank > type.getRank() || (rank < type.getRank() && !mayStretch))
    return b.decline("assigning a " + describe(value.type) + " to a " +
                     describe(type) + " has no native form");
  Tree::Ptr tree =
      Tree::of(rank ? prepareSource(b, target, value, mayStretch).getVal()
                    : convertElement(b, value, type.getElement()));
  markWritten(b, target);
  fill(b, target, *tree);
  return b.none();
}
