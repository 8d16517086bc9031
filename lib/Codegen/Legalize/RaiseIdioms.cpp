//===- RaiseIdioms.cpp - Sorts and accumulating scatters ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// TOSA can neither sort nor accumulate, so a captured program compares all with
// all. This finds those forms by what they compute, whatever file they came
// from.

#include "Fusion/Clusters.h"
#include "Legalize/Constants.h"
#include "Target/Attributes.h"
#include "etymon/Codegen/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "etymon/Runtime/Runtime.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/IR/Matchers.h"

namespace etymon {
#define GEN_PASS_DEF_RAISEIDIOMSPASS
#include "etymon/Codegen/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using Combiner = arith::AtomicRMWKind;

/// Up to this length, vectors compare a row with itself faster than it is
/// sorted.
static constexpr int64_t kLongestCountedRow = 192;

/// Whether `value` is a constant whose elements are all `number`.
static bool isSplat(Value value, double number) {
  DenseElementsAttr values;
  if (!matchPattern(value, m_Constant(&values)) || !values.isSplat())
    return false;
  return isa<FloatType>(values.getElementType())
             ? values.getSplatValue<FloatAttr>().getValueAsDouble() == number
             : double(values.getSplatValue<APInt>().getSExtValue()) == number;
}

/// Whether `value` counts from 0, in the order of its elements.
static bool isIota(Value value) {
  std::optional<SmallVector<int64_t>> numbers = getIntegers(value);
  return numbers && llvm::equal(*numbers, llvm::seq(int64_t(numbers->size())));
}

/// Whether `own` is [rows, 1, size], and `other` the same tensor as [rows,
/// size, 1].
static bool areCrossed(Value own, Value other) {
  ArrayRef<int64_t> shape = getShape(own);
  if (shape.size() != 3 || shape[1] != 1 ||
      getShape(other) != ArrayRef<int64_t>{shape[0], shape[2], 1})
    return false;
  return skipReshapes(own) == skipReshapes(other) ||
         (getIntegers(own) && getIntegers(own) == getIntegers(other));
}

/// Defines a kernel that has the runtime find the place of each element.
static func::FuncOp defineRanking(SymbolTable &symbols, Value values,
                                  Value tags, Type result,
                                  runtime::KeyType keys) {
  ImplicitLocOpBuilder b(UnknownLoc::get(result.getContext()),
                         result.getContext());
  auto define = [&](StringRef name, TypeRange inputs, TypeRange results) {
    auto function =
        func::FuncOp::create(b, name, b.getFunctionType(inputs, results));
    function.setPrivate();
    symbols.insert(function);
    return function;
  };
  if (!symbols.lookup(runtime::kRank))
    define(runtime::kRank, SmallVector<Type>(6, b.getIndexType()), {});
  func::FuncOp kernel =
      define("rank", {values.getType(), tags.getType()}, result);
  b.setInsertionPointToStart(kernel.addEntryBlock());
  auto getBufferType = [](Type tensor) {
    return MemRefType::get(cast<ShapedType>(tensor).getShape(),
                           getElementTypeOrSelf(tensor));
  };
  SmallVector<Value> operands;
  for (Value input : kernel.getArguments())
    operands.push_back(bufferization::ToBufferOp::create(
        b, getBufferType(input.getType()), input, /*read_only=*/true));
  Value places =
      operands.emplace_back(memref::AllocOp::create(b, getBufferType(result)));
  for (Value &operand : operands)
    operand = memref::ExtractAlignedPointerAsIndexOp::create(b, operand);
  for (int64_t number :
       {getShape(values)[0], getShape(values)[2], int64_t(keys)})
    operands.push_back(arith::ConstantIndexOp::create(b, number));
  func::CallOp::create(b, runtime::kRank, TypeRange(), operands);
  func::ReturnOp::create(
      b, bufferization::ToTensorOp::create(b, result, places, /*restrict=*/true)
             .getResult());
  return kernel;
}

/// Matches the count of the elements that are less, or equal with a lesser tag.
static Value raiseRanking(tosa::ReduceSumOp sum, SymbolTable &symbols) {
  auto flags = sum.getInput().getDefiningOp<tosa::CastOp>();
  auto either =
      flags ? flags.getInput().getDefiningOp<tosa::LogicalOrOp>() : nullptr;
  if (!either || sum.getAxis() != 1 || !getElementType(sum).isInteger(32))
    return nullptr;
  auto winsTie = either.getInput1().getDefiningOp<tosa::GreaterOp>();
  auto isLess = either.getInput2().getDefiningOp<tosa::GreaterOp>();
  auto tiedTag = winsTie && isLess
                     ? winsTie.getInput2().getDefiningOp<tosa::SelectOp>()
                     : nullptr;
  auto isEqual =
      tiedTag ? tiedTag.getPred().getDefiningOp<tosa::EqualOp>() : nullptr;
  if (!isEqual || !hasStaticTensors(isLess) || !hasStaticTensors(winsTie) ||
      !hasStaticTensors(tiedTag))
    return nullptr;
  Value values = isLess.getInput1(), rivals = isLess.getInput2(),
        tags = winsTie.getInput1();
  Type type = getElementType(values);
  if (!areCrossed(values, rivals) || !areCrossed(tags, tiedTag.getOnTrue()) ||
      getShape(tags) != getShape(values) ||
      !getElementType(tags).isInteger(32) ||
      !isSplat(tiedTag.getOnFalse(), INT32_MAX) ||
      isEqual.getInput1() != rivals || isEqual.getInput2() != values ||
      getShape(values)[2] <= kLongestCountedRow ||
      !(type.isF32() || type.isInteger(32) || type.isInteger(64)))
    return nullptr;
  auto keys = type.isF32()         ? runtime::KeyType::Float32
              : type.isInteger(32) ? runtime::KeyType::Int32
                                   : runtime::KeyType::Int64;
  TosaBuilder b(sum);
  func::FuncOp kernel =
      defineRanking(symbols, values, tags, sum.getType(), keys);
  return func::CallOp::create(b, kernel, ValueRange{values, tags}).getResult(0);
}

/// Returns how `op` combines, and the number that changes nothing.
static std::optional<std::pair<Combiner, double>>
describeReduction(Operation *op) {
  bool isFloat = isa<FloatType>(getElementType(op->getResult(0)));
  auto mode = op->getAttrOfType<tosa::NanPropagationModeAttr>("nan_mode");
  if (mode && mode.getValue() != tosa::NanPropagationMode::PROPAGATE)
    return std::nullopt;
  if (isa<tosa::ReduceSumOp>(op))
    return {{isFloat ? Combiner::addf : Combiner::addi, 0}};
  if (isa<tosa::ReduceProductOp>(op) && isFloat)
    return {{Combiner::mulf, 1}};
  if (isa<tosa::ReduceMaxOp>(op))
    return {{isFloat ? Combiner::maximumf : Combiner::maxs,
             isFloat ? -HUGE_VAL : INT32_MIN}};
  if (isa<tosa::ReduceMinOp>(op))
    return {{isFloat ? Combiner::minimumf : Combiner::mins,
             isFloat ? HUGE_VAL : INT32_MAX}};
  return std::nullopt;
}

/// Whether the first of the `targets` of each batch is no row.
static bool startsWithNone(Value targets) {
  auto pad = skipReshapes(targets).getDefiningOp<tosa::PadOp>();
  Shape padding;
  return pad && getShape(pad).size() == 3 &&
         getShape(pad)[0] == getShape(targets)[0] &&
         isSplat(pad.getPadConst(), -1) &&
         tosa::getConstShapeValues(pad.getPadding().getDefiningOp(), padding) &&
         padding[2] > 0;
}

/// Returns what each row starts from, if `otherwise`, which stands for the
/// updates of other rows, amounts to that.
static Value findStart(Value otherwise, Value targets, Combiner combiner,
                       double neutral) {
  if (isSplat(otherwise, neutral) &&
      (neutral == 0 || !getElementType(otherwise).isInteger(64)))
    return countElements(otherwise) == 1 ? otherwise : nullptr;
  auto isByRow = [](Value value) {
    return getShape(value)[2] * getShape(value)[3] == 1;
  };
  if (!startsWithNone(targets))
    return nullptr;
  if (neutral != 0 && combiner != Combiner::mulf)
    return isByRow(otherwise) ? otherwise : nullptr;
  auto choice = otherwise.getDefiningOp<tosa::SelectOp>();
  auto isFirst =
      choice ? choice.getPred().getDefiningOp<tosa::EqualOp>() : nullptr;
  bool takesFirst =
      isFirst && isIota(isFirst.getInput1()) &&
      isSplat(isFirst.getInput2(), 0) &&
      getShape(isFirst) == ArrayRef<int64_t>{1, 1, getShape(targets)[2],
                                             getShape(targets)[3], 1};
  return takesFirst && isSplat(choice.getOnFalse(), neutral) &&
                 isByRow(choice.getOnTrue())
             ? choice.getOnTrue()
             : nullptr;
}

/// Matches a reduction, over the updates, of [batch, row, block, update,
/// element] in which each row selects those that name it.
static Value raiseAccumulation(Operation *op) {
  std::optional<std::pair<Combiner, double>> kind = describeReduction(op);
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  if (!kind || shape.size() != 5 || shape[2] * shape[3] != 1)
    return nullptr;
  Value selected = op->getOperand(0);
  if (Operation *inner = selected.getDefiningOp();
      inner && inner->getName() == op->getName() && hasStaticTensors(inner) &&
      describeReduction(inner))
    selected = inner->getOperand(0);
  auto choice = selected.getDefiningOp<tosa::SelectOp>();
  auto isOwn = choice && hasStaticTensors(choice)
                   ? choice.getPred().getDefiningOp<tosa::EqualOp>()
                   : nullptr;
  if (!isOwn || !hasStaticTensors(isOwn))
    return nullptr;
  Value targets = isOwn.getInput1(), updates = choice.getOnTrue();
  if (auto tile = targets.getDefiningOp<tosa::TileOp>();
      tile &&
      getShape(tile.getInput1()).drop_back() == getShape(tile).drop_back())
    targets = tile.getInput1();
  int64_t batch = shape[0], rows = shape[1], width = shape[4];
  int64_t blocks = getShape(selected)[2], block = getShape(selected)[3],
          count = blocks * block;
  Type type = getElementType(updates);
  if (getShape(targets) != ArrayRef<int64_t>{batch, 1, blocks, block, 1} ||
      !getElementType(targets).isInteger(32) ||
      getShape(updates) != ArrayRef<int64_t>{batch, 1, blocks, block, width} ||
      getShape(isOwn.getInput2()) != ArrayRef<int64_t>{1, rows, 1, 1, 1} ||
      !isIota(isOwn.getInput2()) || getShape(selected)[1] != rows ||
      getShape(selected)[0] != batch || getShape(selected)[4] != width ||
      !(type.isF32() || type.isInteger(32) || type.isInteger(64)))
    return nullptr;
  Value start =
      findStart(choice.getOnFalse(), targets, kind->first, kind->second);
  if (!start)
    return nullptr;

  // Updates of no row go to a spare one, and a scatter takes no more than it
  // has rows.
  TosaBuilder b(op);
  start = b.reshape(b.broadcast(start, shape), {batch, rows, width});
  start = b.padAlong(start, 1, 0, std::max<int64_t>(count - rows, 1),
                     b.zeroPoint(type));
  targets = b.reshape(targets, {batch, count});
  Value spare = b.scalarLike(targets, double(rows));
  targets =
      b.select(b.compare<tosa::GreaterOp>(b.scalarLike(targets, 0), targets),
               spare, b.binary<tosa::MinimumOp>(targets, spare));
  auto scatter =
      tosa::ScatterOp::create(b, start.getType(), start, targets,
                              b.reshape(updates, {batch, count, width}));
  scatter->setAttr(kCombinerAttr,
                   arith::AtomicRMWKindAttr::get(b.getContext(), kind->first));
  return b.reshape(b.slice(scatter, 1, 0, rows), shape);
}

/// A row has an element other than minus infinity if its maximum is one.
static void reuseMaximum(tosa::ReduceAnyOp op) {
  auto differs = op.getInput().getDefiningOp<tosa::LogicalNotOp>();
  auto equal =
      differs ? differs.getInput1().getDefiningOp<tosa::EqualOp>() : nullptr;
  if (!equal || !hasStaticTensors(equal) ||
      getShape(equal.getInput1()) != getShape(equal) ||
      !matchPattern(equal.getInput2(), m_NegInfFloat()))
    return;
  for (Operation *user : equal.getInput1().getUsers()) {
    auto maximum = dyn_cast<tosa::ReduceMaxOp>(user);
    if (!maximum ||
        maximum.getType().clone(op.getType().getElementType()) !=
            op.getType() ||
        maximum.getAxis() != op.getAxis() ||
        maximum.getNanMode() != tosa::NanPropagationMode::PROPAGATE ||
        maximum->getBlock() != op->getBlock() || !maximum->isBeforeInBlock(op))
      continue;
    TosaBuilder b(op);
    op.replaceAllUsesWith(b.unary<tosa::LogicalNotOp>(
        b.compare<tosa::EqualOp>(maximum, b.scalarLike(maximum, -HUGE_VAL))));
    return;
  }
}

namespace {
struct RaiseIdioms : etymon::impl::RaiseIdiomsPassBase<RaiseIdioms> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    SmallVector<Operation *> reductions;
    getOperation().walk([&](Operation *op) {
      if (isa<tosa::ReduceMaxOp, tosa::ReduceMinOp, tosa::ReduceProductOp,
              tosa::ReduceSumOp>(op) &&
          hasStaticTensors(op))
        reductions.push_back(op);
    });
    for (Operation *op : llvm::reverse(reductions)) {
      Value raised = op->use_empty() ? nullptr : raiseAccumulation(op);
      if (auto sum = dyn_cast<tosa::ReduceSumOp>(op);
          sum && !raised && !op->use_empty())
        raised = raiseRanking(sum, symbols);
      if (!raised)
        continue;
      op->getResult(0).replaceAllUsesWith(raised);
      op->erase();
    }
    getOperation().walk(reuseMaximum);
    eraseUnusedOps(getOperation());
  }
};
} // namespace
