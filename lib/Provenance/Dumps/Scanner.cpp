//===- Scanner.cpp - The ops in MLIR text of any dialect ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Dumps/Scanner.h"

#include "etymon/Support/MlirLexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace etymon;
using Kind = MlirLexer::Kind;
using Token = MlirLexer::Token;

/// A group of results needs no text for each of its values.
static constexpr unsigned kMaxGroupSize = 1 << 12;

static Error fail(const Token &token, const Twine &problem) {
  return createStringError("line " + Twine(token.line) + ": " + problem);
}

static StringRef getTextBetween(const char *begin, const char *end) {
  return begin && begin < end ? StringRef(begin, end - begin).trim() : "";
}

std::string etymon::getSymbolName(StringRef reference) {
  Token name;
  name.text = reference.drop_front();
  return name.text.starts_with('"') ? name.getValue() : name.text.str();
}

/// Reads `%a, %b:2 =`, and returns whether that is what stands there.
static bool takeResults(MlirLexer &lexer,
                        SmallVectorImpl<ScannedOp::Results> &results) {
  do {
    if (!lexer.peek().isName('%'))
      return false;
    results.push_back({lexer.take().text, 1});
    if (lexer.takeIf(":") &&
        (lexer.take().text.getAsInteger(10, results.back().count) ||
         results.back().count > kMaxGroupSize))
      return false;
  } while (!lexer.peek().startsLine && lexer.takeIf(",") &&
           !lexer.peek().startsLine);
  return lexer.takeIf("=");
}

/// Whether an op starts at the next token, rather than the one before going on.
/// That one started in `column`.
static bool startsOp(MlirLexer lexer, unsigned column) {
  SmallVector<ScannedOp::Results, 1> results;
  if (lexer.peek().isName('%'))
    return takeResults(lexer, results) &&
           is_contained({Kind::Word, Kind::String}, lexer.peek().kind);
  Token name = lexer.take();
  const Token &next = lexer.peek();
  if (name.kind == Kind::String)
    return next.is("(");
  if (name.kind != Kind::Word || !isAlpha(name.text.front()) ||
      (next.isOneOf("=,") && !next.startsLine))
    return false;
  if (name.text.contains('.') || name.is("module") || name.is("return"))
    return true;
  // An op of the enclosing dialect, and not a clause such as `else {`.
  return name.column <= column && (next.startsLine || !next.isOneOf("({<"));
}

static bool startsAlias(MlirLexer lexer) {
  Token name = lexer.take();
  return (name.isName('#') || name.isName('!')) && lexer.peek().is("=");
}

/// Whether the brace that is next opens a region, and not a dictionary.
static bool opensRegion(MlirLexer lexer) {
  lexer.take();
  if (lexer.peek().isName('^') || lexer.peek().is("}"))
    return lexer.peek().isName('^') || lexer.peek().startsLine;
  if (!startsOp(lexer, UINT_MAX))
    return false;
  Token first = lexer.take();
  return first.kind != Kind::Word || first.startsLine || first.is("return") ||
         lexer.peek().kind == Kind::Name;
}

namespace {
/// The brackets that are open in one statement.
class Brackets {
public:
  bool empty() const { return closers.empty(); }
  size_t getDepth() const { return closers.size(); }
  bool isInAngles() const { return angles > 0; }

  /// Follows `token`, after which `next` stands. Fails on a wrong closer.
  bool follow(const Token &token, const Token &next) {
    // Custom syntax has comparisons too, which have a blank after them.
    bool isTight = token.text.end() == next.text.begin() && !next.is("=");
    if (token.isOneOf("([{") ||
        (token.is("<") && (isTight || next.startsLine))) {
      closers += ")]}>"[StringRef("([{<").find(token.text)];
      angles += token.is("<");
    } else if (token.is(">") && StringRef(closers).ends_with(">")) {
      pop();
    } else if (token.isOneOf(")]}")) {
      while (StringRef(closers).ends_with(">"))
        pop();
      if (!StringRef(closers).ends_with(token.text))
        return false;
      pop();
    }
    return true;
  }

private:
  void pop() {
    angles -= closers.back() == '>';
    closers.pop_back();
  }

  std::string closers;
  size_t angles = 0;
};

class Scanner {
public:
  Scanner(StringRef text, unsigned firstLine) : lexer(text, firstLine) {}

  Expected<ScannedText> scan();

private:
  Error scanOp(ScannedOp &op, StringRef dialect);
  Error scanRegion(ScannedRegion &region, StringRef dialect);
  /// Reads to the end of a statement that started in `column`. The regions in
  /// it are those of `op`.
  Error scanRest(ScannedOp &op, unsigned column);
  void scanUse(ScannedOp &op, const Token &name);
  bool endsStatement(unsigned column) const;

  MlirLexer lexer;
  /// The end of the token that was taken last.
  const char *taken = nullptr;
  unsigned depth = 0;
};
} // namespace

bool Scanner::endsStatement(unsigned column) const {
  const Token &next = lexer.peek();
  if (lexer.atEnd() || next.is("}"))
    return true;
  if (!next.startsLine)
    return false;
  // The resources of a file stand in `{-# ... #-}`.
  bool isResources = false;
  if (MlirLexer ahead = lexer; ahead.takeIf("{"))
    isResources = ahead.takeIf("-") && ahead.peek().isName('#');
  return isResources || (next.isName('^') && next.column <= column) ||
         startsAlias(lexer) || startsOp(lexer, column);
}

void Scanner::scanUse(ScannedOp &op, const Token &name) {
  ScannedOp::Use &use = op.uses.emplace_back(ScannedOp::Use{name.text});
  if (lexer.peek().isName('#') && lexer.peek().text.begin() == name.text.end())
    lexer.take().text.drop_front().getAsInteger(10, use.number);
  MlirLexer ahead = lexer;
  if (!ahead.takeIf(":") || ahead.peek().kind == Kind::Punctuation)
    return;
  // A type is a name, and perhaps its parameters.
  use.type = ahead.take().text;
  for (Brackets brackets; !ahead.atEnd() && !ahead.peek().isName('%') &&
                          (ahead.peek().is("<") || !brackets.empty());) {
    Token token = ahead.take();
    if (!brackets.follow(token, ahead.peek()))
      return;
    use.type = getTextBetween(use.type.begin(), token.text.end());
  }
}

Error Scanner::scanRest(ScannedOp &op, unsigned column) {
  std::string dialect = StringRef(op.name).split('.').first.str();
  Brackets brackets;
  Token opener;
  const char *typesBegin = nullptr;
  auto endTypes = [&] {
    if (const char *begin = std::exchange(typesBegin, nullptr))
      op.types = getTextBetween(begin, taken);
  };
  while (!brackets.empty() || !endsStatement(column)) {
    if (lexer.atEnd())
      return fail(opener, "the '" + opener.text + "' is never closed");
    if (brackets.empty() && (lexer.peek().is("{") || lexer.peek().is("loc")))
      endTypes();
    if (lexer.peek().is("{") && !brackets.isInAngles() && opensRegion(lexer)) {
      if (Error error = scanRegion(op.regions.emplace_back(), dialect))
        return error;
      continue;
    }
    Token token = lexer.take();
    taken = token.text.end();
    bool isOutside = brackets.empty();
    if (token.is("loc") && lexer.peek().is("(")) {
      taken = lexer.takeParentheses().end();
      if (isOutside)
        op.location = getTextBetween(token.text.begin(), taken);
    } else if (token.isName('%')) {
      scanUse(op, token);
    } else if (token.isName('@')) {
      op.references.push_back(token.text);
      if (isOutside && op.symbol.empty())
        op.symbol = getSymbolName(token.text);
    } else if (token.isName('^')) {
      op.successors.push_back({token.text, unsigned(op.uses.size())});
    } else if (token.kind == Kind::Word && lexer.takeIf("=")) {
      op.keys.push_back(token.text);
      if (token.is("sym_name") && lexer.peek().kind == Kind::String)
        op.symbol = lexer.peek().getValue();
      op.isPrivate |=
          token.is("sym_visibility") && lexer.peek().is("\"private\"");
    } else if (isOutside &&
               (token.is(":") || token.is("->") ||
                (typesBegin && (token.is("to") || token.is("into"))))) {
      typesBegin = taken;
    } else if (isOutside && (token.is("private") || token.is("\"private\""))) {
      op.isPrivate = true;
    } else if (token.kind == Kind::Punctuation && !isPrint(token.text[0])) {
      return fail(token, "unexpected character");
    } else if (!brackets.follow(token, lexer.peek())) {
      return fail(token, "the '" + token.text + "' closes nothing");
    } else if (isOutside) {
      opener = token;
    }
  }
  endTypes();
  return Error::success();
}

Error Scanner::scanOp(ScannedOp &op, StringRef dialect) {
  unsigned column = lexer.peek().column;
  takeResults(lexer, op.results);
  Token name = lexer.take();
  taken = name.text.end();
  op.line = name.line;
  op.column = name.column;
  op.isGeneric = name.kind == Kind::String;
  op.name = op.isGeneric ? name.getValue() : name.text.str();
  op.hasDialect = StringRef(op.name).contains('.');
  if (!op.hasDialect)
    op.name = ((op.name == "module" || op.name == "unrealized_conversion_cast"
                    ? "builtin"
                    : dialect) +
               "." + op.name)
                  .str();
  return scanRest(op, column);
}

Error Scanner::scanRegion(ScannedRegion &region, StringRef dialect) {
  Token opener = lexer.take();
  if (++depth > kMaxScannedDepth)
    return fail(opener, "regions are nested more than " +
                            Twine(kMaxScannedDepth) + " deep");
  while (!lexer.peek().is("}")) {
    if (lexer.atEnd())
      return fail(opener, "the '{' is never closed");
    if (region.blocks.empty() || lexer.peek().isName('^'))
      region.blocks.emplace_back();
    ScannedBlock &block = region.blocks.back();
    if (startsOp(lexer, UINT_MAX)) {
      if (Error error = scanOp(block.ops.emplace_back(), dialect))
        return error;
      continue;
    }
    Token first = lexer.take();
    if (!first.isName('^'))
      return fail(first, "expected an op, but found '" +
                             first.text.take_front(32) + "'");
    block.label = first.text;
    ScannedOp label;
    for (size_t open = 0; !lexer.atEnd() && (open || !lexer.takeIf(":"));) {
      Token token = lexer.take();
      open += token.is("(");
      open -= token.is(")");
      if (token.isName('%'))
        scanUse(label, token);
    }
    block.arguments.assign(label.uses.begin(), label.uses.end());
  }
  taken = lexer.take().text.end();
  --depth;
  return Error::success();
}

Expected<ScannedText> Scanner::scan() {
  ScannedText text;
  while (!lexer.atEnd()) {
    if (startsOp(lexer, UINT_MAX)) {
      if (Error error = scanOp(text.ops.emplace_back(), "builtin"))
        return error;
      continue;
    }
    bool isAlias = startsAlias(lexer);
    Token first = lexer.take();
    if (first.is("{") && lexer.takeIf("-")) {
      while (!lexer.atEnd() && !(lexer.take().is("#-") && lexer.takeIf("}")))
        ;
      continue;
    }
    if (!isAlias)
      return fail(first, "expected an op, but found '" +
                             first.text.take_front(32) + "'");
    const char *begin = lexer.take().text.end();
    ScannedOp value;
    if (Error error = scanRest(value, first.column))
      return error;
    text.aliases[first.text] = getTextBetween(begin, taken);
  }
  return text;
}

Expected<ScannedText> etymon::scanText(StringRef text, unsigned firstLine) {
  return Scanner(text, firstLine).scan();
}
