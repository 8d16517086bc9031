//===- Numpy.cpp - NumPy's functions, and the methods of arrays -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"

using namespace mlir;
using namespace etymon;
using namespace etymon::py;

static void addReductions(Builtins &functions) {
  for (StringRef name : {"sum", "mean", "prod", "any", "all", "max", "amax",
                         "min", "amin", "argmax", "argmin", "std", "var"})
    functions[name] = {"_ axis? ; dim? keepdims? keepdim?",
                       [=](Emitter &b, Vals x) {
                         const Val &keeps = x[3].isNone() ? x[4] : x[3];
                         if (!keeps.isNone() && !keeps.getInt())
                           return b.decline("keepdims is no literal");
                         return reduce(b, name, x[0],
                                       x[2].isNone() ? x[1] : x[2],
                                       keeps.getInt().value_or(0));
                       },
                       /*fuses=*/true};
}

static Val dot(Emitter &b, Vals x) {
  if (x[1].is<ArrayType>() && x[1].as<ArrayType>().getRank() > 2)
    return b.decline("dot() with more than two axes has no native form");
  return multiplyMatrices(b, x[0], x[1]);
}

const Builtins &py::getNumpyFunctions() {
  static const Builtins kFunctions = [] {
    Builtins functions;
    auto addUfunc = [&](StringRef name, const char *signature, StringRef op) {
      functions[name] = {
          signature,
          [=](Emitter &b, Vals x) { return applyElementwise(b, op, x); },
          /*fuses=*/true};
    };
    for (StringRef name :
         {"sqrt", "exp", "expm1", "log", "log2", "log10", "log1p", "sin", "cos",
          "tan", "sinh", "cosh", "tanh", "floor", "ceil", "arcsin", "arccos",
          "arctan", "abs"})
      addUfunc(name, "_", name);
    for (StringRef name : {"arctan2", "hypot", "maximum", "minimum"})
      addUfunc(name, "_ _", name);
    addUfunc("where", "_ _ _", "where");
    addUfunc("absolute", "_", "abs");
    addUfunc("negative", "_", "-");
    addUfunc("add", "_ _", "+");
    addUfunc("subtract", "_ _", "-");
    addUfunc("multiply", "_ _", "*");
    addUfunc("divide", "_ _", "/");
    addUfunc("power", "_ _", "**");
    functions["dot"] = {"_ _", dot};
    functions["matmul"] = {"_ _", [](Emitter &b, Vals x) {
                             return multiplyMatrices(b, x[0], x[1]);
                           }};
    addReductions(functions);
    addCreation(functions);
    addReshaping(functions, /*areMethods=*/false);
    return functions;
  }();
  return kFunctions;
}

const Builtins &py::getArrayMethods() {
  static const Builtins kMethods = [] {
    Builtins methods;
    methods["dot"] = {"_ _", dot};
    methods["numel"] = {"_", [](Emitter &b, Vals x) {
                          return b.whole(b.product(View::of(x[0]).shape));
                        }};
    methods["size"] = {"_ dim?", [](Emitter &b, Vals x) {
                         Val shape = getAttribute(b, x[0], "shape");
                         return x[1].isNone() ? shape : getItem(b, shape, x[1]);
                       }};
    addReductions(methods);
    addCreationMethods(methods);
    addReshaping(methods, /*areMethods=*/true);
    return methods;
  }();
  return kMethods;
}
