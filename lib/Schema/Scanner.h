//===- Scanner.h - The tokens of a schema ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_SCHEMA_SCANNER_H
#define ETYMON_LIB_SCHEMA_SCANNER_H

#include "etymon/Schema/Schema.h"

namespace etymon::schema {

/// Takes tokens from the front of a text, and skips the blanks between them.
/// After the first failure nothing matches, so a parser can run to its end and
/// look for an error only there.
class Scanner {
public:
  explicit Scanner(std::string_view text) : text(text) { advance(0); }

  std::string_view getRest() const { return text.substr(offset); }
  size_t getOffset() const { return offset; }
  const std::optional<ParseError> &getError() const { return error; }

  bool isAt(std::string_view token) const;
  bool isAtName() const;
  bool consume(std::string_view token);
  void expect(std::string_view token);
  /// Takes an identifier, which an error calls `what`.
  std::string takeName(std::string_view what);
  /// Takes a number of digits that fits an int.
  int takeCount();
  std::string_view advance(size_t bytes);

  void fail(size_t place, std::string message);
  /// Fails with "expected `what`", and says what is there.
  void failToFind(std::string_view what);

  /// Calls `takeItem` for each item of a list with commas, up to `closer`.
  template <typename TakeItem>
  void takeList(std::string_view closer, TakeItem takeItem) {
    if (consume(closer))
      return;
    do
      takeItem();
    while (consume(","));
    if (!consume(closer))
      failToFind("',' or '" + std::string(closer) + "'");
  }

private:
  std::string_view text;
  size_t offset = 0;
  std::optional<ParseError> error;
};

/// Takes the default of an argument of `type`.
Default takeDefault(Scanner &scanner, const Type &type);

} // namespace etymon::schema

#endif // ETYMON_LIB_SCHEMA_SCANNER_H
