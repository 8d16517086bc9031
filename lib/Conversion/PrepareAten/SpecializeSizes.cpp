//===- SpecializeSizes.cpp - Symbolic sizes become numbers ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Expressions.h"
#include "etymon/Conversion/Passes.h"
#include "etymon/Support/FieldReader.h"
#include "etymon/Support/Shapes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace etymon {
#define GEN_PASS_DEF_SPECIALIZESIZESPASS
#include "etymon/Conversion/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

static constexpr StringLiteral kSizesAttr = "aten.sizes",
                               kExampleAttr = "aten.example",
                               kGuardsAttr = "aten.guards";

namespace {
/// One dimension of an argument, and its size in this call.
struct Dimension {
  BlockArgument argument;
  size_t axis;
  Attribute term;
  int64_t size;

  std::string describe() const {
    auto name = dyn_cast<NameLoc>(argument.getLoc());
    return "dimension " + std::to_string(axis) + " of input '" +
           (name ? name.getName().str()
                 : std::to_string(argument.getArgNumber())) +
           "'";
  }
};

class Specializer {
public:
  explicit Specializer(func::FuncOp function) : function(function) {}

  LogicalResult run(ArrayRef<std::string> shapes);

private:
  InFlightDiagnostic malformed() {
    return emitError(function.getLoc()) << "malformed symbolic sizes: ";
  }
  InFlightDiagnostic refuse(const Dimension &dim) {
    return emitError(UnknownLoc::get(function.getContext()))
           << dim.describe() << " is " << dim.size << ", but ";
  }
  LogicalResult readArgument(BlockArgument argument,
                             std::optional<Shape> shape);
  LogicalResult bind(const Dimension &dim);
  LogicalResult checkRange(const Dimension &dim, StringRef symbol);
  LogicalResult checkGuards();
  Attribute substitute(Attribute attr);
  LogicalResult specialize(Block &block);
  LogicalResult specialize(Operation *op);

  func::FuncOp function;
  SmallVector<Dimension> dims;
  Bindings symbols;
  /// The dimension that gave each symbol its value.
  llvm::StringMap<const Dimension *> sources;
};
} // namespace

LogicalResult Specializer::readArgument(BlockArgument argument,
                                        std::optional<Shape> shape) {
  unsigned number = argument.getArgNumber();
  auto type = dyn_cast<RankedTensorType>(argument.getType());
  FieldReader attrs(function.getArgAttrDict(number));
  if (!type || type.hasStaticShape())
    return success();
  ArrayRef<Attribute> terms = attrs.getArray(kSizesAttr);
  if (!shape)
    shape = attrs.getIntegers(kExampleAttr);
  if (llvm::errorToBool(attrs.takeError()) || terms.size() != shape->size() ||
      llvm::any_of(*shape, [](int64_t size) { return size < 0; }) ||
      failed(verifyCompatibleShape(type.getShape(), *shape)))
    return malformed() << "argument " << number << " cannot have the shape "
                       << formatShape(*shape);
  for (auto [axis, term, size] : llvm::enumerate(terms, *shape))
    dims.push_back({argument, axis, term, size});
  argument.setType(type.clone(*shape));
  function.removeArgAttr(number, kSizesAttr);
  function.removeArgAttr(number, kExampleAttr);
  return success();
}

/// As in PyTorch, a least size of 2 says only that the export did not treat 0
/// and 1 apart.
LogicalResult Specializer::checkRange(const Dimension &dim, StringRef symbol) {
  FieldReader all(function->getAttr(kSymbolsAttr));
  FieldReader range(all.get(symbol));
  int64_t least = range.getInteger("min").value_or(0), value = symbols[symbol];
  std::optional<int64_t> most = range.getInteger("max");
  if (llvm::errorToBool(llvm::joinErrors(all.takeError(), range.takeError())))
    return malformed() << "the symbol " << symbol << " has no range";
  bool isBelow = value < (least > 2 ? least : 0);
  if (!isBelow && value <= most.value_or(value))
    return success();
  Bindings bound = symbols;
  bound[symbol] = isBelow ? least : most.value_or(value);
  return refuse(dim) << "the export allows "
                     << (isBelow ? "at least " : "at most ")
                     << evaluateSize(dim.term, bound).value_or(0);
}

/// A derived dimension is a multiple of its symbol, plus a number.
LogicalResult Specializer::bind(const Dimension &dim) {
  SmallVector<StringRef> unknown = getSymbols(dim.term);
  llvm::erase_if(unknown,
                 [&](StringRef name) { return symbols.contains(name); });
  if (unknown.size() != 1)
    return success();
  auto sizeAt = [&](int64_t value) {
    symbols[unknown.front()] = value;
    return evaluateSize(dim.term, symbols).value_or(0);
  };
  int64_t offset = sizeAt(0), factor = sizeAt(1) - offset;
  if (factor <= 0)
    return malformed() << dim.describe() << " does not decide its symbol";
  if (sizeAt((dim.size - offset) / factor) != dim.size) {
    InFlightDiagnostic error = refuse(dim);
    error << "the export needs a multiple of " << factor;
    return offset ? error << (offset > 0 ? ", plus " : ", minus ")
                          << std::abs(offset)
                  : error;
  }
  sources[unknown.front()] = &dim;
  return checkRange(dim, unknown.front());
}

LogicalResult Specializer::checkGuards() {
  for (const Dimension &dim : dims) {
    std::optional<int64_t> size = evaluateSize(dim.term, symbols);
    SmallVector<StringRef> names = getSymbols(dim.term);
    if (!size || (names.empty() && size != dim.size))
      return malformed() << dim.describe() << " cannot be computed";
    if (const Dimension *source =
            size != dim.size ? sources[names.front()] : nullptr)
      return refuse(dim) << "the export needs " << *size << ", since "
                         << source->describe() << " is " << source->size;
  }
  FieldReader attrs(function->getAttrDictionary());
  std::string broken;
  attrs.forEach(kGuardsAttr, [&](FieldReader &guard) {
    if (!broken.empty() ||
        evaluateSize(guard.require("holds").get("holds"), symbols).value_or(0))
      return;
    broken = "the export needs " +
             guard.getString("text").value_or("another shape").str();
    for (auto [index, name] : llvm::enumerate(getSymbols(guard.get("holds"))))
      if (const Dimension *dim = sources.lookup(name))
        broken += (index ? " and " : ", but ") + dim->describe() + " is " +
                  std::to_string(dim->size);
  });
  if (llvm::Error error = attrs.takeError())
    return malformed() << toString(std::move(error));
  if (!broken.empty())
    return emitError(UnknownLoc::get(function.getContext())) << broken;
  return success();
}

/// Returns null if an expression has no value.
Attribute Specializer::substitute(Attribute attr) {
  return attr.replace([&](ExprAttr expr) -> std::pair<Attribute, WalkResult> {
    Attribute value = evaluate(expr, symbols);
    return {value, value ? WalkResult::skip() : WalkResult::interrupt()};
  });
}

static bool setShapes(ValueRange values, Attribute sizes) {
  auto shapes = dyn_cast_if_present<ArrayAttr>(sizes);
  return shapes && llvm::equal(values, shapes, [](Value value, Attribute each) {
           auto type = dyn_cast<RankedTensorType>(value.getType());
           auto terms = dyn_cast<ArrayAttr>(each);
           if (!type || !terms)
             return true;
           auto shape = llvm::map_to_vector(terms, [](Attribute term) {
             return evaluateSize(term, {}).value_or(-1);
           });
           if (llvm::any_of(shape, [](int64_t size) { return size < 0; }))
             return false;
           value.setType(type.clone(shape));
           return true;
         });
}

LogicalResult Specializer::specialize(Operation *op) {
  auto fail = [&] {
    auto node = dyn_cast<OperatorOp>(op);
    return emitError(op->getLoc())
           << "the sizes of "
           << (node ? node.getTarget() : op->getName().getStringRef())
           << " cannot be computed for these inputs";
  };
  if (Attribute sizes = op->removeDiscardableAttr(kSizesAttr);
      sizes && !setShapes(op->getResults(), substitute(sizes)))
    return fail();
  if (auto node = dyn_cast<OperatorOp>(op)) {
    auto args = cast_if_present<DictionaryAttr>(substitute(node.getArgs()));
    if (!args)
      return fail();
    node.setArgsAttr(args);
  }
  if (auto branch = dyn_cast<CondOp>(op); branch && !branch.getPredicate()) {
    std::optional<int64_t> choice =
        evaluateSize(branch.getChoiceAttr(), symbols);
    if (!choice)
      return fail();
    Block &taken = op->getRegion(*choice ? 0 : 1).front();
    if (failed(specialize(taken)))
      return failure();
    op->replaceAllUsesWith(taken.back().getOperands());
    taken.back().erase();
    op->getBlock()->getOperations().splice(op->getIterator(),
                                           taken.getOperations());
    op->erase();
    return success();
  }
  for (Region &region : op->getRegions()) {
    for (auto [argument, carried] :
         llvm::zip(region.getArguments(), op->getOperands()))
      argument.setType(carried.getType());
    if (!region.empty() && failed(specialize(region.front())))
      return failure();
  }
  return success();
}

LogicalResult Specializer::specialize(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block))
    if (failed(specialize(&op)))
      return failure();
  return success();
}

LogicalResult Specializer::run(ArrayRef<std::string> shapes) {
  if (!function.getBody().hasOneBlock() ||
      (!shapes.empty() && shapes.size() != function.getNumArguments()))
    return malformed()
           << "the function needs one block, and a shape for each argument";
  for (BlockArgument argument : function.getArguments()) {
    std::optional<Shape> shape =
        shapes.empty() ? std::nullopt
                       : parseShape(shapes[argument.getArgNumber()]);
    if (!shapes.empty() && !shape)
      return malformed() << "'" << shapes[argument.getArgNumber()]
                         << "' is not a shape";
    if (failed(readArgument(argument, shape)))
      return failure();
  }
  // A plain symbol is the surest source, so those go first.
  for (bool wantsPlain : {true, false})
    for (const Dimension &dim : dims)
      if (auto expr = dyn_cast<ExprAttr>(dim.term);
          expr && expr.getOperands().empty() == wantsPlain && failed(bind(dim)))
        return failure();
  if (failed(checkGuards()))
    return failure();
  function->removeAttr(kSymbolsAttr);
  function->removeAttr(kGuardsAttr);
  if (Attribute signature = function->getAttr("etymon.signature")) {
    signature = substitute(signature);
    if (!signature)
      return malformed() << "a number in the signature cannot be computed";
    function->setAttr("etymon.signature", signature);
  }
  Block &body = function.front();
  if (failed(specialize(body)))
    return failure();
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.back().getOperandTypes()));
  return success();
}

namespace {
struct SpecializeSizes
    : etymon::impl::SpecializeSizesPassBase<SpecializeSizes> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function->hasAttr(kSymbolsAttr) &&
          failed(Specializer(function).run(shapes)))
        return signalPassFailure();
  }
};
} // namespace
