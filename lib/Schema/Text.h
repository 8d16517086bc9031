//===- Text.h - Pieces of a schema as text --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_SCHEMA_TEXT_H
#define ETYMON_LIB_SCHEMA_TEXT_H

#include "etymon/Schema/Schema.h"

#include <functional>

namespace etymon::schema {

template <typename Range, typename Print>
std::string join(const Range &items, std::string_view separator, Print print) {
  std::string text;
  std::string_view pending;
  for (const auto &item : items) {
    text.append(pending).append(std::invoke(print, item));
    pending = separator;
  }
  return text;
}

template <typename Range>
std::string join(const Range &items, std::string_view separator) {
  return join(items, separator, [](std::string_view item) { return item; });
}

/// What stands before the arrow, without the name, and what stands after it.
std::string printArguments(const Schema &schema);
std::string printResults(const Schema &schema);

} // namespace etymon::schema

#endif // ETYMON_LIB_SCHEMA_TEXT_H
