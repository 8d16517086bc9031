//===- Schedule.cpp - How a loop nest is tiled ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tiling/Schedule.h"
#include "Target/Attributes.h"
#include "etymon/Support/FieldReader.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace etymon;

/// Larger ones are not a register tile, and would only bloat the code.
static constexpr int64_t kMaxTileSide = 256;

static bool holdsBits(Value buffer) {
  return getElementTypeOrSelf(buffer).isInteger(1);
}

bool etymon::isVectorizable(linalg::GenericOp op, ArrayRef<Access> accesses) {
  if (llvm::any_of(accesses, [](const Access &each) {
        return each.buffer && holdsBits(each.buffer);
      }))
    return false;
  return !op ||
         llvm::all_of(op.getBody()->without_terminator(), [](Operation &inner) {
           if (auto load = dyn_cast<memref::LoadOp>(inner))
             return load.getMemRefType().hasStaticShape() &&
                    load.getMemRefType().getLayout().isIdentity() &&
                    !holdsBits(load.getMemRef());
           // That is a guard, which reports a fault and has no other effect.
           if (auto guard = dyn_cast<scf::IfOp>(inner))
             return guard.getNumResults() == 0 && guard->hasAttr(kGuardAttr);
           return OpTrait::hasElementwiseMappableTraits(&inner) ||
                  isa<arith::ConstantOp, linalg::IndexOp>(inner);
         });
}

/// Returns how to combine partial results, if the accumulator is only ever
/// combined with a value that does not depend on it. A product of floats keeps
/// its order: a part of it may overflow although the whole never does.
std::optional<vector::CombiningKind> etymon::getCombiner(linalg::GenericOp op) {
  Block *body = op.getBody();
  Value accumulator = body->getArguments().back();
  Operation *combiner = body->getTerminator()->getOperand(0).getDefiningOp();
  if (!accumulator.hasOneUse() || *accumulator.user_begin() != combiner ||
      !arith::getNeutralElement(combiner) || isa<arith::MulFOp>(combiner))
    return std::nullopt;
  return linalg::getCombinerOpKind(combiner);
}

bool etymon::isDotProduct(const LoopNest &nest) {
  auto [byRow, byColumn] = nest.getFactors();
  int64_t size = nest.extents.back();
  if (!byRow || nest.inputs.size() != 2 || (size != 2 && size != 4) ||
      byRow->strides.back() != 1 || byColumn->strides.back() != 1 ||
      byColumn->strides[nest.numParallel - 1] != size)
    return false;
  Block *body = linalg::GenericOp(nest.op).getBody();
  auto sum =
      body->getTerminator()->getOperand(0).getDefiningOp<arith::AddIOp>();
  auto product = sum ? sum.getRhs().getDefiningOp<arith::MulIOp>() : nullptr;
  // Of two bytes, that of the row is unsigned.
  auto widens = [&, byRow = byRow](Value factor, const Access &access) {
    Operation *extension = factor.getDefiningOp();
    return (size == 4 && &access == byRow
                ? isa_and_present<arith::ExtUIOp>(extension)
                : isa_and_present<arith::ExtSIOp>(extension)) &&
           extension->getOperand(0) == access.name &&
           access.name.getType().isInteger(32 / size);
  };
  return product && sum.getType().isInteger(32) &&
         sum.getLhs() == body->getArguments().back() &&
         widens(product.getLhs(), nest.inputs[0]) &&
         widens(product.getRhs(), nest.inputs[1]);
}

bool etymon::mayOverlapRows(const LoopNest &nest) {
  return nest.initial &&
         llvm::none_of(
             llvm::concat<const Access>(nest.inputs, nest.epilogueInputs),
             [&](const Access &input) {
               return input.buffer == nest.output.buffer;
             });
}

/// Calls `visit` with the name of each field.
template <typename Self, typename Visitor>
static void visitFields(Self &schedule, Visitor visit) {
  visit("fill", schedule.neighbours.fill, false);
  visit("epilogue", schedule.neighbours.epilogue, false);
  visit("panel", schedule.panel, 0);
  visit("parallel", schedule.isParallel, false);
  visit("lanes", schedule.lanes, 1);
  visit("overlap", schedule.overlapsRows, false);
  visit("unroll", schedule.unrollsWindow, false);
  visit("dots", schedule.hasDots, false);
  visit("prefetch", schedule.prefetch, 0);
  visit("reduced_lanes", schedule.reducedLanes, 1);
}

DictionaryAttr Schedule::toAttribute(MLIRContext *context) const {
  Builder b(context);
  NamedAttrList fields;
  fields.set("tile", b.getI64ArrayAttr(tile));
  fields.set("order", b.getI64ArrayAttr(order));
  visitFields(*this, [&](StringRef name, auto value, auto otherwise) {
    if (value != otherwise)
      fields.set(name, std::is_same_v<decltype(value), bool>
                           ? Attribute(b.getUnitAttr())
                           : b.getI64IntegerAttr(value));
  });
  return fields.getDictionary(context);
}

llvm::Expected<Schedule> Schedule::parse(Attribute attr) {
  FieldReader reader(attr);
  Schedule schedule;
  schedule.tile = reader.require("tile").getIntegers("tile");
  schedule.order = reader.require("order").getIntegers("order");
  SmallVector<StringRef> names = {"tile", "order"};
  visitFields(schedule, [&](StringRef name, auto &value, auto otherwise) {
    names.push_back(name);
    if constexpr (std::is_same_v<decltype(otherwise), bool>)
      value = reader.has(name);
    else
      value = reader.getInteger(name).value_or(otherwise);
  });
  if (auto fields = dyn_cast<DictionaryAttr>(attr))
    for (NamedAttribute field : fields)
      if (!llvm::is_contained(names, field.getName().strref()))
        return llvm::joinErrors(
            reader.takeError(),
            llvm::createStringError("it has no field '" +
                                    field.getName().strref() + "'"));
  if (llvm::Error error = reader.takeError())
    return error;
  return schedule;
}

llvm::Error Schedule::verify(const LoopNest &nest) const {
  size_t count = nest.numParallel, last = count - 1;
  auto fail = [](const Twine &cause) { return llvm::createStringError(cause); };
  auto isOrdinary = [](int64_t size) {
    return size >= 1 && size <= kMaxTileSide;
  };
  if (tile.size() != count || order.size() != count ||
      !llvm::all_of(order,
                    [&](int64_t loop) { return size_t(loop) < count; }) ||
      !isPermutationVector(order))
    return fail("'tile' and 'order' must have each of its " + Twine(count) +
                " parallel loops");
  for (auto [loop, size] : llvm::enumerate(tile))
    if (!isOrdinary(size) || size > (loop + 2 < count ? 1 : nest.extents[loop]))
      return fail("loop " + Twine(loop) + " cannot have a tile of " +
                  Twine(size));
  if (!isOrdinary(lanes) || !isOrdinary(reducedLanes) ||
      !isOrdinary(prefetch + 1) || panel < 0)
    return fail("a number is out of range");
  if (nest.blockWidth &&
      tile[last] != std::min(nest.blockWidth, nest.extents[last]))
    return fail("a tile must be as wide as a block of the packed weights");
  if (neighbours.fill != bool(nest.fill) ||
      neighbours.epilogue != bool(nest.epilogue))
    return fail("it has no such fill or epilogue");
  bool hasVectors = isVectorizable(nest.op, nest.inputs);
  if (lanes > 1 &&
      (!hasVectors || !isVectorizable(nest.epilogue, nest.epilogueInputs) ||
       nest.output.strides[last] != 1 || holdsBits(nest.output.buffer)))
    return fail("its columns cannot be vectors");
  if (reducedLanes > 1 && (lanes > 1 || !hasVectors || !nest.hasReduction() ||
                           !getCombiner(nest.op)))
    return fail("its reduction cannot be split among lanes");
  const Access *weights = nest.getFactors().second;
  if ((overlapsRows && !mayOverlapRows(nest)) ||
      (hasDots && !isDotProduct(nest)) ||
      (unrollsWindow &&
       (!nest.hasReduction() || !isOrdinary(nest.extents.back()))) ||
      (prefetch && (!weights || !weights->blockStride)) ||
      (panel && (count < 2 || size_t(order.back()) != last - 1)))
    return fail("one of 'overlap', 'dots', 'unroll', 'prefetch' and 'panel' "
                "does not apply");
  return llvm::Error::success();
}
