//===- Accessor.cpp - Addresses and loads in a loop nest ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Vector/Accessor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace etymon;

static constexpr int64_t kCacheLineBits = 512;

Accessor::Accessor(ImplicitLocOpBuilder &b, const LoopNest &nest)
    : b(b), nest(nest) {
  for (const Access &access : llvm::concat<const Access>(
           nest.inputs, nest.epilogueInputs, ArrayRef(nest.output))) {
    if (!access.buffer || flatBuffers.contains(access.buffer))
      continue;
    auto type = cast<MemRefType>(access.buffer.getType());
    int64_t size = type.getNumElements();
    flatBuffers[access.buffer] = memref::ReinterpretCastOp::create(
        b, MemRefType::get({size}, type.getElementType()), access.buffer, 0,
        ArrayRef(size), ArrayRef<int64_t>{1});
  }
}

Value Accessor::index(int64_t value) {
  return arith::ConstantIndexOp::create(b, value);
}

Value Accessor::advance(Value position, Value count, int64_t stride) {
  return addProduct(b, position, count, stride);
}

Value Accessor::advance(Value position, int64_t distance) {
  return distance ? advance(position, index(distance), 1) : position;
}

Value Accessor::locate(const Access &access, ValueRange indices) {
  Value position = access.start ? advance(access.start, access.offset)
                                : index(access.offset);
  for (auto [loop, at] : llvm::enumerate(indices)) {
    int64_t stride = access.strides[loop];
    if (nest.blockWidth && loop + 1 == nest.numParallel)
      stride = access.blockStride.value_or(stride * nest.blockWidth);
    position = advance(position, at, stride);
  }
  return position;
}

Value Accessor::advanceToRow(Value position, const Access &access, Value row) {
  // Each time that an inner loop starts over, it skips a gap.
  int64_t rows = 1, covered = 0;
  for (auto [extent, stride] : llvm::zip(llvm::reverse(nest.rowExtents),
                                         llvm::reverse(access.rowStrides))) {
    if (stride != covered)
      position =
          advance(position, b.createOrFold<arith::DivUIOp>(row, index(rows)),
                  stride - covered);
    rows *= extent;
    covered = stride * extent;
  }
  return position;
}

/// On a CPU with bf16 instructions, LLVM 22 aborts on a vector of bf16 in
/// memory that is one element longer than a multiple of eight.
int64_t Accessor::limitWidth(int64_t width) const {
  bool hasBFloat = llvm::any_of(flatBuffers.keys(), [](Value buffer) {
    return getElementTypeOrSelf(buffer).isBF16();
  });
  return hasBFloat && width > 1 && width % 8 == 1 ? width - 1 : width;
}

Value Accessor::load(const Access &access, Value position, int64_t stride,
                     int64_t width) {
  if (!access.buffer && (stride == 0 || width == 1))
    return position;
  if (!access.buffer) {
    auto type = VectorType::get({width}, b.getIndexType());
    auto steps = llvm::map_to_vector(
        llvm::seq(width), [&](int64_t lane) { return lane * stride; });
    Value ramp = arith::AddIOp::create(
        b, vector::BroadcastOp::create(b, type, position),
        arith::ConstantOp::create(b, b.getIndexVectorAttr(steps)));
    if (stride == 1)
      rampStarts[ramp] = position;
    return ramp;
  }
  Value buffer = getFlat(access);
  if (stride == 0 || width == 1)
    return memref::LoadOp::create(b, buffer, position);
  auto type = VectorType::get({width}, getElementTypeOrSelf(buffer));
  if (stride == 1)
    return vector::LoadOp::create(b, type, buffer, position);
  SmallVector<Value> lanes;
  for (int64_t lane = 0; lane < width; ++lane)
    lanes.push_back(load(access, advance(position, lane * stride), 0, 1));
  return vector::FromElementsOp::create(b, type, lanes);
}

Value Accessor::loadWord(const Access &access, Value position, int64_t width) {
  Type type = getElementTypeOrSelf(access.buffer);
  int64_t count = 32 / type.getIntOrFloatBitWidth();
  Value elements = load(access, position, 1, count);
  Value word = vector::BitCastOp::create(
      b, VectorType::get({1}, b.getI32Type()), elements);
  word = vector::ShuffleOp::create(b, word, word, SmallVector<int64_t>(width));
  return vector::BitCastOp::create(b, VectorType::get({count * width}, type),
                                   word);
}

Value Accessor::lookUp(Value table, ValueRange indices, int64_t width) {
  auto tableType = cast<MemRefType>(table.getType());
  auto type = VectorType::get({width}, tableType.getElementType());
  auto isVector = [](Value index) { return isa<VectorType>(index.getType()); };
  if (Value start = rampStarts.lookup(indices.back());
      start && llvm::none_of(indices.drop_back(), isVector)) {
    SmallVector<Value> first(indices);
    first.back() = start;
    return vector::LoadOp::create(b, type, table, first);
  }
  // A gather of the processor's is no faster than this.
  SmallVector<Value> lanes;
  for (int64_t lane : llvm::seq(width)) {
    auto own = llvm::map_to_vector(indices, [&](Value index) -> Value {
      if (Value start = rampStarts.lookup(index))
        return advance(start, lane);
      return isVector(index) ? vector::ExtractOp::create(b, index, lane)
                             : index;
    });
    lanes.push_back(memref::LoadOp::create(b, table, own));
  }
  return vector::FromElementsOp::create(b, type, lanes);
}

void Accessor::store(const Access &access, Value position, Value value) {
  if (isa<VectorType>(value.getType()))
    vector::StoreOp::create(b, value, getFlat(access), position);
  else
    memref::StoreOp::create(b, value, getFlat(access), position);
}

void Accessor::prefetch(const Access &access, Value position, int64_t count) {
  Type type = getElementTypeOrSelf(access.buffer);
  int64_t line = kCacheLineBits /
                 (type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 64);
  for (int64_t distance = 0; distance < count; distance += line)
    memref::PrefetchOp::create(b, getFlat(access), advance(position, distance),
                               /*isWrite=*/false,
                               /*localityHint=*/2,
                               /*isDataCache=*/true);
}
