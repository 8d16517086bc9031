//===- Masks.cpp - Indexing by an array of bools or of ints ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

namespace {
/// The parts of an array that an index picks.
class Selection {
public:
  /// Returns None once it has checked the index, and counted the parts.
  Val start(Emitter &b, const View &array, const Val &given, bool isForWriting);
  /// Gives `visit` each part with its number.
  void forEach(Emitter &b, function_ref<void(Value, const View &)> visit) const;

  /// The number of parts, and then the sizes of each.
  Sizes shape;

private:
  View whole, index;
  bool isMask = false;
};
} // namespace

Val Selection::start(Emitter &b, const View &array, const Val &given,
                     bool isForWriting) {
  Val picker = viewList(b, given, b.getType<IntType>());
  auto type = picker.as<ArrayType>();
  isMask = type && getLevel(type.getDtype()) == Level::Bool;
  // To torch, a uint8 is a mask.
  bool isPositions = type && type.getRank() == 1 &&
                     getLevel(type.getDtype()) == Level::Int &&
                     !(array.type.isTensor() && type.getDtype()->bytes < 4);
  if (!(isMask || isPositions) || !type.getRank() ||
      type.getRank() > array.type.getRank())
    return b.decline("an index of type " + describe(given.type) +
                     " has no native form here");
  whole = array;
  // The index may be in the memory that is written.
  index = isForWriting || picker.pending ? copy(b, picker) : View::of(picker);
  shape = Sizes(ArrayRef(whole.shape).drop_front(type.getRank() - 1));
  shape[0] = index.shape[0];
  if (!isMask) {
    if (isForWriting)
      forEach(b, [](Value, const View &) {});
    return b.none();
  }
  for (auto [ours, theirs] : llvm::zip(index.shape, whole.shape))
    b.require(b.compare(Int::eq, ours, theirs), "IndexError",
              "the mask has a size of {0} where the array has {1}",
              {ours, theirs});
  shape[0] = reduce(b, "sum", index.getVal(), b.none(), false).get();
  return b.none();
}

void Selection::forEach(Emitter &b,
                        function_ref<void(Value, const View &)> visit) const {
  if (!isMask)
    return b.loop(shape[0], [&](Value number) {
      visit(number, whole.getPart(b, getPosition(b, index.load(b, number),
                                                 whole.shape[0])));
    });
  Value counter = b.slot(b.i64);
  b.store(0, counter);
  b.loops(index.shape, [&](ValueRange positions) {
    Value number = b.load(b.i64, counter);
    // Another thread may have changed the mask since it was counted.
    b.when(b.both(index.load(b, positions).get(),
                  b.compare(Int::slt, number, shape[0])),
           [&] {
             visit(number, whole.getPart(b, positions));
             b.store(b.increment(number), counter);
           });
  });
}

Val py::gather(Emitter &b, const View &view, const Val &index) {
  Selection selection;
  if (Val started = selection.start(b, view, index, false); !started)
    return started;
  View result =
      allocate(b, view.type.getSource(), view.type.getDtype(), selection.shape);
  selection.forEach(b, [&](Value number, const View &part) {
    fill(b, result.getPart(b, number), *Tree::of(part.getVal()));
  });
  return result.getVal();
}

Val py::scatter(Emitter &b, const View &view, const Val &index,
                const Val &value) {
  if (Val writable = requireWritable(b, view.type); !writable)
    return writable;
  Selection selection;
  if (Val started = selection.start(b, view, index, true); !started)
    return started;
  // The value is checked and converted as for any array of that shape.
  View source = allocate(b, view.type.getSource(), view.type.getDtype(),
                         value.isNumber() ? Sizes() : selection.shape);
  if (Val assigned = assignArray(b, source, value); !assigned)
    return assigned;
  markWritten(b, view);
  selection.forEach(b, [&](Value number, const View &part) {
    View from = value.isNumber() ? source : source.getPart(b, number);
    fill(b, part, *Tree::of(from.getVal()));
  });
  return b.none();
}
