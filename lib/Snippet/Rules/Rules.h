//===- Rules.h - What each operation of Python is, for each type ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Unless a rule says otherwise, no operand is a union.

#ifndef ETYMON_LIB_SNIPPET_RULES_RULES_H
#define ETYMON_LIB_SNIPPET_RULES_RULES_H

#include "Emitter.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/SaveAndRestore.h"

namespace etymon::py {

// Rules.cpp

/// Writes an op that has a result, or a `py.store`, which gives what it has
/// stored. Operands may be unions. `held` is for the ops of variables.
Val apply(Emitter &b, mlir::Operation *op, Vals operands, Type held);
/// Fails, with an error, if no rule takes `op`.
mlir::LogicalResult checkForm(mlir::Operation *op, const Environment &around);
Val readInput(Emitter &b, const Input &input);
/// The memory that the host has put the numbers of an input in.
Val readArray(Emitter &b, const Input &input, ArrayType type);

// Variables.cpp

Val declareVariable(Emitter &b, VariableType type);
/// `held` is the type that the variable has before these.
Val loadVariable(Emitter &b, const Val &variable, Type held, bool isOptional);
Val storeVariable(Emitter &b, const Val &variable, Type held, const Val &value,
                  bool renews);

// Numbers.cpp: bool, int, float and complex

bool isComparison(StringRef op);
bool isUint64(const Val &value);
/// An element as a Python number, except that a uint64 keeps its bits.
Val extend(Emitter &b, const Val &value);
/// What `item` gives for an element. Any other value stays as it is.
Val getNumber(Emitter &b, const Val &value);
/// Converts a number of at most that level, as Python does an operand.
Val widen(Emitter &b, const Val &value, Level level);
/// Truncates a real number.
Val toInt(Emitter &b, const Val &value);
Val isNonzero(Emitter &b, const Val &number);
Val invert(Emitter &b, const Val &flag);
Val callLibm(Emitter &b, StringRef name, Vals inputs, bool overflows = false);
Val unaryOnNumber(Emitter &b, StringRef op, const Val &value);
Val binaryOnNumbers(Emitter &b, StringRef op, const Val &left,
                    const Val &right);
Val select(Emitter &b, const Val &test, const Val &yes, const Val &no);

// Powers.cpp

Val raiseNumber(Emitter &b, const Val &base, const Val &exponent);
/// The exponent counts as unsigned.
Value raiseInt(Emitter &b, Value base, Value exponent);
/// Whether Python's complex arithmetic is that of C, as it is since 3.14.
bool hasComplexOfC(Emitter &b);
/// The result and the status of a function of the runtime on two numbers.
std::pair<Val, Value> callOnComplex(Emitter &b, StringRef function,
                                    const Val &left, const Val &right,
                                    int64_t mode);
Val raiseComplex(Emitter &b, const Val &base, const Val &exponent,
                 bool isPython);
/// Holds unless the power is a pole.
Value isFinitePower(Emitter &b, Value base, Value exponent);

// Elements.cpp: numbers with a dtype

/// The name in the C library of a function of NumPy's, or an empty string.
StringRef getLibmName(StringRef ufunc);
/// Whether no imaginary part would be dropped.
bool canCast(Type from, const Dtype *to);
/// Converts as `astype` does: ints wrap, and nothing raises.
Val castElement(Emitter &b, const Val &value, ElementType type);
/// Converts as a store does, which raises for some ints that are out of range.
Val convertElement(Emitter &b, const Val &value, ElementType type);
/// Gives a number that is still to be cast. Checks must be off.
Val computeElement(Emitter &b, StringRef op, bool isTorch, Vals operands);
void warnAsNumpy(Emitter &b, StringRef op, Vals operands);

// Promotion.cpp

using Dtypes = SmallVector<const Dtype *, 4>;
/// That of an array or an element, or NumPy's default for a Python number.
const Dtype *getDtype(Type type);
const Dtype *getDefaultDtype(Level level);
const Dtype *getTorchDefault(Emitter &b);
/// The dtype of each operand and last that of the result, or none if the
/// operation is not defined.
Dtypes promote(Emitter &b, StringRef op, Vals operands, bool isTorch);
/// Whether an operator in place may store its `result`.
bool canUpdate(ElementType target, const Dtype *result);

// Operators.cpp: values of any type

/// An array without axes counts as its element.
Val asOperand(Emitter &b, const Val &value);
Val unary(Emitter &b, StringRef op, const Val &value);
/// This also takes comparisons.
Val binary(Emitter &b, StringRef op, const Val &left, const Val &right);
/// `left op= right`, which changes an array or a list in place.
Val update(Emitter &b, StringRef op, const Val &left, const Val &right);
Val getTruth(Emitter &b, const Val &value);
Val getLength(Emitter &b, const Val &value);

// Subscripts.cpp

/// The items of a tuple, or the one index.
SmallVector<Val, 4> getIndices(const Val &index);
/// The first position, the count and the step of a slice. Declines if a bound
/// is no int.
Val cut(Emitter &b, const Val &slice, Value size);
Val pick(Emitter &b, Vals items, Value position);
Val getItem(Emitter &b, const Val &whole, const Val &index);
Val setItem(Emitter &b, const Val &whole, const Val &index, const Val &value);
Val getAttribute(Emitter &b, const Val &value, StringRef name);

// Iteration.cpp

/// Python uses these up, which a record cannot show.
bool isIterator(Type type);
/// These take unions too.
bool canIterate(Type type);
Value countItems(Emitter &b, const Val &iterable);
Val getNth(Emitter &b, const Val &iterable, Value index);
Val makeRange(Emitter &b, Vals bounds);
/// Makes a tuple of `count` items.
Val take(Emitter &b, const Val &iterable, int64_t count);
/// Runs `step` on each item and on what it gave last. `isDone`, if given, is
/// asked before each item.
Val fold(Emitter &b, const Val &iterable, const Val &start,
         function_ref<Val(const Val &, const Val &)> step,
         function_ref<Value(const Val &)> isDone = nullptr);
/// Whether `test` holds for any item.
Val search(Emitter &b, const Val &iterable,
           function_ref<Val(const Val &)> test);

// Loops.cpp: `for`

Val startLoop(Emitter &b, const Val &iterable);
void branchOnLoop(Emitter &b, const Val &loop, mlir::Block *body,
                  mlir::Block *done, bool unlocks);
Val getLoopItem(Emitter &b, const Val &loop);
/// Whether the number of a loop's rounds is known when it starts.
bool isCounted(Type loop);

// Lists.cpp

Val makeList(Emitter &b, ListType type);
/// These three take unions.
Val buildList(Emitter &b, Vals items);
Val appendItem(Emitter &b, const Val &list, const Val &item);
Val extendList(Emitter &b, const Val &list, const Val &iterable);
/// Makes the list of an input, from the host's copy of its numbers.
Val importList(Emitter &b, const Input &input);
/// Makes a list of the items of `iterable`.
Val collect(Emitter &b, const Val &iterable);
Value getListSize(Emitter &b, const Val &list);
/// The address of the object that stands for it in a result.
Value locateListObject(Emitter &b, const Val &list);
/// Borrows the item at a position that is in range.
Val loadListItem(Emitter &b, const Val &list, Value position);
Val getListItem(Emitter &b, const Val &list, const Val &index);
Val setListItem(Emitter &b, const Val &list, const Val &index, const Val &item);
Val binaryOnList(Emitter &b, StringRef op, const Val &left, const Val &right);
Val sortList(Emitter &b, const Val &list, const Val &reverse);
Val callListMethod(Emitter &b, StringRef name, const Val &list, Vals arguments);
/// Views a list of numbers of one type as an array, until it is changed. Any
/// other value stays as it is. A list that never has an item counts as one of
/// `usualItem`, or else of floats.
Val viewList(Emitter &b, const Val &value, Type usualItem = {});

// Builtins.cpp, Math.cpp and Numpy.cpp

/// A function with a native form.
struct Builtin {
  /// Its parameters, as in "_ axis? ; keepdims?". "_" has no keyword, one with
  /// "?" is None by default, those after ";" have only a keyword, and "*" takes
  /// any more.
  const char *signature;
  std::function<Val(Emitter &, Vals)> rule;
  /// Whether it takes arrays that are not computed yet.
  bool fuses = false;
};
using Builtins = llvm::StringMap<Builtin>;
const Builtins &getPythonBuiltins();
const Builtins &getMathFunctions();
const Builtins &getNumpyFunctions();
const Builtins &getArrayMethods();
Val roundToInt(Emitter &b, StringRef how, const Val &value);
/// One step of `sum`, and its end. `lost` has what the rounding has lost.
Val addToSum(Emitter &b, const Val &total, const Val &item, Value lost);
Val endSum(Emitter &b, const Val &total, Value lost);
/// Whether Python's `sum` makes up for rounding, as it does since 3.12.
bool compensatesSums(Emitter &b);

// Calls.cpp

struct Arguments {
  Vals getPositional() const { return values.drop_back(keywords.size()); }

  Vals values;
  /// Those of the last values.
  ArrayRef<StringRef> keywords;
};
/// A module of the language, one of its constants, or a function.
Val getKnown(Emitter &b, StringRef path);
/// The arguments of these may be unions.
Val call(Emitter &b, const Val &callee, Arguments arguments);
Val callMethod(Emitter &b, const Val &self, StringRef name,
               Arguments arguments);
/// What a function gives its caller for `value`, with references of its own.
Val handOver(Emitter &b, const Val &value, Type result);
/// What a value is when it is kept. An iterator becomes an object.
Val keepable(Emitter &b, const Val &value);

// Boxing.cpp

/// Calls the host's function of that name.
Value callHost(Emitter &b, StringRef name, ValueRange operands,
               Type result = {});
/// The same for one that puts an object into the slot that it is given first.
Val makeObject(Emitter &b, StringRef name, ValueRange operands);
/// The same for one that gives a number, which is negative if it has failed.
Value askHost(Emitter &b, StringRef name, ValueRange operands);
/// The object for any value. In the `isResult` of a call nothing can change any
/// more, so a list is copied, and an element becomes a Python number.
Val box(Emitter &b, const Val &value, bool isResult = false);
/// Makes a dict of the variables that are bound.
Val boxVariables(Emitter &b, Arguments variables, bool isResult);
/// Gives the object of an input list the items that it has now.
void writeBack(Emitter &b, const Val &list);

// Objects.cpp: operands may be unions

Val operateOnObjects(Emitter &b, StringRef op, Vals operands);
Val accessObject(Emitter &b, StringRef name, Vals operands);
/// The first value is the callee, or the owner of the `method`.
Val callObject(Emitter &b, StringRef method, Arguments arguments);
Val buildObject(Emitter &b, StringRef kind, Vals items);
Val interpret(Emitter &b, StringRef code, Vals operands);
/// Converts an object as `operator.index` does, or as `math` does its argument.
/// Any other value stays as it is.
Val unbox(Emitter &b, const Val &value, Level level);

// Intrinsics.cpp

struct Intrinsic {
  /// The least number of operands.
  size_t operands;
  Val (*rule)(Emitter &, Arguments);
};
const llvm::StringMap<Intrinsic> &getIntrinsics();

// Foreign.cpp: the user's MLIR

Val passToForeign(Emitter &b, Arguments operands);
Val callForeign(Emitter &b, Arguments operands);

/// Computes an array that is not computed yet.
Val force(Emitter &b, const Val &value);

} // namespace etymon::py

#endif // ETYMON_LIB_SNIPPET_RULES_RULES_H
