//===- Views.cpp - Arrays in memory: elements, views and allocation -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

/// NumPy has no more.
static constexpr int kMostAxes = 32;

View View::of(const Val &value) {
  auto type = value.as<ArrayType>();
  ArrayRef<Value> axes = ArrayRef(value.parts).drop_front(2);
  return {type, value.parts[0], value.parts[1],
          Sizes(axes.take_front(type.getRank())),
          Sizes(axes.drop_front(type.getRank()))};
}

Val View::getVal() const {
  Val value = {type, {owner, data}};
  llvm::append_range(value.parts, llvm::concat<const Value>(shape, strides));
  return value;
}

bool View::operator==(const View &other) const {
  return type == other.type && getVal().parts == other.getVal().parts;
}

View View::withAxes(Emitter &b, ArrayRef<int> axes) const {
  bool keepsLast = !axes.empty() && axes.back() != kNewAxis &&
                   axes.back() + 1 == int(shape.size());
  View view = {type.withAxes(axes.size(), type.getDense() && keepsLast),
               owner,
               data,
               {},
               {}};
  for (int axis : axes) {
    view.shape.push_back(axis == kNewAxis ? b.integer(1) : shape[axis]);
    view.strides.push_back(axis == kNewAxis ? b.integer(0) : strides[axis]);
  }
  return view;
}

View View::getPart(Emitter &b, ValueRange positions) const {
  View part = withAxes(
      b, llvm::to_vector(llvm::seq(int(positions.size()), int(shape.size()))));
  part.data = locate(b, positions);
  return part;
}

Value View::locate(Emitter &b, ValueRange positions) const {
  Value address = data;
  Type byte = b.getI8Type();
  for (auto [axis, position] : llvm::enumerate(positions))
    address =
        axis + 1 == shape.size() && type.getDense()
            ? b.offset(address, position,
                       LLVM::LLVMArrayType::get(byte, type.getDtype()->bytes))
            : b.offset(address, b.mul(position, strides[axis]), byte);
  return address;
}

/// Goes between the order of bytes in an array and that of the processor.
static Value order(Emitter &b, ArrayType type, Value stored) {
  if (!type.getSwapped())
    return stored;
  Type bits = b.getIntegerType(stored.getType().getIntOrFloatBitWidth());
  return b.cast<arith::BitcastOp>(
      b.make<LLVM::ByteSwapOp>(b.cast<arith::BitcastOp>(stored, bits)),
      stored.getType());
}

Val View::load(Emitter &b, ValueRange positions) const {
  Value address = locate(b, positions.take_back(shape.size()));
  Type stored = getStoredType(b.getContext(), type.getDtype());
  Val element = {type.getElement()};
  for (auto [half, part] : llvm::enumerate(getParts(element.type))) {
    Value bits = order(b, type,
                       b.load(stored, b.offset(address, int64_t(half), stored),
                              Memory::Element));
    element.parts.push_back(
        part == stored ? bits : b.compare(Int::ne, bits, b.zero(stored)));
  }
  return element;
}

void View::store(Emitter &b, ValueRange positions, const Val &value) const {
  Value address = locate(b, positions.take_back(shape.size()));
  Type stored = getStoredType(b.getContext(), type.getDtype());
  Val element = castElement(b, value, type.getElement());
  for (auto [half, part] : llvm::enumerate(element.parts))
    b.store(order(b, type, b.cast<arith::ExtUIOp>(part, stored)),
            b.offset(address, int64_t(half), stored), Memory::Element);
}

Value View::isContiguous(Emitter &b) const {
  int64_t bytes = type.getDtype()->bytes;
  Value excess =
      b.arith<arith::RemUIOp>(b.toWord(data), std::min<int64_t>(bytes, 8));
  Value holds =
      b.both(b.flag(!type.getSwapped()), b.compare(Int::eq, excess, 0));
  Value expected = b.integer(bytes);
  for (auto [size, stride] : llvm::reverse(llvm::zip_equal(shape, strides))) {
    holds = b.both(holds, b.any(b.compare(Int::sle, size, 1),
                                b.compare(Int::eq, stride, expected)));
    expected = b.mul(expected, size);
  }
  return holds;
}

View View::stretch(Emitter &b, bool keepsLast) const {
  View view = *this;
  view.type = type.withAxes(shape.size(), type.getDense() && keepsLast);
  for (auto [size, stride] : llvm::zip_equal(shape, view.strides))
    stride = b.select(b.compare(Int::eq, size, 1), 0, stride);
  return view;
}

View py::allocate(Emitter &b, Source source, const Dtype *dtype,
                  ValueRange shape, bool isZeroed) {
  Sizes strides(shape.size());
  Value bytes = b.integer(dtype->bytes);
  int64_t site = b.getSite("MemoryError", "the array is too large");
  for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
    strides[axis] = bytes;
    bytes = b.makeFailing<snippet::MulOp>(site, TypeRange(b.i64),
                                          ValueRange{bytes, shape[axis]});
  }
  Value data = b.failOnZero(
      b.call(runtime::kAllocate, {bytes, b.integer(isZeroed)}, b.pointer));
  View view = {ArrayType::get(b.getContext(), source, dtype, shape.size()),
               b.toWord(data), data, Sizes(shape), strides};
  b.adopt(view.getVal());
  return view;
}

Val py::requireWritable(Emitter &b, ArrayType type) {
  if (type.isSequence())
    return b.raise("!TypeError", "tuples and bytes are read-only");
  if (!type.getWritable())
    return b.raise("!ValueError",
                   "cannot write to the " + describe(type) + ", which " +
                       (type.isTensor() ? "requires grad" : "is read-only"));
  b.effects.writes = true;
  return b.none();
}

void py::markWritten(Emitter &b, const View &view) {
  if (view.type.isTensor())
    b.store(1,
            b.offset(b.words, b.max(b.sub(0, view.owner), runtime::kSpareWord)),
            Memory::Mark);
}

Value py::getPosition(Emitter &b, const Val &index, Value size) {
  return b.makeChecked<snippet::IndexOp>(
      b.i64, {widen(b, index, Level::Int).get(), size});
}

static bool isEllipsis(const Val &index) {
  return index.is<KnownType>() &&
         index.as<KnownType>().getPath() == "builtins.Ellipsis";
}

/// Returns None if each index is one that `selectView` takes.
static Val checkIndices(Emitter &b, ArrayType type, Vals indices) {
  for (const Val &index : indices) {
    bool isAxis = index.isNone() || isEllipsis(index);
    bool isFlag = getLevel(index.type) == Level::Bool;
    if (index.isRecord("slice") || (isAxis && type.hasArithmetic()) ||
        (index.isNumber(Level::Int) && !(isFlag && type.hasArithmetic())))
      continue;
    if (index.isNumber() && !isFlag)
      return b.raise("!TypeError", "an index must be an int or a slice, not " +
                                       describe(index.type));
    return b.decline("an index of type " + describe(index.type) +
                     " has no native form here");
  }
  return llvm::count_if(indices, isEllipsis) > 1
             ? b.raise("!IndexError", "an index can have only one '...'")
             : b.none();
}

Val py::selectView(Emitter &b, const View &view, Vals indices) {
  if (Val checked = checkIndices(b, view.type, indices); !checked)
    return checked;
  int rank = int(view.shape.size());
  int spare = rank - int(llvm::count_if(indices, [](const Val &index) {
                return !index.isNone() && !isEllipsis(index);
              }));
  if (spare < 0)
    return b.raise("!IndexError",
                   "too many indices for a " + describe(view.type));
  View selected = view;
  SmallVector<Value> positions;
  SmallVector<int> axes;
  bool isDense = view.type.getDense();
  auto keep = [&](Value start) {
    axes.push_back(int(positions.size()));
    positions.push_back(start);
  };
  for (const Val &index : indices) {
    size_t axis = positions.size();
    if (index.isNone()) {
      axes.push_back(View::kNewAxis);
    } else if (isEllipsis(index)) {
      for (int count = 0; count < spare; ++count)
        keep(b.integer(0));
    } else if (!index.isRecord("slice")) {
      positions.push_back(getPosition(b, index, view.shape[axis]));
    } else if (llvm::all_of(index.unpack(), std::mem_fn(&Val::isNone))) {
      keep(b.integer(0));
    } else {
      Val run = cut(b, index, view.shape[axis]);
      if (!run)
        return run;
      isDense &= int(axis) + 1 < rank || index.unpack()[2].isNone();
      selected.shape[axis] = run.parts[1];
      selected.strides[axis] = b.mul(view.strides[axis], run.parts[2]);
      keep(run.parts[0]);
    }
  }
  llvm::append_range(axes, llvm::seq(int(positions.size()), rank));
  if (axes.size() > kMostAxes)
    return b.decline("the array has too many axes");
  selected.type = view.type.withAxes(rank, isDense);
  selected.data = view.locate(b, positions);
  return selected.withAxes(b, axes).getVal();
}

Val py::readView(Emitter &b, const View &view) {
  if (!view.shape.empty())
    return view.getVal();
  bool hasDtype =
      view.type.hasArithmetic() || view.type.getSource() == Source::Scalars;
  return hasDtype ? view.load(b) : getNumber(b, view.load(b));
}
