//===- Arguments.cpp - Python values as the words of a snippet ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arguments.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

using namespace etymon::bindings;
using llvm::StringRef;

static PyTypeObject *arrayType, *dispatcherType;

void etymon::bindings::findArgumentTypes(nb::handle dispatcher) {
  nb::object array = nb::module_::import_("numpy").attr("ndarray");
  arrayType = reinterpret_cast<PyTypeObject *>(array.ptr());
  dispatcherType = reinterpret_cast<PyTypeObject *>(dispatcher.ptr());
}

/// Asks Python what a value of another type stands for.
static nb::object adapt(nb::handle value) {
  static const nb::handle function =
      nb::object(nb::module_::import_("etymon._snippets.values").attr("adapt"))
          .release();
  return function(value);
}

/// Appends the words of a number and returns its token: 'O' for an int that is
/// too large, or 0 for what is no number of Python's own.
static char appendNumber(PyObject *value,
                         llvm::SmallVectorImpl<int64_t> &words) {
  if (PyLong_CheckExact(value)) {
    int overflow = 0;
    int64_t word = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow)
      return 'O';
    words.push_back(word);
    return 'i';
  }
  if (PyFloat_CheckExact(value)) {
    words.push_back(llvm::bit_cast<int64_t>(PyFloat_AS_DOUBLE(value)));
    return 'f';
  }
  if (PyBool_Check(value)) {
    words.push_back(value == Py_True);
    return 'b';
  }
  if (!PyComplex_CheckExact(value))
    return 0;
  words.append({llvm::bit_cast<int64_t>(PyComplex_RealAsDouble(value)),
                llvm::bit_cast<int64_t>(PyComplex_ImagAsDouble(value))});
  return 'c';
}

/// The kind of a dtype, as NumPy names it, from its buffer format; or 0.
static char getFamily(StringRef format) {
  // An array that is not aligned says that it is in the native order.
  format = format.ltrim("@=^");
  if (format == "Zf" || format == "Zd")
    return 'c';
  if (format.size() != 1)
    return 0;
  return format == "?"                         ? 'b'
         : StringRef("bhilq").contains(format) ? 'i'
         : StringRef("BHILQ").contains(format) ? 'u'
         : StringRef("efd").contains(format)   ? 'f'
                                               : 0;
}

void Arguments::beginArray(char kind, char family, size_t itemSize, size_t rank,
                           bool isWritable, const void *data) {
  for (char part : {kind, family, char(itemSize), char(rank), char(isWritable)})
    signature.push_back(part);
  words.append({-int64_t(items.size()), reinterpret_cast<intptr_t>(data)});
}

void Arguments::addArray(nb::handle array) {
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_RECORDS_RO)) {
    PyErr_Clear();
    return signature.push_back('x');
  }
  if (char family = getFamily(view.format)) {
    beginArray('A', family, view.itemsize, view.ndim, !view.readonly, view.buf);
    words.append(view.shape, view.shape + view.ndim);
    words.append(view.strides, view.strides + view.ndim);
  } else {
    signature.push_back('x');
  }
  // NumPy's memory lives as long as the array.
  PyBuffer_Release(&view);
}

void Arguments::addSequence(nb::handle sequence) {
  llvm::SmallVector<int64_t, 0> buffer;
  buffer.reserve(PySequence_Fast_GET_SIZE(sequence.ptr()));
  char family = 'i';
  int64_t count = 0;
  // Python code may run meanwhile, and change a list.
  for (; count < PySequence_Fast_GET_SIZE(sequence.ptr()); ++count) {
    nb::object item =
        nb::borrow(PySequence_Fast_GET_ITEM(sequence.ptr(), count));
    char token = appendNumber(item.ptr(), buffer);
    if (!token)
      token = appendNumber(nb::object(adapt(item)[1]).ptr(), buffer);
    if (!token || token == 'O' || (count && token != family))
      return signature.push_back(token == 'O' ? 'O' : 'x');
    family = token;
  }
  if (family == 'b')
    llvm::transform(buffer, reinterpret_cast<char *>(buffer.data()),
                    [](int64_t flag) { return char(flag); });
  int64_t itemSize = family == 'b' ? 1 : family == 'c' ? 16 : 8;
  beginArray('L', family, itemSize, 1, false, buffer.data());
  words.append({count, itemSize});
  buffers.push_back(std::move(buffer));
}

void Arguments::addIdentity(nb::handle value) {
  auto address = reinterpret_cast<uintptr_t>(value.ptr());
  signature.push_back('s');
  signature += StringRef(reinterpret_cast<char *>(&address), sizeof(address));
}

bool Arguments::addBasic(nb::handle value) {
  PyObject *object = value.ptr();
  if (char token = appendNumber(object, words)) {
    signature.push_back(token);
  } else if (Py_IS_TYPE(object, arrayType)) {
    addArray(value);
  } else if (object == Py_None || object == Py_NotImplemented) {
    signature.push_back(object == Py_None ? 'n' : 'u');
  } else if (PyType_Check(object) || PyCFunction_Check(object) ||
             PyModule_Check(object) ||
             PyObject_TypeCheck(object, dispatcherType)) {
    addIdentity(value);
  } else if (PyList_Check(object) || PyTuple_Check(object)) {
    addSequence(value);
  } else if (PyBytes_Check(object)) {
    beginArray('B', 'u', 1, 1, false, PyBytes_AS_STRING(object));
    words.append({PyBytes_GET_SIZE(object), 1});
  } else {
    return false;
  }
  return true;
}

void Arguments::addOther(nb::handle value) {
  nb::object answer = adapt(value), payload = answer[1];
  auto kind = nb::cast<int>(answer[0]);
  if (kind == 's')
    return addIdentity(value);
  if (kind == 'T') {
    auto fields = nb::cast<nb::tuple>(payload);
    auto get = [&](size_t index) { return nb::cast<int64_t>(fields[index]); };
    beginArray('T', char(get(0)), get(1), get(2), get(3), nullptr);
    words.pop_back();
    for (size_t index = 4; index < fields.size(); ++index)
      words.push_back(get(index));
  } else if (kind != '=' || !addBasic(payload)) {
    signature.push_back('x');
  }
}

void Arguments::add(nb::handle value) {
  items.push_back(
      {nb::borrow(value), uint32_t(words.size()), uint32_t(signature.size())});
  if (!addBasic(value))
    addOther(value);
}

void Arguments::truncate(size_t count) {
  if (count == items.size())
    return;
  words.truncate(items[count].word);
  signature.truncate(items[count].token);
  items.truncate(count);
}
