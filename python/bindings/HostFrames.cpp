//===- HostFrames.cpp - References, cells and calls, for snippets ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Call.h"

using namespace etymon;
using namespace etymon::bindings;

#ifdef Py_GIL_DISABLED
#error "Snippets count references as only a CPython with a GIL does."
#endif

static void release(PyObject *value) { Py_DECREF(value); }

static void releaseAll(PyObject **slots, int64_t count) {
  for (int64_t index = 0; index < count; ++index)
    Py_CLEAR(slots[index]);
}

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

/// Returns the method of a built-in class whose objects have no attributes of
/// their own, or else null. Such a class never changes or goes.
static PyObject *findFixedMethod(PyTypeObject *type, PyObject *name) {
  struct Entry {
    PyTypeObject *type;
    PyObject *name, *method;
  };
  static Entry entries[256];
  Entry &entry =
      entries[((uintptr_t(type) ^ uintptr_t(name)) >> 4) % std::size(entries)];
  if (entry.type == type && entry.name == name)
    return entry.method;
  if (PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) || type->tp_dictoffset ||
      type->tp_getattro != PyObject_GenericGetAttr)
    return nullptr;
  PyObject *method = PyObject_GetAttr(reinterpret_cast<PyObject *>(type), name);
  PyErr_Clear();
  if (method && !Py_IS_TYPE(method, &PyMethodDescr_Type))
    Py_CLEAR(method);
  // The class keeps the method alive.
  Py_XDECREF(method);
  Py_XSETREF(entry.name, Py_NewRef(name));
  entry.type = type;
  return entry.method = method;
}

static PyObject *callMethod(PyObject **slot, PyObject **words, int64_t count,
                            PyObject *keywords, PyObject *name) {
  if (PyObject *method = findFixedMethod(Py_TYPE(words[0]), name))
    return put(slot,
               PyVectorcall_Function(method)(method, words, count, keywords));
  if (PyObject *member =
          PyModule_CheckExact(words[0])
              ? PyDict_GetItemWithError(PyModule_GetDict(words[0]), name)
              : nullptr) {
    words[0] = put(slot, Py_NewRef(member));
    return call(slot, words, count, keywords);
  }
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
  return {{"release", getAddress(release)},
          {"release_all", getAddress(releaseAll)},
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
