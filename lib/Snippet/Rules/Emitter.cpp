//===- Emitter.cpp - Values of a snippet, and the code that has them ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

/// Each combination of members has code of its own.
static constexpr size_t kMostCombinations = 100;
/// Bounds a type that grows in a loop, as that of `t` does in `t = (t, t)`.
static constexpr unsigned kMostTypeSize = 150;

bool Val::isNumber(Level most) const {
  std::optional<Level> level = getLevel(type);
  return level && *level <= most;
}

bool Val::isRecord(StringRef kind) const {
  return is<RecordType>() && as<RecordType>().getKind() == kind;
}

bool Val::isArray() const {
  return is<ArrayType>() && as<ArrayType>().hasArithmetic();
}

std::optional<int64_t> Val::getInt() const {
  if (auto flag = dyn_cast_if_present<BoolAttr>(constant))
    return flag.getValue();
  auto number = dyn_cast_if_present<IntegerAttr>(constant);
  return number ? std::optional(number.getInt()) : std::nullopt;
}

std::optional<double> Val::getReal() const {
  if (auto number = dyn_cast_if_present<FloatAttr>(constant))
    return number.getValueAsDouble();
  return getInt();
}

SmallVector<Val, 4> Val::unpack() const {
  SmallVector<Val, 4> items;
  ArrayRef<Value> rest = parts;
  auto constants = dyn_cast_if_present<ArrayAttr>(constant);
  for (auto [index, item] : llvm::enumerate(as<RecordType>().getItems())) {
    size_t count = getParts(item).size();
    bool isKnown = constants && !isa<UnitAttr>(constants[index]);
    items.push_back({item, SmallVector<Value, 2>(rest.take_front(count)),
                     isKnown ? constants[index] : Attribute()});
    rest = rest.drop_front(count);
  }
  return items;
}

SmallVector<Val, 4> Val::split() const {
  if (!is<UnionType>())
    return {*this};
  llvm::SmallDenseMap<Type, ArrayRef<Value>> held;
  size_t start = 1;
  for (Type member : getPlaces(type)) {
    size_t count = getParts(member).size();
    held[getPlace(member)] = ArrayRef(parts).slice(start, count);
    start += count;
  }
  return llvm::map_to_vector<4>(getMembers(type), [&](Type member) {
    return Val{member, SmallVector<Value, 2>(held[getPlace(member)])};
  });
}

FailureOr<std::vector<Input>> Input::readAll(ModuleOp module) {
  std::vector<Input> inputs;
  auto listed = module->getAttrOfType<ArrayAttr>("py.inputs");
  for (Attribute each : listed ? listed.getValue() : ArrayRef<Attribute>()) {
    auto fields = dyn_cast<DictionaryAttr>(each);
    auto name = fields ? fields.getAs<StringAttr>("name") : nullptr;
    if (!name || !fields.getAs<TypeAttr>("type") ||
        !fields.getAs<IntegerAttr>("word"))
      return module.emitError("each input needs a name, a type and a word");
    auto items = fields.getAs<TypeAttr>("items");
    auto why = fields.getAs<StringAttr>("why");
    inputs.push_back({name, fields.getAs<TypeAttr>("type").getValue(),
                      fields.getAs<IntegerAttr>("word").getInt(),
                      items ? dyn_cast<ArrayType>(items.getValue()) : nullptr,
                      why ? why.str() : "", fields});
  }
  return inputs;
}

Emitter::Emitter(func::FuncOp function, SymbolTable &declarations,
                 Environment &environment, Notes &notes)
    : Builder(function, declarations, notes), environment(environment) {}

void Emitter::begin(Operation *next) {
  op = next;
  setLoc(op->getLoc());
  checks = !op->getParentOp()->hasAttr("py.unchecked");
  isFastMath = op->getParentOp()->hasAttr("py.fast_math");
  isLong = false;
  effects = {};
  temporaries.clear();
}

Val Emitter::complex(Value real, Value imaginary) {
  return {getType<PairType>(), {real, imaginary}};
}

Val Emitter::known(const Twine &path) {
  return {getType<KnownType>(path.str())};
}

Val Emitter::knownBool(bool value) {
  return {getType<BoolType>(), {flag(value)}, getBoolAttr(value)};
}

Val Emitter::knownInt(int64_t value) {
  return {getType<IntType>(), {integer(value)}, getI64IntegerAttr(value)};
}

Val Emitter::knownReal(double value) {
  return {getType<RealType>(), {real(value)}, getF64FloatAttr(value)};
}

Val Emitter::external(const Twine &text) {
  int64_t number =
      Notes::number<Attribute>(notes.constants, getStringAttr(text));
  Value table = loadWord(runtime::kConstantsWord, pointer);
  return object(load(pointer, offset(table, number)));
}

Val Emitter::pack(Vals items, StringRef kind) {
  Val record;
  SmallVector<Type> types;
  SmallVector<Attribute> constants;
  for (const Val &item : items) {
    if (!item)
      return item;
    Val computed = force(*this, item);
    types.push_back(item.type);
    constants.push_back(item.constant ? item.constant : getUnitAttr());
    llvm::append_range(record.parts, computed.parts);
  }
  record.type = getType<RecordType>(kind, types);
  record.constant = getArrayAttr(constants);
  if (getSize(record.type) > kMostTypeSize)
    return decline("the " + kind + " is too large for a native form");
  return record;
}

Val Emitter::blank(Type type) {
  return {type, llvm::map_to_vector<2>(getParts(type),
                                       [&](Type part) { return zero(part); })};
}

Val Emitter::decline(const Twine &why) {
  effects.why = why.str();
  return {};
}

Val Emitter::halt() {
  LLVM::UnreachableOp::create(*this);
  enter(addBlock());
  return {getNever(getContext())};
}

Val Emitter::raise(StringRef exception, const Twine &message) {
  require(flag(false), exception, message);
  return halt();
}

Val Emitter::reject(Vals culprits, const Twine &message) {
  if (llvm::all_of(culprits, [](const Val &value) {
        return value.isNone() || value.isNumber();
      }))
    return raise("!TypeError", message);
  return decline("there is no native form for " +
                 llvm::join(llvm::map_range(culprits,
                                            [](const Val &value) {
                                              return describe(value.type);
                                            }),
                            " and ") +
                 " here");
}

Val Emitter::attempt(function_ref<Val()> rule) {
  Mark mark = getMark();
  size_t taken = temporaries.size();
  Val result = rule();
  if (!result.type) {
    rewind(mark);
    temporaries.truncate(taken);
  }
  return result;
}

Val Emitter::probe(function_ref<Val()> rule) {
  Val result;
  attempt([&] {
    Val made = rule();
    result = {made.type, {}, made.constant, made.pending};
    return Val();
  });
  return result;
}

Value Emitter::getTag(const Val &value) {
  return value.is<UnionType>() && value
             ? value.get()
             : integer(Notes::number(notes.tags, value.type));
}

Value Emitter::hasType(const Val &value, Type member) {
  return compare(Int::eq, getTag(value), getTag({member}));
}

Val Emitter::convert(const Val &value, Type type) {
  if (value.type == type)
    return force(*this, value);
  if (!value || isNever(type))
    return blank(type);
  if (isa<ObjectType>(type))
    return box(*this, value);
  SmallVector<Val, 4> present = force(*this, value).split();
  Val result = {type};
  if (isa<UnionType>(type))
    result.parts.push_back(getTag(value));
  for (Type member : getPlaces(type)) {
    const Val *found = llvm::find_if(present, [&](const Val &each) {
      return getPlace(each.type) == getPlace(member);
    });
    llvm::append_range(result.parts,
                       (found == present.end() ? blank(member) : *found).parts);
  }
  return result;
}

Val Emitter::choose(size_t count, function_ref<Value(size_t)> test,
                    function_ref<Val(size_t)> arm) {
  if (count == 1)
    return arm(0);
  SmallVector<std::pair<Block *, Val>, 2> ends;
  Type type = getNever(getContext());
  for (size_t index : llvm::seq(count)) {
    Block *rest = index + 1 < count ? branch(test(index)) : nullptr;
    Val value = arm(index);
    if (!value.type)
      return value;
    if (value) {
      value = force(*this, value);
      ends.emplace_back(getInsertionBlock(), value);
      type = join(type, value.type);
    }
    if (rest)
      enter(rest);
  }
  if (ends.empty())
    return halt();
  Val merged = {collapse(type)};
  Block *merge = addBlock();
  for (Type part : getParts(merged.type))
    merged.parts.push_back(merge->addArgument(part, getLoc()));
  for (auto &[block, value] : ends) {
    enter(block);
    jump(merge, convert(value, merged.type).parts);
  }
  enter(merge);
  // A test that comes out the same for all members is known.
  if (llvm::all_equal(llvm::map_range(
          ends, [](const auto &end) { return end.second.constant; })) &&
      merged.is<BoolType>())
    merged.constant = ends.front().second.constant;
  return merged;
}

Val Emitter::either(const Val &test, function_ref<Val()> yes,
                    function_ref<Val()> no) {
  if (std::optional<int64_t> outcome = test.getInt())
    return *outcome ? yes() : no();
  return choose(
      2, [&](size_t) { return test.get(); },
      [&](size_t index) { return index ? no() : yes(); });
}

Val Emitter::dispatch(Vals values, function_ref<Val(Vals)> rule) {
  size_t combinations = 1;
  for (const Val &value : values) {
    if (!value)
      return value;
    combinations *= getMembers(value.type).size();
    if (combinations > kMostCombinations)
      return decline("the operands can have too many types");
  }
  const Val *several = llvm::find_if(values, std::mem_fn(&Val::is<UnionType>));
  if (several == values.end())
    return rule(values);
  SmallVector<Val, 4> members = several->split(), chosen(values);
  return choose(
      members.size(),
      [&](size_t index) { return hasType(*several, members[index].type); },
      [&](size_t index) {
        chosen[several - values.begin()] = members[index];
        return dispatch(chosen, rule);
      });
}

Value Emitter::addObjectSlots(int64_t count) {
  int64_t first =
      frame ? llvm::cast<IntegerAttr>(frameSize.getValue()).getInt() : 0;
  if (!frame)
    frame = inPrologue([&] {
      frameSize = arith::ConstantOp::create(*this, getI64IntegerAttr(0));
      Value base = make<LLVM::AllocaOp>(pointer, pointer, frameSize);
      LLVM::MemsetOp::create(*this, base, zero(getI8Type()),
                             mul(frameSize.getResult(), 8), false);
      return base;
    });
  frameSize.setValueAttr(getI64IntegerAttr(first + count));
  return inPrologue([&] { return offset(frame, first); });
}

Emitter::Slot Emitter::addSlot(bool isObject) {
  if (isObject)
    return {addObjectSlots(), true};
  own({zeroedSlot(i64), false});
  return owned.back();
}

void Emitter::count(Value owner, int64_t change) {
  // An input is known by a number below 1, and is not counted.
  if (!owner.getDefiningOp<arith::ConstantOp>())
    snippet::ReferenceOp::create(*this, owner, change);
}

/// Counts a reference to an object, or to null, without a call. Every CPython
/// with a GIL has the count in the object's first 32 bits, where a negative one
/// means that the object is immortal.
static void countObject(Emitter &b, Value object, int64_t change) {
  b.effects.usesObjects = true;
  if (object.getDefiningOp<LLVM::ZeroOp>())
    return;
  b.when(b.compare(Int::ne, b.toWord(object), 0), [&] {
    Value count = b.make<arith::ExtSIOp>(b.i64, b.load(b.getI32Type(), object));
    b.either(
        b.boolean(b.compare(Int::sgt, count, change < 0)),
        [&] {
          b.store(b.make<arith::TruncIOp>(b.getI32Type(), b.add(count, change)),
                  object);
          return b.none();
        },
        [&] {
          if (change < 0)
            callHost(b, "release", object);
          return b.none();
        });
  });
}

void Emitter::assign(Slot slot, Value part) {
  if (slot.isObject) {
    countObject(*this, part, 1);
    Value old = load(pointer, slot.address);
    store(part, slot.address);
    return countObject(*this, old, -1);
  }
  count(part, 1);
  count(load(i64, slot.address, Memory::Variable), -1);
  store(part, slot.address, Memory::Variable);
}

void Emitter::release(Slot slot) {
  assign(slot, zero(slot.isObject ? pointer : i64));
}

void Emitter::releaseAll() {
  for (Slot slot : owned)
    release(slot);
  if (frame)
    callHost(*this, "release_all", {frame, frameSize.getResult()});
}

void Emitter::retain(const Val &value) {
  for (auto [part, isObject] : getReferences(value.type)) {
    if (isObject)
      countObject(*this, value.parts[part], 1);
    else
      count(value.parts[part], 1);
  }
}

Val Emitter::adopt(const Val &value) {
  for (auto [part, isObject] : getReferences(value.type)) {
    Slot slot = temporaries.emplace_back(addSlot(isObject));
    release(slot);
    store(value.parts[part], slot.address,
          isObject ? Memory::Any : Memory::Variable);
  }
  return value;
}

Val Emitter::hold(const Val &value) {
  for (auto [part, isObject] : getReferences(value.type))
    assign(temporaries.emplace_back(addSlot(isObject)), value.parts[part]);
  return value;
}
