//===- TileEmitter.cpp - The code for one register tile -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Vector/TileEmitter.h"

#include "etymon/Codegen/Abi.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace etymon;
using linalg::GenericOp;

TileEmitter::TileEmitter(ImplicitLocOpBuilder &b, const LoopNest &nest,
                         const Schedule &schedule)
    : Accessor(b, nest), b(b), nest(nest), schedule(schedule) {
  if (!schedule.prefetch)
    return;
  // The tiles that share a block of weights read through the next between them.
  unsigned last = nest.numParallel - 1;
  ahead = *nest.getFactors().second;
  ahead.offset += *ahead.blockStride;
  int64_t stride = schedule.prefetch;
  for (size_t loop = nest.extents.size() - schedule.hasDots;
       loop-- > nest.numParallel;) {
    ahead.strides[loop] = stride;
    stride *= nest.extents[loop];
  }
  if (last && !ahead.strides[last - 1])
    partAhead = stride;
}

void TileEmitter::reserveScratch(Operation *op) {
  int64_t size = ShapedType::getNumElements(schedule.tile);
  if (!nest.epilogue || size == schedule.tile.back())
    return;
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(op);
  scratch.buffer = memref::AllocaOp::create(
      b, MemRefType::get({size}, nest.accumulator.getType()),
      b.getI64IntegerAttr(kBufferAlignment));
}

void TileEmitter::setCells(int64_t height, int64_t width, int64_t joined) {
  cells.clear();
  for (int64_t row = 0; row < height; ++row)
    for (int64_t column = 0; column < width; column += cells.back().width)
      cells.push_back(
          {row, column,
           limitWidth(std::min(joined * schedule.lanes, width - column))});
}

TileEmitter::Cursors TileEmitter::place(ArrayRef<Access> accesses,
                                        ValueRange starts) {
  Cursors cursors;
  for (const Access &access : accesses) {
    Value start = locate(access, starts);
    Cursor &cursor = cursors.emplace_back(Cursor{&access, {}});
    if (access.rowStrides.empty())
      cursor.rows.push_back(start);
    else
      for (int64_t row = 0; row <= cells.back().row; ++row)
        cursor.rows.push_back(advanceToRow(
            start, access, advance(starts.drop_back().back(), row)));
  }
  return cursors;
}

/// Returns a position, and the distance from there to the element of `cell`.
std::pair<Value, int64_t> TileEmitter::getPosition(const Cursor &cursor,
                                                   const Cell &cell) const {
  ArrayRef<int64_t> strides = cursor.access->strides;
  unsigned last = nest.numParallel - 1;
  return {cursor.rows[cursor.rows.size() > 1 ? cell.row : 0],
          cell.column * strides[last] +
              (last ? cell.row * strides[last - 1] : 0)};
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
    if (isa<memref::LoadOp>(inner)) {
      mapping.map(
          inner.getResult(0),
          lookUp(operands.front(), ArrayRef(operands).drop_front(), width));
      continue;
    }
    if (isa<scf::IfOp>(inner)) {
      Value any = vector::ReductionOp::create(b, vector::CombiningKind::OR,
                                              operands.front());
      b.clone(inner, mapping)->setOperand(0, any);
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

/// Runs the body of `op` for each cell and for `steps` iterations of the last
/// reduced loop, loading no element twice. With a `reducedWidth`, the vectors
/// lie along that loop.
TileEmitter::Values TileEmitter::apply(GenericOp op, ArrayRef<Cursor> cursors,
                                       ValueRange accumulators,
                                       int64_t reducedWidth, int64_t steps) {
  Value name = op == nest.epilogue ? nest.accumulator
                                   : op.getBody()->getArguments().back();
  unsigned along = (reducedWidth ? nest.extents.size() : nest.numParallel) - 1;
  DenseMap<std::tuple<const Access *, Value, int64_t, int64_t>, Value> loaded;
  Values results(accumulators);
  for (auto [cell, result] : llvm::zip(cells, results)) {
    int64_t width = reducedWidth ? reducedWidth : cell.width;
    for (int64_t step = 0; step < steps; ++step) {
      IRMapping mapping;
      mapping.map(name, result);
      for (const Cursor &cursor : cursors) {
        const Access &access = *cursor.access;
        auto [start, distance] = getPosition(cursor, cell);
        distance += step * access.strides.back();
        int64_t stride = access.strides[along];
        Value &value = loaded[{&access, start, distance, stride ? width : 1}];
        if (!value)
          value = load(access, advance(start, distance), stride, width);
        mapping.map(access.name, value);
      }
      result = evaluate(op, mapping, width);
    }
  }
  return results;
}

TileEmitter::Values TileEmitter::addDots(const Cursors &cursors,
                                         ValueRange accumulators) {
  bool isFirstByRow = cursors[0].access == nest.getFactors().first;
  const Cursor &byRow = cursors[!isFirstByRow],
               &byColumn = cursors[isFirstByRow];
  int64_t size = nest.extents.back();
  DenseMap<std::tuple<const Cursor *, Value, int64_t, int64_t>, Value> loaded;
  auto get = [&](const Cursor &cursor, const Cell &cell) {
    auto [start, distance] = getPosition(cursor, cell);
    Value &value = loaded[{&cursor, start, distance, cell.width}];
    if (value)
      return value;
    Value at = advance(start, distance);
    Value flat = &cursor == &byRow
                     ? loadWord(*cursor.access, at, cell.width)
                     : load(*cursor.access, at, 1, size * cell.width);
    auto wide = VectorType::get({cell.width, size}, b.getI32Type());
    value = vector::ShapeCastOp::create(
        b, wide.clone(getElementTypeOrSelf(flat)), flat);
    if (size == 4 && &cursor == &byRow)
      value = arith::ExtUIOp::create(b, wide, value);
    else
      value = arith::ExtSIOp::create(b, wide, value);
    return value;
  };
  AffineExpr lane = b.getAffineDimExpr(0), within = b.getAffineDimExpr(1);
  Values results;
  for (auto [cell, before] : llvm::zip(cells, accumulators)) {
    Value weights = get(byColumn, cell), inputs = get(byRow, cell);
    Value sums = b.createOrFold<vector::BroadcastOp>(
        VectorType::get({cell.width}, b.getI32Type()), before);
    sums = vector::ContractionOp::create(
        b, inputs, weights, sums,
        ArrayRef<ArrayRef<AffineExpr>>{{lane, within}, {lane, within}, {lane}},
        ArrayRef{vector::IteratorType::parallel,
                 vector::IteratorType::reduction});
    if (cell.width == 1)
      sums = vector::ExtractOp::create(b, sums, 0);
    results.push_back(sums);
  }
  return results;
}

TileEmitter::Cursors TileEmitter::move(Cursors cursors, unsigned loop,
                                       Value count) {
  for (Cursor &cursor : cursors)
    for (Value &position : cursor.rows)
      position = advance(position, count, cursor.access->strides[loop]);
  return cursors;
}

TileEmitter::Values
TileEmitter::emitLoop(int64_t end, int64_t step, ValueRange carried,
                      function_ref<Values(Value, ValueRange)> body) {
  Value first = index(0), limit = index(end);
  auto build = [&](OpBuilder &, Location, Value at, ValueRange current) {
    scf::YieldOp::create(b, body(at, current));
  };
  return scf::ForOp::create(b, first, limit, index(step), carried, build)
      .getResults();
}

TileEmitter::Values TileEmitter::reduceAcrossLanes(const Cursors &cursors,
                                                   ValueRange scalars) {
  GenericOp op = nest.op;
  Value name = op.getBody()->getArguments().back();
  Value neutral = arith::ConstantOp::create(
      b, arith::getNeutralElement(*name.user_begin()).value_or(nullptr));
  Values results(scalars);
  // Combines the lanes of `parts` into the results.
  auto collect = [&](ValueRange parts) {
    auto kind = *getCombiner(op);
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
    return Values(cells.size(), widen(neutral, width));
  };

  unsigned loop = nest.extents.size() - 1;
  int64_t lanes = schedule.reducedLanes, rest = nest.extents[loop] % lanes;
  int64_t end = nest.extents[loop] - rest;
  collect(emitLoop(end, lanes, start(lanes), [&](Value at, ValueRange parts) {
    return apply(op, move(cursors, loop, at), parts, lanes);
  }));
  while (rest) {
    int64_t width = limitWidth(rest);
    Cursors moved = move(cursors, loop, index(end));
    collect(apply(op, moved, start(width), width));
    end += width;
    rest -= width;
  }
  return results;
}

/// Emits the reduced loops from `loop` inward. The cursors are those of the
/// inputs, and then that of the prefetch, if any.
TileEmitter::Values TileEmitter::reduce(unsigned loop, const Cursors &cursors,
                                        ValueRange accumulators) {
  if (loop == nest.extents.size() - schedule.hasDots) {
    if (schedule.prefetch)
      prefetch(ahead, cursors.back().rows.front(), schedule.prefetch);
    if (schedule.hasDots)
      return addDots(cursors, accumulators);
    return apply(nest.op, ArrayRef(cursors).take_front(nest.inputs.size()),
                 accumulators);
  }
  bool isInnermost = loop + 1 == nest.extents.size();
  if (isInnermost && schedule.reducedLanes > 1)
    return reduceAcrossLanes(cursors, accumulators);
  if (isInnermost && schedule.unrollsWindow)
    return apply(nest.op, cursors, accumulators, 0, nest.extents[loop]);
  return emitLoop(nest.extents[loop], 1, accumulators,
                  [&](Value at, ValueRange current) {
                    return reduce(loop + 1, move(cursors, loop, at), current);
                  });
}

/// Emits a loop over the rows of the tile. `body` gets a row's number and its
/// place in the nest, and sees it as the whole tile.
void TileEmitter::forEachRow(ValueRange starts,
                             function_ref<void(Value, ValueRange)> body) {
  auto [lastRow, lastColumn, lastWidth] = cells.back();
  setCells(1, lastColumn + lastWidth);
  emitLoop(lastRow + 1, 1, {}, [&](Value row, ValueRange) {
    Values moved(starts);
    Value &start = moved[moved.size() - 2];
    start = advance(start, row, 1);
    body(row, moved);
    return Values();
  });
  setCells(lastRow + 1, lastColumn + lastWidth);
}

/// Fetches, while the reduction runs, the lines that only this tile touches.
void TileEmitter::prefetchResults(ValueRange starts, int64_t width) {
  forEachRow(starts, [&](Value, ValueRange row) {
    for (const Access &access :
         llvm::concat<const Access>(nest.epilogueInputs, ArrayRef(nest.output)))
      if (access.buffer && access.strides[nest.numParallel - 1] == 1 &&
          (access.strides[nest.numParallel - 2] || !access.rowStrides.empty()))
        prefetch(access, place(access, row).front().rows.front(), width);
  });
}

/// Applies the epilogue to the accumulators, and stores the results.
void TileEmitter::finish(ValueRange starts, Values values) {
  if (nest.epilogue)
    values = apply(nest.epilogue, place(nest.epilogueInputs, starts), values);
  Cursor output = place(nest.output, starts).front();
  for (auto [cell, value] : llvm::zip(cells, values)) {
    auto [start, distance] = getPosition(output, cell);
    store(nest.output, advance(start, distance), value);
  }
}

/// A copy of the epilogue for each accumulator would be most of the code, and
/// would not leave it enough registers.
void TileEmitter::finishByRow(ValueRange starts, ValueRange values) {
  int64_t width = schedule.tile.back();
  for (auto [cell, value] : llvm::zip(cells, values))
    store(scratch, index(cell.row * width + cell.column), value);
  forEachRow(starts, [&](Value row, ValueRange moved) {
    // The steps of neighbouring vectors alternate, and narrow results fill one.
    setCells(1, cells.back().column + cells.back().width, /*joined=*/2);
    finish(moved, llvm::map_to_vector(cells, [&](const Cell &cell) {
             return load(scratch, advance(index(cell.column), row, width), 1,
                         cell.width);
           }));
  });
}

void TileEmitter::emit(ValueRange tileIndices, ArrayRef<int64_t> sizes) {
  unsigned last = nest.numParallel - 1;
  int64_t height = last ? sizes[last - 1] : 1;
  setCells(height, sizes[last]);
  Values starts;
  for (auto [loop, at] : llvm::enumerate(tileIndices)) {
    int64_t size = nest.blockWidth && loop == last ? 1 : schedule.tile[loop];
    starts.push_back(advance(index(0), at, size));
    if (schedule.overlapsRows && loop + 1 == last && nest.extents[loop] % size)
      starts.back() = arith::MinSIOp::create(b, starts.back(),
                                             index(nest.extents[loop] - size));
  }
  if (height > 1 && nest.getFactors().first &&
      !nest.output.buffer.getDefiningOp<memref::AllocaOp>())
    prefetchResults(starts, sizes[last]);

  // Unless it is set below, the body does not read its accumulator.
  Values values(cells.size(), starts.front());
  if (nest.initial) {
    for (auto [cell, value] : llvm::zip(cells, values))
      value = widen(nest.initial, cell.width);
  } else if (nest.output.name || nest.hasReduction()) {
    Cursor output = place(nest.output, starts).front();
    for (auto [cell, value] : llvm::zip(cells, values)) {
      auto [start, distance] = getPosition(output, cell);
      value = load(nest.output, advance(start, distance), 1, cell.width);
    }
  }
  Cursors cursors = place(nest.inputs, starts);
  if (schedule.prefetch) {
    cursors.append(place(ahead, starts));
    if (partAhead) {
      Value part = tileIndices[last - 1],
            &position = cursors.back().rows.front();
      if (schedule.panel)
        part = arith::RemUIOp::create(b, part, index(schedule.panel));
      position = advance(position, part, partAhead);
    }
  }
  values = reduce(nest.numParallel, cursors, values);
  if (scratch.buffer && height > 1)
    finishByRow(starts, values);
  else
    finish(starts, values);
}
