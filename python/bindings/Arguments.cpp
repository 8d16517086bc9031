//===- Arguments.cpp - Python values as the words of a snippet ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arguments.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

using namespace etymon::bindings;
using llvm::StringRef;

static PyTypeObject *arrayType, *scalarType, *dtypeType, *dispatcherType;
static llvm::DenseSet<PyObject *> known;

void etymon::bindings::findArgumentTypes(nb::handle dispatcher) {
  nb::module_ numpy = nb::module_::import_("numpy");
  arrayType = reinterpret_cast<PyTypeObject *>(numpy.attr("ndarray").ptr());
  scalarType = reinterpret_cast<PyTypeObject *>(numpy.attr("generic").ptr());
  dtypeType = reinterpret_cast<PyTypeObject *>(numpy.attr("dtype").ptr());
  dispatcherType = reinterpret_cast<PyTypeObject *>(dispatcher.ptr());
}

void etymon::bindings::setKnown(const nb::list &objects) {
  for (nb::handle object : objects)
    known.insert(object.inc_ref().ptr());
}

nb::handle etymon::bindings::getMissing() {
  static const nb::handle missing =
      PyObject_CallNoArgs(reinterpret_cast<PyObject *>(&PyBaseObject_Type));
  return missing;
}

/// Asks Python what a value of another type stands for.
static nb::object adapt(nb::handle value) {
  static const nb::handle function =
      nb::object(nb::module_::import_("etymon._snippets.values").attr("adapt"))
          .release();
  return function(value);
}

/// Appends the words of a number and returns its token, or 0 for what is no
/// number of Python's own or too large.
static char appendNumber(PyObject *value,
                         llvm::SmallVectorImpl<int64_t> &words) {
  if (PyLong_CheckExact(value)) {
    int overflow = 0;
    int64_t word = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow)
      return 0;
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

namespace {
/// What `__array_struct__` points to, as NumPy documents it.
struct ArrayInterface {
  static constexpr int kNotSwapped = 0x200, kWritable = 0x400;

  int two, rank;
  char family;
  int itemSize, flags;
  Py_intptr_t *shape, *strides;
  void *data;
};
} // namespace

static std::pair<nb::object, const ArrayInterface *> inspect(nb::handle value) {
  static const nb::handle name = PyUnicode_InternFromString("__array_struct__");
  nb::object capsule = nb::getattr(value, name);
  void *data = PyCapsule_GetPointer(capsule.ptr(), nullptr);
  if (!data)
    throw nb::python_error();
  return {std::move(capsule), static_cast<ArrayInterface *>(data)};
}

void Arguments::beginArray(char kind, char family, size_t itemSize, size_t rank,
                           const void *data, bool isWritable, bool isSwapped) {
  for (char part : {kind, family, char(itemSize), char(rank), char(isWritable),
                    char(isSwapped)})
    signature.push_back(part);
  words.push_back(reinterpret_cast<intptr_t>(data));
}

/// NumPy's memory lives as long as the array.
void Arguments::addArray(char kind, nb::handle array) {
  auto [capsule, view] = inspect(array);
  beginArray(kind, view->family, view->itemSize, view->rank, view->data,
             view->flags & ArrayInterface::kWritable,
             view->itemSize > 1 &&
                 !(view->flags & ArrayInterface::kNotSwapped));
  words.append(view->shape, view->shape + view->rank);
  words.append(view->strides, view->strides + view->rank);
}

void Arguments::addScalar(nb::handle scalar) {
  auto [capsule, view] = inspect(scalar);
  for (char part : {'N', view->family, char(view->itemSize)})
    signature.push_back(part);
  int64_t bits[2] = {};
  std::memcpy(bits, view->data, std::min<size_t>(view->itemSize, sizeof(bits)));
  words.append(std::begin(bits), std::end(bits));
}

void Arguments::addSequence(nb::handle sequence) {
  if (PySequence_Fast_GET_SIZE(sequence.ptr()) &&
      PyObject_TypeCheck(PySequence_Fast_GET_ITEM(sequence.ptr(), 0),
                         scalarType))
    return addOther(sequence);
  llvm::SmallVector<int64_t, 0> buffer;
  char family = 'i';
  int64_t count = 0;
  for (; count < PySequence_Fast_GET_SIZE(sequence.ptr()); ++count) {
    char token =
        appendNumber(PySequence_Fast_GET_ITEM(sequence.ptr(), count), buffer);
    if (!token || (count && token != family))
      return signature.push_back('o');
    family = token;
  }
  if (family == 'b')
    llvm::transform(buffer, reinterpret_cast<char *>(buffer.data()),
                    [](int64_t flag) { return char(flag); });
  int64_t itemSize = family == 'b' ? 1 : family == 'c' ? 16 : 8;
  beginArray('L', family, itemSize, 1, buffer.data());
  words.append({count, itemSize});
  buffers.push_back(std::move(buffer));
}

void Arguments::addIdentity(nb::handle value) {
  auto address = reinterpret_cast<uintptr_t>(value.ptr());
  signature.push_back('s');
  signature += StringRef(reinterpret_cast<char *>(&address), sizeof(address));
}

/// Leaves room for the address, the size and the stride of the copy.
void Arguments::addList(nb::handle list) {
  auto isSame = [&](const Item &item) { return item.value == list.ptr(); };
  signature.push_back(llvm::count_if(items, isSame) > 1 ? 'a' : 'l');
  words.append(3, 0);
}

StringRef Arguments::readList(size_t index) {
  Item &item = items[index];
  if (item.listSize || !PyList_CheckExact(item.value))
    return {item.list, item.listSize};
  Arguments copy;
  copy.items.emplace_back();
  if (PyList_GET_SIZE(item.value))
    copy.addSequence(item.value);
  else
    copy.signature = "e";
  llvm::copy(llvm::drop_begin(copy.words, runtime::kFirstInputWord),
             &words[item.word + 2]);
  llvm::move(copy.buffers, std::back_inserter(buffers));
  std::swap(item.lender, copy.items.back().lender);
  item.listSize = llvm::copy(copy.signature, item.list) - item.list;
  return {item.list, item.listSize};
}

static bool isTensor(PyTypeObject *type) {
  for (; type; type = type->tp_base)
    if (StringRef(type->tp_name).ends_with("TensorBase"))
      return true;
  return false;
}

void Arguments::addOther(nb::handle value) {
  nb::object answer = adapt(value), payload = answer[1];
  switch (char kind = nb::cast<char>(answer[0])) {
  case 's':
    return addIdentity(value);
  case 'T': {
    auto token = nb::cast<nb::bytes>(payload);
    signature += StringRef(token.c_str(), token.size());
    for (nb::handle word : nb::cast<nb::tuple>(answer[2]))
      words.push_back(nb::cast<int64_t>(word));
    return;
  }
  case 'L':
    return addSequence(value);
  case 'o':
    return signature.push_back('o');
  default:
    addArray(kind, payload);
    items.back().lender = payload.release().ptr();
  }
}

void Arguments::add(nb::handle value) {
  PyObject *object = value.ptr();
  items.push_back({Py_NewRef(object),
                   uint32_t(words.size()),
                   uint32_t(signature.size()),
                   nullptr,
                   {},
                   0});
  words.push_back(reinterpret_cast<intptr_t>(object));
  words.push_back(0);
  if (char token = appendNumber(object, words)) {
    signature.push_back(token);
  } else if (Py_IS_TYPE(object, arrayType)) {
    addArray('A', value);
  } else if (object == Py_None || value.is(getMissing())) {
    signature.push_back(object == Py_None ? 'n' : 'u');
  } else if (known.contains(object) || PyModule_Check(object) ||
             PyObject_TypeCheck(object, dispatcherType)) {
    addIdentity(value);
  } else if (PyList_CheckExact(object)) {
    addList(value);
  } else if (PyTuple_CheckExact(object)) {
    addSequence(value);
  } else if (PyBytes_CheckExact(object)) {
    beginArray('B', 'u', 1, 1, PyBytes_AS_STRING(object));
    words.append({PyBytes_GET_SIZE(object), 1});
  } else if (PyObject_TypeCheck(object, scalarType)) {
    addScalar(value);
  } else if (PyObject_CheckBuffer(object) || PyTuple_Check(object) ||
             PyObject_TypeCheck(object, dtypeType) ||
             isTensor(Py_TYPE(object))) {
    addOther(value);
  } else {
    signature.push_back('o');
  }
}

void Arguments::truncate(size_t count) {
  if (count == items.size())
    return;
  words.truncate(items[count].word);
  signature.truncate(items[count].token);
  for (const Item &item : llvm::drop_begin(items, count)) {
    Py_XDECREF(item.value);
    Py_XDECREF(item.lender);
  }
  items.truncate(count);
}
