//===- Objects.cpp - Operations through CPython's C API -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static SmallVector<Value> boxAll(Emitter &b, Vals values) {
  return llvm::map_to_vector(values,
                             [&](const Val &x) { return box(b, x).get(); });
}

static Val isNonzero(Emitter &b, Value answer) {
  return b.boolean(b.compare(Int::ne, answer, 0));
}

Val py::unbox(Emitter &b, const Val &value, Level level) {
  if (!value.is<ObjectType>())
    return value;
  Val number = {getNumberType(b.getContext(), level)};
  Value address = b.slot(b.i64);
  askHost(b, "to_" + describe(number.type), {address, value.get()});
  number.parts = {b.load(getParts(number.type)[0], address)};
  return number;
}

static Val subscript(Emitter &b, StringRef op, Vals operands) {
  Value whole = box(b, operands[0]).get();
  bool isInt = operands[1].is<IntType>() && op != "del[]";
  Value index = (isInt ? operands[1] : box(b, operands[1])).get();
  if (op == "[]")
    return makeObject(b, isInt ? "get_nth" : "get_item", {whole, index});
  if (op == "del[]")
    askHost(b, "delete_item", {whole, index});
  else
    askHost(b, isInt ? "set_nth" : "set_item",
            {whole, index, box(b, operands[2]).get()});
  return b.none();
}

Val py::operateOnObjects(Emitter &b, StringRef op, Vals operands) {
  if (op.contains('['))
    return subscript(b, op, operands);
  SmallVector<Value> x = boxAll(b, operands);
  if (op == "bool" || op == "not")
    return b.boolean(b.compare(op == "not" ? Int::eq : Int::ne,
                               askHost(b, "is_true", x), 0));
  if (op == "is" || op == "is not")
    return b.boolean(b.compare(op == "is" ? Int::eq : Int::ne, b.toWord(x[0]),
                               b.toWord(x[1])));
  if (op == "in" || op == "not in")
    return b.boolean(b.compare(op == "in" ? Int::ne : Int::eq,
                               askHost(b, "contains", {x[1], x[0]}), 0));
  if (x.size() == 1)
    return makeObject(b,
                      op == "-"   ? "negate"
                      : op == "+" ? "plus"
                                  : "invert",
                      x);

  // Both lists are in the order of the host's tables.
  static constexpr StringLiteral kComparisons[] = {
      "<", "<=", "==", "!=", ">", ">="};
  static constexpr StringLiteral kOperators[] = {
      "+", "-", "*", "/", "//", "%", "**", "@", "<<", ">>", "&", "|", "^"};
  if (isComparison(op)) {
    x.push_back(b.integer(llvm::find(kComparisons, op) - kComparisons));
    return b.op->hasAttr("tested") ? ::isNonzero(b, askHost(b, "test", x))
                                   : makeObject(b, "compare", x);
  }
  // A string that only its variable has can grow in place.
  if (op == "+=" && operands[0].home)
    return makeObject(b, "add_to", {x[0], x[1], operands[0].home});
  bool isInPlace = op.consume_back("=");
  x.push_back(
      b.integer(2 * (llvm::find(kOperators, op) - kOperators) + isInPlace));
  return makeObject(b, "operate", x);
}

Val py::accessObject(Emitter &b, StringRef name, Vals operands) {
  SmallVector<Value> x = boxAll(b, operands);
  x.insert(x.begin() + 1, b.external("text:" + name).get());
  if (operands.size() == 1)
    return makeObject(b, "get_attribute", x);
  // An array can be given another shape.
  b.environment.noteEscape(operands[0].type, "an attribute of it is set");
  askHost(b, "set_attribute", x);
  return b.none();
}

Val py::callObject(Emitter &b, StringRef method, Arguments arguments) {
  if (method == "resize" || method == "setflags")
    b.environment.noteEscape(arguments.values[0].type,
                             method + "() changes it");
  SmallVector<Value> x = boxAll(b, arguments.values);
  if (method == "append" && x.size() == 2 && arguments.keywords.empty())
    return makeObject(b, "call_append", x);
  Value names =
      arguments.keywords.empty()
          ? b.zero(b.pointer)
          : b.external("names:" + llvm::join(arguments.keywords, " ")).get();
  SmallVector<Value> operands = {
      b.spill(x), b.integer(int64_t(arguments.getPositional().size())), names};
  if (method.empty())
    return makeObject(b, "call", operands);
  operands.push_back(b.external("text:" + method).get());
  return makeObject(b, "call_method", operands);
}

Val py::buildObject(Emitter &b, StringRef kind, Vals items) {
  return makeObject(
      b, ("build_" + kind).str(),
      {b.spill(boxAll(b, items)), b.integer(int64_t(items.size()))});
}

Val py::interpret(Emitter &b, StringRef code, Vals operands) {
  auto words = llvm::map_to_vector(operands, [&](const Val &x) {
    return x.is<VariableType>() ? b.load(b.pointer, x.get()) : box(b, x).get();
  });
  return makeObject(b, "interpret",
                    {b.external(code).get(), b.spill(words),
                     b.integer(int64_t(words.size()))});
}
