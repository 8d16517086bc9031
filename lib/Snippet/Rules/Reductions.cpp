//===- Reductions.cpp - Reductions of arrays ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

Val py::readAxes(Emitter &b, const Val &axis, int rank,
                 SmallVector<int> &axes) {
  if (axis.isNone()) {
    llvm::append_range(axes, llvm::seq(rank));
    return b.none();
  }
  for (const Val &each : getIndices(axis)) {
    std::optional<int64_t> number = each.getInt();
    if (!number || !each.is<IntType>())
      return b.decline("the axis is no literal");
    if (*number < -rank || *number >= rank)
      return b.raise("!ValueError", "axis " + Twine(*number) +
                                        " is out of range for " + Twine(rank) +
                                        " axes");
    int position = int(*number + rank) % rank;
    if (llvm::is_contained(axes, position))
      return b.raise("!ValueError", "an axis is repeated");
    axes.push_back(position);
  }
  return b.none();
}

static Val getIdentity(Emitter &b, StringRef op, const Dtype *dtype) {
  if (op != "maximum" && op != "minimum")
    return b.knownBool(op == "*" || op == "&");
  if (getLevel(dtype) == Level::Float)
    return b.knownReal(op == "maximum" ? -HUGE_VAL : HUGE_VAL);
  int64_t least = dtype->kind == Dtype::Kind::Signed
                      ? llvm::minIntN(8 * int64_t(dtype->bytes))
                      : 0;
  return b.knownInt(op == "maximum" ? least : ~least);
}

namespace {
/// The two sets of loops of a reduction.
struct Nest {
  Nest(const Tree &tree, ArrayRef<int> axes) : axes(axes) {
    for (auto [axis, size] : llvm::enumerate(tree.shape))
      (llvm::is_contained(axes, int(axis)) ? reduced : kept).push_back(size);
  }

  /// Puts the positions of both in the order of the array's axes.
  Sizes merge(ValueRange outer, ValueRange inner) const {
    Sizes positions(outer);
    for (auto [axis, position] : llvm::zip_equal(axes, inner))
      positions.insert(positions.begin() + axis, position);
    return positions;
  }

  ArrayRef<int> axes;
  Sizes kept, reduced;
};
} // namespace

static View makeAccumulator(Emitter &b, Source source, const Dtype *dtype) {
  return {ArrayType::get(b.getContext(), source, dtype, 0),
          {},
          b.slot(b.f64, 2),
          {},
          {}};
}

View py::foldAxes(Emitter &b, StringRef op, const Tree &tree,
                  ArrayRef<int> axes, Source source, const Dtype *dtype) {
  Nest nest(tree, axes);
  View result = allocate(b, source, dtype, nest.kept);
  // Floats add up in 64 bits. Their product must overflow where NumPy's does.
  Level level = getLevel(dtype);
  View total = makeAccumulator(
      b, source,
      op == "+" && level != Level::Int             ? getDefaultDtype(level)
      : level == Level::Float && dtype->bytes == 2 ? Dtype::find("float32")
                                                   : dtype);
  auto combine = [&](const Val &sum, const Val &element) {
    // NumPy does not add in order either.
    if (op == "+" && level == Level::Float)
      return b.floating(b.make<arith::AddFOp>(sum.get(), element.get(),
                                              arith::FastMathFlags::reassoc));
    return computeElement(b, op, /*isTorch=*/false, {sum, element});
  };
  auto write = [&](ElementAt getElement) {
    llvm::SaveAndRestore unchecked(b.checks, false);
    b.loops(nest.kept, [&](ValueRange outer) {
      total.store(b, {}, getIdentity(b, op, dtype));
      b.loops(nest.reduced, [&](ValueRange inner) {
        Val element = castElement(b, getElement(nest.merge(outer, inner)),
                                  total.type.getElement());
        total.store(b, {}, combine(total.load(b), element));
      });
      result.store(b, outer, total.load(b));
    });
  };
  runReduction(b, op, tree, axes, result,
               [&] { sweep(b, tree, tree.shape, write); });
  return result;
}

/// The flat position of the first greatest or least element, or of the first
/// NaN.
static View findExtreme(Emitter &b, StringRef op, const Tree &tree,
                        ArrayRef<int> axes, Source source, const Dtype *dtype) {
  Nest nest(tree, axes);
  View result = allocate(b, source, getDefaultDtype(Level::Int), nest.kept,
                         /*isZeroed=*/true);
  View best = makeAccumulator(b, source, dtype);
  sweep(b, tree, tree.shape, [&](ElementAt getElement) {
    llvm::SaveAndRestore unchecked(b.checks, false);
    b.loops(nest.kept, [&](ValueRange outer) {
      best.store(b, {}, getIdentity(b, op, dtype));
      b.loops(nest.reduced, [&](ValueRange inner) {
        Val old = best.load(b);
        Val next = castElement(b, getElement(nest.merge(outer, inner)),
                               best.type.getElement());
        Value stays = b.any(
            computeElement(b, op == "maximum" ? "<=" : ">=", false, {next, old})
                .get(),
            computeElement(b, "!=", false, {old, old}).get());
        Value flat = b.integer(0);
        for (auto [position, size] : llvm::zip_equal(inner, nest.reduced))
          flat = b.add(b.mul(flat, size), position);
        best.store(b, {}, select(b, b.boolean(stays), old, next));
        result.store(
            b, outer,
            b.whole(b.select(stays, result.load(b, outer).get(), flat)));
      });
    });
  });
  return result;
}

static Val getSpread(Emitter &b, StringRef name, const Val &array,
                     const Val &axis, bool keepsAxes) {
  Val mean = reduce(b, "mean", array, axis, /*keepsAxes=*/true);
  if (!mean)
    return mean;
  Val distance =
      applyElementwise(b, "abs", applyElementwise(b, "-", {array, mean}));
  Val variance =
      reduce(b, "mean", applyElementwise(b, "*", {distance, distance}), axis,
             keepsAxes);
  return name == "std" ? applyElementwise(b, "sqrt", variance) : variance;
}

static const Dtype *getResultDtype(Emitter &b, StringRef name, StringRef op,
                                   const Dtype *dtype, bool isTorch) {
  if (op == "|" || op == "&")
    return getDefaultDtype(Level::Bool);
  if (getLevel(dtype) > Level::Int || (op != "+" && op != "*"))
    return dtype;
  if (name == "mean")
    return isTorch ? getTorchDefault(b) : getDefaultDtype(Level::Float);
  return Dtype::find(
      !isTorch && dtype->kind == Dtype::Kind::Unsigned ? "uint64" : "int64");
}

Val py::reduce(Emitter &b, StringRef name, const Val &given, const Val &axis,
               bool keepsAxes) {
  Val array = viewList(b, given);
  auto type = array.as<ArrayType>();
  bool isSpread = name == "std" || name == "var";
  // With an axis, torch's `max` and `min` also give the positions.
  if (!type || (isSpread && (type.isTensor() || !type.getRank())) ||
      ((name == "max" || name == "min") && type.isTensor() && !axis.isNone()) ||
      (getLevel(type.getDtype()) == Level::Complex &&
       (name.ends_with("max") || name.ends_with("min"))))
    return b.decline("this " + name + "() of a " + describe(given.type) +
                     " has no native form");
  if (isSpread)
    return getSpread(b, name, force(b, array), axis, keepsAxes);
  SmallVector<int> axes;
  if (Val read = readAxes(b, axis, int(type.getRank()), axes); !read)
    return read;
  llvm::sort(axes);
  StringRef op = StringSwitch<StringRef>(name)
                     .Cases({"sum", "mean"}, "+")
                     .Case("prod", "*")
                     .Case("any", "|")
                     .Case("all", "&")
                     .EndsWith("max", "maximum")
                     .Default("minimum");
  Tree::Ptr tree = Tree::of(array);
  Source source = getSource(array);
  const Dtype *dtype =
      getResultDtype(b, name, op, tree->dtype, type.isTensor());
  Value count = b.product(Nest(*tree, axes).reduced);
  if (op.size() > 1)
    b.require(b.compare(Int::ne, count, 0), "ValueError",
              "an empty array has no " + op);

  // The sum behind a mean may be too large for 16 bits.
  View result = (name.starts_with("arg") ? findExtreme : foldAxes)(
      b, op, *tree, axes, source,
      name == "mean" && dtype->bytes == 2 ? Dtype::find("float32") : dtype);
  if (keepsAxes) {
    auto order = llvm::to_vector(llvm::seq(int(result.shape.size())));
    for (int each : axes)
      order.insert(order.begin() + each, View::kNewAxis);
    result = result.withAxes(b, order);
  }
  Val reduced = result.getVal();
  if (name == "mean")
    reduced = applyElementwise(b, "/", {reduced, b.whole(count)});
  else if ((op == "|" || op == "&") && type.isTensor() &&
           tree->dtype->name == "uint8")
    dtype = tree->dtype;
  else
    return readView(b, result);
  if (reduced.isNumber())
    return castElement(b, reduced,
                       ElementType::get(b.getContext(), source, dtype));
  return readView(b, copy(b, reduced, dtype));
}
