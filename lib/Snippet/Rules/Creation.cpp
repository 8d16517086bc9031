//===- Creation.cpp - The functions and methods that make a new array -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

/// The rank of an array is part of its type, but the length of a list is not.
static constexpr size_t kMostGivenSizes = 4;

/// Returns null for what is no dtype of native code.
static const Dtype *readDtype(const Val &value, const Dtype *usual,
                              Source source = Source::Numpy) {
  if (value.isNone())
    return usual;
  auto text = dyn_cast_if_present<StringAttr>(value.constant);
  if (!text && !value.is<KnownType>())
    return nullptr;
  StringRef name = text ? text.getValue()
                        : value.as<KnownType>().getPath().rsplit('.').second;
  name = StringSwitch<StringRef>(name)
             .Cases({"int", "long", "intp", "int_", "l"}, "int64")
             .Cases({"float", "double", "d"}, "float64")
             .Cases({"single", "f"}, "float32")
             .Cases({"bool_", "?"}, "bool")
             .Case("complex", "complex128")
             .Case("i", "int32")
             .Default(name);
  unsigned bytes = 0;
  const Dtype *dtype = !name.drop_front(!name.empty()).getAsInteger(10, bytes)
                           ? Dtype::find(Dtype::Kind(name[0]), bytes)
                           : Dtype::find(name);
  return dtype && dtype->kind == Dtype::Kind::BFloat && source != Source::Torch
             ? nullptr
             : dtype;
}

static Val declineDtype(Emitter &b) {
  return b.decline("the dtype is no literal, or has no native form");
}

Val py::withSizes(Emitter &b, const Val &shape,
                  function_ref<Val(ValueRange)> rule) {
  auto run = [&](const Val &sizes) {
    return b.dispatch(getIndices(sizes), [&](Vals members) {
      Sizes words;
      for (const Val &size : members) {
        if (!size.isNumber(Level::Int))
          return b.reject(size, "expected an int, not " + describe(size.type));
        words.push_back(widen(b, size, Level::Int).get());
      }
      return rule(words);
    });
  };
  if (!shape.is<ListType>() &&
      !(shape.is<ArrayType>() && shape.as<ArrayType>().getRank() == 1))
    return run(shape);
  Value length = countItems(b, shape);
  b.require(b.compare(Int::ult, b.sub(length, 1), kMostGivenSizes), "!",
            "a shape that is passed in must have 1 to 4 sizes, not {0}",
            length);
  return b.choose(
      kMostGivenSizes,
      [&](size_t arm) { return b.compare(Int::eq, length, int64_t(arm) + 1); },
      [&](size_t arm) {
        Val sizes = take(b, shape, int64_t(arm) + 1);
        return sizes ? run(sizes) : sizes;
      });
}

/// Without a `filler`, the array is left as it is.
static Val makeFilled(Emitter &b, Source source, const Dtype *dtype,
                      ValueRange shape, const Val &filler) {
  bool isZero = filler.is<IntType>() && filler.getInt() == 0;
  View view = allocate(b, source, dtype, shape, isZero);
  llvm::SaveAndRestore ownMemory(b.effects.writes);
  Val outcome =
      filler.isNone() || isZero ? filler : assignArray(b, view, filler);
  return outcome ? view.getVal() : outcome;
}

static Val makeFull(Emitter &b, const Val &shape, Val filler,
                    const Dtype *dtype) {
  if (!dtype)
    return declineDtype(b);
  if (filler.is<ElementType>() && canCast(filler.type, dtype))
    filler = castElement(
        b, filler, ElementType::get(b.getContext(), Source::Numpy, dtype));
  return withSizes(b, shape, [&](ValueRange sizes) {
    for (Value size : sizes)
      b.require(b.compare(Int::sge, size, 0), "ValueError",
                "an array cannot have the size {0}", size);
    return makeFilled(b, Source::Numpy, dtype, sizes, filler);
  });
}

static Val full(Emitter &b, Vals x) {
  if (!x[1].isNumber() && !x[1].isArray())
    return b.decline("the filler is no number");
  const Dtype *own = getDtype(x[1].type);
  if (own->kind == Dtype::Kind::BFloat)
    own = Dtype::find("float32");
  return makeFull(b, x[0], x[1], readDtype(x[2], own));
}

static Val makeLike(Emitter &b, const Val &model, const Val &dtype,
                    const Val &filler) {
  if (!model.is<ArrayType>())
    return b.decline("the model is no array");
  Source source = getSource(model);
  const Dtype *chosen = readDtype(dtype, getDtype(model.type), source);
  return chosen ? makeFilled(b, source, chosen, View::of(model).shape, filler)
                : declineDtype(b);
}

static Val copyAs(Emitter &b, Vals x) {
  Val array = viewList(b, x[0]);
  if (!array.is<ArrayType>())
    return b.decline("making an array of a " + describe(x[0].type) +
                     " has no native form");
  const Dtype *dtype = readDtype(x[1], getDtype(array.type), getSource(array));
  if (!dtype || !canCast(array.type, dtype))
    return declineDtype(b);
  if (array.isArray())
    return copy(b, array, dtype).getVal();
  return makeFilled(b, Source::Numpy, dtype, View::of(array).shape, array);
}

/// `np.array` makes no tensor, and takes bytes for text.
static Val makeArray(Emitter &b, Vals x) {
  auto type = x[0].as<ArrayType>();
  if (type && (type.isTensor() || type.getSource() == Source::Bytes))
    return b.decline("making an array of a " + describe(type) +
                     " has no native form");
  if (type || !x[1].isNone() || !x[0].is<ListType>())
    return copyAs(b, x);
  // An empty list gives floats.
  Val floats = b.known("numpy.float64");
  return b.either(
      getTruth(b, x[0]), [&] { return copyAs(b, x); },
      [&] {
        return makeFull(b, b.knownInt(0), b.none(), readDtype(floats, {}));
      });
}

static Val arange(Emitter &b, Vals x) {
  const Dtype *dtype = readDtype(x[3], getDefaultDtype(Level::Int));
  SmallVector<Val, 3> bounds(x.take_front(3));
  while (bounds.size() > 1 && bounds.back().isNone())
    bounds.pop_back();
  if (!dtype || !llvm::all_of(bounds, [](const Val &bound) {
        return bound.isNumber(Level::Int);
      }))
    return b.decline("only an arange() of ints has a native form");
  Val range = makeRange(b, bounds);
  View view = allocate(b, Source::Numpy, dtype, countItems(b, range));
  b.loop(view.shape[0],
         [&](Value index) { view.store(b, index, getNth(b, range, index)); });
  return view.getVal();
}

static Val makeScalar(Emitter &b, const Dtype *dtype, const Val &given) {
  Val number = asOperand(b, given);
  if (!number.isNumber() || !canCast(number.type, dtype))
    return b.decline("only a real number has a native " + dtype->name + "()");
  return (number.is<ElementType>() ? castElement : convertElement)(
      b, number, ElementType::get(b.getContext(), Source::Numpy, dtype));
}

void py::addCreation(Builtins &functions) {
  using Filler = std::pair<StringRef, std::optional<int64_t>>;
  for (const Filler &each : {Filler{"empty", {}}, {"zeros", 0}, {"ones", 1}}) {
    auto getFiller = [number = each.second](Emitter &b) {
      return number ? b.knownInt(*number) : b.none();
    };
    functions[each.first] = {
        "shape dtype?", [=](Emitter &b, Vals x) {
          return makeFull(b, x[0], getFiller(b),
                          readDtype(x[1], getDefaultDtype(Level::Float)));
        }};
    functions[(each.first + "_like").str()] = {
        "_ dtype?", [=](Emitter &b, Vals x) {
          return makeLike(b, x[0], x[1], getFiller(b));
        }};
  }
  for (const Dtype &dtype : Dtype::getAll())
    if (dtype.kind != Dtype::Kind::BFloat)
      functions[dtype.name] = {"_", [&dtype](Emitter &b, Vals x) {
                                 return makeScalar(b, &dtype, x[0]);
                               }};
  functions["full"] = {"shape fill_value dtype?", full};
  functions["arange"] = {"_ _? _? dtype?", arange};
  functions["array"] = {"_ dtype?", makeArray, /*fuses=*/true};
  functions["copy"] = {"_ ; dtype?", copyAs, /*fuses=*/true};
}

void py::addCreationMethods(Builtins &methods) {
  methods["astype"] = {"_ dtype", copyAs, /*fuses=*/true};
  for (StringRef name : {"copy", "clone"})
    methods[name] = {"_ ; dtype?", copyAs, /*fuses=*/true};
  methods["fill"] = {"_ _", [](Emitter &b, Vals x) {
                       return assignArray(b, View::of(x[0]), x[1]);
                     }};
  methods["tolist"] = {
      "_", [](Emitter &b, Vals x) {
        if (x[0].as<ArrayType>().getRank() != 1)
          return b.decline("only a 1-D array has a native tolist()");
        Val list = buildList(b, {});
        View view = View::of(x[0]);
        if (list)
          b.loop(view.shape[0], [&](Value index) {
            appendItem(b, list, getNumber(b, view.load(b, index)));
          });
        return list;
      }};
}
