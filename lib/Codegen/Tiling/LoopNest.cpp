//===- LoopNest.cpp - linalg ops as strided loops -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/LoopNest.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace etymon;
using linalg::GenericOp;

static bool isSupported(GenericOp op) {
  return op && op.hasPureBufferSemantics() && op.getNumDpsInits() == 1 &&
         !op.hasDynamicShape() &&
         op.getIndexingMapsArray().back().isProjectedPermutation(true);
}

static SmallVector<Access *> getAccesses(LoopNest &nest) {
  SmallVector<Access *> accesses = {&nest.output};
  for (Access &access : llvm::concat<Access>(nest.inputs, nest.epilogueInputs))
    accesses.push_back(&access);
  return accesses;
}

static bool isPassedOver(Operation *op) {
  return !isa<GenericOp>(op) &&
         (isPure(op) || isa<memref::AllocOp, memref::AllocaOp>(op));
}

/// Takes in the op that sets the whole accumulator to one constant.
static void fuseFill(LoopNest &nest) {
  Value buffer = nest.op.getDpsInits()[0];
  Operation *previous = nest.op->getPrevNode();
  while (previous && (isPassedOver(previous)))
    previous = previous->getPrevNode();
  auto fill = dyn_cast_if_present<GenericOp>(previous);
  if (!isSupported(fill) || fill.getDpsInits()[0] != buffer ||
      !fill.getIndexingMapsArray().back().isPermutation())
    return;
  Value value = fill.getBody()->getTerminator()->getOperand(0);
  if (!matchPattern(value, m_Constant()) ||
      fill->isAncestor(value.getDefiningOp()))
    return;
  nest.fill = fill;
  nest.initial = value;
  nest.output.name = nullptr;
}

/// Takes in the elementwise op that reads the accumulator.
static void fuseEpilogue(LoopNest &nest) {
  Value buffer = nest.op.getDpsInits()[0];
  Operation *next = nest.op->getNextNode();
  while (next && (isPassedOver(next)))
    next = next->getNextNode();
  auto epilogue = dyn_cast_if_present<GenericOp>(next);
  if (!nest.fill || !isSupported(epilogue) || epilogue.getNumReductionLoops() ||
      epilogue.payloadUsesValueFromOperand(epilogue.getDpsInitOperand(0)))
    return;
  SmallVector<OpOperand *> operands = epilogue.getDpsInputOperands();
  size_t position =
      llvm::find(epilogue.getInputs(), buffer) - epilogue.getInputs().begin();
  if (position == operands.size())
    return;

  AccessReader reader(epilogue);
  std::optional<Access> accumulator = reader.read(*operands[position]);
  std::optional<Access> output = reader.read(*epilogue.getDpsInitOperand(0));
  SmallVector<Access, 2> inputs;
  if (!accumulator || !output || accumulator->offset != nest.output.offset ||
      !reader.readInputs(inputs, accumulator->name) || reader.blocked)
    return;
  inputs.push_back(*output);
  // The fused loops write the output while they still read their inputs.
  if (llvm::any_of(nest.inputs, [&](const Access &input) {
        return input.buffer == output->buffer;
      }))
    return;

  // A loop of each op is the same loop if it walks the accumulator alike.
  SmallVector<int64_t> extents = epilogue.getStaticLoopRanges();
  SmallVector<SmallVector<int64_t>> strides(
      inputs.size(), SmallVector<int64_t>(nest.extents.size(), 0));
  int64_t matched = 1;
  for (auto [own, extent] : llvm::enumerate(extents)) {
    for (unsigned loop = 0; loop < nest.extents.size(); ++loop) {
      if (extent == 1 || nest.extents[loop] != extent ||
          nest.output.strides[loop] != accumulator->strides[own] ||
          nest.output.strides[loop] == 0)
        continue;
      matched *= extent;
      for (auto [input, renamed] : llvm::zip(inputs, strides))
        renamed[loop] = input.strides[own];
    }
  }
  if (matched != ShapedType::getNumElements(extents) ||
      matched != cast<ShapedType>(buffer.getType()).getNumElements())
    return;

  for (auto [input, renamed] : llvm::zip(inputs, strides))
    input.strides = renamed;
  nest.output = inputs.pop_back_val();
  nest.output.name = nullptr;
  nest.epilogueInputs = inputs;
  nest.epilogue = epilogue;
  nest.accumulator = accumulator->name;
}

/// Keeps the loops `order`; -1 stands for a new loop of one iteration.
static void selectLoops(LoopNest &nest, ArrayRef<int> order) {
  auto select = [&](SmallVector<int64_t> &values, int64_t fresh) {
    values = llvm::map_to_vector(
        order, [&](int loop) { return loop < 0 ? fresh : values[loop]; });
  };
  select(nest.extents, 1);
  for (Access *access : getAccesses(nest))
    select(access->strides, 0);
}

static void mergeLoops(LoopNest &nest) {
  SmallVector<Access *> accesses = getAccesses(nest);
  for (unsigned inner = nest.extents.size() - 1; inner > 0; --inner) {
    unsigned outer = inner - 1;
    bool isBlocked = nest.blockWidth && inner + 1 == nest.numParallel;
    if (inner == nest.numParallel || isBlocked ||
        llvm::any_of(accesses, [&](Access *access) {
          return access->strides[outer] !=
                 access->strides[inner] * nest.extents[inner];
        }))
      continue;
    nest.extents[inner] *= nest.extents[outer];
    nest.extents.erase(nest.extents.begin() + outer);
    for (Access *access : accesses)
      access->strides.erase(access->strides.begin() + outer);
    nest.numParallel -= inner < nest.numParallel;
  }
}

std::pair<const Access *, const Access *> LoopNest::getFactors() const {
  auto find = [&](bool variesByColumn) {
    return llvm::find_if(inputs, [&](const Access &input) {
      return (input.strides[numParallel - 1] != 0) == variesByColumn;
    });
  };
  const Access *byRow = find(false), *byColumn = find(true);
  if (!hasReduction() || byRow == inputs.end() || byColumn == inputs.end())
    return {nullptr, nullptr};
  return {byRow, byColumn};
}

/// Makes one loop of all the rows that a product multiplies by the same
/// columns. A tile may then run on from one line of an image to the next.
static void joinRows(LoopNest &nest) {
  const Access *byColumn = nest.getFactors().second;
  if (!byColumn)
    return;
  // The loops that change the columns, such as that of the groups, go outside.
  unsigned last = nest.numParallel - 1;
  SmallVector<int> order, rows;
  for (unsigned loop : llvm::seq(last))
    (byColumn->strides[loop] ? order : rows).push_back(int(loop));
  unsigned first = order.size();
  llvm::append_range(order, rows);
  llvm::append_range(order, llvm::seq(int(last), int(nest.extents.size())));
  selectLoops(nest, order);
  if (rows.size() < 2)
    return;
  auto join = [&](SmallVector<int64_t> &values, int64_t joined) {
    values.erase(values.begin() + first + 1, values.begin() + last);
    values[first] = joined;
  };
  nest.rowExtents.assign(&nest.extents[first], &nest.extents[last]);
  for (Access *access : getAccesses(nest)) {
    SmallVector<int64_t> &strides = access->strides;
    bool isEven = llvm::all_of(llvm::seq(first + 1, last), [&](unsigned loop) {
      return strides[loop - 1] == strides[loop] * nest.extents[loop];
    });
    if (!isEven)
      access->rowStrides.assign(&strides[first], &strides[last]);
    join(strides, isEven ? strides[last - 1] : 0);
  }
  join(nest.extents, ShapedType::getNumElements(nest.rowExtents));
  nest.numParallel = first + 2;
}

std::optional<LoopNest> LoopNest::read(GenericOp op, Neighbours wanted) {
  if (!isSupported(op))
    return std::nullopt;
  LoopNest nest;
  nest.op = op;
  nest.extents = op.getStaticLoopRanges();
  AccessReader reader(op);
  std::optional<Access> output = reader.read(*op.getDpsInitOperand(0));
  if (!output || !reader.readInputs(nest.inputs))
    return std::nullopt;
  nest.output = *output;
  if (nest.output.name.use_empty())
    nest.output.name = nullptr;
  for (auto [loop, type] : llvm::enumerate(op.getIteratorTypesArray()))
    if (nest.extents[loop] == 0 ||
        (nest.extents[loop] > 1 && (type == utils::IteratorType::parallel) !=
                                       (output->strides[loop] != 0)))
      return std::nullopt;
  if (reader.blocked)
    std::tie(nest.blockedLoop, nest.blockWidth) = *reader.blocked;
  if (wanted.fill && op.getNumReductionLoops())
    fuseFill(nest);
  if (wanted.epilogue)
    fuseEpilogue(nest);
  return nest;
}

Neighbours LoopNest::findNeighbours(GenericOp op) {
  std::optional<LoopNest> nest = read(op, {true, true});
  if (!nest || !nest->epilogue)
    return {nest && nest->fill, false};
  // The accumulator will not be stored, so nothing else may see it.
  Value sums = getWhole(op.getDpsInits()[0]);
  bool isPrivate =
      isa_and_present<memref::AllocOp, memref::AllocaOp>(
          sums.getDefiningOp()) &&
      llvm::all_of(getAccessors(sums),
                   [&](Operation *user) {
                     return llvm::is_contained({nest->fill, op, nest->epilogue},
                                               user);
                   }) &&
      llvm::none_of(
          llvm::concat<Access>(nest->epilogueInputs,
                               MutableArrayRef(nest->output)),
          [&](const Access &access) { return access.buffer == sums; });
  return {true, isPrivate};
}

void LoopNest::erase() {
  for (GenericOp each : {fill, op, epilogue})
    if (each)
      each.erase();
}

std::optional<LoopNest> LoopNest::match(GenericOp op, Neighbours wanted) {
  std::optional<LoopNest> plain = read(op, wanted);
  if (!plain)
    return std::nullopt;
  LoopNest &nest = *plain;
  SmallVector<int> parallel, reduced;
  for (auto [loop, type] : llvm::enumerate(op.getIteratorTypesArray()))
    if (nest.extents[loop] > 1)
      (type == utils::IteratorType::parallel ? parallel : reduced)
          .push_back(int(loop));
  llvm::sort(parallel, [&](int lhs, int rhs) {
    return std::pair(-nest.output.strides[lhs], lhs) <
           std::pair(-nest.output.strides[rhs], rhs);
  });
  if (parallel.empty())
    parallel.push_back(-1);
  if (nest.blockWidth && int(nest.blockedLoop) != parallel.back())
    return std::nullopt;
  nest.numParallel = parallel.size();
  llvm::append_range(parallel, reduced);
  selectLoops(nest, parallel);
  mergeLoops(nest);
  joinRows(nest);
  return plain;
}
