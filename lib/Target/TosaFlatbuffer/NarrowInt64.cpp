//===- NarrowInt64.cpp - int32 in place of int64 --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Types are changed in place, so that each op keeps its origins and the
// signature can follow.

#include "Elements.h"
#include "Prepare.h"
#include "Ranges.h"
#include "etymon/Dialect/Tosa/Attributes.h"
#include "etymon/Provenance/Locations.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/Endian.h"

#include <set>

using namespace mlir;
using namespace etymon;
using namespace etymon::wire;

static bool isWide(Type type) {
  return getElementTypeOrSelf(type).isSignlessInteger(64);
}

static Type narrow(Type type) {
  if (!isWide(type))
    return type;
  Type i32 = IntegerType::get(type.getContext(), 32);
  auto tensor = dyn_cast<TensorType>(type);
  return tensor ? tensor.clone(i32) : i32;
}

static FailureOr<Attribute> narrowValues(ElementsAttr values, Location loc) {
  auto type = cast<ShapedType>(narrow(values.getType()));
  auto fit = [&](int64_t value) -> FailureOr<int32_t> {
    if (llvm::isInt<32>(value))
      return int32_t(value);
    return emitUnsupported(loc)
           << "the int64 constant " << value << " does not fit in int32";
  };
  if (auto splat = dyn_cast<SplatElementsAttr>(values)) {
    FailureOr<int32_t> value = fit(splat.getSplatValue<int64_t>());
    if (failed(value))
      return failure();
    return DenseElementsAttr::get(type, *value);
  }
  FailureOr<std::vector<uint8_t>> bytes = encodeElements(values, loc);
  if (failed(bytes))
    return failure();
  std::vector<int32_t> narrowed;
  for (size_t at = 0; at < bytes->size(); at += sizeof(int64_t)) {
    FailureOr<int32_t> value =
        fit(llvm::support::endian::read64le(bytes->data() + at));
    if (failed(value))
      return failure();
    narrowed.push_back(*value);
  }
  return DenseElementsAttr::get(type, ArrayRef(narrowed));
}

/// An int32 cannot be shifted by 32 or more. For a value that fits in one, an
/// arithmetic shift by that much is one by 31.
static LogicalResult limitShift(Operation *op) {
  Location loc = getSourceLocation(op->getLoc());
  if (isa<tosa::ClzOp, tosa::LogicalRightShiftOp>(op))
    return emitUnsupported(loc)
           << (isa<tosa::ClzOp>(op) ? "a count of leading zeros"
                                    : "a logical right shift")
           << " of int64 cannot be narrowed: the result depends on the width";
  DenseIntElementsAttr amounts;
  if (!matchPattern(op->getOperand(1), m_Constant(&amounts)) ||
      llvm::all_of(amounts, [](const APInt &bits) { return bits.slt(32); }))
    return success();
  auto shift = dyn_cast<tosa::ArithmeticRightShiftOp>(op);
  if (!shift || shift.getRound())
    return emitUnsupported(loc)
           << "'" << op->getName() << "' by 32 or more cannot be narrowed";
  DenseElementsAttr limited =
      amounts.mapValues(amounts.getElementType(), [](const APInt &bits) {
        return llvm::APIntOps::smin(bits, APInt(bits.getBitWidth(), 31));
      });
  Operation *old = shift.getInput2().getDefiningOp();
  OpBuilder b(op);
  shift.getInput2Mutable().assign(tosa::ConstOp::create(
      b, dropValueMarks(old->getLoc()), limited.getType(), limited));
  if (old->use_empty())
    old->erase();
  return success();
}

static LogicalResult narrowAttributes(Operation *op) {
  for (NamedAttribute field : op->getAttrDictionary()) {
    if (!op->getInherentAttr(field.getName()))
      continue;
    auto values = dyn_cast<ElementsAttr>(field.getValue());
    auto type = dyn_cast<TypeAttr>(field.getValue());
    if (type)
      op->setAttr(field.getName(), TypeAttr::get(narrow(type.getValue())));
    if (!values || !isWide(values.getType()))
      continue;
    FailureOr<Attribute> narrowed =
        narrowValues(values, getSourceLocation(op->getLoc()));
    if (failed(narrowed))
      return failure();
    op->setAttr(field.getName(), *narrowed);
  }
  return success();
}

static void narrowSignature(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  Attribute signature = function->getAttr(kSignatureAttr);
  if (!signature)
    return;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](DictionaryAttr tensor) -> Attribute {
    NamedAttrList fields(tensor);
    if (fields.get("dtype") == StringAttr::get(context, "int64"))
      fields.set("dtype", StringAttr::get(context, "int32"));
    return fields.getDictionary(context);
  });
  function->setAttr(kSignatureAttr, replacer.replace(signature));
}

/// TOSA has no cast to the same type. An identity keeps the op's origins.
static void replaceIdleCast(tosa::CastOp op) {
  Value input = op.getInput();
  if (getElementTypeOrSelf(input) != getElementTypeOrSelf(op.getType()))
    return;
  OpBuilder b(op);
  op->replaceAllUsesWith(
      tosa::IdentityOp::create(b, op.getLoc(), op.getType(), input));
  op.erase();
}

static void warnOfOverflows(ArrayRef<Operation *> ops) {
  constexpr size_t kMaxListed = 20;
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      lines;
  for (Operation *op : ops) {
    std::optional<Origin> origin = getPrimaryOrigin(op->getLoc());
    std::string line = origin ? origin->getInfo().describe()
                              : op->getName().getStringRef().str();
    if (auto place =
            getSourceLocation(op->getLoc())->findInstanceOf<FileLineColLoc>())
      line = (place.getFilename().getValue() + ":" + Twine(place.getLine()) +
              ": " + line)
                 .str();
    lines.insert(line);
  }
  InFlightDiagnostic warning =
      emitWarning(UnknownLoc::get(ops.front()->getContext()));
  warning << "these lines compute on int64 that is narrowed to int32. If a "
             "result does not fit, Etymon's JIT gives an error, and another "
             "backend may give a wrong value:";
  for (const std::string &line : lines.getArrayRef().take_front(kMaxListed))
    warning << "\n  " << line;
  if (lines.size() > kMaxListed)
    warning << "\n  and " << lines.size() - kMaxListed << " more";
}

/// A signature lets the reader widen the results again.
static bool keepsItsCalls(func::FuncOp entry) {
  return llvm::none_of(entry.getArgumentTypes(), isWide) &&
         (entry->hasAttr(kSignatureAttr) ||
          llvm::none_of(entry.getResultTypes(), isWide));
}

LogicalResult wire::narrowInt64(ModuleOp module, func::FuncOp entry,
                                bool isAskedFor) {
  if (!isAskedFor && !keepsItsCalls(entry))
    return success();
  WalkResult result = module.walk([](Operation *op) {
    bool isShift = isa<tosa::ArithmeticRightShiftOp, tosa::ClzOp,
                       tosa::LogicalLeftShiftOp, tosa::LogicalRightShiftOp>(op);
    return WalkResult(isShift && isWide(op->getResult(0).getType())
                          ? limitShift(op)
                          : success());
  });
  if (result.wasInterrupted())
    return failure();
  SmallVector<Operation *> overflows = findOverflows(module);
  if (!isAskedFor && !overflows.empty())
    return success();
  result = module.walk(
      [](Operation *op) { return WalkResult(narrowAttributes(op)); });
  if (result.wasInterrupted())
    return failure();
  if (!overflows.empty())
    warnOfOverflows(overflows);
  for (Operation *op : overflows)
    op->setAttr(kNarrowedAttr, UnitAttr::get(op->getContext()));
  module.walk([](Block *block) {
    for (Value argument : block->getArguments())
      argument.setType(narrow(argument.getType()));
    for (Operation &op : *block)
      for (Value value : op.getResults())
        value.setType(narrow(value.getType()));
  });
  module.walk(replaceIdleCast);
  entry.setType(
      FunctionType::get(entry.getContext(), entry.front().getArgumentTypes(),
                        entry.front().getTerminator()->getOperandTypes()));
  if (isAskedFor)
    narrowSignature(entry);
  return success();
}
