//===- Boxing.cpp - Objects for native values -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The host's functions are in the extension's `Host.cpp`, and the texts of
// `Emitter::external` are read by `etymon._snippets.externals`.

#include "Arrays.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

Value py::callHost(Emitter &b, StringRef name, ValueRange operands,
                   Type result) {
  b.effects.usesObjects = true;
  return b.call(("etymon_host_" + name).str(), operands, result);
}

Val py::makeObject(Emitter &b, StringRef name, ValueRange operands) {
  SmallVector<Value> all = {
      b.temporaries.emplace_back(b.addSlot(true)).address};
  llvm::append_range(all, operands);
  return b.object(b.failOnZero(callHost(b, name, all, b.pointer)));
}

Value py::askHost(Emitter &b, StringRef name, ValueRange operands) {
  Value answer = callHost(b, name, operands, b.i64);
  b.failUnless(b.compare(Int::sge, answer, 0));
  return answer;
}

static Val boxNumber(Emitter &b, const Val &value) {
  if (isUint64(value))
    return makeObject(b, "from_unsigned", value.get());
  Val x = extend(b, value);
  if (x.is<BoolType>())
    return b.object(b.select(x.get(), b.external("literal:True").get(),
                             b.external("literal:False").get()));
  if (std::optional<double> known = x.getReal(); known && !x.is<PairType>())
    return b.external(x.is<IntType>()
                          ? "literal:" + std::to_string(*x.getInt())
                          : "float:" +
                                llvm::to_string(llvm::format("%a", *known)));
  return makeObject(b, "from_" + describe(x.type), x.parts);
}

static std::string nameDtype(Source source, const Dtype *dtype) {
  return (getSourceName(source) + " " + dtype->name).str();
}

static Val boxArray(Emitter &b, const Val &value) {
  auto type = value.as<ArrayType>();
  Val maker =
      b.external("array:" + nameDtype(type.getSource(), type.getDtype()) +
                 (type.getWritable() ? "" : " readonly") +
                 (type.getSwapped() ? " swapped" : ""));
  return makeObject(
      b, "from_array",
      {maker.get(), b.spill(force(b, value).parts), b.integer(type.getRank())});
}

static void appendItems(Emitter &b, const Val &list, Value object) {
  b.loop(getListSize(b, list), [&](Value position) {
    if (Val item = loadListItem(b, list, position))
      askHost(b, "append", {object, box(b, item, /*isResult=*/true).get()});
  });
}

/// A list that occurs twice in a result is one object.
static Val boxList(Emitter &b, const Val &list) {
  Value address = locateListObject(b, list), known = b.load(b.pointer, address);
  return b.either(
      b.boolean(b.compare(Int::ne, b.toWord(known), 0)),
      [&] { return b.object(known); },
      [&] {
        Val made = buildObject(b, "list", {});
        b.store(made.get(), address);
        appendItems(b, list, made.get());
        return made;
      });
}

void py::writeBack(Emitter &b, const Val &list) {
  Val items = buildObject(b, "list", {});
  appendItems(b, list, items.get());
  askHost(b, "replace_items",
          {b.load(b.pointer, locateListObject(b, list)), items.get()});
}

static Val boxRecord(Emitter &b, const Val &record, bool isResult) {
  auto items = llvm::map_to_vector<4>(
      record.unpack(), [&](const Val &item) { return box(b, item, isResult); });
  StringRef kind = record.as<RecordType>().getKind();
  if (kind == "tuple" || kind == "slice")
    return buildObject(b, kind, items);
  if (kind == "reversed")
    items.pop_back();
  items.insert(items.begin(), b.known("builtins." + kind));
  return callObject(b, "", {items, {}});
}

static func::FuncOp getFunction(Emitter &b, const Val &closure) {
  return b.environment.symbols->lookup<func::FuncOp>(
      closure.as<ClosureType>().getFunction());
}

/// Inference starts again once it knows of such a value, so none is left when
/// code is written.
static Val escape(Emitter &b, const Val &value) {
  b.environment.noteEscape(value.type, b.effects.why);
  b.effects.usesObjects = true;
  return b.blank(b.getType<ObjectType>());
}

Val py::box(Emitter &b, const Val &value, bool isResult) {
  if (value.is<ObjectType, CellType>())
    return value;
  if (value.is<UnionType>()) {
    SmallVector<Val, 4> members = value.split();
    if (members.empty())
      return b.blank(b.getType<ObjectType>());
    return b.choose(
        members.size(),
        [&](size_t index) { return b.hasType(value, members[index].type); },
        [&](size_t index) { return box(b, members[index], isResult); });
  }
  if (value.isNone())
    return b.external("literal:None");
  if (auto known = value.as<KnownType>())
    return b.external("known:" + known.getPath());
  if (value.is<RecordType>())
    return boxRecord(b, value, isResult);
  if (value.is<ListType>())
    return isResult ? boxList(b, value) : escape(b, value);
  if (value.is<ClosureType>()) {
    auto text = getFunction(b, value)->getAttrOfType<StringAttr>("py.object");
    return text ? b.external(text.getValue()) : escape(b, value);
  }
  if (!value.isNumber() && !value.is<ArrayType>())
    return b.blank(b.getType<ObjectType>());
  // Code that has a tensor or a buffer may move its memory.
  auto array = value.as<ArrayType>();
  if (array && !isResult && (array.isTensor() || array.isBuffer()))
    b.environment.noteEscape(array, b.effects.why);
  if (array)
    return boxArray(b, value);
  auto element = value.as<ElementType>();
  if (!element || isResult)
    return boxNumber(b, value);
  Val maker = b.external("scalar:" +
                         nameDtype(element.getSource(), element.getDtype()));
  return callObject(b, "", {{maker, boxNumber(b, value)}, {}});
}

/// A function that only the result needs as an object stays native until then.
/// The host makes it from its defaults and the other variables.
static Val boxVariable(Emitter &b, const Val &value, bool isResult) {
  auto closure = value.as<ClosureType>();
  auto code = closure
                  ? getFunction(b, value)->getAttrOfType<StringAttr>("py.code")
                  : nullptr;
  auto isCell = [&](Type type) {
    auto variable = dyn_cast<VariableType>(type);
    return variable &&
           isa_and_present<CellType>(b.environment.storage.lookup(variable));
  };
  if (!isResult || !code || anyWithin(closure.getVariables(), isCell))
    return box(b, value, isResult);
  Val defaults = {closure.getDefaults()};
  llvm::append_range(
      defaults.parts,
      ArrayRef(value.parts).take_back(getParts(defaults.type).size()));
  return callObject(
      b, "",
      {{b.external("deferred:" + code.getValue()), box(b, defaults, isResult)},
       {}});
}

Val py::boxVariables(Emitter &b, Arguments variables, bool isResult) {
  Val dict = buildObject(b, "dict", {});
  for (auto [name, value] : llvm::zip(variables.keywords, variables.values)) {
    Value key = b.external("text:" + name).get();
    SmallVector<Val, 4> members = value.split();
    b.choose(
        members.size(),
        [&, &value = value](size_t index) {
          return b.hasType(value, members[index].type);
        },
        [&](size_t index) {
          if (!members[index].is<UnboundType>())
            askHost(b, "set_item",
                    {dict.get(), key,
                     boxVariable(b, members[index], isResult).get()});
          return b.none();
        });
  }
  return dict;
}
