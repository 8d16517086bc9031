//===- ExpandWinograd.cpp - Convolutions with fewer multiplications -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/Attributes.h"
#include "Target/VectorTarget.h"
#include "Tiling/LoopNest.h"
#include "Tiling/Nests.h"
#include "Tiling/Scratch.h"
#include "Tiling/Winograd.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Support/FieldReader.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

namespace etymon {
#define GEN_PASS_DEF_EXPANDWINOGRADPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using linalg::GenericOp;
using llvm::divideCeilSigned;
using Guard = OpBuilder::InsertionGuard;

/// A tile's rounding errors follow its largest result. Each of its pixels must
/// have one within this power of two of that, or the tile is computed directly.
static constexpr int32_t kMaxSpreadBits = 5;

namespace {
/// The loops of the convolution.
enum Loop : uint8_t {
  Batch,
  Down,
  Across,
  Output,
  TapDown,
  TapAcross,
  Input,
  NumLoops
};

/// Where a tile lies, and how many of its rows and columns are its neighbours'.
struct Tile {
  Value batch, top, left, skippedRows, skippedColumns;
};

/// A buffer with a plane of `rows` x channels for each point of a transformed
/// tile.
struct Planes {
  Value buffer;
  int64_t channels, pitch;
};

class Expander {
public:
  Expander(const LoopNest &nest, Value weights, int64_t tile, int64_t width,
           int64_t lanes)
      : b(nest.epilogue ? nest.epilogue : nest.op), nest(nest),
        image(nest.inputs[0]), weights(weights), method(tile), tile(tile),
        span(tile + 2), width(width), lanes(lanes),
        sumType(getElementTypeOrSelf(GenericOp(nest.op).getDpsInits().front())),
        isFloat(sumType.isF32()),
        down(divideCeilSigned(nest.extents[Down], tile)),
        across(divideCeilSigned(nest.extents[Across], tile)) {
    b.setLoc(GenericOp(nest.op).getLoc());
  }

  void run();

private:
  int64_t chooseBlock(int64_t count) const;
  Tile locate(Value number);
  Value place(const Access &access, const Tile &at);
  Planes allocate(Operation *loop, int64_t rows, int64_t channels, Type type);
  Value enterChannels(int64_t channels, int64_t size, ValueRange carried = {});
  void transformInputs(const Tile &at, const Planes &planes, Value row);
  void multiply(const Planes &inputs, const Planes &products, int64_t rows);
  Value transformResults(const Planes &planes, Value row, Value results);
  void convolveDirectly(const Tile &at, Value results);
  void finish(const Tile &at, Value results);

  NestBuilder b;
  const LoopNest &nest;
  const Access &image;
  Value weights;
  Winograd method;
  int64_t tile, span, width, lanes;
  Type sumType;
  bool isFloat;
  /// How many tiles an image has.
  int64_t down, across;
};
} // namespace

/// A block's tiles should stay in the L2 cache. But each block reads all
/// weights, so large ones want more tiles.
int64_t Expander::chooseBlock(int64_t count) const {
  int64_t inputs = nest.extents[Input], outputs = nest.extents[Output];
  int64_t weightBytes = getByteSize(weights.getType());
  constexpr int64_t kCachedElements = 60'000, kMostTiles = 96;
  int64_t fewest = weightBytes > (4 << 20)   ? 48
                   : weightBytes > (1 << 20) ? 24
                                             : 12;
  int64_t most = std::clamp(
      kCachedElements / (span * span * (inputs + outputs)), fewest, kMostTiles);
  // With too few blocks for threads to share, they share each step of one.
  constexpr int64_t kFewestBlocks = 4;
  if (count < kFewestBlocks * most)
    return count;
  auto getCost = [&](int64_t rows) {
    return divideCeilSigned(count, rows) * (llvm::alignTo(rows, 4) + 1);
  };
  int64_t best = most;
  for (int64_t rows = most; 4 * rows >= 3 * most; --rows)
    best = getCost(rows) < getCost(best) ? rows : best;
  return best;
}

Tile Expander::locate(Value number) {
  Value column = arith::RemUIOp::create(b, number, b.index(across));
  Value line = arith::DivUIOp::create(b, number, b.index(across));
  Value row = arith::RemUIOp::create(b, line, b.index(down));
  Tile at;
  at.batch = arith::DivUIOp::create(b, line, b.index(down));
  at.top = b.getStart(row, tile, nest.extents[Down]);
  at.left = b.getStart(column, tile, nest.extents[Across]);
  at.skippedRows =
      arith::SubIOp::create(b, b.advance(nullptr, row, tile), at.top);
  at.skippedColumns =
      arith::SubIOp::create(b, b.advance(nullptr, column, tile), at.left);
  return at;
}

Value Expander::place(const Access &access, const Tile &at) {
  Value position =
      b.advance(b.index(access.offset), at.batch, access.strides[Batch]);
  return b.advance(b.advance(position, at.top, access.strides[Down]), at.left,
                   access.strides[Across]);
}

/// The planes start in different sets of the cache.
Planes Expander::allocate(Operation *loop, int64_t rows, int64_t channels,
                          Type type) {
  int64_t line = kBufferAlignment * 8 / type.getIntOrFloatBitWidth();
  int64_t pitch = (divideCeilSigned(rows * channels, line) | 1) * line;
  return {allocateScratch(loop, span * span * pitch, type), channels, pitch};
}

/// Opens a loop over vectors of `size` channels, and returns the first of each.
Value Expander::enterChannels(int64_t channels, int64_t size,
                              ValueRange carried) {
  scf::ForOp loop =
      b.enterLoop(b.index(0), divideCeilSigned(channels, size), false, carried);
  return b.getStart(loop.getInductionVar(), size, channels);
}

void Expander::transformInputs(const Tile &at, const Planes &planes,
                               Value row) {
  int64_t channels = planes.channels,
          size = std::min(isFloat ? lanes : 2 * lanes, channels);
  Value first = place(image, at), own = b.advance(b.index(0), row, channels);
  Value halfway =
      allocateScratch(&*b.getInsertionPoint(), span * span * channels,
                      getElementTypeOrSelf(planes.buffer));
  // Each pass transforms the lines of one direction.
  auto pass = [&](Value from, Value start, std::array<int64_t, 2> fromStrides,
                  Value to, Value target, std::array<int64_t, 2> toStrides) {
    Guard guard(b);
    Value line = b.enterLoop(b.index(0), span).getInductionVar();
    Value channel = enterChannels(channels, size);
    start = b.advance(b.advance(start, line, fromStrides[0]), channel, 1);
    target = b.advance(b.advance(target, line, toStrides[0]), channel, 1);
    auto values = llvm::map_to_vector(llvm::seq(span), [&](int64_t each) {
      return b.load(from, start, each * fromStrides[1], size);
    });
    for (auto [each, value] :
         llvm::enumerate(method.transformInputs(b, values)))
      b.store(value, to, target, int64_t(each) * toStrides[1]);
  };
  pass(image.buffer, first, {image.strides[TapDown], image.strides[TapAcross]},
       halfway, b.index(0), {span * channels, channels});
  pass(halfway, b.index(0), {channels, span * channels}, planes.buffer, own,
       {planes.pitch, span * planes.pitch});
}

void Expander::multiply(const Planes &inputs, const Planes &products,
                        int64_t rows) {
  int64_t depth = inputs.channels, columns = products.channels,
          step = isFloat ? 1 : 2;
  int64_t blocks = divideCeilSigned(columns, width);
  SmallVector<int64_t> extents = {span * span, rows, columns, depth / step};
  Access lhs = {nullptr, inputs.buffer, 0, {inputs.pitch, depth, 0, step}};
  Access rhs = {nullptr,
                weights,
                0,
                {blocks * depth * width, 0, step, step * width},
                depth * width};
  Access sums = {nullptr, products.buffer, 0, {products.pitch, columns, 1, 0}};
  if (!isFloat) {
    extents.push_back(2);
    lhs.strides.push_back(1);
    rhs.strides.push_back(1);
    sums.strides.push_back(0);
  }
  b.buildProduct(extents, step, lhs, rhs, sums);
}

/// Fills `results`, [tile, tile, channels]. For floats, returns whether they
/// are to be trusted.
Value Expander::transformResults(const Planes &planes, Value row,
                                 Value results) {
  int64_t channels = planes.channels, size = std::min(lanes, channels);
  Value halfway =
      allocateScratch(&*b.getInsertionPoint(), span * tile * channels, sumType);
  auto transform = [&](Value from, Value start, int64_t stride) {
    return method.transformResults(
        b, llvm::map_to_vector(llvm::seq(span), [&](int64_t each) {
          return b.load(from, start, each * stride, size);
        }));
  };
  {
    Guard guard(b);
    Value own = b.advance(b.index(0), row, channels);
    Value line = b.enterLoop(b.index(0), span).getInductionVar();
    Value channel = enterChannels(channels, size);
    Value start = b.advance(b.advance(own, line, planes.pitch), channel, 1);
    for (auto [each, value] :
         llvm::enumerate(transform(planes.buffer, start, span * planes.pitch)))
      b.store(value, halfway, b.advance(channel, line, channels),
              int64_t(each) * span * channels);
  }

  // As integers, the magnitudes of floats keep their order, and NaN is
  // greatest.
  auto bitsType = VectorType::get({size}, b.getI32Type());
  auto splat = [&](int32_t bits) -> Value {
    return arith::ConstantOp::create(b, DenseElementsAttr::get(bitsType, bits));
  };
  auto scalar = [&](int32_t bits) -> Value {
    return arith::ConstantIntOp::create(b, bits, 32);
  };
  SmallVector<Value> bounds, peaks;
  if (isFloat) {
    bounds = {scalar(INT32_MAX), scalar(0)};
    peaks.assign(tile, splat(0));
  }
  scf::ForOp lines = b.enterLoop(b.index(0), tile, false, bounds);
  Value line = lines.getInductionVar(),
        channel = enterChannels(channels, size, peaks);
  auto inner = cast<scf::ForOp>(b.getInsertionBlock()->getParentOp());
  for (auto [each, value] : llvm::enumerate(transform(
           halfway, b.advance(channel, line, span * channels), channels))) {
    Value result = isFloat ? value : arith::ShRSIOp::create(b, value, splat(2));
    b.store(result, results, b.advance(channel, line, tile * channels),
            int64_t(each) * channels);
    if (!isFloat)
      continue;
    Value magnitude =
        arith::BitcastOp::create(b, bitsType, math::AbsFOp::create(b, value));
    peaks[each] =
        arith::MaxSIOp::create(b, inner.getRegionIterArg(each), magnitude);
  }
  if (isFloat) {
    scf::YieldOp::create(b, peaks);
    b.setInsertionPointAfter(inner);
    Value least = lines.getRegionIterArg(0),
          greatest = lines.getRegionIterArg(1);
    for (Value lanesOfPeak : inner.getResults()) {
      Value peak = vector::ReductionOp::create(b, vector::CombiningKind::MAXSI,
                                               lanesOfPeak);
      least = arith::MinSIOp::create(b, least, peak);
      greatest = arith::MaxSIOp::create(b, greatest, peak);
    }
    scf::YieldOp::create(b, ValueRange{least, greatest});
  }
  b.setInsertionPointAfter(lines);
  if (!isFloat)
    return nullptr;
  constexpr int32_t kInfinity = 0x7f800000, kFractionBits = 23;
  Value spread =
      arith::SubIOp::create(b, lines.getResult(1), lines.getResult(0));
  Value isEven = arith::CmpIOp::create(b, arith::CmpIPredicate::sle, spread,
                                       scalar(kMaxSpreadBits << kFractionBits));
  return arith::AndIOp::create(
      b, isEven,
      arith::CmpIOp::create(b, arith::CmpIPredicate::slt, lines.getResult(1),
                            scalar(kInfinity)));
}

/// The weights are read as they were given, so that no packed copy is needed
/// for what is rare. The windows are copied into their order.
void Expander::convolveDirectly(const Tile &at, Value results) {
  const Access &filter = nest.inputs[1];
  int64_t inputs = nest.extents[Input], outputs = nest.extents[Output],
          depth = 9 * inputs;
  Value windows =
      allocateScratch(&*b.getInsertionPoint(), tile * depth, sumType);
  Guard guard(b);
  Value first = place(image, at),
        line = b.enterLoop(b.index(0), tile).getInductionVar();
  Access from = {nullptr, image.buffer, 0, {image.strides[Across]}},
         to = {nullptr, windows, 0, {depth}};
  from.start = b.advance(first, line, image.strides[Down]);
  for (Loop loop : {TapDown, TapAcross, Input}) {
    from.strides.push_back(image.strides[loop]);
    to.strides.push_back(filter.strides[loop]);
  }
  b.buildGeneric({tile, 3, 3, inputs}, 0, {from, to},
                 [](ValueRange elements) { return elements.front(); });
  Access sums = {nullptr, results, 0, {outputs, 1, 0}};
  sums.start = b.advance(nullptr, line, tile * outputs);
  b.buildProduct({tile, outputs, depth}, 1,
                 {nullptr, windows, 0, {depth, 0, 1}},
                 {nullptr, filter.buffer, filter.offset, {0, depth, 1}}, sums);
}

/// Two tiles round a pixel differently, so only one of them may write it.
void Expander::finish(const Tile &at, Value results) {
  Guard guard(b);
  int64_t channels = nest.extents[Output];
  Value row = b.enterLoop(at.skippedRows, tile).getInductionVar();
  Value column = b.enterLoop(at.skippedColumns, tile).getInductionVar();
  Tile pixel = at;
  pixel.top = b.advance(at.top, row, 1);
  pixel.left = b.advance(at.left, column, 1);
  SmallVector<Access> operands = {{nullptr, results, 0, {1}}};
  operands[0].start =
      b.advance(b.advance(nullptr, row, tile * channels), column, channels);
  for (const Access &access :
       llvm::concat<const Access>(nest.epilogueInputs, ArrayRef(nest.output))) {
    operands.push_back(
        {access.name, access.buffer, 0, {access.strides[Output]}});
    operands.back().start = place(access, pixel);
  }
  GenericOp op =
      b.buildGeneric({channels}, 0, operands, [&](ValueRange elements) {
        if (!nest.epilogue)
          return elements.front();
        IRMapping mapping;
        mapping.map(nest.accumulator, elements.front());
        for (auto [access, element] :
             llvm::zip(nest.epilogueInputs, elements.drop_front()))
          mapping.map(access.name, element);
        Block *body = GenericOp(nest.epilogue).getBody();
        for (Operation &inner : body->without_terminator())
          b.clone(inner, mapping);
        return mapping.lookupOrDefault(body->getTerminator()->getOperand(0));
      });
  if (nest.epilogue)
    op->setLoc(GenericOp(nest.epilogue).getLoc());
}

void Expander::run() {
  int64_t count = nest.extents[Batch] * down * across,
          rows = chooseBlock(count);
  bool isOneBlock = rows == count;
  scf::ForOp blocks =
      b.enterLoop(b.index(0), divideCeilSigned(count, rows), !isOneBlock);
  Value first = b.getStart(blocks.getInductionVar(), rows, count);
  Planes inputs = allocate(blocks, rows, nest.extents[Input],
                           getElementTypeOrSelf(image.buffer));
  Planes products = allocate(blocks, rows, nest.extents[Output], sumType);
  {
    Guard guard(b);
    Value row = b.enterLoop(b.index(0), rows, isOneBlock).getInductionVar();
    transformInputs(locate(b.advance(first, row, 1)), inputs, row);
  }
  multiply(inputs, products, rows);

  // The tiles that the last block has in common with the one before are done.
  Value done = arith::SubIOp::create(
      b, b.advance(nullptr, blocks.getInductionVar(), rows), first);
  scf::ForOp tiles =
      b.enterLoop(isOneBlock ? b.index(0) : done, rows, isOneBlock);
  Tile at = locate(b.advance(first, tiles.getInductionVar(), 1));
  Value results =
      allocateScratch(tiles, tile * tile * nest.extents[Output], sumType);
  if (Value isTrusted =
          transformResults(products, tiles.getInductionVar(), results)) {
    Guard guard(b);
    b.setInsertionPointToStart(
        scf::IfOp::create(b, isTrusted, /*withElseRegion=*/true).elseBlock());
    convolveDirectly(at, results);
  }
  finish(at, results);
}

/// Whether `nest` is the convolution that `etymon-lower-reductions` marks.
static bool fits(const LoopNest &nest, Value weights, int64_t tile,
                 int64_t width) {
  ArrayRef<int64_t> extents = nest.extents;
  if (extents.size() != NumLoops || nest.inputs.size() != 2 || !nest.fill ||
      (tile != 2 && tile != 4) || width < 1 || width > extents[Output] ||
      std::min(extents[Down], extents[Across]) < tile ||
      extents[TapDown] != 3 || extents[TapAcross] != 3)
    return false;
  ArrayRef<int64_t> image = nest.inputs[0].strides,
                    filter = nest.inputs[1].strides;
  auto isPlain = [](const Access &access) {
    return access.buffer && !access.start;
  };
  auto type = dyn_cast<MemRefType>(weights.getType());
  bool isFloat = nest.initial.getType().isF32();
  return type && type.hasStaticShape() &&
         type.getElementType() == getElementTypeOrSelf(nest.inputs[0].buffer) &&
         (isFloat || (tile == 2 && type.getElementType().isInteger(16) &&
                      extents[Input] % 2 == 0)) &&
         type.getNumElements() ==
             (tile + 2) * (tile + 2) * extents[Input] *
                 int64_t(llvm::alignTo(extents[Output], width)) &&
         llvm::all_of(llvm::concat<const Access>(nest.inputs,
                                                 nest.epilogueInputs,
                                                 ArrayRef(nest.output)),
                      isPlain) &&
         image[Input] == 1 && image[Down] == image[TapDown] &&
         image[Across] == image[TapAcross] &&
         filter[Output] == 9 * extents[Input];
}

namespace {
struct ExpandWinograd : etymon::impl::ExpandWinogradPassBase<ExpandWinograd> {
  using Base::Base;

  void runOnOperation() override {
    VectorTarget target(vectorBits, vectorRegisters);
    for (auto kernel : getOperation().getOps<func::FuncOp>()) {
      Value weights;
      for (BlockArgument argument : kernel.getArguments())
        if (kernel.removeArgAttr(argument.getArgNumber(), kWinogradWeightsAttr))
          weights = argument;
      if (!weights)
        continue;
      normalizeGenerics(kernel);
      auto ops = kernel.getOps<GenericOp>();
      auto marked = llvm::find_if(
          ops, [](GenericOp op) { return op->hasAttr(kWinogradAttr); });
      if (marked == ops.end())
        continue;
      FieldReader fields((*marked)->removeAttr(kWinogradAttr));
      int64_t tile = fields.getInteger("tile").value_or(0),
              width = fields.getInteger("width").value_or(0);
      consumeError(fields.takeError());
      // What does not fit is still a convolution, and is computed directly.
      std::optional<LoopNest> nest =
          LoopNest::read(*marked, LoopNest::findNeighbours(*marked));
      if (!nest || !fits(*nest, weights, tile, width))
        continue;
      Expander(*nest, weights, tile, width, target.getLanes()).run();
      nest->erase();
    }
  }
};
} // namespace
