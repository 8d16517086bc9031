//===- Rules.cpp - The rule of each op ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Each op is first tried natively. If that declines for any member of its
// operands, CPython does it.

#include "Arrays.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

Val py::readArray(Emitter &b, const Input &input, ArrayType type) {
  // The owner names the word of the input's mark.
  Val array = {type, {b.integer(-(input.word + 1))}};
  SmallVector<Type> parts = getParts(type);
  for (auto [index, part] : llvm::enumerate(llvm::drop_begin(parts)))
    array.parts.push_back(b.loadWord(input.word + 2 + int64_t(index), part));
  return array;
}

Val py::readInput(Emitter &b, const Input &input) {
  if (isa<ObjectType>(input.type)) {
    b.effects.usesObjects = true;
    b.effects.why = input.why;
    return b.object(b.loadWord(input.word, b.pointer));
  }
  if (auto array = dyn_cast<ArrayType>(input.type))
    return readArray(b, input,
                     array.withAxes(array.getRank(), b.environment.isDense ||
                                                         array.isSequence()));
  // The entry has put a list in the word of its mark.
  if (isa<ListType>(input.type))
    return {input.type, {b.loadWord(input.word + 1, b.i64)}};
  Val value = {input.type};
  int64_t byte = 0;
  for (Type part : getParts(input.type)) {
    value.parts.push_back(b.loadWord(input.word + 2, part, byte));
    byte += part.getIntOrFloatBitWidth() / 8;
  }
  return value;
}

static Val makeConstant(Emitter &b, Attribute value) {
  return TypeSwitch<Attribute, Val>(value)
      .Case([&](BoolAttr flag) { return b.knownBool(flag.getValue()); })
      .Case([&](IntegerAttr x) {
        return b.knownInt(x.getValue().getSExtValue());
      })
      .Case([&](FloatAttr x) { return b.knownReal(x.getValueAsDouble()); })
      .Case([&](DenseF64ArrayAttr x) {
        return b.complex(b.real(x[0]), b.real(x[1]));
      })
      .Case([&](StringAttr text) {
        Val object = b.external("text:" + text.getValue());
        object.constant = text;
        return object;
      })
      .Default(b.none());
}

static Val operate(Emitter &b, StringRef op, Vals x) {
  // An item goes into a list as it is.
  if (op == "[]=")
    return b.dispatch(x.take_front(2), [&](Vals place) {
      Val whole = force(b, place[0]);
      if (whole.is<ListType>())
        return setListItem(b, whole, place[1], x[2]);
      return b.dispatch(x[2], [&](Vals value) {
        return setItem(b, whole, place[1], value[0]);
      });
    });
  return b.dispatch(x, [&](Vals y) {
    if (op == "bool" || op == "not")
      return op == "not" ? invert(b, getTruth(b, y[0])) : getTruth(b, y[0]);
    if (y.size() == 1)
      return unary(b, op, y[0]);
    if (op == "[]")
      return getItem(b, force(b, y[0]), y[1]);
    if (op == "del[]")
      return y[0].is<ListType>() && y[1].isNumber(Level::Int)
                 ? callListMethod(b, "pop", y[0], y[1])
                 : b.decline("this 'del' has no native form");
    if (op.ends_with("=") && !isComparison(op))
      return update(b, op.drop_back(), force(b, y[0]), y[1]);
    return binary(b, op, y[0], y[1]);
  });
}

static Val build(Emitter &b, StringRef kind, Vals items) {
  if (kind == "slice")
    return b.dispatch(items,
                      [&](Vals bounds) { return b.pack(bounds, "slice"); });
  if (kind == "list")
    return buildList(b, items);
  if (kind != "tuple")
    return b.decline("a " + (kind == "string" ? "str" : kind) +
                     " is an object");
  return b.pack(llvm::map_to_vector<4>(
      items, [&](const Val &item) { return keepable(b, item); }));
}

static Val makeClosure(Emitter &b, ClosureOp op, Vals operands) {
  auto function = b.environment.symbols->lookup<func::FuncOp>(op.getName());
  if (auto why = op->getAttrOfType<StringAttr>(kEscapesAttr)) {
    auto code = function->getAttrOfType<StringAttr>("py.code");
    b.effects.why = why.str();
    return interpret(b, code ? code.getValue() : op.getName(), operands);
  }
  size_t count = llvm::count_if(operands, std::mem_fn(&Val::is<VariableType>));
  Val variables = {b.getType<RecordType>(
      "tuple", llvm::map_to_vector(operands.take_front(count),
                                   std::mem_fn(&Val::type)))};
  Val defaults = build(b, "tuple", operands.drop_front(count));
  Val closure = {b.getType<ClosureType>(
      op.getName(), variables.type, defaults ? defaults.type : variables.type)};
  if (!defaults)
    return box(b, closure);
  for (const Val &variable : operands.take_front(count))
    closure.parts.push_back(variable.get());
  llvm::append_range(closure.parts, defaults.parts);
  return closure;
}

static SmallVector<StringRef> getKeywords(Operation *op) {
  auto names = op->getAttrOfType<ArrayAttr>("keywords");
  return names ? llvm::to_vector(names.getAsValueRange<StringAttr>())
               : SmallVector<StringRef>();
}

Val py::apply(Emitter &b, Operation *op, Vals x, Type held) {
  SmallVector<StringRef> keywords = getKeywords(op);
  auto orObject = [&](function_ref<Val()> native, function_ref<Val()> boxed) {
    auto why = op->getAttrOfType<StringAttr>(kEscapesAttr);
    Val result = why ? b.decline(why.getValue()) : b.attempt(native);
    return result.type ? result : boxed();
  };
  return TypeSwitch<Operation *, Val>(op)
      .Case([&](VariableOp each) { return declareVariable(b, each.getType()); })
      .Case([&](LoadOp) {
        return loadVariable(b, x[0], held, op->hasAttr("optional"));
      })
      .Case([&](StoreOp each) {
        return storeVariable(
            b, x[0], held, x.size() > 1 ? x[1] : Val{b.getType<UnboundType>()},
            each.getRenews());
      })
      .Case([&](ConstantOp each) { return makeConstant(b, each.getValue()); })
      .Case([&](KnownOp each) {
        return orObject([&] { return getKnown(b, each.getValue()); },
                        [&] { return b.known(each.getValue()); });
      })
      .Case([&](ExternOp each) { return b.external(each.getValue()); })
      .Case([&](InputOp each) {
        const Input &input = b.environment.inputs[each.getValue()];
        if (isa<UnboundType>(input.type) && !op->hasAttr("optional"))
          return b.raise("!NameError",
                         "name '" + input.name + "' is not defined");
        return readInput(b, input);
      })
      .Case([&](OperatorOp each) {
        return orObject([&] { return operate(b, each.getName(), x); },
                        [&] { return operateOnObjects(b, each.getName(), x); });
      })
      .Case([&](AttributeOp each) {
        return orObject(
            [&] {
              return x.size() > 1
                         ? b.decline("setting an attribute has no native form")
                         : b.dispatch(force(b, x[0]), [&](Vals owner) {
                             return getAttribute(b, owner[0], each.getName());
                           });
            },
            [&] { return accessObject(b, each.getName(), x); });
      })
      .Case([&](CallOp each) {
        StringRef method = each.getName();
        Arguments rest = {x.drop_front(), keywords};
        return orObject(
            [&] {
              return b.dispatch(x[0], [&](Vals target) {
                return method.empty() ? call(b, target[0], rest)
                                      : callMethod(b, target[0], method, rest);
              });
            },
            [&] { return callObject(b, method, {x, keywords}); });
      })
      .Case([&](BuildOp each) {
        return orObject([&] { return build(b, each.getName(), x); },
                        [&] { return buildObject(b, each.getName(), x); });
      })
      .Case([&](ClosureOp each) { return makeClosure(b, each, x); })
      .Case([&](InterpretOp each) {
        auto why = op->getAttrOfType<StringAttr>("why");
        b.effects.why = why ? why.str() : "CPython runs it";
        return interpret(b, each.getName(), x);
      })
      .Case([&](IntrinsicOp each) {
        return getIntrinsics().at(each.getName()).rule(b, {x, keywords});
      });
}

static bool isOperator(StringRef name, size_t count) {
  auto isAny = [&](std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name);
  };
  if (count != 2)
    return count == 1 ? isAny({"+", "-", "~", "bool", "not"})
                      : count == 3 && name == "[]=";
  if (isComparison(name) ||
      isAny({"is", "is not", "in", "not in", "[]", "del[]"}))
    return true;
  name.consume_back("=");
  return isAny(
      {"+", "-", "*", "/", "//", "%", "**", "@", "<<", ">>", "&", "|", "^"});
}

LogicalResult py::checkForm(Operation *op, const Environment &around) {
  size_t count = op->getNumOperands(), keywords = getKeywords(op).size();
  bool isRight =
      TypeSwitch<Operation *, bool>(op)
          .Case([&](ConstantOp each) {
            auto pair = dyn_cast<DenseF64ArrayAttr>(each.getValue());
            return !pair || pair.size() == 2;
          })
          .Case([&](InputOp each) {
            return each.getValue() < around.inputs.size();
          })
          .Case([&](OperatorOp each) {
            return isOperator(each.getName(), count);
          })
          .Case([&](AttributeOp) { return count == 1 || count == 2; })
          .Case([&](CallOp) { return count > keywords; })
          .Case([&](BuildOp each) {
            return each.getName() != "slice" || count == 3;
          })
          .Case([&](ClosureOp each) {
            return around.symbols->lookup<func::FuncOp>(each.getName()) !=
                   nullptr;
          })
          .Case([&](IntrinsicOp each) {
            auto found = getIntrinsics().find(each.getName());
            return found != getIntrinsics().end() &&
                   count >= found->second.operands &&
                   (each.getName() != "finish" || count || each.getKeywords());
          })
          .Default(isa_and_present<PyDialect>(op->getDialect()));
  if (!isRight)
    return op->emitOpError(
        "is no operation of a snippet, or has the wrong inputs");
  return success();
}
