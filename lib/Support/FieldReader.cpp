//===- FieldReader.cpp - Checked reads of a dictionary --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Support/FieldReader.h"

using namespace mlir;
using namespace etymon;

static std::optional<int64_t> asInteger(Attribute attr) {
  auto integer = dyn_cast<IntegerAttr>(attr);
  return integer ? integer.getValue().trySExtValue() : std::nullopt;
}

FieldReader::FieldReader(Attribute attr)
    : dict(dyn_cast_if_present<DictionaryAttr>(attr)) {
  if (!dict)
    fail("expected a dictionary");
}

Attribute FieldReader::get(StringRef key) const {
  return dict ? dict.get(key) : Attribute();
}

FieldReader &FieldReader::require(StringRef key) {
  if (!has(key))
    fail("'" + key + "' is missing");
  return *this;
}

std::optional<StringRef> FieldReader::getString(StringRef key) {
  if (auto string = dyn_cast_if_present<StringAttr>(get(key)))
    return string.getValue();
  if (has(key))
    fail("'" + key + "' must be a string");
  return std::nullopt;
}

std::optional<int64_t> FieldReader::getInteger(StringRef key) {
  if (!has(key))
    return std::nullopt;
  std::optional<int64_t> value = asInteger(get(key));
  if (!value)
    fail("'" + key + "' must be an integer");
  return value;
}

ArrayRef<Attribute> FieldReader::getArray(StringRef key) {
  if (auto array = dyn_cast_if_present<ArrayAttr>(get(key)))
    return array.getValue();
  if (has(key))
    fail("'" + key + "' must be an array");
  return {};
}

SmallVector<StringRef> FieldReader::getStrings(StringRef key) {
  SmallVector<StringRef> strings;
  for (Attribute element : getArray(key)) {
    auto string = dyn_cast<StringAttr>(element);
    if (!string) {
      fail("'" + key + "' must hold only strings");
      return {};
    }
    strings.push_back(string.getValue());
  }
  return strings;
}

SmallVector<int64_t> FieldReader::getIntegers(StringRef key) {
  SmallVector<int64_t> integers;
  for (Attribute element : getArray(key)) {
    std::optional<int64_t> integer = asInteger(element);
    if (!integer) {
      fail("'" + key + "' must hold only integers");
      return {};
    }
    integers.push_back(*integer);
  }
  return integers;
}

void FieldReader::forEach(StringRef key,
                          function_ref<void(FieldReader &)> read) {
  for (auto [index, element] : llvm::enumerate(getArray(key))) {
    FieldReader reader(element);
    read(reader);
    if (!reader.problem.empty())
      return fail("in " + key + "[" + Twine(index) + "], " + reader.problem);
  }
}

void FieldReader::checkVersion(StringRef key, int64_t newest) {
  std::optional<int64_t> version = require(key).getInteger(key);
  if (version && (*version < 1 || *version > newest))
    fail("it has format version " + Twine(*version) +
         ", and the newest that this Etymon reads is " + Twine(newest));
}

void FieldReader::fail(const Twine &message) {
  if (problem.empty())
    problem = message.str();
}

llvm::Error FieldReader::takeError() {
  if (problem.empty())
    return llvm::Error::success();
  return llvm::createStringError(std::exchange(problem, {}));
}
