//===- Schema.cpp - Print and query schemas -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Schema/Schema.h"

#include "Text.h"

using namespace etymon::schema;

static std::string print(const std::optional<Alias> &alias) {
  if (!alias)
    return "";
  if (alias->after.empty())
    return "!";
  std::string text = "(" + join(alias->before, "|");
  if (alias->isWritten)
    text += '!';
  if (alias->after != alias->before)
    text += " -> " + join(alias->after, "|");
  return text + ")";
}

const Type &Type::stripOptional() const {
  return kind == Kind::Optional ? elements[0].stripOptional() : *this;
}

std::string Type::str() const {
  std::string inner = join(elements, ", ", &Type::str);
  if (kind == Kind::Optional)
    return inner + "?";
  if (kind == Kind::List)
    return inner + "[" + (size ? std::to_string(*size) : "") + "]" +
           print(alias);
  if (kind == Kind::Tuple || !elements.empty())
    return name + "(" + inner + ")" + print(alias);
  return name + print(alias);
}

bool Argument::isOut() const {
  const Type *marked = &type.stripOptional();
  while (!marked->alias && marked->kind == Type::Kind::List)
    marked = &marked->elements[0].stripOptional();
  return isKeywordOnly && marked->alias && marked->alias->isWritten;
}

std::string Argument::str() const {
  return type.str() + (name.empty() ? "" : " " + name) +
         (defaultValue ? "=" + defaultValue->spelling : "");
}

std::string Schema::getFullName() const {
  return overload.empty() ? name : name + "." + overload;
}

const Argument *Schema::findArgument(std::string_view argument) const {
  for (const Argument &candidate : arguments)
    if (candidate.name == argument)
      return &candidate;
  return nullptr;
}

std::string etymon::schema::printArguments(const Schema &schema) {
  std::vector<std::string> items;
  bool hasStar = false;
  for (const Argument &argument : schema.arguments) {
    if (argument.isKeywordOnly && !hasStar)
      items.emplace_back("*");
    hasStar = argument.isKeywordOnly;
    items.push_back(argument.str());
  }
  if (schema.hasMoreArguments)
    items.emplace_back("...");
  return "(" + join(items, ", ") + ")";
}

std::string etymon::schema::printResults(const Schema &schema) {
  std::string text = join(schema.results, ", ", &Argument::str);
  if (schema.hasMoreResults)
    text += text.empty() ? "..." : ", ...";
  // A lone tuple without parentheses would read as several results.
  bool isLone = schema.results.size() + schema.hasMoreResults == 1;
  return isLone && text.front() != '(' ? text : "(" + text + ")";
}

std::string Schema::str() const {
  return getFullName() + printArguments(*this) + " -> " + printResults(*this);
}

std::string Break::str() const {
  return change + ": was " + before + ", now " + after;
}
