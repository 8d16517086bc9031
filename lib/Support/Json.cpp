//===- Json.cpp - JSON from any file --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/Json.h"

#include "etymon/Support/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace etymon;

/// Checks the nesting, since the parser recurses, and turns each object under
/// `orderedKey` into an array. Nothing moves, so the parser's errors name the
/// right place.
static Error prepare(std::string &text, StringRef orderedKey) {
  // For each open bracket, whether it is that of such an object.
  SmallVector<bool> open;
  StringRef lastString;
  for (size_t at = 0; at < text.size(); ++at) {
    char &c = text[at];
    bool isOrdered = !open.empty() && open.back();
    if (c == '"') {
      size_t start = ++at;
      for (; at < text.size() && text[at] != '"'; ++at)
        at += text[at] == '\\';
      lastString = StringRef(text).slice(start, at);
    } else if (c == ':') {
      c = isOrdered ? ',' : c;
    } else if (c == '[' || c == '{') {
      if (open.size() == kMaxJsonDepth)
        return createStringError(
            "line " + Twine(StringRef(text).take_front(at).count('\n') + 1) +
            ": it is nested more than " + Twine(kMaxJsonDepth) + " deep");
      open.push_back(std::exchange(lastString, "") == orderedKey &&
                     !orderedKey.empty() && c == '{');
      c = open.back() ? '[' : c;
    } else if ((c == ']' || c == '}') && !open.empty()) {
      c = open.pop_back_val() && c == '}' ? ']' : c;
    } else if (!isSpace(c)) {
      lastString = "";
    }
  }
  return Error::success();
}

Expected<json::Value> etymon::parseJson(StringRef text, StringRef orderedKey) {
  if (text.size() > kMaxJsonBytes)
    return createStringError("it is larger than " + Twine(kMaxJsonBytes >> 20) +
                             " MiB");
  std::string storage;
  if (Error error = decodeText(text, storage).moveInto(text))
    return error;
  if (text.trim().empty())
    return createStringError("it is empty");
  std::string prepared = text.str();
  if (Error error = prepare(prepared, orderedKey))
    return error;
  Expected<json::Value> value = json::parse(prepared);
  if (!value)
    return createStringError("it is not JSON: " + toString(value.takeError()));
  return value;
}
