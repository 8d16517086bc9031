//===- FuzzSchema.cpp - Fuzz the parser of operator schemas ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Schema/Schema.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>

using namespace etymon::schema;

static void require(bool holds, const char *rule) {
  if (holds)
    return;
  std::fprintf(stderr, "%s\n", rule);
  std::abort();
}

/// A text is refused, or else it prints as a schema that is equal to it.
static std::optional<Schema> read(std::string_view text) {
  auto parsed = Schema::parse(text);
  if (auto *error = std::get_if<ParseError>(&parsed)) {
    require(error->offset <= text.size(), "an error must lie in the text");
    return std::nullopt;
  }
  const Schema &schema = std::get<Schema>(parsed);
  std::string printed = schema.str();
  if (printed.size() > kMaxSchemaBytes)
    return schema;
  auto reparsed = Schema::parse(printed);
  auto *again = std::get_if<Schema>(&reparsed);
  require(again, "a printed schema must parse");
  require(again->str() == printed, "a schema must print the same twice");
  require(findBreaks(schema, *again).empty() &&
              findBreaks(*again, schema).empty(),
          "a schema must be compatible with its printed form");
  for (const Argument &argument : schema.arguments)
    require(!argument.defaultValue ||
                argument.defaultsTo(argument.defaultValue->spelling),
            "a default must equal its spelling");
  return schema;
}

/// The input is an old schema, a line break and a new schema.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view text(reinterpret_cast<const char *>(data), size);
  std::string_view first = text.substr(0, text.find('\n'));
  std::optional<Schema> before = read(first);
  std::optional<Schema> after = read(text.substr(first.size()));
  if (before && after && findBreaks(*before, *after).empty())
    require(before->arguments.size() <= after->arguments.size(),
            "losing an argument must be a break");
  return 0;
}
