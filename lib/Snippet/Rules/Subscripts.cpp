//===- Subscripts.cpp - Subscripts and attributes -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

SmallVector<Val, 4> py::getIndices(const Val &index) {
  return index.isRecord() ? index.unpack() : SmallVector<Val, 4>{index};
}

Val py::cut(Emitter &b, const Val &slice, Value size) {
  SmallVector<Val, 4> bounds = slice.unpack();
  for (Val &bound : bounds) {
    if (bound.isNone())
      continue;
    if (!bound.isNumber(Level::Int))
      return b.reject(bound, "a slice takes ints, not " + describe(bound.type));
    bound = widen(b, bound, Level::Int);
  }
  Value step = b.integer(1);
  if (!bounds[2].isNone()) {
    step = b.max(bounds[2].get(), -INT64_MAX);
    b.require(b.compare(Int::ne, step, 0), "ValueError",
              "slice step cannot be zero");
  }
  Value rises = b.compare(Int::sgt, step, 0);
  Value least = b.select(rises, 0, -1), most = b.add(size, least);
  auto place = [&](const Val &bound, Value ifRising, Value ifFalling) {
    if (bound.isNone())
      return b.select(rises, ifRising, ifFalling);
    Value x = bound.get();
    return b.select(b.compare(Int::slt, x, 0), b.max(b.add(x, size), least),
                    b.min(x, most));
  };
  Val first = b.whole(place(bounds[0], least, most));
  Val end = b.whole(place(bounds[1], most, least));
  Value count = countItems(b, b.pack({first, end, b.whole(step)}, "range"));
  return b.pack(
      {b.whole(b.select(b.compare(Int::ne, count, 0), first.get(), 0)),
       b.whole(count),
       b.whole(b.select(b.compare(Int::sgt, count, 1), step, 1))});
}

Val py::pick(Emitter &b, Vals items, Value position) {
  if (items.empty())
    return b.halt();
  return b.choose(
      items.size(),
      [&](size_t index) {
        return b.compare(Int::eq, position, int64_t(index));
      },
      [&](size_t index) { return items[index]; });
}

static Val sliceTuple(Emitter &b, Vals items, const Val &slice) {
  SmallVector<Val, 4> bounds = slice.unpack(), kept;
  int64_t size = int64_t(items.size()), step = bounds[2].getInt().value_or(1);
  if (!step || step == INT64_MIN || llvm::any_of(bounds, [](const Val &bound) {
        return !bound.isNone() && !bound.getInt();
      }))
    return b.decline("only literals slice a tuple natively");
  int64_t least = step > 0 ? 0 : -1, most = size + least;
  auto place = [&](const Val &bound, int64_t usual) {
    int64_t x = bound.getInt().value_or(0);
    return bound.isNone() ? usual
           : x < 0        ? std::max(x + size, least)
                          : std::min(x, most);
  };
  int64_t end = place(bounds[1], step > 0 ? most : least);
  for (int64_t index = place(bounds[0], step > 0 ? least : most);
       step > 0 ? index < end : index > end;
       index += std::clamp(step, -size - 1, size + 1))
    kept.push_back(items[index]);
  return b.pack(kept);
}

static Val getTupleItem(Emitter &b, const Val &tuple, const Val &index) {
  SmallVector<Val, 4> items = tuple.unpack();
  auto size = int64_t(items.size());
  if (index.isRecord("slice"))
    return sliceTuple(b, items, index);
  if (!index.isNumber(Level::Int))
    return b.reject(index, "an index must be an int or a slice, not " +
                               describe(index.type));
  if (std::optional<int64_t> known = index.getInt();
      known && *known >= -size && *known < size)
    return items[(*known + size) % size];
  llvm::SaveAndRestore unchecked(b.checks, false);
  Value position = getPosition(b, index, b.integer(size));
  b.require(b.compare(Int::ult, position, size), "IndexError",
            "tuple index out of range");
  return pick(b, items, position);
}

/// Whether `index` is a mask, or has positions.
static bool picksParts(const Val &whole, const Val &index) {
  return whole.isArray() && (index.isArray() || index.is<ListType>());
}

/// A tuple that was passed in has as many indices as it is long.
static Val withIndices(Emitter &b, const Val &whole, const Val &index,
                       function_ref<Val(const View &)> rule) {
  if (index.isRecord() && whole.as<ArrayType>().isSequence())
    return b.decline("a tuple is no index of a sequence");
  return b.dispatch(getIndices(index), [&](Vals indices) {
    Val part = selectView(b, View::of(whole), indices);
    return part ? rule(View::of(part)) : part;
  });
}

Val py::getItem(Emitter &b, const Val &whole, const Val &index) {
  if (picksParts(whole, index))
    return gather(b, View::of(whole), index);
  if (whole.is<ArrayType>())
    return withIndices(b, whole, index, [&](const View &part) {
      if (part.type.getSource() != Source::Buffer ||
          llvm::none_of(getIndices(index),
                        [](const Val &each) { return each.isRecord("slice"); }))
        return readView(b, part);
      return Val{ArrayType::get(b.getContext(), Source::Buffer,
                                part.type.getDtype(), part.type.getRank()),
                 copy(b, part.getVal()).getVal().parts};
    });
  if (whole.is<ListType>())
    return getListItem(b, whole, index);
  if (whole.isRecord())
    return getTupleItem(b, whole, index);
  if (whole.is<ElementType>())
    return b.decline("indexing a scalar has no native form");
  return b.reject(whole, describe(whole.type) + " cannot be indexed");
}

Val py::setItem(Emitter &b, const Val &whole, const Val &index,
                const Val &value) {
  if (picksParts(whole, index))
    return scatter(b, View::of(whole), index, value);
  if (!whole.is<ArrayType>())
    return b.reject(whole, "the items of " + describe(whole.type) +
                               " cannot be assigned");
  return withIndices(b, whole, index, [&](const View &part) {
    auto assign = [&] { return assignArray(b, part, value); };
    if (!b.op->hasAttr("updated") || value.type != part.type || value.pending ||
        !part.type.hasArithmetic())
      return assign();
    // `a[1:] += 1` has changed the view in place.
    return b.either(
        b.boolean(b.compare(Int::eq, b.toWord(part.data),
                            b.toWord(View::of(value).data))),
        [&] { return b.none(); }, assign);
  });
}

static Val getHalf(Emitter &b, const Val &number, bool isImaginary) {
  auto element = number.as<ElementType>();
  if (number.parts.size() == 2)
    return {element ? Type(ElementType::get(
                          b.getContext(), element.getSource(),
                          Dtype::find(Dtype::Kind::Float,
                                      element.getDtype()->bytes / 2)))
                    : b.getType<RealType>(),
            {number.parts[isImaginary]}};
  Val real = element ? number : unaryOnNumber(b, "+", number);
  return isImaginary ? b.blank(real.type) : real;
}

Val py::getAttribute(Emitter &b, const Val &value, StringRef name) {
  if (auto known = value.as<KnownType>();
      known && !known.getPath().contains('.'))
    return getKnown(b, (known.getPath() + "." + name).str());
  if (value.isNumber() && (name == "real" || name == "imag"))
    return getHalf(b, value, name == "imag");
  auto type = value.as<ArrayType>();
  bool hasAxes = type && !type.isSequence();
  if (name == "dtype" && (hasAxes || value.is<ElementType>()))
    return b.known(
        (getSource(value) == Source::Torch ? "torch_dtype." : "dtype.") +
        getDtype(value.type)->name);
  if (hasAxes && name == "shape") {
    SmallVector<Val, 4> sizes;
    for (Value size : View::of(value).shape)
      sizes.push_back(b.whole(size));
    return b.pack(sizes);
  }
  if (hasAxes && name == "ndim")
    return b.knownInt(type.getRank());
  if (hasAxes && name == "size" && type.getSource() == Source::Numpy)
    return b.whole(b.product(View::of(value).shape));
  if (hasAxes && name == "T")
    return reverseAxes(b, value);
  if (value.isNone() && !name.starts_with("__"))
    return b.raise("AttributeError",
                   "'NoneType' object has no attribute '" + name + "'");
  return b.decline("'" + name + "' of " + describe(value.type) +
                   " has no native form");
}
