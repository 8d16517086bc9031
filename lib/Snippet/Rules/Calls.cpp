//===- Calls.cpp - Calls of functions with a native form ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static const Builtin *findBuiltin(const Builtins &table, StringRef name) {
  auto found = table.find(name);
  return found == table.end() ? nullptr : &found->second;
}

static const Builtin *findBuiltin(StringRef path) {
  auto [module, name] = path.split('.');
  return module == "builtins" ? findBuiltin(getPythonBuiltins(), name)
         : module == "math"   ? findBuiltin(getMathFunctions(), name)
         : module == "numpy"  ? findBuiltin(getNumpyFunctions(), name)
                              : nullptr;
}

Val py::getKnown(Emitter &b, StringRef path) {
  auto [module, name] = path.split('.');
  auto number = StringSwitch<std::optional<double>>(name)
                    .Case("pi", llvm::numbers::pi)
                    .Case("e", llvm::numbers::e)
                    .Case("inf", HUGE_VAL)
                    .Case("nan", std::nan(""))
                    .Default(std::nullopt);
  if (number && module != "builtins")
    return b.knownReal(*number);
  if (path == "math.tau")
    return b.knownReal(2 * llvm::numbers::pi);
  if (path == "numpy.newaxis")
    return b.none();
  if (name.empty() || findBuiltin(path) || path == "numpy.bool_")
    return b.known(path);
  return b.decline(path + " has no native form");
}

Val py::keepable(Emitter &b, const Val &value) {
  if (!anyWithin(value.type, isIterator))
    return value;
  b.effects.why =
      describe(value.type) + "() is kept, and not just gone through";
  return box(b, value);
}

Val py::handOver(Emitter &b, const Val &value, Type result) {
  Val given = b.convert(keepable(b, value), result);
  b.retain(given);
  return given;
}

/// Orders the arguments as `signature` says. Returns false if they do not fit.
static bool bind(Emitter &b, StringRef signature, Arguments arguments,
                 SmallVector<Val, 4> &bound) {
  Vals positional = arguments.getPositional();
  size_t used = 0;
  bool takesPositions = true;
  for (StringRef name : llvm::split(signature, ' ')) {
    if (name == "*")
      llvm::append_range(bound, std::exchange(positional, {}));
    takesPositions &= name != ";" && name != "*";
    if (name == ";" || name == "*")
      continue;
    bool isOptional = name.consume_back("?");
    const StringRef *keyword = llvm::find(arguments.keywords, name);
    if (takesPositions && !positional.empty()) {
      bound.push_back(positional.consume_front());
    } else if (name != "_" && keyword != arguments.keywords.end()) {
      bound.push_back(
          arguments.values.end()[keyword - arguments.keywords.end()]);
      ++used;
    } else if (isOptional) {
      bound.push_back(b.none());
    } else {
      return false;
    }
  }
  return positional.empty() && used == arguments.keywords.size();
}

static Val callBuiltin(Emitter &b, StringRef name, const Builtin *builtin,
                       Arguments arguments) {
  SmallVector<Val, 4> bound;
  if (!builtin)
    return b.decline(name + "() has no native form");
  if (!bind(b, builtin->signature, arguments, bound))
    return b.decline(name + "() has no native form with these arguments");
  if (!builtin->fuses)
    for (Val &value : bound)
      value = force(b, value);
  return b.dispatch(bound,
                    [&](Vals members) { return builtin->rule(b, members); });
}

/// A function that was passed in finds its defaults among the inputs.
static Val getDefault(Emitter &b, const Val &closure, func::FuncOp function,
                      size_t number) {
  if (auto inputs =
          function->getAttrOfType<DenseI64ArrayAttr>("py.default_inputs"))
    return readInput(b, b.environment.inputs[inputs[number]]);
  Val defaults = {closure.as<ClosureType>().getDefaults()};
  llvm::append_range(
      defaults.parts,
      ArrayRef(closure.parts).take_back(getParts(defaults.type).size()));
  return defaults.unpack()[number];
}

static Val callClosure(Emitter &b, const Val &closure, Arguments arguments) {
  auto type = closure.as<ClosureType>();
  auto function =
      b.environment.symbols->lookup<func::FuncOp>(type.getFunction());
  auto getNames = [&](StringRef attribute) {
    auto names = function->getAttrOfType<ArrayAttr>(attribute);
    return names ? llvm::to_vector(names.getAsValueRange<StringAttr>())
                 : SmallVector<StringRef>();
  };
  SmallVector<StringRef> names = getNames("py.parameters");
  SmallVector<StringRef> defaults = getNames("py.defaults");
  auto positions = function->getAttrOfType<DenseI64ArrayAttr>("py.positions");
  size_t least = positions ? positions[0] : 0,
         most = positions ? positions[1] : names.size();
  auto shown = function->getAttrOfType<StringAttr>("py.name");
  auto refuse = [&](const Twine &message) {
    return b.raise("!TypeError",
                   (shown ? shown.getValue() : type.getFunction()) + "() " +
                       message);
  };

  SmallVector<Val, 4> bound(arguments.getPositional());
  size_t given = bound.size();
  if (given > most)
    return refuse("takes " + Twine(most) + " positional arguments, not " +
                  Twine(given));
  bound.resize(names.size());
  for (auto [keyword, value] :
       llvm::zip(arguments.keywords, arguments.values.drop_front(given))) {
    size_t index = llvm::find(names, keyword) - names.begin();
    if (index == names.size() || index < std::max(least, given))
      return refuse("cannot take the keyword '" + keyword + "' here");
    bound[index] = value;
  }
  for (auto [name, value] : llvm::zip(names, bound)) {
    size_t number = llvm::find(defaults, name) - defaults.begin();
    if (!value.type && number == defaults.size())
      return refuse("needs the argument '" + name + "'");
    value = value.type ? keepable(b, force(b, value))
                       : getDefault(b, closure, function, number);
  }
  llvm::append_range(bound, Val{type.getVariables(), closure.parts}.unpack());
  return b.environment.callFunction(b, type.getFunction(), bound);
}

Val py::call(Emitter &b, const Val &callee, Arguments arguments) {
  if (callee.is<ClosureType>())
    return callClosure(b, callee, arguments);
  if (auto known = callee.as<KnownType>())
    return callBuiltin(b, describe(known), findBuiltin(known.getPath()),
                       arguments);
  return b.reject(callee, describe(callee.type) + " is not callable");
}

Val py::callMethod(Emitter &b, const Val &self, StringRef name,
                   Arguments arguments) {
  if (self.is<KnownType>() || self.isNone()) {
    Val member = getAttribute(b, self, name);
    return member ? call(b, member, arguments) : member;
  }
  if (self.is<ListType>() && arguments.keywords.empty())
    return callListMethod(b, name, self, arguments.values);
  if (self.isNumber() && arguments.values.empty()) {
    if (name == "item" && self.is<ElementType>())
      return getNumber(b, self);
    if (name == "conjugate" && self.parts.size() == 2)
      return {self.type, {self.get(), b.make<arith::NegFOp>(self.parts[1])}};
  }
  if (!self.isArray())
    return b.decline(name + "() of " + describe(self.type) +
                     " has no native form");
  SmallVector<Val, 4> values = {self};
  llvm::append_range(values, arguments.values);
  return callBuiltin(b, name, findBuiltin(getArrayMethods(), name),
                     {values, arguments.keywords});
}
