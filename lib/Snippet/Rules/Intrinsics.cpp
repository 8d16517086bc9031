//===- Intrinsics.cpp - The steps of statements ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static Val unpack(Emitter &b, Arguments x) {
  int64_t count = x.values[1].getInt().value_or(0);
  Val native = b.attempt([&] {
    return b.dispatch(force(b, x.values[0]),
                      [&](Vals each) { return take(b, each[0], count); });
  });
  if (native.type)
    return native;
  Value iterable = box(b, x.values[0]).get(), slots = b.addObjectSlots(count);
  askHost(b, "unpack", {slots, iterable, b.integer(count)});
  // This record may be of any size, since no variable gets it.
  Val items = {b.getType<RecordType>(
      "tuple", SmallVector<Type>(count, b.getType<ObjectType>()))};
  for (int64_t index : llvm::seq(count)) {
    b.temporaries.push_back({b.offset(slots, index), /*isObject=*/true});
    items.parts.push_back(b.load(b.pointer, b.temporaries.back().address));
  }
  return items;
}

/// Takes the class or the exception, and perhaps a message for a class.
static Val raise(Emitter &b, Arguments x) {
  StringRef name =
      x.values[0].is<KnownType>() ? x.values[0].as<KnownType>().getPath() : "";
  auto message = dyn_cast_if_present<StringAttr>(x.values.back().constant);
  if (name.consume_front("builtins.") && !name.starts_with("Unicode") &&
      (name.ends_with("Error") || name == "Exception") &&
      (x.values.size() == 1 || (message && !message.empty())))
    return b.raise(name, message ? message.getValue() : "");
  b.effects.why = "the exception is an object";
  Val exception =
      x.values.size() == 1 ? box(b, x.values[0]) : callObject(b, "", x);
  askHost(b, "raise", exception.get());
  return b.halt();
}

/// Takes one that was caught, whose traceback has this function already, or
/// None.
static Val raiseAgain(Emitter &b, Arguments x) {
  callHost(b, "raise_again", box(b, x.values[0]).get());
  b.makeFailing<snippet::FailOp>(0, b.flag(false),
                                 x.values[0].isNone() ? b.getSite() : 0);
  return b.halt();
}

static Val keep(Emitter &b, Arguments x) {
  for (const Val &value : x.values)
    for (Value part : force(b, value).parts)
      snippet::KeepOp::create(b, part);
  return b.none();
}

/// Makes the result of the call: a value, or a dict of variables.
static Val finish(Emitter &b, Arguments x) {
  llvm::SaveAndRestore isNoUse(b.effects.usesObjects);
  b.effects.why = "it is in the result";
  b.call(runtime::kLock, {});
  Val result = b.op->hasAttr("keywords")
                   ? boxVariables(b, x, /*isResult=*/true)
                   : box(b, x.values.front(), /*isResult=*/true);
  b.assign({b.offset(b.words, runtime::kResultWord), /*isObject=*/true},
           result.get());
  return b.none();
}

static Val addToTotal(Emitter &b, Arguments x) {
  Vals terms = x.values.take_front(2);
  Value lost = x.values[2].get();
  Val native = b.attempt([&] { return addToSum(b, terms[0], terms[1], lost); });
  if (native.type)
    return native;
  if (!compensatesSums(b))
    return operateOnObjects(b, "+", terms);
  return makeObject(b, "add_to_sum",
                    {box(b, terms[0]).get(), box(b, terms[1]).get(), lost});
}

static Val format(Emitter &b, Arguments x) {
  b.effects.why = "a str is an object";
  Value spec =
      x.values.size() > 2 ? box(b, x.values[2]).get() : b.zero(b.pointer);
  return makeObject(b, "format",
                    {box(b, x.values[0]).get(),
                     b.integer(x.values[1].getInt().value_or(0)), spec});
}

const llvm::StringMap<Intrinsic> &py::getIntrinsics() {
  static const llvm::StringMap<Intrinsic> kIntrinsics = {
      {"iter",
       {1, [](Emitter &b,
              Arguments x) { return startLoop(b, force(b, x.values[0])); }}},
      {"item",
       {1,
        [](Emitter &b, Arguments x) {
          return x.values[0].isRecord("loop") ? getLoopItem(b, x.values[0])
                                              : b.halt();
        }}},
      {"unpack", {2, unpack}},
      {"raise", {1, raise}},
      {"raise_again", {1, raiseAgain}},
      {"catch",
       {0,
        [](Emitter &b, Arguments) {
          b.effects.why = "an exception that is caught is an object";
          return makeObject(b, "catch", {});
        }}},
      {"matches",
       {2,
        [](Emitter &b, Arguments x) {
          Value answer =
              askHost(b, "matches",
                      {box(b, x.values[0]).get(), box(b, x.values[1]).get()});
          return b.boolean(b.compare(Int::ne, answer, 0));
        }}},
      // Makes it what `sys.exception()` gives, and returns what that was.
      {"handle",
       {1,
        [](Emitter &b, Arguments x) {
          return makeObject(b, "handle", box(b, x.values[0]).get());
        }}},
      {"format", {2, format}},
      {"locals",
       {0,
        [](Emitter &b, Arguments x) {
          b.effects.why = "locals() is a dict";
          return boxVariables(b, x, /*isResult=*/false);
        }}},
      {"start_sum",
       {0,
        [](Emitter &b, Arguments) {
          Value lost = b.slot(b.f64);
          b.store(b.real(0), lost);
          return Val{b.getType<VariableType>("sum"), {lost}};
        }}},
      {"add_to_sum", {3, addToTotal}},
      {"end_sum",
       {2,
        [](Emitter &b, Arguments x) {
          return endSum(b, x.values[0], x.values[1].get());
        }}},
      {"keep", {0, keep}},
      {"finish", {0, finish}},
      {"pass", {1, passToForeign}},
      {"foreign", {0, callForeign}}};
  return kIntrinsics;
}
