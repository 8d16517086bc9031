//===- MlirLexer.h - The tokens of any MLIR text --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SUPPORT_MLIRLEXER_H
#define ETYMON_SUPPORT_MLIRLEXER_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

namespace etymon {

/// Splits MLIR text into tokens, whatever its dialects. Unlike MLIR's own
/// lexer, it is public and accepts any bytes. A copy of it looks ahead.
class MlirLexer {
public:
  enum class Kind : uint8_t {
    End,
    /// A keyword, a bare name or a number.
    Word,
    /// With its quotes. A line that ends first ends it too.
    String,
    /// A name with its sigil: one of `%@^#!`.
    Name,
    /// One character, or an arrow.
    Punctuation,
  };

  struct Token {
    bool is(llvm::StringRef spelling) const { return text == spelling; }
    bool isName(char sigil) const {
      return kind == Kind::Name && text.front() == sigil;
    }
    bool isOneOf(llvm::StringRef characters) const {
      return kind == Kind::Punctuation && text.size() == 1 &&
             llvm::is_contained(characters, text.front());
    }
    /// The bytes that a string stands for.
    std::string getValue() const;

    Kind kind = Kind::End;
    /// Whether no other token stands before it on its line.
    bool startsLine = false;
    /// Both count from 1.
    unsigned line = 0, column = 0;
    llvm::StringRef text;
  };

  explicit MlirLexer(llvm::StringRef text, unsigned firstLine = 1)
      : rest(text), lineStart(text.begin()), line(firstLine) {
    advance();
    current.startsLine = true;
  }

  const Token &peek() const { return current; }
  bool atEnd() const { return current.kind == Kind::End; }
  Token take() {
    Token taken = current;
    advance();
    return taken;
  }
  bool takeIf(llvm::StringRef spelling) {
    return current.is(spelling) && (advance(), true);
  }
  /// Takes the `(` that is next, and all up to and with its `)`.
  llvm::StringRef takeParentheses();

private:
  void advance();
  void skipBlanks();

  llvm::StringRef rest;
  const char *lineStart;
  unsigned line;
  Token current;
};

} // namespace etymon

#endif // ETYMON_SUPPORT_MLIRLEXER_H
