//===- MlirLexer.cpp - The tokens of any MLIR text ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/MlirLexer.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace etymon;

static bool isWordCharacter(char c) {
  return isAlnum(c) || c == '_' || c == '.' || c == '$';
}

/// Returns the length of the string that `text` starts with.
static size_t measureString(StringRef text) {
  size_t end = 1;
  for (; end < text.size() && text[end] != '"' && text[end] != '\n'; ++end)
    end += text[end] == '\\' && !text.substr(end + 1).starts_with('\n');
  return end + text.substr(end).starts_with('"');
}

std::string MlirLexer::Token::getValue() const {
  StringRef rest = text.drop_front();
  rest.consume_back("\"");
  std::string value;
  while (!rest.empty()) {
    StringRef plain = rest.take_front(rest.find('\\'));
    value += plain;
    rest = rest.substr(plain.size() + 1);
    uint8_t byte = 0;
    if (rest.size() > 1 && tryGetHexFromNibbles(rest[0], rest[1], byte)) {
      value += char(byte);
      rest = rest.drop_front(2);
    } else if (!rest.empty()) {
      value += rest[0] == 'n' ? '\n' : rest[0] == 't' ? '\t' : rest[0];
      rest = rest.drop_front();
    }
  }
  return value;
}

template <typename Test>
static size_t measureWhile(StringRef text, Test test) {
  return std::find_if_not(text.begin(), text.end(), test) - text.begin();
}

void MlirLexer::skipBlanks() {
  for (current.startsLine = false; !rest.empty();) {
    rest = rest.drop_front(
        measureWhile(rest, [](char c) { return c != '\n' && isSpace(c); }));
    if (rest.starts_with("//")) {
      rest = rest.substr(rest.find_first_of("\r\n"));
    } else if (rest.consume_front("\n")) {
      current.startsLine = true;
      lineStart = rest.begin();
      ++line;
    } else {
      return;
    }
  }
}

void MlirLexer::advance() {
  skipBlanks();
  size_t length = 1;
  if (rest.empty()) {
    current.kind = Kind::End;
  } else if (rest.front() == '"') {
    current.kind = Kind::String;
    length = measureString(rest);
  } else if (isWordCharacter(rest.front())) {
    current.kind = Kind::Word;
    length = measureWhile(rest, [](char c) { return isWordCharacter(c); });
  } else if (is_contained({'%', '@', '^', '#', '!'}, rest.front())) {
    current.kind = Kind::Name;
    StringRef name = rest.drop_front();
    auto isInName = [](char c) { return isWordCharacter(c) || c == '-'; };
    length += rest.starts_with("@\"") ? measureString(name)
                                      : measureWhile(name, isInName);
  } else {
    current.kind = Kind::Punctuation;
    length += rest.starts_with("->");
  }
  current.text = rest.take_front(length);
  current.line = line;
  current.column = unsigned(rest.begin() - lineStart) + 1;
  rest = rest.drop_front(current.text.size());
}

StringRef MlirLexer::takeParentheses() {
  const char *begin = current.text.begin();
  for (size_t open = 1; open && !rest.empty();) {
    char c = rest.front();
    if (c == '\n' || rest.starts_with("//")) {
      skipBlanks();
      continue;
    }
    open += size_t(c == '(') - size_t(c == ')');
    rest = rest.substr(c == '"' ? measureString(rest) : 1);
  }
  StringRef group(begin, rest.begin() - begin);
  advance();
  return group;
}
