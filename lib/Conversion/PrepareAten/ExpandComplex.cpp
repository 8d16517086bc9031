//===- ExpandComplex.cpp - Complex numbers as pairs of floats -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StepBuilder.h"
#include "etymon/Conversion/Passes.h"
#include "etymon/Dialect/Tosa/TosaBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Iterators.h"

namespace etymon {
#define GEN_PASS_DEF_EXPANDCOMPLEXPASS
#include "etymon/Conversion/Passes.h.inc"
} // namespace etymon

using namespace mlir;
using namespace etymon;
using namespace etymon::aten;

static bool isComplex(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto complex = dyn_cast_if_present<ComplexType>(
      tensor ? tensor.getElementType() : nullptr);
  return complex && complex.getElementType().isF32() && tensor.hasStaticShape();
}

/// The floats of a tensor like `like`, with further dimensions at the end.
static RankedTensorType getFloats(Value like, ArrayRef<int64_t> more = {}) {
  Shape shape(getShape(like));
  shape.append(more.begin(), more.end());
  return RankedTensorType::get(shape, Float32Type::get(like.getContext()));
}

/// Whether the op gives each part of its result from that part of its operands.
static bool keepsParts(StringRef name) {
  return llvm::is_contained(
      {"_unsafe_view", "alias",     "cat",          "clone",
       "detach",       "embedding", "expand",       "flip",
       "gather",       "index",     "index_select", "lift_fresh_copy",
       "mean",         "neg",       "permute",      "repeat",
       "select",       "slice",     "squeeze",      "sum",
       "unsqueeze",    "view",      "where"},
      name);
}

namespace {
struct Parts {
  Value real, imag;
};
using Known = DenseMap<Value, Parts>;

class Expander : public StepBuilder {
public:
  Expander(Operation *before, Location loc, const Known &known)
      : StepBuilder(loc, before), known(known) {}

  /// Takes apart a tensor whose last dimension is two.
  Parts split(Value pairs);
  /// The parts of the complex result of `node`.
  std::optional<Parts> expand(OperatorOp node);
  /// The real result of `node`, or null.
  Value collapse(OperatorOp node);

private:
  std::optional<Parts> read(OperatorOp node, StringRef name);
  std::optional<Parts> expandEach(OperatorOp node);
  Parts multiply(Parts lhs, Parts rhs);
  Value unary(StringRef name, Value x) {
    return call(("aten." + name + ".default").str(), getFloats(x),
                {{"self", x}});
  }
  Value binary(StringRef target, Value lhs, Value rhs);
  Value add(Value lhs, Value rhs) {
    return binary("aten.add.Tensor", lhs, rhs);
  }
  Value sub(Value lhs, Value rhs) {
    return binary("aten.sub.Tensor", lhs, rhs);
  }
  Value mul(Value lhs, Value rhs) {
    return binary("aten.mul.Tensor", lhs, rhs);
  }
  Value div(Value lhs, Value rhs) {
    return binary("aten.div.Tensor", lhs, rhs);
  }

  const Known &known;
  /// That of each part of the result.
  RankedTensorType type;
};
} // namespace

Parts Expander::split(Value pairs) {
  auto pick = [&](int64_t index) {
    NamedAttrList args;
    args.set("dim", getI64IntegerAttr(-1));
    args.set("index", getI64IntegerAttr(index));
    return call(
        "aten.select.int",
        RankedTensorType::get(getShape(pairs).drop_back(), getF32Type()),
        {{"self", pairs}}, args);
  };
  return {pick(0), pick(1)};
}

Value Expander::binary(StringRef target, Value lhs, Value rhs) {
  NamedAttrList args;
  args.set("alpha", getI64IntegerAttr(1));
  return call(target, type, {{"self", lhs}, {"other", rhs}}, args);
}

/// Reads a tensor or a number, complex or not.
std::optional<Parts> Expander::read(OperatorOp node, StringRef name) {
  auto toScalar = [&](Attribute number) -> Value {
    if (auto integer = dyn_cast_if_present<IntegerAttr>(number))
      return scalar(integer.getValue().roundToDouble(!isa<BoolAttr>(number)));
    auto real = dyn_cast_if_present<FloatAttr>(number);
    return real ? scalar(real.getValueAsDouble()) : nullptr;
  };
  Attribute argument = node.getArgs().get(name);
  Parts parts;
  if (auto operand = dyn_cast_if_present<OperandAttr>(argument)) {
    Value tensor = node->getOperand(operand.getIndex());
    parts = known.lookup(tensor);
    if (areStaticTensors(tensor.getType()))
      parts = {
          call("aten._to_copy.default", getFloats(tensor), {{"self", tensor}}),
          scalar(0)};
  } else if (auto number = dyn_cast_if_present<DictionaryAttr>(argument)) {
    parts = {toScalar(number.get("real")), toScalar(number.get("imag"))};
  } else {
    parts = {toScalar(argument), scalar(0)};
  }
  return parts.real && parts.imag ? std::optional(parts) : std::nullopt;
}

Parts Expander::multiply(Parts lhs, Parts rhs) {
  Value first = mul(lhs.real, rhs.real),
        real = sub(first, mul(lhs.imag, rhs.imag));
  Value second = mul(lhs.real, rhs.imag);
  return {real, add(second, mul(lhs.imag, rhs.real))};
}

/// The other operands, such as indices, serve both parts.
std::optional<Parts> Expander::expandEach(OperatorOp node) {
  SmallVector<Value> reals, imags;
  for (Value operand : node->getOperands()) {
    bool isIndex = !node.getTarget().starts_with("aten.cat.") &&
                   isa<IntegerType>(getElementTypeOrSelf(operand));
    Parts parts = isIndex ? Parts{operand, operand} : known.lookup(operand);
    if (!parts.real)
      return std::nullopt;
    reals.push_back(parts.real);
    imags.push_back(parts.imag);
  }
  if (reals == imags)
    return std::nullopt;
  return Parts{call(node.getTarget(), type, reals, node.getArgs()),
               call(node.getTarget(), type, imags, node.getArgs())};
}

std::optional<Parts> Expander::expand(OperatorOp node) {
  auto [name, overload] = node.getTarget().split('.').second.split('.');
  type = getFloats(node->getResult(0));
  if (name == "view_as_complex")
    return node->getOperandTypes() ==
                   TypeRange(getFloats(node->getResult(0), 2))
               ? std::optional(split(node->getOperand(0)))
               : std::nullopt;
  if (keepsParts(name) && overload != "dtype")
    return expandEach(node);
  bool isPolar = name == "polar", isMade = name == "complex";
  std::optional<Parts> x = read(node, isPolar  ? "abs"
                                      : isMade ? "real"
                                               : "self");
  if (!x)
    return std::nullopt;
  auto spread = [&](Value part) {
    return call("aten.expand.default", type, {{"self", part}});
  };
  auto rotate = [&](Value length, Value angle) {
    return Parts{mul(length, unary("cos", angle)),
                 mul(length, unary("sin", angle))};
  };
  if (name == "_to_copy" || name == "resolve_conj")
    return Parts{spread(x->real), spread(x->imag)};
  if (name == "_conj" || name == "_conj_physical" || name == "conj_physical")
    return Parts{x->real, unary("neg", x->imag)};
  if (name == "exp")
    return rotate(unary("exp", x->real), x->imag);

  std::optional<Parts> y = read(node, isPolar  ? "angle"
                                      : isMade ? "imag"
                                               : "other");
  auto alpha = node.getArgs().getAs<IntegerAttr>("alpha");
  if (!y || (node.getArgs().contains("alpha") &&
             (!alpha || !alpha.getValue().isOne())))
    return std::nullopt;
  if (isPolar || isMade)
    return isPolar ? rotate(x->real, y->real)
                   : Parts{spread(x->real), spread(y->real)};
  if (name == "add" || name == "sub") {
    std::string target = ("aten." + name + ".Tensor").str();
    return Parts{binary(target, x->real, y->real),
                 binary(target, x->imag, y->imag)};
  }
  if (name == "mul")
    return multiply(*x, *y);
  if (name != "div" || overload.ends_with("_mode"))
    return std::nullopt;
  // The square of the divisor's length could overflow.
  Value length = binary("aten.hypot.default", y->real, y->imag);
  return multiply({div(x->real, length), div(x->imag, length)},
                  {div(y->real, length), unary("neg", div(y->imag, length))});
}

Value Expander::collapse(OperatorOp node) {
  StringRef name = node.getTarget().split('.').second.split('.').first;
  auto [real, imag] = known.lookup(node->getOperand(0));
  Type result = node->getResult(0).getType();
  if (!real || !areStaticTensors(result))
    return nullptr;
  type = getFloats(real);
  if (name == "abs")
    return binary("aten.hypot.default", real, imag);
  if (name == "angle")
    return binary("aten.atan2.default", imag, real);
  if (name == "_to_copy" && !getElementTypeOrSelf(result).isInteger(1))
    return call(node.getTarget(), result, {{"self", real}});
  if (name != "view_as_real")
    return nullptr;
  auto column = [&](Value part) {
    return call("aten.view.default", getFloats(part, 1), {{"self", part}});
  };
  NamedAttrList args;
  args.set("tensors", getArrayAttr({OperandAttr::get(getContext(), 0),
                                    OperandAttr::get(getContext(), 1)}));
  args.set("dim", getI64IntegerAttr(-1));
  return call("aten.cat.default", result,
              ValueRange{column(real), column(imag)},
              args.getDictionary(getContext()));
}

/// Returns the numbers of a complex weight as floats, or null.
static ElementsAttr toPairs(ParameterOp op) {
  RankedTensorType type = getFloats(op, 2);
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue()))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  auto dense = dyn_cast<DenseElementsAttr>(op.getValue());
  if (!dense)
    return nullptr;
  SmallVector<float> floats;
  for (std::complex<float> number : dense.getValues<std::complex<float>>())
    floats.append({number.real(), number.imag()});
  return DenseElementsAttr::get(type, ArrayRef(floats));
}

static void expand(Operation *op, Known &known) {
  Expander b(op, op->getLoc(), known);
  Value result = op->getResult(0);
  if (auto parameter = dyn_cast<ParameterOp>(op)) {
    if (ElementsAttr pairs = toPairs(parameter)) {
      auto floats = ParameterOp::create(b, pairs.getType(), pairs);
      floats->setAttr(kStepAttr, b.getUnitAttr());
      known[result] = b.split(floats);
    }
  } else if (isComplex(result.getType())) {
    if (std::optional<Parts> parts = b.expand(cast<OperatorOp>(op)))
      known[result] = *parts;
  } else if (Value real = b.collapse(cast<OperatorOp>(op))) {
    real.getDefiningOp()->removeAttr(kStepAttr);
    result.replaceAllUsesWith(real);
  }
}

static void expand(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa<OperatorOp, ParameterOp>(op) && op->getNumResults() == 1 &&
        (isComplex(op->getResult(0).getType()) ||
         llvm::any_of(op->getOperandTypes(), isComplex)))
      ops.push_back(op);
  });
  if (ops.empty())
    return;
  // An input changes its type only if nothing is left that needs the old one.
  Known known;
  SmallVector<UnrealizedConversionCastOp> inputs;
  for (BlockArgument input : function.getArguments()) {
    if (!isComplex(input.getType()) || input.use_empty())
      continue;
    Expander b(&function.front().front(), input.user_begin()->getLoc(), known);
    inputs.push_back(
        UnrealizedConversionCastOp::create(b, getFloats(input, 2), input));
    known[input] = b.split(inputs.back().getResult(0));
  }
  for (Operation *op : ops)
    expand(op, known);
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    auto node = dyn_cast<OperatorOp>(op);
    bool isComplexWork = llvm::any_of(op->getOperandTypes(), isComplex) ||
                         llvm::any_of(op->getResultTypes(), isComplex);
    if ((node || isa<ParameterOp>(op)) && op->use_empty() &&
        (isComplexWork || op->hasAttr(kStepAttr)))
      op->erase();
  });
  for (UnrealizedConversionCastOp cast : inputs) {
    Value input = cast.getOperand(0);
    if (!input.hasOneUse())
      continue;
    input.setType(cast.getResult(0).getType());
    cast.getResult(0).replaceAllUsesWith(input);
    cast.erase();
  }
  function.setType(FunctionType::get(function.getContext(),
                                     function.front().getArgumentTypes(),
                                     function.getResultTypes()));
}

namespace {
struct ExpandComplex : etymon::impl::ExpandComplexPassBase<ExpandComplex> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      expand(function);
  }
};
} // namespace
