//===- TileEmitter.cpp - The code for one register tile -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TileEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace etymon;
using linalg::GenericOp;

TileEmitter::TileEmitter(ImplicitLocOpBuilder &b, const LoopNest &nest,
                         const Schedule &schedule)
    : b(b), nest(nest), schedule(schedule) {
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

/// On a CPU with bf16 instructions, LLVM 22 aborts on a vector of bf16 in
/// memory that is one element longer than a multiple of eight.
int64_t TileEmitter::limitWidth(int64_t width) const {
  bool hasBFloat = llvm::any_of(flatBuffers.keys(), [](Value buffer) {
    return getElementTypeOrSelf(buffer).isBF16();
  });
  return hasBFloat && width > 1 && width % 8 == 1 ? width - 1 : width;
}

Value TileEmitter::index(int64_t value) {
  return arith::ConstantIndexOp::create(b, value);
}

Value TileEmitter::advance(Value position, Value count, int64_t stride) {
  if (stride == 0)
    return position;
  auto exact = arith::IntegerOverflowFlags::nsw;
  return b.createOrFold<arith::AddIOp>(
      position, b.createOrFold<arith::MulIOp>(count, index(stride), exact),
      exact);
}

Value TileEmitter::advance(Value position, int64_t distance) {
  return distance ? advance(position, index(distance), 1) : position;
}

TileEmitter::Positions TileEmitter::locate(ArrayRef<Access> accesses,
                                           ValueRange tileIndices) {
  return llvm::map_to_vector(accesses, [&](const Access &access) {
    Value position = index(access.offset);
    for (auto [loop, tileIndex] : llvm::enumerate(tileIndices)) {
      int64_t stride = access.strides[loop] * schedule.tile[loop];
      if (loop + 1 == nest.numParallel)
        stride = access.blockStride.value_or(stride);
      position = advance(position, tileIndex, stride);
    }
    return position;
  });
}

int64_t TileEmitter::getDistance(const Access &access, const Cell &cell) const {
  unsigned last = nest.numParallel - 1;
  return cell.column * access.strides[last] +
         (last ? cell.row * access.strides[last - 1] : 0);
}

/// Returns a scalar if all lanes would be equal.
Value TileEmitter::load(const Access &access, Value position, int64_t stride,
                        int64_t width) {
  if (!access.buffer)
    return position;
  Value buffer = flatBuffers.at(access.buffer);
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

Value TileEmitter::widen(Value value, int64_t width) {
  if (width == 1 || isa<VectorType>(value.getType()))
    return value;
  return vector::BroadcastOp::create(
      b, VectorType::get({width}, value.getType()), value);
}

/// Copies the body of `op`. An op with a vector operand becomes a vector op.
Value TileEmitter::evaluate(GenericOp op, IRMapping &mapping, int64_t width) {
  for (Operation &inner : op.getBody()->without_terminator()) {
    if (isa<linalg::IndexOp>(inner))
      continue;
    auto operands = llvm::map_to_vector(inner.getOperands(), [&](Value value) {
      return mapping.lookupOrDefault(value);
    });
    if (width == 1 || llvm::none_of(ValueRange(operands).getTypes(),
                                    llvm::IsaPred<VectorType>)) {
      b.clone(inner, mapping);
      continue;
    }
    for (Value &operand : operands)
      operand = widen(operand, width);
    Operation *copy = b.clone(inner, mapping);
    copy->setOperands(operands);
    for (Value result : copy->getResults())
      result.setType(VectorType::get({width}, result.getType()));
  }
  Value yielded = op.getBody()->getTerminator()->getOperand(0);
  return widen(mapping.lookupOrDefault(yielded), width);
}

/// Runs the body of `op` once for each cell, loading no element twice. With a
/// `reducedWidth`, the vectors lie along the last reduced loop.
SmallVector<Value> TileEmitter::apply(GenericOp op, ArrayRef<Access> accesses,
                                      const Positions &positions,
                                      Value accumulatorName,
                                      ValueRange accumulators,
                                      int64_t reducedWidth) {
  unsigned along = (reducedWidth ? nest.extents.size() : nest.numParallel) - 1;
  DenseMap<std::tuple<size_t, int64_t, int64_t>, Value> loaded;
  SmallVector<Value> results;
  for (auto [cell, accumulator] : llvm::zip(cells, accumulators)) {
    int64_t width = reducedWidth ? reducedWidth : cell.width;
    IRMapping mapping;
    mapping.map(accumulatorName, accumulator);
    for (auto [number, access] : llvm::enumerate(accesses)) {
      int64_t distance = getDistance(access, cell);
      int64_t stride = access.strides[along];
      Value &value = loaded[{number, distance, stride ? width : 1}];
      if (!value)
        value =
            load(access, advance(positions[number], distance), stride, width);
      mapping.map(access.name, value);
    }
    results.push_back(evaluate(op, mapping, width));
  }
  return results;
}

SmallVector<Value> TileEmitter::emitLoop(
    unsigned loop, int64_t end, int64_t step, const Positions &positions,
    ValueRange accumulators,
    function_ref<SmallVector<Value>(const Positions &, ValueRange)> body) {
  Value first = index(0), limit = index(end);
  auto op = scf::ForOp::create(b, first, limit, index(step), accumulators);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(op.getBody());
  Positions moved = positions;
  for (auto [position, access] : llvm::zip(moved, nest.inputs))
    position = advance(position, op.getInductionVar(), access.strides[loop]);
  scf::YieldOp::create(b, body(moved, op.getRegionIterArgs()));
  return op.getResults();
}

SmallVector<Value> TileEmitter::reduceAcrossLanes(const Positions &positions,
                                                  ValueRange scalars) {
  GenericOp op = nest.op;
  Value name = op.getBody()->getArguments().back();
  Value neutral = arith::ConstantOp::create(
      b, arith::getNeutralElement(*name.user_begin()).value_or(nullptr));
  SmallVector<Value> results(scalars);
  // Combines the lanes of `parts` into the results.
  auto collect = [&](ValueRange parts) {
    auto kind = schedule.acrossLanes.value_or(vector::CombiningKind::ADD);
    auto flags = isa<FloatType>(neutral.getType())
                     ? arith::FastMathFlags::reassoc
                     : arith::FastMathFlags::none;
    for (auto [result, part] : llvm::zip(results, parts))
      result =
          isa<VectorType>(part.getType())
              ? vector::ReductionOp::create(b, kind, part, result, flags)
              : vector::makeArithReduction(b, b.getLoc(), kind, part, result);
  };
  auto start = [&](int64_t width) {
    return SmallVector<Value>(cells.size(), widen(neutral, width));
  };

  unsigned loop = nest.extents.size() - 1;
  int64_t lanes = schedule.reducedLanes, rest = nest.extents[loop] % lanes;
  int64_t end = nest.extents[loop] - rest;
  collect(emitLoop(loop, end, lanes, positions, start(lanes),
                   [&](const Positions &moved, ValueRange parts) {
                     return apply(op, nest.inputs, moved, name, parts, lanes);
                   }));
  while (rest) {
    int64_t width = limitWidth(rest);
    Positions moved = positions;
    for (auto [position, access] : llvm::zip(moved, nest.inputs))
      position = advance(position, end * access.strides[loop]);
    collect(apply(op, nest.inputs, moved, name, start(width), width));
    end += width;
    rest -= width;
  }
  return results;
}

/// Emits the reduced loops from `loop` inward.
SmallVector<Value> TileEmitter::reduce(unsigned loop,
                                       const Positions &positions,
                                       ValueRange accumulators) {
  GenericOp op = nest.op;
  if (loop == nest.extents.size())
    return apply(op, nest.inputs, positions,
                 op.getBody()->getArguments().back(), accumulators);
  if (schedule.acrossLanes && loop + 1 == nest.extents.size())
    return reduceAcrossLanes(positions, accumulators);
  return emitLoop(loop, nest.extents[loop], 1, positions, accumulators,
                  [&](const Positions &moved, ValueRange current) {
                    return reduce(loop + 1, moved, current);
                  });
}

void TileEmitter::emit(ValueRange tileIndices, ArrayRef<int64_t> sizes) {
  unsigned last = nest.numParallel - 1;
  cells.clear();
  for (int64_t row = 0; row < (last ? sizes[last - 1] : 1); ++row)
    for (int64_t column = 0; column < sizes[last]; column += cells.back().width)
      cells.push_back(
          {row, column,
           limitWidth(std::min(schedule.lanes, sizes[last] - column))});

  Value outputStart = locate(nest.output, tileIndices).front();
  auto getOutput = [&](const Cell &cell) {
    return advance(outputStart, getDistance(nest.output, cell));
  };
  SmallVector<Value> values;
  for (const Cell &cell : cells) {
    if (nest.initial)
      values.push_back(widen(nest.initial, cell.width));
    else if (nest.output.name || nest.hasReduction())
      values.push_back(load(nest.output, getOutput(cell), 1, cell.width));
    else
      values.push_back(outputStart); // The body does not read it.
  }
  values = reduce(nest.numParallel, locate(nest.inputs, tileIndices), values);
  if (nest.epilogue)
    values = apply(nest.epilogue, nest.epilogueInputs,
                   locate(nest.epilogueInputs, tileIndices), nest.accumulator,
                   values);

  Value output = flatBuffers.at(nest.output.buffer);
  for (auto [cell, value] : llvm::zip(cells, values)) {
    if (cell.width == 1)
      memref::StoreOp::create(b, value, output, getOutput(cell));
    else
      vector::StoreOp::create(b, value, output, getOutput(cell));
  }
}
