//===- TileRows.cpp - Fused kernels, a few rows at a time -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/Attributes.h"
#include "Tiling/Access.h"
#include "Tiling/Scratch.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Support/FieldReader.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"

#include <numeric>

namespace etymon {
#define GEN_PASS_DEF_TILEROWSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using linalg::GenericOp;

static bool isTemporary(Value buffer) {
  return buffer && buffer.getDefiningOp<memref::AllocOp>();
}

namespace {
/// An op, with the accesses of those of its operands that are buffers.
struct Step {
  GenericOp op;
  SmallVector<Access> accesses = {};
  SmallVector<int64_t> extents = {};
  /// The loops that number its rows, the outermost first.
  SmallVector<unsigned> rowLoops = {};
};

class RowTiler {
public:
  RowTiler(func::FuncOp kernel, int64_t rows)
      : kernel(kernel), rows(rows), period(rows) {}

  /// Changes nothing. Fails unless each op keeps to its rows.
  LogicalResult analyze();
  void tile(int64_t most);

private:
  int64_t getRowSize(Value buffer) const {
    return cast<MemRefType>(buffer.getType()).getNumElements() / rows;
  }
  std::optional<SmallVector<unsigned>> findRowLoops(const Step &step,
                                                    const Access &access) const;
  LogicalResult add(GenericOp op);
  Value getScratch(const Step &step, Value buffer, Operation *loop);
  void narrow(ImplicitLocOpBuilder &b, Step &step, Value firstRow);

  func::FuncOp kernel;
  int64_t rows;
  /// A tile lies within so many rows, along which all operands are evenly
  /// spaced.
  int64_t period;
  int64_t size = 1;
  std::vector<Step> steps;
  DenseMap<Value, Operation *> lastUsers;
  DenseMap<Value, Value> scratch;
};
} // namespace

/// The loops must walk the rows of the buffer in order, and the others stay in
/// one.
std::optional<SmallVector<unsigned>>
RowTiler::findRowLoops(const Step &step, const Access &access) const {
  int64_t rowSize = getRowSize(access.buffer), reach = access.offset;
  SmallVector<unsigned> loops;
  for (auto [loop, stride] : llvm::enumerate(access.strides)) {
    if (step.extents[loop] > 1 && stride >= rowSize)
      loops.push_back(loop);
    else
      reach += (step.extents[loop] - 1) * std::abs(stride);
  }
  llvm::sort(loops, [&](unsigned a, unsigned b) {
    return access.strides[a] > access.strides[b];
  });
  int64_t count = 1;
  for (unsigned loop : llvm::reverse(loops)) {
    if (access.strides[loop] != count * rowSize ||
        !linalg::isParallelIterator(
            GenericOp(step.op).getIteratorTypesArray()[loop]))
      return std::nullopt;
    count *= step.extents[loop];
  }
  if (count != rows || reach >= rowSize || access.blockStride ||
      rowSize * rows !=
          cast<MemRefType>(access.buffer.getType()).getNumElements())
    return std::nullopt;
  return loops;
}

LogicalResult RowTiler::add(GenericOp op) {
  if (op.hasDynamicShape() || op.getNumDpsInits() != 1)
    return failure();
  Step step{op, {}, op.getStaticLoopRanges()};
  AccessReader reader(op);
  std::optional<SmallVector<unsigned>> rowLoops;
  for (OpOperand &operand : op->getOpOperands()) {
    Access &access = step.accesses.emplace_back();
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    std::optional<Access> read = reader.read(operand);
    if (!read || read->start)
      return failure();
    access = *read;
    if (!isTemporary(access.buffer))
      continue;
    std::optional<SmallVector<unsigned>> own = findRowLoops(step, access);
    if (!own || (rowLoops && own != rowLoops))
      return failure();
    rowLoops = own;
    lastUsers[access.buffer] = op;
  }
  // The result may be an accumulator, and is then filled tile by tile too.
  Value output = step.accesses.back().buffer;
  if (!rowLoops && op.getIndexingMapsArray().back().isPermutation() &&
      output == kernel.getArguments().back())
    rowLoops = findRowLoops(step, step.accesses.back());
  // What is left fills a border of the result, and stays before the loop.
  if (!rowLoops)
    return success(llvm::none_of(op.getInputs(),
                                 [](Value input) {
                                   return isa<MemRefType>(input.getType());
                                 }) &&
                   op.getRegionOutputArgs().front().use_empty());
  if (op.hasIndexSemantics() ||
      (reader.blocked && llvm::is_contained(*rowLoops, reader.blocked->first)))
    return failure();
  step.rowLoops = *rowLoops;
  if (!rowLoops->empty())
    period = std::gcd(period, step.extents[rowLoops->back()]);
  steps.push_back(std::move(step));
  return success();
}

LogicalResult RowTiler::analyze() {
  for (Operation &op : kernel.front().without_terminator()) {
    auto generic = dyn_cast<GenericOp>(op);
    if (generic ? failed(add(generic))
                : !isPure(&op) && !isa<memref::AllocOp>(op))
      return failure();
  }
  for (Value buffer : lastUsers.keys())
    for (Operation *user : getAccessors(buffer))
      if (!isa<GenericOp>(user))
        return failure();
  return success(!steps.empty());
}

/// An elementwise op may overwrite an input that nothing reads after it.
Value RowTiler::getScratch(const Step &step, Value buffer, Operation *loop) {
  if (Value known = scratch.lookup(buffer))
    return known;
  GenericOp op = step.op;
  const Access &output = step.accesses.back();
  auto isLikeOutput = [&](const Access &other) {
    return other.strides == output.strides && other.offset == output.offset;
  };
  for (const Access &input : ArrayRef(step.accesses).drop_back()) {
    if (buffer != output.buffer || op.getNumReductionLoops() ||
        !isTemporary(input.buffer) || lastUsers.lookup(input.buffer) != op ||
        getRowSize(input.buffer) != getRowSize(buffer) ||
        getElementTypeOrSelf(input.buffer) != getElementTypeOrSelf(buffer))
      continue;
    // The result of a reduction stays in registers, unless it is written to.
    bool isSum = llvm::any_of(getAccessors(input.buffer), [&](Operation *user) {
      return cast<GenericOp>(user).getNumReductionLoops() &&
             getWhole(user->getOperands().back()) == input.buffer;
    });
    if (!isSum && llvm::all_of(step.accesses, [&](const Access &other) {
          return other.buffer != input.buffer || isLikeOutput(other);
        }))
      return scratch[buffer] = scratch.lookup(input.buffer);
  }
  return scratch[buffer] = allocateScratch(loop, size * getRowSize(buffer),
                                           getElementTypeOrSelf(buffer));
}

void RowTiler::narrow(ImplicitLocOpBuilder &b, Step &step, Value firstRow) {
  SmallVector<Value> indices(step.extents.size());
  Value rest = firstRow;
  for (unsigned each : llvm::reverse(step.rowLoops)) {
    Value extent = arith::ConstantIndexOp::create(b, step.extents[each]);
    indices[each] = each == step.rowLoops.front()
                        ? rest
                        : arith::RemUIOp::create(b, rest, extent);
    rest = arith::DivUIOp::create(b, rest, extent);
    step.extents[each] = each == step.rowLoops.back() ? size : 1;
  }
  for (auto [operand, access] :
       llvm::zip(step.op->getOpOperands(), step.accesses)) {
    if (!access.buffer)
      continue;
    auto type = cast<MemRefType>(operand.get().getType());
    auto [strides, offset] = type.getStridesAndOffset();
    SmallVector<int64_t> sizes(type.getShape());
    for (auto [expr, dim] : llvm::zip(
             step.op.getMatchingIndexingMap(&operand).getResults(), sizes))
      if (auto along = dyn_cast<AffineDimExpr>(expr))
        dim = step.extents[along.getPosition()];
    Value start;
    if (!isTemporary(access.buffer))
      for (unsigned each : step.rowLoops)
        start = addProduct(b, start, indices[each], access.strides[each]);
    Value buffer = isTemporary(access.buffer) ? scratch.lookup(access.buffer)
                                              : access.buffer;
    operand.set(makeView(b, buffer, start, offset, sizes, strides));
  }
  step.op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
}

void RowTiler::tile(int64_t most) {
  // The last tile is moved back over the one before, so little should be left
  // over, of the rows or of a register tile.
  auto getCost = [&](int64_t each) {
    return llvm::divideCeilSigned(period, each) * (llvm::alignTo(each, 4) + 1);
  };
  // Two threads must not add to the same rows of the result.
  bool mayOverlap = llvm::count_if(steps, [&](const Step &step) {
                      return !isTemporary(step.accesses.back().buffer);
                    }) == 1;
  most = std::min(most, period);
  for (int64_t each = most; each > 1; --each)
    if ((mayOverlap || period % each == 0) && getCost(each) < getCost(size))
      size = each;
  int64_t tiles = llvm::divideCeilSigned(period, size), work = 0;
  for (const Step &step : steps)
    work += ShapedType::getNumElements(step.extents);

  ImplicitLocOpBuilder b(steps.back().op.getLoc(),
                         kernel.front().getTerminator());
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  Value zero = index(0), end = index(rows / period * tiles);
  auto loop = scf::ForOp::create(b, zero, end, index(1));
  if (work >= kMinParallelWork && rows > size)
    loop->setAttr(kParallelAttr, b.getUnitAttr());
  b.setInsertionPoint(loop.getBody()->getTerminator());
  Value count = index(tiles), at = loop.getInductionVar();
  Value first =
      addProduct(b, nullptr, arith::RemUIOp::create(b, at, count), size);
  first = arith::MinSIOp::create(b, first, index(period - size));
  first = addProduct(b, first, arith::DivUIOp::create(b, at, count), period);
  for (const Step &step : steps)
    for (const Access &access : step.accesses)
      if (isTemporary(access.buffer))
        getScratch(step, access.buffer, loop);
  for (Step &step : steps)
    narrow(b, step, first);
}

static void inlineCalls(func::FuncOp kernel, SymbolTable &symbols,
                        SetVector<Operation *> &callees) {
  for (auto call : llvm::make_early_inc_range(kernel.getOps<func::CallOp>())) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callee || callee == kernel || !callee.getBody().hasOneBlock() ||
        call.getNumResults())
      continue;
    OpBuilder b(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator())
      b.clone(op, mapping);
    call.erase();
    callees.insert(callee);
  }
}

/// Tiles may overlap only if each writes its results once. So sums that are
/// added up in the result get a buffer of their own, and are copied.
static void separateSums(func::FuncOp kernel) {
  Value result = kernel.getArguments().back();
  auto type = dyn_cast<MemRefType>(result.getType());
  if (!type || !type.hasStaticShape() || !type.getLayout().isIdentity() ||
      llvm::none_of(kernel.getOps<GenericOp>(), [&](GenericOp op) {
        return op.getNumReductionLoops() && op->getOperands().back() == result;
      }))
    return;
  // Without a fill, they start from what the result holds.
  if (llvm::none_of(kernel.getOps<GenericOp>(), [&](GenericOp op) {
        return op->getOperands().back() == result &&
               op.getRegionOutputArgs().back().use_empty();
      }))
    return;
  auto b = ImplicitLocOpBuilder::atBlockBegin(result.user_begin()->getLoc(),
                                              &kernel.front());
  Value sums = memref::AllocOp::create(b, type);
  result.replaceAllUsesWith(sums);
  b.setInsertionPoint(kernel.front().getTerminator());
  linalg::makeMemRefCopyOp(b, b.getLoc(), sums, result);
}

namespace {
struct TileRows : etymon::impl::TileRowsPassBase<TileRows> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    SetVector<Operation *> callees;
    for (auto kernel : getOperation().getOps<func::FuncOp>()) {
      if (!kernel->hasAttr(kRowsAttr))
        continue;
      FieldReader fields(kernel->removeAttr(kRowsAttr));
      int64_t rows = fields.getInteger("count").value_or(0),
              most = fields.getInteger("tile").value_or(0);
      if (llvm::errorToBool(fields.takeError()) || rows < 1 || most < 1 ||
          !kernel.getBody().hasOneBlock() || !kernel.getNumArguments()) {
        kernel.emitError()
            << "'" << kRowsAttr
            << "' needs a positive count and tile, on a kernel of one block";
        return signalPassFailure();
      }
      inlineCalls(kernel, symbols, callees);
      normalizeGenerics(kernel);
      separateSums(kernel);
      // Otherwise the steps run one after another, on whole buffers.
      if (RowTiler tiler(kernel, rows); succeeded(tiler.analyze()))
        tiler.tile(most);
    }
    getOperation().walk([&](func::CallOp call) {
      callees.remove(symbols.lookup(call.getCallee()));
    });
    for (Operation *callee : callees)
      if (cast<func::FuncOp>(callee).isPrivate())
        callee->erase();
  }
};
} // namespace
