//===- Types.cpp - What PyTorch's types mean ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Types.h"

#include "Text.h"

#include <algorithm>
#include <map>

using namespace etymon::schema;

static constexpr std::string_view kClass = "a class";
static constexpr std::string_view kVariable = "a variable";

/// Returns what PyTorch takes a name for when it compares types, or nothing.
static std::string_view resolve(const std::string &name) {
  static const std::set<std::string_view> distinct = {
      "Any",      "AnyClassType", "AnyEnumType", "Await",     "Capsule",
      "Device",   "Dict",         "Future",      "Generator", "GraphModule",
      "NoneType", "PyObject",     "QScheme",     "Quantizer", "RRef",
      "Scalar",   "Storage",      "Stream",      "SymBool",   "Tensor",
      "Union",    "bool",         "complex",     "float",     "int",
      "str",      "DimVector"};
  static const std::map<std::string_view, std::string_view> synonyms = {
      {"ConstQuantizerPtr", "int"},
      {"DeviceIndex", "int"},
      {"Dimname", "str"},
      {"Layout", "int"},
      {"MemoryFormat", "int"},
      {"None", "NoneType"},
      {"ScalarType", "int"},
      {"SymFloat", "float"},
      {"SymInt", "int"}};
  if (auto found = distinct.find(name); found != distinct.end())
    return *found;
  if (auto found = synonyms.find(name); found != synonyms.end())
    return found->second;
  if (name.find('.') != std::string::npos)
    return kClass;
  return name[0] >= 'a' && name[0] <= 'z' ? kVariable : "";
}

bool etymon::schema::isTypeName(const std::string &name) {
  return !resolve(name).empty();
}

namespace {
/// One kind of value that a type admits: `Scalar?` has four.
struct Member {
  std::string_view head;
  /// Null for those that `?` and `Scalar` stand for.
  const Type *type = nullptr;
};
} // namespace

static std::vector<Member> getMembers(const Type &type) {
  if (type.kind == Type::Kind::List)
    return {{"List", &type}};
  if (type.kind == Type::Kind::Tuple)
    return {{"Tuple", &type}};
  if (type.name == "Scalar")
    return {{"int"}, {"float"}, {"complex"}};
  std::vector<Member> members;
  if (type.kind == Type::Kind::Optional)
    members.push_back({"NoneType"});
  else if (type.name != "Union")
    return {{resolve(type.name), &type}};
  for (const Type &element : type.elements)
    for (Member member : getMembers(element))
      members.push_back(member);
  return members;
}

static std::string identify(const Member &member);

/// Returns a text that is the same for equal types.
static std::string identifyType(const Type &type) {
  std::set<std::string> members;
  for (const Member &member : getMembers(type))
    members.insert(identify(member));
  return join(members, "|");
}

static std::string identify(const Member &member) {
  if (member.head == kClass)
    return member.type->name;
  return std::string(member.head) + "(" +
         (member.type ? join(member.type->elements, ",", identifyType) : "") +
         ")";
}

static bool admits(const Member &wide, const Member &narrow) {
  if (wide.head == "Any" ||
      (wide.head == "AnyClassType" && narrow.head == kClass))
    return true;
  if (wide.head != narrow.head)
    return false;
  // Only a container that cannot be written to may widen its elements.
  if (wide.head != "Tuple" && wide.head != "Future" && wide.head != "Await")
    return identify(wide) == identify(narrow);
  const std::vector<Type> &from = narrow.type->elements;
  const std::vector<Type> &to = wide.type->elements;
  return std::equal(from.begin(), from.end(), to.begin(), to.end(), isSubtype);
}

bool etymon::schema::isSubtype(const Type &narrow, const Type &wide) {
  std::vector<Member> from = getMembers(narrow), to = getMembers(wide);
  return std::all_of(from.begin(), from.end(), [&](const Member &member) {
    return std::any_of(to.begin(), to.end(), [&](const Member &candidate) {
      return admits(candidate, member);
    });
  });
}

static std::string identifyAliases(const Type &type) {
  const Type &bare = type.stripOptional();
  std::string text;
  if (const std::optional<Alias> &alias = bare.alias)
    text = join(alias->before, "|") + (alias->isWritten ? "!>" : ">") +
           join(alias->after, "|");
  if (bare.kind == Type::Kind::List)
    if (std::string inner = identifyAliases(bare.elements[0]); !inner.empty())
      text += "[" + inner + "]";
  return text;
}

bool etymon::schema::haveEqualAliases(const Type &left, const Type &right) {
  return identifyAliases(left) == identifyAliases(right);
}
