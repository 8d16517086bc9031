//===- Variant.cpp - A snippet compiled for some types --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Call.h"

#include <nanobind/stl/vector.h>

using namespace etymon;
using namespace etymon::bindings;

nb::object bindings::lookUp(nb::handle mapping, nb::handle name) {
  bool isDict = PyDict_CheckExact(mapping.ptr());
  nb::object found =
      isDict ? nb::borrow(PyDict_GetItemWithError(mapping.ptr(), name.ptr()))
             : nb::steal(PyObject_GetItem(mapping.ptr(), name.ptr()));
  if (!found.is_valid() && PyErr_Occurred()) {
    if (!PyErr_ExceptionMatches(PyExc_KeyError))
      throw nb::python_error();
    PyErr_Clear();
  }
  return found;
}

nb::object bindings::lookUpGlobal(nb::handle globals, nb::handle name) {
  nb::object found = globals.is_valid() ? lookUp(globals, name) : nb::object();
  if (!found.is_valid())
    found = lookUp(PyEval_GetBuiltins(), name);
  return found.is_valid() ? found : nb::borrow(getMissing());
}

Variant::Variant(const nb::object &code, const nb::object &record)
    : code(&nb::cast<const Snippet &>(code)),
      signature(toRef(nb::cast<nb::bytes>(record.attr("signature")))),
      objects(nb::cast<std::vector<size_t>>(record.attr("object_inputs"))),
      isUnlocked(nb::cast<bool>(record.attr("is_long"))),
      usesObjects(nb::cast<bool>(record.attr("uses_objects"))),
      definesFunctions(nb::cast<bool>(record.attr("defines_functions"))),
      owner(code), captured(nb::cast<nb::tuple>(record.attr("captured"))),
      constants(nb::cast<nb::tuple>(record.attr("constants"))), record(record) {
  isUnlocked &= !usesObjects;
  for (auto [index, token] : nb::cast<nb::dict>(record.attr("lists")))
    lists.emplace_back(nb::cast<size_t>(index),
                       toRef(nb::cast<nb::bytes>(token)));
}

bool Variant::accept(Arguments &arguments) const {
  if (!llvm::StringRef(signature).starts_with(arguments.signature))
    return false;
  size_t count = arguments.items.size();
  for (Py_ssize_t index = 0; index < Py_SIZE(captured.ptr()); ++index) {
    nb::handle pair = PyTuple_GET_ITEM(captured.ptr(), index);
    PyObject *holder = PyTuple_GET_ITEM(pair.ptr(), 0);
    if (!PyCell_Check(holder))
      arguments.add(lookUpGlobal(holder, PyTuple_GET_ITEM(pair.ptr(), 1)));
    else
      arguments.add(PyCell_GET(holder) ? PyCell_GET(holder)
                                       : getMissing().ptr());
  }
  if (arguments.signature == signature &&
      llvm::all_of(lists, [&](const auto &list) {
        return arguments.readList(list.first) == list.second;
      }))
    return true;
  arguments.truncate(count);
  return false;
}

nb::object Variant::run(Arguments &arguments, int64_t count, bool quiet) const {
  // A buffer that is lent cannot grow.
  for (size_t index : objects)
    Py_CLEAR(arguments.items[index].lender);
  int64_t *words = arguments.words.data();
  words[runtime::kConstantsWord] =
      reinterpret_cast<intptr_t>(&PyTuple_GET_ITEM(constants.ptr(), 0));
  Call call(*this, arguments);
  if (isUnlocked || (count > 1 && !usesObjects))
    call.unlock();
  bool hasReturned = call.call(code->getEntry(), words, count);
  call.lock();
  nb::object result =
      nb::steal(llvm::bit_cast<PyObject *>(words[runtime::kResultWord]));

  for (const Arguments::Item &item : arguments.items) {
    if (words[item.word + 1] && arguments.signature[item.token] == 'T') {
      nb::error_scope pending;
      record.attr("note_write")(nb::handle(item.value));
    }
  }
  if (!hasReturned) {
    call.raise(/*isCaught=*/false);
    throw nb::python_error();
  }
  if (int64_t site = words[runtime::kWarningWord]; site && !quiet)
    record.attr("warn_at")(site);
  if (call.hasRunKernel)
    for (const std::string &message : cache::takeWarnings())
      if (!quiet)
        record.attr("warn")(toPython(message));
  if (!result.is_valid())
    return nb::none();
  if (!definesFunctions)
    return result;
  PyObject *names = call.getNamespace();
  if (!names)
    throw nb::python_error();
  return record.attr("finish")(result, nb::handle(names));
}
