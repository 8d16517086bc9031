//===- Schema.h - Signatures of PyTorch's operators -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_SCHEMA_SCHEMA_H
#define ETYMON_SCHEMA_SCHEMA_H

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace etymon::schema {

inline constexpr size_t kMaxSchemaBytes = 65536;
/// The most parts in the type of one argument. `Tensor?[]` has three.
inline constexpr size_t kMaxTypeParts = 128;

/// A mark such as `(a!)` or `(a -> *)`.
struct Alias {
  /// The sets that hold the value before the call and after it. A bare `!` has
  /// a set of its own before, named by a number, and none after.
  std::set<std::string> before, after;
  bool isWritten = false;
};

struct Type {
  enum class Kind : uint8_t { Named, Optional, List, Tuple };
  Kind kind = Kind::Named;
  /// Of a named type, such as `SymInt`, `Dict` or the variable `t`.
  std::string name;
  std::vector<Type> elements;
  /// The 2 of `int[2]`.
  std::optional<int> size;
  std::optional<Alias> alias;

  /// The type without its trailing question marks.
  const Type &stripOptional() const;
  std::string str() const;
};

struct Default {
  std::string spelling;
  /// The same for two spellings of one value, such as `1e-6` and `1e-06`.
  std::string value;
};

/// An argument or a result. A result's name may be empty.
struct Argument {
  Type type;
  std::string name;
  std::optional<Default> defaultValue;
  bool isKeywordOnly = false;

  /// Whether it is keyword-only and written to.
  bool isOut() const;
  /// Whether `literal`, as a schema would spell it, equals the default.
  bool defaultsTo(std::string_view literal) const;
  std::string str() const;
};

struct ParseError {
  /// In bytes from the start of the text.
  size_t offset;
  std::string message;
};

struct Schema {
  /// With the namespace, if there is one: `aten::add`.
  std::string name;
  std::string overload;
  std::vector<Argument> arguments, results;
  /// Whether each list ends in `...`.
  bool hasMoreArguments = false, hasMoreResults = false;

  /// Reads a schema as PyTorch parses or prints it, or as
  /// native_functions.yaml has it.
  static std::variant<Schema, ParseError> parse(std::string_view text);

  /// The name and the overload: `aten::add.Tensor`.
  std::string getFullName() const;
  const Argument *findArgument(std::string_view argument) const;
  /// One line, which parses to an equal schema.
  std::string str() const;
};

/// A change that callers of the old schema may not survive.
struct Break {
  /// Such as "argument 'alpha' changed its default".
  std::string change;
  std::string before, after;

  std::string str() const;
};

/// Returns every break between the two. There is none exactly if PyTorch's
/// `is_backward_compatible_with` holds.
std::vector<Break> findBreaks(const Schema &before, const Schema &after);

} // namespace etymon::schema

#endif // ETYMON_SCHEMA_SCHEMA_H
