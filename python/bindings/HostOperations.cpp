//===- HostOperations.cpp - Operators and containers, for snippets --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Where CPython's interpreter has a short way for the usual types, so has this.

#include "Call.h"

#include <cmath>

using namespace etymon;
using namespace etymon::bindings;

/// Whether it is an exact int so small that no operator on two overflows.
static bool isSmallInt(PyObject *x, long &value) {
  if (!PyLong_CheckExact(x))
    return false;
  auto *number = reinterpret_cast<PyLongObject *>(x);
#if PY_VERSION_HEX >= 0x030C0000
  bool isSmall = PyUnstable_Long_IsCompact(number);
  value = isSmall ? PyUnstable_Long_CompactValue(number) : 0;
#else
  bool isSmall = std::abs(Py_SIZE(x)) <= 1;
  value = isSmall && Py_SIZE(x) ? Py_SIZE(x) * long(number->ob_digit[0]) : 0;
#endif
  return isSmall;
}

static PyObject *power(PyObject *x, PyObject *y) {
  return PyNumber_Power(x, y, Py_None);
}

static PyObject *powerInPlace(PyObject *x, PyObject *y) {
  return PyNumber_InPlacePower(x, y, Py_None);
}

/// `code` is twice the operator's place in the rules' list, plus 1 for `op=`.
static PyObject *operate(PyObject **slot, PyObject *x, PyObject *y,
                         int64_t code) {
  static const binaryfunc kFunctions[] = {PyNumber_Add,
                                          PyNumber_InPlaceAdd,
                                          PyNumber_Subtract,
                                          PyNumber_InPlaceSubtract,
                                          PyNumber_Multiply,
                                          PyNumber_InPlaceMultiply,
                                          PyNumber_TrueDivide,
                                          PyNumber_InPlaceTrueDivide,
                                          PyNumber_FloorDivide,
                                          PyNumber_InPlaceFloorDivide,
                                          PyNumber_Remainder,
                                          PyNumber_InPlaceRemainder,
                                          power,
                                          powerInPlace,
                                          PyNumber_MatrixMultiply,
                                          PyNumber_InPlaceMatrixMultiply,
                                          PyNumber_Lshift,
                                          PyNumber_InPlaceLshift,
                                          PyNumber_Rshift,
                                          PyNumber_InPlaceRshift,
                                          PyNumber_And,
                                          PyNumber_InPlaceAnd,
                                          PyNumber_Or,
                                          PyNumber_InPlaceOr,
                                          PyNumber_Xor,
                                          PyNumber_InPlaceXor};
  auto compute = [&](auto a, auto b) {
    return code < 2 ? a + b : code < 4 ? a - b : a * b;
  };
  if (code < 6 && Py_TYPE(x) == Py_TYPE(y)) {
    long a = 0, b = 0;
    if (PyFloat_CheckExact(x))
      return put(slot, PyFloat_FromDouble(compute(PyFloat_AS_DOUBLE(x),
                                                  PyFloat_AS_DOUBLE(y))));
    if (isSmallInt(x, a) && isSmallInt(y, b))
      return put(slot, PyLong_FromLong(compute(a, b)));
  }
  return put(slot, kFunctions[code](x, y));
}

/// `x += y`, where `x` is borrowed from `variable`.
static PyObject *addTo(PyObject **slot, PyObject *x, PyObject *y,
                       PyObject **variable) {
  if (!PyUnicode_CheckExact(x) || !PyUnicode_CheckExact(y) || x == y ||
      *variable != x)
    return operate(slot, x, y, 1);
  PyUnicode_Append(variable, y);
  if (*variable)
    return put(slot, Py_NewRef(*variable));
  *variable = Py_NewRef(Py_None);
  return nullptr;
}

template <PyObject *(*Function)(PyObject *)>
static PyObject *onOne(PyObject **slot, PyObject *x) {
  return put(slot, Function(x));
}

static PyObject *compare(PyObject **slot, PyObject *x, PyObject *y,
                         int64_t how) {
  return put(slot, PyObject_RichCompare(x, y, int(how)));
}

static int64_t isTrue(PyObject *x) { return PyObject_IsTrue(x); }

static int64_t test(PyObject *x, PyObject *y, int64_t how) {
  bool isPlain = Py_TYPE(x) == Py_TYPE(y) &&
                 (PyLong_CheckExact(x) || PyFloat_CheckExact(x) ||
                  PyUnicode_CheckExact(x));
  PyObject *outcome = (isPlain ? Py_TYPE(x)->tp_richcompare
                               : PyObject_RichCompare)(x, y, int(how));
  int64_t truth = !outcome  ? -1
                  : isPlain ? outcome == Py_True
                            : isTrue(outcome);
  Py_XDECREF(outcome);
  return truth;
}

static int64_t contains(PyObject *items, PyObject *x) {
  return PySequence_Contains(items, x);
}

static int64_t length(PyObject *items) { return PyObject_Length(items); }

static PyObject *getItem(PyObject **slot, PyObject *whole, PyObject *index) {
  long position = 0;
  if (PyList_CheckExact(whole) && isSmallInt(index, position) &&
      size_t(position) < size_t(PyList_GET_SIZE(whole)))
    return put(slot, Py_NewRef(PyList_GET_ITEM(whole, position)));
  return put(slot, PyObject_GetItem(whole, index));
}

static int64_t setItem(PyObject *whole, PyObject *index, PyObject *value) {
  return (PyDict_CheckExact(whole) ? PyDict_SetItem
                                   : PyObject_SetItem)(whole, index, value);
}

static int64_t deleteItem(PyObject *whole, PyObject *index) {
  return PyObject_DelItem(whole, index);
}

static PyObject *getNth(PyObject **slot, PyObject *whole, int64_t index) {
  if (PyList_CheckExact(whole) || PyTuple_CheckExact(whole) ||
      PyUnicode_CheckExact(whole))
    return put(slot, PySequence_GetItem(whole, index));
  nb::object key = nb::steal(PyLong_FromLongLong(index));
  return key.is_valid() ? put(slot, PyObject_GetItem(whole, key.ptr()))
                        : nullptr;
}

static int64_t setNth(PyObject *whole, int64_t index, PyObject *value) {
  if (PyList_CheckExact(whole))
    return PySequence_SetItem(whole, index, value);
  nb::object key = nb::steal(PyLong_FromLongLong(index));
  return key.is_valid() ? setItem(whole, key.ptr(), value) : -1;
}

static PyObject *getAttribute(PyObject **slot, PyObject *owner,
                              PyObject *name) {
  return put(slot, PyObject_GetAttr(owner, name));
}

static int64_t setAttribute(PyObject *owner, PyObject *name, PyObject *value) {
  return PyObject_SetAttr(owner, name, value);
}

static int64_t append(PyObject *list, PyObject *item) {
  return PyList_Append(list, item);
}

static int64_t replaceItems(PyObject *list, PyObject *items) {
  return PyList_SetSlice(list, 0, PY_SSIZE_T_MAX, items);
}

template <PyObject *(*Make)(Py_ssize_t)>
static PyObject *buildSequence(PyObject **slot, PyObject **items,
                               int64_t count) {
  PyObject *made = Make(count);
  for (int64_t index = 0; made && index < count; ++index)
    PySequence_Fast_ITEMS(made)[index] = Py_NewRef(items[index]);
  return put(slot, made);
}

static PyObject *buildSet(PyObject **slot, PyObject **items, int64_t count) {
  PyObject *made = put(slot, PySet_New(nullptr));
  for (int64_t index = 0; made && index < count; ++index)
    if (PySet_Add(made, items[index]))
      return nullptr;
  return made;
}

/// Keys and values take turns.
static PyObject *buildDict(PyObject **slot, PyObject **items, int64_t count) {
  PyObject *made = put(slot, PyDict_New());
  for (int64_t index = 0; made && index + 1 < count; index += 2)
    if (PyDict_SetItem(made, items[index], items[index + 1]))
      return nullptr;
  return made;
}

static PyObject *buildSlice(PyObject **slot, PyObject **items, int64_t) {
  return put(slot, PySlice_New(items[0], items[1], items[2]));
}

static PyObject *buildString(PyObject **slot, PyObject **items, int64_t count) {
  Py_ssize_t length = 0, start = 0;
  Py_UCS4 widest = 0;
  for (PyObject *piece : llvm::ArrayRef(items, count)) {
    length += PyUnicode_GET_LENGTH(piece);
    widest = std::max(widest, PyUnicode_MAX_CHAR_VALUE(piece));
  }
  PyObject *made = PyUnicode_New(length, widest);
  for (int64_t index = 0; made && index < count; ++index)
    start += PyUnicode_CopyCharacters(made, start, items[index], 0, length);
  return put(slot, made);
}

/// `conversion` is the letter after a "!", and `spec` may be null.
static PyObject *format(PyObject **slot, PyObject *x, int64_t conversion,
                        PyObject *spec) {
  if (PyUnicode_CheckExact(x) && conversion <= 0 && !spec)
    return put(slot, Py_NewRef(x));
  if (conversion > 0)
    x = put(slot, (conversion == 'r'   ? PyObject_Repr
                   : conversion == 'a' ? PyObject_ASCII
                                       : PyObject_Str)(x));
  return x ? put(slot, PyObject_Format(x, spec)) : nullptr;
}

/// Gives 1 for another item, and 0 at the end.
static int64_t advance(PyObject **slot, PyObject *iterator) {
  // `zip`, `enumerate` and `items` use a tuple again if nothing else has it.
  Py_CLEAR(*slot);
  *slot = Py_TYPE(iterator)->tp_iternext(iterator);
  if (*slot)
    return 1;
  if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_StopIteration))
    PyErr_Clear();
  return PyErr_Occurred() ? -1 : 0;
}

static int64_t unpack(PyObject **slots, PyObject *items, int64_t count) {
  if (PyTuple_CheckExact(items) && PyTuple_GET_SIZE(items) == count) {
    for (int64_t index = 0; index < count; ++index)
      put(slots + index, Py_NewRef(PyTuple_GET_ITEM(items, index)));
    return 0;
  }
  if (!Py_TYPE(items)->tp_iter && !PySequence_Check(items)) {
    PyErr_Format(PyExc_TypeError, "cannot unpack non-iterable %s object",
                 Py_TYPE(items)->tp_name);
    return -1;
  }
  nb::object iterator = nb::steal(PyObject_GetIter(items));
  int64_t found = 0;
  while (iterator.is_valid() && found < count &&
         advance(slots + found, iterator.ptr()) > 0)
    ++found;
  if (PyErr_Occurred())
    return -1;
  if (found < count)
    PyErr_Format(PyExc_ValueError,
                 "not enough values to unpack (expected %zd, got %zd)",
                 Py_ssize_t(count), Py_ssize_t(found));
  else if (nb::steal(PyIter_Next(iterator.ptr())).is_valid())
    PyErr_Format(PyExc_ValueError, "too many values to unpack (expected %zd)",
                 Py_ssize_t(count));
  return PyErr_Occurred() ? -1 : 0;
}

// These two are the rules' `endSum` and `addToSum`, on objects.

static PyObject *endSum(PyObject **slot, PyObject *total, double *lost) {
  double rest = std::exchange(*lost, 0);
  return put(slot, PyFloat_CheckExact(total) && rest != 0 && std::isfinite(rest)
                       ? PyFloat_FromDouble(PyFloat_AS_DOUBLE(total) + rest)
                       : Py_NewRef(total));
}

static PyObject *addToSum(PyObject **slot, PyObject *total, PyObject *item,
                          double *lost) {
  if (PyFloat_CheckExact(total) && PyFloat_CheckExact(item)) {
    double x = PyFloat_AS_DOUBLE(total), y = PyFloat_AS_DOUBLE(item),
           sum = x + y;
    *lost += std::fabs(x) >= std::fabs(y) ? (x - sum) + y : (y - sum) + x;
  } else if (*lost != 0 && !PyLong_Check(item)) {
    total = endSum(slot, total, lost);
  }
  return total ? operate(slot, total, item, 0) : nullptr;
}

HostFunctions bindings::getOperationFunctions() {
  return {{"operate", getAddress(operate)},
          {"add_to", getAddress(addTo)},
          {"negate", getAddress(onOne<PyNumber_Negative>)},
          {"plus", getAddress(onOne<PyNumber_Positive>)},
          {"invert", getAddress(onOne<PyNumber_Invert>)},
          {"iterate", getAddress(onOne<PyObject_GetIter>)},
          {"compare", getAddress(compare)},
          {"test", getAddress(test)},
          {"is_true", getAddress(isTrue)},
          {"contains", getAddress(contains)},
          {"length", getAddress(length)},
          {"get_item", getAddress(getItem)},
          {"set_item", getAddress(setItem)},
          {"delete_item", getAddress(deleteItem)},
          {"get_nth", getAddress(getNth)},
          {"set_nth", getAddress(setNth)},
          {"get_attribute", getAddress(getAttribute)},
          {"set_attribute", getAddress(setAttribute)},
          {"append", getAddress(append)},
          {"replace_items", getAddress(replaceItems)},
          {"build_tuple", getAddress(buildSequence<PyTuple_New>)},
          {"build_list", getAddress(buildSequence<PyList_New>)},
          {"build_set", getAddress(buildSet)},
          {"build_dict", getAddress(buildDict)},
          {"build_slice", getAddress(buildSlice)},
          {"build_string", getAddress(buildString)},
          {"format", getAddress(format)},
          {"advance", getAddress(advance)},
          {"unpack", getAddress(unpack)},
          {"end_sum", getAddress(endSum)},
          {"add_to_sum", getAddress(addToSum)}};
}
