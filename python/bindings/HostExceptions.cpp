//===- HostExceptions.cpp - Raising and catching, for snippets ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Call.h"

using namespace etymon;
using namespace etymon::bindings;

static int64_t throwObject(PyObject *given) {
  nb::object error = PyExceptionClass_Check(given)
                         ? nb::steal(PyObject_CallNoArgs(given))
                         : nb::borrow(given);
  if (error.is_valid() && PyExceptionInstance_Check(error.ptr()))
    PyErr_SetObject(error.type().ptr(), error.ptr());
  else if (error.is_valid())
    PyErr_SetString(PyExc_TypeError,
                    "exceptions must derive from BaseException");
  return -1;
}

/// Leaves its context and its traceback as they are. None stands for the one
/// that is being handled.
static void throwAgain(PyObject *given) {
  PyObject *error =
      given == Py_None ? PyErr_GetHandledException() : Py_NewRef(given);
  if (error && PyExceptionInstance_Check(error))
    return PyErr_Restore(Py_NewRef(Py_TYPE(error)), error,
                         PyException_GetTraceback(error));
  Py_XDECREF(error);
  PyErr_SetString(PyExc_RuntimeError, "No active exception to reraise");
}

static PyObject *catchFailure(PyObject **slot) {
  Call::get().raise(/*isCaught=*/true);
  PyObject *type = nullptr, *error = nullptr, *traceback = nullptr;
  PyErr_Fetch(&type, &error, &traceback);
  PyErr_NormalizeException(&type, &error, &traceback);
  if (traceback)
    PyException_SetTraceback(error, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return put(slot, error);
}

static int64_t matches(PyObject *error, PyObject *wanted) {
  bool isTuple = PyTuple_Check(wanted);
  for (Py_ssize_t index = 0; index < (isTuple ? PyTuple_GET_SIZE(wanted) : 1);
       ++index) {
    if (!PyExceptionClass_Check(isTuple ? PyTuple_GET_ITEM(wanted, index)
                                        : wanted)) {
      PyErr_SetString(PyExc_TypeError, "catching classes that do not inherit "
                                       "from BaseException is not allowed");
      return -1;
    }
  }
  return PyErr_GivenExceptionMatches(error, wanted);
}

static PyObject *handle(PyObject **slot, PyObject *error) {
  PyObject *outer = PyErr_GetHandledException();
  PyErr_SetHandledException(error == Py_None ? nullptr : error);
  return put(slot, outer ? outer : Py_NewRef(Py_None));
}

HostFunctions bindings::getExceptionFunctions() {
  return {{"raise", getAddress(throwObject)},
          {"raise_again", getAddress(throwAgain)},
          {"catch", getAddress(catchFailure)},
          {"matches", getAddress(matches)},
          {"handle", getAddress(handle)}};
}
