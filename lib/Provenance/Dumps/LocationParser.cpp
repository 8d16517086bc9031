//===- LocationParser.cpp - Locations in scanned text ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LocationParser.h"

#include "etymon/Provenance/Locations.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace etymon;
using Kind = MlirLexer::Kind;
using Token = MlirLexer::Token;

/// Each level of a location may also be an alias, and lie in metadata.
static constexpr unsigned kMaxDepth = 3 * kMaxLocationDepth;

/// Reads items and their commas, up to and with `closer`.
static bool parseList(MlirLexer &lexer, StringRef closer,
                      function_ref<bool()> parseItem) {
  if (lexer.takeIf(closer))
    return true;
  do {
    if (!parseItem())
      return false;
  } while (lexer.takeIf(","));
  return lexer.takeIf(closer);
}

/// Passes over what is left of an attribute, such as its type.
static void skipRest(MlirLexer &lexer) {
  for (size_t open = 0; !lexer.atEnd(); lexer.take()) {
    if (open == 0 && lexer.peek().isOneOf(",)]}>"))
      return;
    open += lexer.peek().isOneOf("([{<");
    open -= lexer.peek().isOneOf(")]}>");
  }
}

Attribute LocationParser::parseAlias(StringRef name) {
  if (Attribute attr = known.lookup(name))
    return attr;
  auto alias = aliases.find(name);
  if (alias == aliases.end()) {
    problem = ("'" + name + "' is not defined").str();
    return nullptr;
  }
  MlirLexer lexer(alias->second);
  Attribute attr = parseAttribute(lexer);
  return known[alias->first()] = attr;
}

Attribute LocationParser::parseDictionary(MlirLexer &lexer) {
  hasDictionary = true;
  NamedAttrList fields;
  auto parseField = [&] {
    Token key = lexer.take();
    std::string name =
        key.kind == Kind::String ? key.getValue() : key.text.str();
    Attribute value =
        lexer.takeIf("=") ? parseAttribute(lexer) : b.getUnitAttr();
    if (value && !name.empty())
      fields.append(name, value);
    return value && !name.empty();
  };
  if (!parseList(lexer, "}", parseField) || fields.findDuplicate())
    return nullptr;
  return fields.getDictionary(b.getContext());
}

Attribute LocationParser::parseAttribute(MlirLexer &lexer) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (depth > kMaxDepth) {
    problem = "it is nested too deeply";
    return nullptr;
  }
  if (lexer.takeIf("{"))
    return parseDictionary(lexer);
  if (SmallVector<Attribute, 0> items; lexer.takeIf("["))
    return parseList(
               lexer, "]",
               [&] { return !!items.emplace_back(parseAttribute(lexer)); })
               ? b.getArrayAttr(items)
               : nullptr;
  if (lexer.takeIf("loc")) {
    LocationAttr loc = lexer.takeIf("(") ? parseInstance(lexer) : nullptr;
    return lexer.takeIf(")") ? loc : nullptr;
  }
  bool isNegative = lexer.takeIf("-");
  Token token = lexer.peek();
  skipRest(lexer);
  if (token.isName('#') && aliases.contains(token.text))
    return parseAlias(token.text);
  if (token.kind == Kind::String)
    return b.getStringAttr(token.getValue());
  if (uint64_t number = 0; !token.text.getAsInteger(10, number))
    return b.getI64IntegerAttr(int64_t(isNegative ? -number : number));
  return b.getUnitAttr();
}

/// Reads `"file":1:2 to 3:4`, or a name and perhaps its child.
LocationAttr LocationParser::parseNamed(MlirLexer &lexer) {
  StringAttr name = b.getStringAttr(lexer.take().getValue());
  if (lexer.takeIf("(")) {
    LocationAttr child = parseInstance(lexer);
    return child && lexer.takeIf(")") ? NameLoc::get(name, child) : nullptr;
  }
  if (!lexer.takeIf(":"))
    return NameLoc::get(name);
  auto take = [&](unsigned &number) {
    return !lexer.take().text.getAsInteger(10, number);
  };
  unsigned line = 0, column = 0, endLine = 0, endColumn = 0;
  if (!take(line) || (lexer.takeIf(":") && !take(column)))
    return nullptr;
  if (!lexer.takeIf("to"))
    return FileLineColLoc::get(name, line, column);
  endLine = line;
  if ((!lexer.peek().is(":") && !take(endLine)) || !lexer.takeIf(":") ||
      !take(endColumn))
    return nullptr;
  return FileLineColRange::get(name, line, column, endLine, endColumn);
}

LocationAttr LocationParser::parseFused(MlirLexer &lexer) {
  Attribute metadata;
  if (lexer.takeIf("<")) {
    metadata = parseAttribute(lexer);
    if (!metadata || !lexer.takeIf(">"))
      return nullptr;
  }
  SmallVector<Location, 0> parts;
  auto parsePart = [&] {
    LocationAttr part = parseInstance(lexer);
    if (part)
      parts.push_back(part);
    return !!part;
  };
  if (!lexer.takeIf("[") || !parseList(lexer, "]", parsePart))
    return nullptr;
  return b.getFusedLoc(parts, isa_and_present<UnitAttr>(metadata) ? nullptr
                                                                  : metadata);
}

LocationAttr LocationParser::parseInstance(MlirLexer &lexer) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (depth > kMaxDepth) {
    problem = "it is nested too deeply";
    return nullptr;
  }
  if (lexer.peek().isName('#'))
    return dyn_cast_if_present<LocationAttr>(parseAlias(lexer.take().text));
  if (lexer.peek().kind == Kind::String)
    return parseNamed(lexer);
  if (lexer.takeIf("unknown"))
    return b.getUnknownLoc();
  if (lexer.takeIf("fused"))
    return parseFused(lexer);
  if (!lexer.takeIf("callsite") || !lexer.takeIf("("))
    return nullptr;
  LocationAttr callee = parseInstance(lexer);
  LocationAttr caller =
      callee && lexer.takeIf("at") ? parseInstance(lexer) : nullptr;
  return caller && lexer.takeIf(")") ? CallSiteLoc::get(callee, caller)
                                     : nullptr;
}

llvm::Expected<Location> LocationParser::parse(StringRef text) {
  if (Attribute attr = known.lookup(text))
    return cast<LocationAttr>(attr);
  problem = "it is malformed";
  MlirLexer lexer(text);
  auto loc = dyn_cast_if_present<LocationAttr>(parseAttribute(lexer));
  if (!loc)
    return llvm::createStringError("cannot read the location: " + problem);
  known[text] = loc;
  return loc;
}
