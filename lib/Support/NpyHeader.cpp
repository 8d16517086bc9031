//===- NpyHeader.cpp - The text at the start of an .npy file --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "NpyHeader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/EndianStream.h"

using namespace llvm;
using namespace etymon;

static constexpr StringLiteral kMagic = "\x93NUMPY";
/// The data starts at a multiple of this.
static constexpr size_t kAlignment = 64;

namespace {
/// Reads the Python dictionary of a header.
class DictionaryParser {
public:
  explicit DictionaryParser(StringRef text) : rest(text) {}

  Expected<NpyHeader> parse();

private:
  bool accept(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }
  Error expected(const Twine &what) const {
    std::string found;
    raw_string_ostream(found).write_escaped(rest.trim().take_front(16));
    return createStringError("its header is malformed: expected " + what +
                             ", but found " +
                             (found.empty() ? "the end" : "\"" + found + "\""));
  }
  Error parseString(std::string &value);
  Error parseShape();
  Error parseEntry();

  StringRef rest;
  StringSet<> keys;
  NpyHeader header;
};
} // namespace

Error DictionaryParser::parseString(std::string &value) {
  char quote = accept("\"") ? '"' : '\'';
  if (quote == '\'' && !accept("'"))
    return expected("a string");
  value = rest.take_while([&](char c) { return isPrint(c) && c != quote; });
  rest = rest.drop_front(value.size());
  return rest.consume_front(StringRef(&quote, 1)) ? Error::success()
                                                  : expected("a quote");
}

Error DictionaryParser::parseShape() {
  if (!accept("("))
    return expected("a tuple");
  while (!accept(")")) {
    int64_t size = 0;
    if (rest.starts_with("-") || rest.consumeInteger(10, size))
      return expected("a size");
    header.shape.push_back(size);
    // Python 2 wrote this after a long integer.
    accept("L");
    if (!accept(",") && !rest.starts_with(")"))
      return expected("',' or ')'");
  }
  return Error::success();
}

Error DictionaryParser::parseEntry() {
  std::string key;
  if (Error error = parseString(key))
    return error;
  if (!is_contained({"descr", "fortran_order", "shape"}, key) ||
      !keys.insert(key).second)
    return createStringError("its header has the stray key '" + key + "'");
  if (!accept(":"))
    return expected("':'");
  if (key == "shape")
    return parseShape();
  if (key == "descr")
    return accept("[") ? createStringError("it holds records, not numbers")
                       : parseString(header.descr);
  header.isFortranOrder = accept("True");
  return header.isFortranOrder || accept("False") ? Error::success()
                                                  : expected("True or False");
}

Expected<NpyHeader> DictionaryParser::parse() {
  if (!accept("{"))
    return expected("'{'");
  while (!accept("}")) {
    if (Error error = parseEntry())
      return error;
    if (!accept(",") && !rest.starts_with("}"))
      return expected("',' or '}'");
  }
  if (!rest.ltrim().empty())
    return expected("the end");
  for (StringRef key : {"descr", "fortran_order", "shape"})
    if (!keys.contains(key))
      return createStringError("its header lacks '" + key + "'");
  return header;
}

Expected<NpyHeader> NpyHeader::consume(StringRef &bytes) {
  if (bytes.starts_with("PK\x03\x04"))
    return createStringError("it is a zip archive, such as .npz or .pt; save "
                             "each array with numpy.save");
  if (!bytes.consume_front(kMagic))
    return createStringError(bytes.empty() ? "it is empty"
                                           : "it is not an .npy file");
  auto truncated = [] { return createStringError("it ends in its header"); };
  if (bytes.size() < 6)
    return truncated();
  unsigned major = uint8_t(bytes[0]), minor = uint8_t(bytes[1]);
  if (major < 1 || major > 3 || minor != 0)
    return createStringError("it has the format version " + Twine(major) + "." +
                             Twine(minor) + ", but only 1.0 to 3.0 are known");
  size_t length = major == 1 ? support::endian::read16le(bytes.data() + 2)
                             : support::endian::read32le(bytes.data() + 2);
  bytes = bytes.drop_front(major == 1 ? 4 : 6);
  if (bytes.size() < length)
    return truncated();
  StringRef text = bytes.take_front(length);
  bytes = bytes.drop_front(length);
  return DictionaryParser(text).parse();
}

void NpyHeader::write(raw_ostream &os) const {
  std::string text = "{'descr': '" + descr + "', 'fortran_order': " +
                     (isFortranOrder ? "True" : "False") + ", 'shape': (" +
                     join(map_range(shape, itostr), ", ") +
                     (shape.size() == 1 ? ",), }" : "), }");
  bool isShort = text.size() + kAlignment <= UINT16_MAX;
  size_t start = kMagic.size() + (isShort ? 4 : 6);
  text.resize(alignTo(start + text.size() + 1, kAlignment) - start, ' ');
  text.back() = '\n';
  os << kMagic << char(isShort ? 1 : 2) << '\0';
  if (isShort)
    support::endian::write<uint16_t>(os, text.size(), endianness::little);
  else
    support::endian::write<uint32_t>(os, text.size(), endianness::little);
  os << text;
}
