//===- Parser.cpp - Read a schema -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scanner.h"
#include "Types.h"

using namespace etymon::schema;

namespace {
class Parser {
public:
  explicit Parser(std::string_view text) : scanner(text) {}

  std::variant<Schema, ParseError> run();

private:
  void takeArguments(Schema &schema);
  void takeResults(Schema &schema);
  Argument takeArgument(bool isResult);
  Type takeType(bool isOutermost);
  Type takeNamedType();
  std::vector<Type> takeElements();
  std::optional<Alias> takeAlias();
  std::set<std::string> takeAliasSets();
  void countTypePart();

  Scanner scanner;
  size_t typeParts = 0;
  int bareMarks = 0;
};
} // namespace

static Type wrap(Type::Kind kind, Type element) {
  Type type;
  type.kind = kind;
  type.elements.push_back(std::move(element));
  return type;
}

void Parser::countTypePart() {
  if (++typeParts > kMaxTypeParts)
    scanner.fail(scanner.getOffset(), "the type has more than " +
                                          std::to_string(kMaxTypeParts) +
                                          " parts");
}

std::set<std::string> Parser::takeAliasSets() {
  std::set<std::string> sets;
  do
    sets.insert(scanner.consume("*") ? "*" : scanner.takeName("an alias set"));
  while (scanner.consume("|"));
  return sets;
}

std::optional<Alias> Parser::takeAlias() {
  auto makeBare = [&] {
    return Alias{{std::to_string(bareMarks++)}, {}, /*isWritten=*/true};
  };
  if (scanner.consume("!"))
    return makeBare();
  if (!scanner.consume("("))
    return std::nullopt;
  // PyTorch prints a bare ! as ($0! -> ).
  if (scanner.consume("$")) {
    scanner.takeCount();
    for (const char *token : {"!", "->", ")"})
      scanner.expect(token);
    return makeBare();
  }
  Alias alias;
  alias.before = takeAliasSets();
  alias.isWritten = scanner.consume("!");
  alias.after = scanner.consume("->") ? takeAliasSets() : alias.before;
  scanner.expect(")");
  return alias;
}

std::vector<Type> Parser::takeElements() {
  std::vector<Type> elements;
  scanner.expect("(");
  if (!scanner.getError())
    scanner.takeList(")", [&] { elements.push_back(takeType(false)); });
  return elements;
}

Type Parser::takeNamedType() {
  size_t start = scanner.getOffset();
  Type type;
  type.name = scanner.takeName("a type");
  while (!scanner.isAt("...") && scanner.consume("."))
    type.name += "." + scanner.takeName("the name of a class");
  if (!isTypeName(type.name))
    scanner.fail(start, "unknown type '" + type.name + "'");
  bool isUnary =
      type.name == "Future" || type.name == "Await" || type.name == "RRef";
  if (isUnary || type.name == "Dict" || type.name == "Union") {
    type.elements = takeElements();
    size_t count = type.elements.size();
    if (isUnary ? count != 1 : type.name == "Dict" ? count != 2 : count == 0)
      scanner.fail(start, "'" + type.name + "' cannot hold " +
                              std::to_string(count) + " types");
  }
  type.alias = takeAlias();
  return type;
}

Type Parser::takeType(bool isOutermost) {
  countTypePart();
  Type type;
  if (scanner.isAt("(")) {
    type.kind = Type::Kind::Tuple;
    type.elements = takeElements();
  } else {
    type = takeNamedType();
  }
  for (;; countTypePart()) {
    size_t start = scanner.getOffset();
    if (scanner.consume("?")) {
      // PyTorch prints Tensor(a!)?[] as Tensor?(a!)[].
      if (type.kind == Type::Kind::Named && !type.alias)
        type.alias = takeAlias();
      type = wrap(Type::Kind::Optional, std::move(type));
      continue;
    }
    if (!scanner.consume("["))
      return type;
    bool holdsSized = type.stripOptional().size.has_value();
    type = wrap(Type::Kind::List, std::move(type));
    if (!scanner.isAt("]"))
      type.size = scanner.takeCount();
    if (holdsSized || (type.size && !isOutermost))
      scanner.fail(start, "only the outermost list can have a size");
    scanner.expect("]");
    // PyTorch prints Tensor(a)[][] as Tensor[]()[], without the mark.
    if (!scanner.consume("()"))
      type.alias = takeAlias();
  }
}

Argument Parser::takeArgument(bool isResult) {
  typeParts = 0;
  Argument argument;
  argument.type = takeType(/*isOutermost=*/true);
  if (!isResult || scanner.isAtName())
    argument.name = scanner.takeName("the argument's name");
  if (!isResult && scanner.consume("="))
    argument.defaultValue = takeDefault(scanner, argument.type);
  return argument;
}

void Parser::takeArguments(Schema &schema) {
  bool isKeywordOnly = false;
  scanner.expect("(");
  scanner.takeList(")", [&] {
    if (schema.hasMoreArguments) {
      scanner.fail(scanner.getOffset(), "no argument can follow '...'");
    } else if (scanner.consume("...")) {
      schema.hasMoreArguments = true;
    } else if (scanner.consume("*")) {
      isKeywordOnly = true;
    } else {
      schema.arguments.push_back(takeArgument(/*isResult=*/false));
      schema.arguments.back().isKeywordOnly = isKeywordOnly;
    }
  });
}

void Parser::takeResults(Schema &schema) {
  auto takeResult = [&] {
    if (schema.hasMoreResults)
      scanner.fail(scanner.getOffset(), "no result can follow '...'");
    else if (scanner.consume("..."))
      schema.hasMoreResults = true;
    else
      schema.results.push_back(takeArgument(/*isResult=*/true));
  };
  if (scanner.consume("("))
    scanner.takeList(")", takeResult);
  else
    takeResult();
}

std::variant<Schema, ParseError> Parser::run() {
  Schema schema;
  schema.name = scanner.takeName("the operator's name");
  if (scanner.consume("::"))
    schema.name += "::" + scanner.takeName("the operator's name");
  if (scanner.consume("."))
    schema.overload = scanner.takeName("the overload's name");
  takeArguments(schema);
  scanner.expect("->");
  takeResults(schema);
  if (!scanner.getRest().empty() && !scanner.isAt("#"))
    scanner.failToFind("the end");
  if (scanner.getError())
    return *scanner.getError();
  return schema;
}

std::variant<Schema, ParseError> Schema::parse(std::string_view text) {
  if (text.size() > kMaxSchemaBytes)
    return ParseError{0, "the schema is longer than " +
                             std::to_string(kMaxSchemaBytes) + " bytes"};
  return Parser(text).run();
}
