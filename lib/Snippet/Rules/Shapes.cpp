//===- Shapes.cpp - Reshaping and transposing arrays ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static constexpr size_t kMostAxes = 32;

Val py::reverseAxes(Emitter &b, const Val &array) {
  int rank = int(array.as<ArrayType>().getRank());
  return View::of(array)
      .withAxes(b, llvm::to_vector(llvm::reverse(llvm::seq(rank))))
      .getVal();
}

/// Views contiguous memory with other sizes.
static Val layOut(Emitter &b, View view, ValueRange shape) {
  view.type = view.type.withAxes(shape.size(), /*dense=*/true);
  view.shape = shape;
  view.strides.clear();
  for (size_t axis : llvm::seq(shape.size()))
    view.strides.push_back(b.mul(b.product(shape.drop_front(axis + 1)),
                                 view.type.getDtype()->bytes));
  return view.getVal();
}

/// Gives a view where there is one, as NumPy and torch do, and else a copy.
static Val reshape(Emitter &b, const Val &array, ValueRange wanted) {
  if (wanted.size() > kMostAxes)
    return b.decline("the array has too many axes");
  View view = View::of(array);
  int64_t rank = int64_t(wanted.size());
  Sizes words(wanted);
  words.append(rank, b.integer(0));
  Value to = b.spill(words);
  Value outcome = b.call("etymon_reshape",
                         {b.spill(ArrayRef(array.parts).drop_front(2)),
                          b.integer(view.type.getRank()), to, b.integer(rank)},
                         b.i64);
  b.require(b.compare(Int::sge, outcome, 0),
            view.type.isTensor() ? "RuntimeError" : "ValueError",
            "cannot give this shape to an array of size {0}",
            b.product(view.shape));
  for (auto [index, word] : llvm::enumerate(words))
    word = b.load(b.i64, b.offset(to, int64_t(index)));
  ValueRange shape = ValueRange(words).take_front(rank);
  if (view.type.getRank() <= 1 && view.type.getDense())
    return layOut(b, view, shape);

  View same = {view.type.withAxes(rank, /*dense=*/false), view.owner, view.data,
               Sizes(shape), Sizes(ValueRange(words).drop_front(rank))};
  return b.either(
      b.boolean(b.compare(Int::ne, outcome, 0)), [&] { return same.getVal(); },
      [&] {
        Val copied = layOut(b, copy(b, array), shape);
        return Val{copied.as<ArrayType>().withAxes(rank, false), copied.parts};
      });
}

static Val flatten(Emitter &b, const View &view) {
  return layOut(b, view, b.product(view.shape));
}

/// The method takes its sizes or axes one by one, or together.
static Val gatherRest(Emitter &b, Vals x) {
  return x.size() == 2 ? x[1] : b.pack(x.drop_front());
}

static Val permute(Emitter &b, const Val &array, const Val &order) {
  if (order.isNone())
    return reverseAxes(b, array);
  int rank = int(array.as<ArrayType>().getRank());
  SmallVector<int> axes;
  if (Val read = readAxes(b, order, rank, axes); !read)
    return read;
  if (int(axes.size()) != rank)
    return b.raise("!ValueError", "the axes do not match the array");
  return View::of(array).withAxes(b, axes).getVal();
}

static Val swapAxes(Emitter &b, Vals x) {
  int rank = int(x[0].as<ArrayType>().getRank());
  SmallVector<int> first, second;
  if (x.size() != 3 || !x[1].is<IntType>() || !x[2].is<IntType>())
    return b.decline("the axes are no literals");
  if (Val read = readAxes(b, x[1], rank, first); !read)
    return read;
  if (Val read = readAxes(b, x[2], rank, second); !read)
    return read;
  auto axes = llvm::to_vector(llvm::seq(rank));
  std::swap(axes[first[0]], axes[second[0]]);
  return View::of(x[0]).withAxes(b, axes).getVal();
}

void py::addReshaping(Builtins &functions, bool areMethods) {
  auto add = [&](StringRef name, const char *signature,
                 Val (*rule)(Emitter &, Vals)) {
    functions[name] = {signature, [=](Emitter &b, Vals x) {
                         // NumPy's functions call the methods of a tensor with
                         // other arguments.
                         if (!x[0].isArray() ||
                             (!areMethods && getSource(x[0]) == Source::Torch))
                           return b.decline(name + "() of a " +
                                            describe(x[0].type) +
                                            " has no native form");
                         return rule(b, x);
                       }};
  };
  add("reshape", areMethods ? "_ _ *" : "_ shape", [](Emitter &b, Vals x) {
    return withSizes(b, gatherRest(b, x),
                     [&](ValueRange sizes) { return reshape(b, x[0], sizes); });
  });
  add("transpose", areMethods ? "_ _? *" : "_ axes?", [](Emitter &b, Vals x) {
    return getSource(x[0]) == Source::Torch
               ? swapAxes(b, x)
               : permute(b, x[0], gatherRest(b, x));
  });
  add("swapaxes", "_ _ _", swapAxes);
  add("ravel", "_", [](Emitter &b, Vals x) {
    return flatten(b, makeContiguous(b, View::of(x[0])));
  });
  if (!areMethods)
    return;
  add("permute", "_ _ *",
      [](Emitter &b, Vals x) { return permute(b, x[0], gatherRest(b, x)); });
  add("flatten", "_", [](Emitter &b, Vals x) {
    return getSource(x[0]) == Source::Torch ? reshape(b, x[0], b.integer(-1))
                                            : flatten(b, copy(b, x[0]));
  });
}
