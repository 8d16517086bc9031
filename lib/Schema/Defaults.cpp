//===- Defaults.cpp - Read the defaults of arguments ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scanner.h"
#include "Text.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>

using namespace etymon::schema;

/// PyTorch stores these names as numbers, and prints the numbers.
static const std::map<std::string_view, int> kNamedIntegers = {
    {"Mean", 1},
    {"strided", 0},
    {"contiguous_format", 0},
    {"uint8", 0},
    {"int8", 1},
    {"int16", 2},
    {"short", 2},
    {"int32", 3},
    {"int", 3},
    {"int64", 4},
    {"long", 4},
    {"float16", 5},
    {"half", 5},
    {"float32", 6},
    {"float", 6},
    {"float64", 7},
    {"double", 7},
    {"complex32", 8},
    {"chalf", 8},
    {"complex64", 9},
    {"cfloat", 9},
    {"complex", 9},
    {"cdouble", 10},
    {"complex128", 10},
    {"bool", 11},
    {"qint8", 12},
    {"quint8", 13},
    {"qint32", 14},
    {"bfloat16", 15},
    {"quint4x2", 16},
    {"quint2x4", 17},
    {"bits1x8", 18},
    {"bits2x4", 19},
    {"bits4x2", 20},
    {"bits8", 21},
    {"bits16", 22},
    {"float8_e5m2", 23},
    {"float8_e4m3fn", 24},
    {"float8_e5m2fnuz", 25},
    {"float8_e4m3fnuz", 26},
    {"uint16", 27},
    {"uint32", 28},
    {"uint64", 29},
    {"bit", 30},
    {"uint1", 30},
    {"uint2", 31},
    {"uint3", 32},
    {"uint4", 33},
    {"uint5", 34},
    {"uint6", 35},
    {"uint7", 36},
    {"int1", 37},
    {"int2", 38},
    {"int3", 39},
    {"int4", 40},
    {"int5", 41},
    {"int6", 42},
    {"int7", 43},
    {"float8_e8m0fnu", 44},
    {"float4_e2m1fn_x2", 45},
    {"bcomplex32", 46},
    {"float8_e5m3fnu", 47}};

static std::string describeReal(double real) {
  char digits[32];
  // Adding zero makes -0.0 into 0.0, which PyTorch holds equal to it.
  return {digits, std::to_chars(digits, std::end(digits), real + 0.0).ptr};
}

template <typename Number>
static std::string_view takeDigits(Scanner &scanner, Number &number) {
  std::string_view rest = scanner.getRest();
  auto [end, status] =
      std::from_chars(rest.data(), rest.data() + rest.size(), number);
  if (status == std::errc())
    return scanner.advance(end - rest.data());
  if (status == std::errc::result_out_of_range)
    scanner.fail(scanner.getOffset(), "the number is out of range");
  scanner.failToFind("a default value");
  return "";
}

static Default takeNumber(Scanner &scanner, bool isReal) {
  std::string_view rest = scanner.getRest();
  size_t end = std::min(rest.find_first_not_of("-0123456789"), rest.size());
  if (!isReal && rest.substr(end, 1).find_first_of(".eEj") != 0) {
    int64_t integer = 0;
    std::string spelling(takeDigits(scanner, integer));
    return {spelling, "int " + std::to_string(integer)};
  }
  double real = 0, imaginary = 0;
  std::string spelling(takeDigits(scanner, real));
  if (scanner.consume("j"))
    return {spelling + "j", "complex 0 " + describeReal(real)};
  // PyTorch reads 2j, and prints it as 0.+2.j.
  if (!scanner.isAt("+") && !scanner.isAt("-"))
    return {spelling, "float " + describeReal(real)};
  spelling += scanner.consume("+") ? "+" : "";
  spelling += takeDigits(scanner, imaginary);
  scanner.expect("j");
  return {spelling + "j",
          "complex " + describeReal(real) + " " + describeReal(imaginary)};
}

/// Takes what follows a backslash from the front of `text`.
static char takeEscape(std::string_view &text) {
  constexpr std::string_view letters = "abfnrtv", meanings = "\a\b\f\n\r\t\v";
  std::string_view digits = text.substr(0, 3);
  // Where `char` is signed, PyTorch prints a byte above 127 in digits that
  // count down from '0'.
  if (digits.size() == 3 &&
      digits.find_first_not_of(")*+,-./0") == std::string_view::npos) {
    text.remove_prefix(3);
    return static_cast<char>((digits[0] - '0') * 64 + (digits[1] - '0') * 8 +
                             (digits[2] - '0'));
  }
  unsigned code = 0;
  const char *end =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, 8)
          .ptr;
  if (end != digits.data()) {
    text.remove_prefix(end - digits.data());
    return static_cast<char>(code);
  }
  size_t letter = letters.find(digits[0]);
  text.remove_prefix(1);
  return letter == std::string_view::npos ? digits[0] : meanings[letter];
}

static Default takeString(Scanner &scanner) {
  std::string_view whole = scanner.getRest();
  std::string_view line = whole.substr(0, whole.find_first_of("\r\n"));
  std::string_view rest = line.substr(1);
  std::string contents;
  while (!rest.empty() && rest[0] != line[0]) {
    char next = rest[0];
    rest.remove_prefix(1);
    contents += next == '\\' && !rest.empty() ? takeEscape(rest) : next;
  }
  if (rest.empty()) {
    scanner.fail(scanner.getOffset(), "the string has no closing quote");
    return {};
  }
  return {std::string(scanner.advance(line.size() - rest.size() + 1)),
          contents};
}

static Default takeScalar(Scanner &scanner, const Type &type) {
  Default text;
  if (scanner.isAt("\"") || scanner.isAt("'")) {
    text = takeString(scanner);
  } else if (scanner.isAtName()) {
    std::string name = scanner.takeName("a default value");
    if (auto named = kNamedIntegers.find(name); named != kNamedIntegers.end())
      return {name, "int " + std::to_string(named->second)};
    if (name == "None" || type.stripOptional().name != "Device")
      return {name, name};
    // PyTorch prints a device without its quotes.
    if (scanner.consume(":"))
      name += ":" + std::to_string(scanner.takeCount());
    text = {"\"" + name + "\"", name};
  } else {
    return takeNumber(scanner, type.name == "float" || type.name == "SymFloat");
  }
  // Only a plain Device makes a device of its string.
  return {text.spelling, (type.name == "Device" ? "device " : "str ") +
                             std::to_string(text.value.size()) + " " +
                             text.value};
}

static std::string describeRepeats(size_t count, const std::string &item) {
  return count ? "[" + std::to_string(count) + " of " + item + "]" : "[]";
}

Default etymon::schema::takeDefault(Scanner &scanner, const Type &type) {
  const Type &list = type.stripOptional();
  if (list.kind != Type::Kind::List)
    return takeScalar(scanner, type);
  if (!scanner.consume("[")) {
    // `int[2] x=1` means [1, 1]. PyTorch does not expand `int[2]? x=1`.
    Default item = takeScalar(scanner, type.size ? list.elements[0] : type);
    if (type.size && item.value != "None")
      item.value = describeRepeats(*type.size, item.value);
    return item;
  }
  std::vector<Default> items;
  scanner.takeList(
      "]", [&] { items.push_back(takeScalar(scanner, list.elements[0])); });
  bool repeats =
      !items.empty() &&
      std::all_of(items.begin(), items.end(), [&](const Default &item) {
        return item.value == items[0].value;
      });
  return {"[" + join(items, ", ", &Default::spelling) + "]",
          repeats ? describeRepeats(items.size(), items[0].value)
                  : "[" + join(items, ", ", &Default::value) + "]"};
}

bool Argument::defaultsTo(std::string_view literal) const {
  Scanner scanner(literal);
  return defaultValue &&
         takeDefault(scanner, type).value == defaultValue->value &&
         !scanner.getError() && scanner.getRest().empty();
}
