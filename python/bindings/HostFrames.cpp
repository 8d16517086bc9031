//===- HostFrames.cpp - References, cells and calls, for snippets ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Call.h"

using namespace etymon;
using namespace etymon::bindings;

static void assign(PyObject **slot, PyObject *value) {
  Py_XSETREF(*slot, Py_XNewRef(value));
}

static void release(PyObject **slot) { Py_CLEAR(*slot); }

static void releaseAll(PyObject **slots, int64_t count) {
  for (int64_t index = 0; index < count; ++index)
    Py_CLEAR(slots[index]);
}

static void retain(PyObject *value) { Py_XINCREF(value); }

static PyObject *makeCell(PyObject **variable) {
  return put(variable, PyCell_New(nullptr));
}

/// Null stands for an empty cell here, and for no error.
static PyObject *readCell(PyObject **slot, PyObject **variable) {
  return put(slot, Py_XNewRef(PyCell_GET(*variable)));
}

static void writeCell(PyObject **variable, PyObject *value) {
  PyCell_Set(*variable, value);
}

/// The first of `words` is the callee, or the owner of the method. `count`
/// leaves out those that have keywords.
static PyObject *call(PyObject **slot, PyObject **words, int64_t count,
                      PyObject *keywords) {
  return put(slot, PyObject_Vectorcall(
                       words[0], words + 1,
                       (count - 1) | PY_VECTORCALL_ARGUMENTS_OFFSET, keywords));
}

static PyObject *callMethod(PyObject **slot, PyObject **words, int64_t count,
                            PyObject *keywords, PyObject *name) {
  return put(
      slot, PyObject_VectorcallMethod(
                name, words, count | PY_VECTORCALL_ARGUMENTS_OFFSET, keywords));
}

static PyObject *callAppend(PyObject **slot, PyObject *list, PyObject *item) {
  static PyObject *const name = PyUnicode_InternFromString("append");
  if (PyList_CheckExact(list))
    return PyList_Append(list, item) ? nullptr : Py_None;
  return put(slot, PyObject_CallMethodOneArg(list, name, item));
}

/// `piece` has the code, its globals or None, how many of `words` are cells,
/// and for each free variable a cell or its number among those.
static PyObject *interpret(PyObject **slot, PyObject *piece, PyObject **words,
                           int64_t count) {
  PyObject *globals = PyTuple_GET_ITEM(piece, 1),
           *plan = PyTuple_GET_ITEM(piece, 3);
  if (globals == Py_None)
    globals = Call::get().getNamespace();
  if (!globals)
    return nullptr;
  nb::object function =
      nb::steal(PyFunction_New(PyTuple_GET_ITEM(piece, 0), globals));
  nb::object cells = nb::steal(PyTuple_New(PyTuple_GET_SIZE(plan)));
  if (!function.is_valid() || !cells.is_valid())
    return nullptr;
  for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(plan); ++index) {
    PyObject *cell = PyTuple_GET_ITEM(plan, index);
    PyTuple_SET_ITEM(
        cells.ptr(), index,
        Py_NewRef(PyCell_Check(cell) ? cell : words[PyLong_AsLong(cell)]));
  }
  if (PyFunction_SetClosure(function.ptr(), cells.ptr()))
    return nullptr;
  int64_t first = PyLong_AsLong(PyTuple_GET_ITEM(piece, 2));
  return put(slot, PyObject_Vectorcall(function.ptr(), words + first,
                                       count - first, nullptr));
}

static PyObject *fromInt(PyObject **slot, int64_t x) {
  return put(slot, PyLong_FromLongLong(x));
}

static PyObject *fromUnsigned(PyObject **slot, uint64_t x) {
  return put(slot, PyLong_FromUnsignedLongLong(x));
}

static PyObject *fromFloat(PyObject **slot, double x) {
  return put(slot, PyFloat_FromDouble(x));
}

static PyObject *fromComplex(PyObject **slot, double real, double imaginary) {
  return put(slot, PyComplex_FromDoubles(real, imaginary));
}

static PyObject *fromArray(PyObject **slot, PyObject *maker,
                           const int64_t *parts, int64_t rank) {
  return put(slot, Call::get().makeArray(maker, {parts, size_t(2 + 2 * rank)}));
}

static int64_t toInt(int64_t *result, PyObject *value) {
  *result = PyLong_AsLongLong(value);
  return *result == -1 && PyErr_Occurred() ? -1 : 0;
}

static int64_t toFloat(double *result, PyObject *value) {
  *result = PyFloat_AsDouble(value);
  return *result == -1 && PyErr_Occurred() ? -1 : 0;
}

HostFunctions bindings::getFrameFunctions() {
  return {{"assign", getAddress(assign)},
          {"release", getAddress(release)},
          {"release_all", getAddress(releaseAll)},
          {"retain", getAddress(retain)},
          {"make_cell", getAddress(makeCell)},
          {"read_cell", getAddress(readCell)},
          {"write_cell", getAddress(writeCell)},
          {"call", getAddress(call)},
          {"call_method", getAddress(callMethod)},
          {"call_append", getAddress(callAppend)},
          {"interpret", getAddress(interpret)},
          {"from_int", getAddress(fromInt)},
          {"from_unsigned", getAddress(fromUnsigned)},
          {"from_float", getAddress(fromFloat)},
          {"from_complex", getAddress(fromComplex)},
          {"from_array", getAddress(fromArray)},
          {"to_int", getAddress(toInt)},
          {"to_float", getAddress(toFloat)}};
}
