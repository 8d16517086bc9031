//===- Scanner.cpp - The tokens of a schema -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scanner.h"

#include <algorithm>
#include <charconv>

using namespace etymon::schema;

static bool isDigit(char c) { return c >= '0' && c <= '9'; }

/// The length of the letters, digits and underscores that `text` begins with.
static size_t measureWord(std::string_view text) {
  auto isInWord = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
           isDigit(c);
  };
  return std::find_if_not(text.begin(), text.end(), isInWord) - text.begin();
}

bool Scanner::isAt(std::string_view token) const {
  return getRest().substr(0, token.size()) == token;
}

bool Scanner::isAtName() const {
  return measureWord(getRest()) && !isDigit(text[offset]);
}

bool Scanner::consume(std::string_view token) {
  if (!isAt(token))
    return false;
  advance(token.size());
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!consume(token))
    failToFind("'" + std::string(token) + "'");
}

std::string Scanner::takeName(std::string_view what) {
  if (!isAtName())
    failToFind(what);
  return std::string(advance(measureWord(getRest())));
}

int Scanner::takeCount() {
  std::string_view rest = getRest();
  int count = 0;
  auto [end, status] =
      std::from_chars(rest.data(), rest.data() + rest.size(), count);
  if (status != std::errc() || isAt("-"))
    failToFind("a count");
  else
    advance(end - rest.data());
  return count;
}

std::string_view Scanner::advance(size_t bytes) {
  std::string_view taken = text.substr(offset, bytes);
  offset =
      std::min(text.find_first_not_of(" \t\r\n", offset + bytes), text.size());
  return taken;
}

void Scanner::fail(size_t place, std::string message) {
  if (!error)
    error = {place, std::move(message)};
  offset = text.size();
}

void Scanner::failToFind(std::string_view what) {
  std::string_view rest = getRest();
  size_t length = std::clamp<size_t>(measureWord(rest), 1, 40);
  std::string found = "'" + std::string(rest.substr(0, length)) + "'";
  if (rest.empty())
    found = "the end";
  else if (rest[0] < '!' || rest[0] > '~')
    found = "a character that is not printable ASCII";
  fail(offset, "expected " + std::string(what) + ", found " + found);
}
