//===- Types.cpp - The lattice of types, and their parts ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Snippet/Py.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;
using Kind = Dtype::Kind;

/// Each use of a union has code for each member.
static constexpr size_t kMostMembers = 16;

ArrayType ArrayType::get(MLIRContext *context, Source source,
                         const Dtype *dtype, unsigned rank) {
  return get(context, source, dtype, rank, true, true, false);
}

ArrayType ArrayType::withAxes(unsigned rank, bool dense) const {
  return get(getContext(), getSource(), getDtype(), rank, getWritable(),
             dense || !rank, getSwapped());
}

ElementType ArrayType::getElement() const {
  return ElementType::get(
      getContext(), isTensor() ? Source::Torch : Source::Numpy, getDtype());
}

Level py::getLevel(const Dtype *dtype) {
  switch (dtype->kind) {
  case Kind::Bool:
    return Level::Bool;
  case Kind::Signed:
  case Kind::Unsigned:
    return Level::Int;
  case Kind::Complex:
    return Level::Complex;
  default:
    return Level::Float;
  }
}

std::optional<Level> py::getLevel(Type type) {
  return TypeSwitch<Type, std::optional<Level>>(type)
      .Case([](BoolType) { return Level::Bool; })
      .Case([](IntType) { return Level::Int; })
      .Case([](RealType) { return Level::Float; })
      .Case([](PairType) { return Level::Complex; })
      .Case([](ElementType element) { return getLevel(element.getDtype()); })
      .Default(std::nullopt);
}

Type py::getNumberType(MLIRContext *context, Level level) {
  Type types[] = {BoolType::get(context), IntType::get(context),
                  RealType::get(context), PairType::get(context)};
  return types[size_t(level)];
}

Type py::getStoredType(MLIRContext *context, const Dtype *dtype) {
  if (getLevel(dtype) <= Level::Int)
    return IntegerType::get(context, 8 * dtype->bytes);
  Type type = dtype->getType(context);
  auto complex = dyn_cast<ComplexType>(type);
  return complex ? complex.getElementType() : type;
}

Type py::getNever(MLIRContext *context) { return UnionType::get(context, {}); }

bool py::isNever(Type type) {
  auto several = dyn_cast<UnionType>(type);
  return several && several.getMembers().empty();
}

SmallVector<Type> py::getMembers(Type type) {
  if (auto several = dyn_cast<UnionType>(type))
    return llvm::to_vector(several.getMembers());
  return {type};
}

Type py::join(Type first, Type second) {
  if (first == second || isNever(first))
    return second;
  SmallVector<Type> members = getMembers(first);
  size_t known = members.size();
  for (Type member : getMembers(second))
    if (!llvm::is_contained(members, member))
      members.push_back(member);
  if (members.size() == known)
    return first;
  std::map<std::string, Type> sorted;
  for (Type member : members)
    sorted[llvm::to_string(member)] = member;
  return UnionType::get(first.getContext(),
                        llvm::to_vector(llvm::make_second_range(sorted)));
}

Type py::collapse(Type type) {
  SmallVector<Type> members = getMembers(type);
  if (members.size() <= kMostMembers &&
      llvm::none_of(members, llvm::IsaPred<ObjectType>))
    return type;
  Type object = ObjectType::get(type.getContext());
  Type unbound = UnboundType::get(type.getContext());
  return llvm::is_contained(members, unbound) ? join(object, unbound) : object;
}

static SmallVector<Type> getInner(Type type) {
  return TypeSwitch<Type, SmallVector<Type>>(type)
      .Case([](UnionType each) { return llvm::to_vector(each.getMembers()); })
      .Case([](RecordType each) { return llvm::to_vector(each.getItems()); })
      .Case([](ClosureType each) {
        return SmallVector<Type>{each.getVariables(), each.getDefaults()};
      })
      .Default(SmallVector<Type>());
}

bool py::anyWithin(Type type, function_ref<bool(Type)> test) {
  return test(type) || llvm::any_of(getInner(type), [&](Type inner) {
           return anyWithin(inner, test);
         });
}

unsigned py::getSize(Type type) {
  unsigned size = 1;
  for (Type inner : getInner(type))
    size += getSize(inner);
  return size;
}

static std::string describeArray(ArrayType type) {
  if (type.isSequence())
    return type.getSource() == Source::Bytes ? "bytes" : "sequence";
  StringRef noun = type.isBuffer()   ? "buffer"
                   : type.isTensor() ? "tensor"
                                     : "array";
  return (Twine(type.getRank()) + "-D " + type.getDtype()->name + " " + noun)
      .str();
}

std::string py::describe(Type type) {
  return TypeSwitch<Type, std::string>(type)
      .Case<BoolType, IntType, RealType, PairType, ListType, ObjectType>(
          [](auto each) { return each.getMnemonic().str(); })
      .Case([](NothingType) { return "None"; })
      .Case([](ElementType each) { return each.getDtype()->name.str(); })
      .Case(describeArray)
      .Case([](RecordType each) { return each.getKind().str(); })
      .Case([](KnownType each) {
        StringRef path = each.getPath();
        path.consume_front("builtins.");
        return path.str();
      })
      .Case([](ClosureType) { return "function"; })
      .Case([](UnionType each) {
        return llvm::join(llvm::map_range(each.getMembers(), describe), " or ");
      })
      .Default([](Type) { return "nothing"; });
}

Type py::getPlace(Type member) {
  if (!getLevel(member))
    return member;
  return TupleType::get(member.getContext(), getParts(member));
}

SmallVector<Type> py::getPlaces(Type type) {
  SmallVector<Type> places, members;
  for (Type member : getMembers(type)) {
    if (!llvm::is_contained(places, getPlace(member))) {
      places.push_back(getPlace(member));
      members.push_back(member);
    }
  }
  return members;
}

/// The types whose parts follow each other in those of `type`.
static SmallVector<Type> getHeld(Type type) {
  if (!isa<UnionType>(type))
    return getInner(type);
  SmallVector<Type> held = getPlaces(type);
  if (!held.empty())
    held.insert(held.begin(), IntType::get(type.getContext()));
  return held;
}

SmallVector<Type> py::getParts(Type type) {
  MLIRContext *context = type.getContext();
  Type word = IntegerType::get(context, 64);
  SmallVector<Type> parts;
  if (std::optional<Level> level = getLevel(type)) {
    auto element = dyn_cast<ElementType>(type);
    Type part = level == Level::Bool ? IntegerType::get(context, 1)
                : element ? getStoredType(context, element.getDtype())
                : level == Level::Int ? word
                                      : Float64Type::get(context);
    parts.assign(level == Level::Complex ? 2 : 1, part);
  } else if (auto array = dyn_cast<ArrayType>(type)) {
    parts.assign(2 + 2 * array.getRank(), word);
    parts[1] = LLVM::LLVMPointerType::get(context);
  } else if (isa<ListType>(type)) {
    parts = {word};
  } else if (isa<ObjectType, CellType, VariableType>(type)) {
    parts = {LLVM::LLVMPointerType::get(context)};
  }
  for (Type inner : getHeld(type))
    llvm::append_range(parts, getParts(inner));
  return parts;
}

SmallVector<Reference> py::getReferences(Type type) {
  if (isa<ObjectType, CellType, ArrayType, ListType>(type))
    return {{0, isa<ObjectType, CellType>(type)}};
  SmallVector<Reference> references;
  unsigned start = 0;
  for (Type inner : getHeld(type)) {
    for (auto [part, isObject] : getReferences(inner))
      references.push_back({start + part, isObject});
    start += getParts(inner).size();
  }
  return references;
}

bool py::holdsObjects(Type type) {
  return anyWithin(type, llvm::IsaPred<ObjectType, CellType>);
}
