//===- Calls.cpp - Calls of snippets and of jitted functions --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A call whose code is compiled already runs no Python.
//
//===----------------------------------------------------------------------===//

#include "Call.h"

#include "llvm/ADT/ScopeExit.h"

using namespace etymon;
using namespace etymon::bindings;

namespace {
/// A snippet or a function, with a variant for each set of types. Its subclass
/// in Python compiles them.
struct Dispatcher {
  template <typename Visit>
  void forEachReference(Visit visit) {
    visit(names), visit(defaults), visit(variants);
  }

  /// A tuple of the parameters, or of a snippet's free names.
  nb::object names;
  /// How many of them must be given by position, and how many may be.
  size_t positionalOnly, positional;
  /// A dictionary by name, or None if Python must bind the arguments.
  nb::object defaults;
  /// A list.
  nb::object variants;
};

/// The state of `etymon.inline`.
struct Inline {
  template <typename Visit>
  void forEachReference(Visit visit) {
    visit(settings), visit(snippets);
  }

  /// A set of the keywords that are no values.
  nb::object settings;
  /// A dictionary from code to its dispatcher under the default settings.
  nb::object snippets;
};

struct Manner {
  bool quiet = false;
  bool force = false;
  int64_t count = 1;
};
} // namespace

static nb::object dispatch(nb::handle self, Arguments &arguments,
                           Manner manner) {
  PyObject *variants = nb::inst_ptr<Dispatcher>(self)->variants.ptr();
  // Python code may run meanwhile, and change the list.
  for (Py_ssize_t index = 0; !manner.force && index < PyList_GET_SIZE(variants);
       ++index) {
    // nanobind's counting checks for the GIL, which is a tenth of a short call.
    PyObject *held = Py_NewRef(PyList_GET_ITEM(variants, index));
    llvm::scope_exit release([&] { Py_DECREF(held); });
    const Variant *variant = nb::inst_ptr<Variant>(held);
    if (variant->accept(arguments)) {
      cache::countMemoryHit();
      return variant->run(arguments, manner.count, manner.quiet);
    }
  }

  nb::list values;
  for (const Arguments::Item &item : arguments.items)
    values.append(nb::handle(item.value));
  nb::object held =
      self.attr("_specialize")(values, manner.quiet, manner.force);
  const auto &variant = nb::cast<const Variant &>(held);
  if (variant.accept(arguments))
    return variant.run(arguments, manner.count, manner.quiet);
  // Another thread has changed a type since.
  Arguments again;
  for (nb::handle value : values)
    again.add(value);
  manner.force = false;
  return dispatch(self, again, manner);
}

static bool bind(const Dispatcher &function, PyObject *args, PyObject *kwargs,
                 Arguments &arguments) {
  size_t given = PyTuple_GET_SIZE(args);
  if (given > function.positional || function.defaults.is_none())
    return false;
  for (size_t index = 0; index < given; ++index)
    arguments.add(PyTuple_GET_ITEM(args, index));
  Py_ssize_t unused = kwargs ? PyDict_GET_SIZE(kwargs) : 0;
  for (size_t index = given; index < size_t(Py_SIZE(function.names.ptr()));
       ++index) {
    nb::handle name = PyTuple_GET_ITEM(function.names.ptr(), index);
    nb::object value;
    if (kwargs && index >= function.positionalOnly)
      value = lookUp(kwargs, name);
    if (value.is_valid())
      --unused;
    else if (value = lookUp(function.defaults, name); !value.is_valid())
      return false;
    arguments.add(value);
  }
  return unused == 0;
}

static nb::object callFunction(nb::handle self, PyObject *args,
                               PyObject *kwargs) {
  Arguments arguments;
  if (bind(*nb::inst_ptr<Dispatcher>(self), args, kwargs, arguments))
    return dispatch(self, arguments, {});
  Arguments bound;
  for (nb::handle value : self.attr("_bind")(
           nb::handle(args), kwargs ? nb::borrow(kwargs) : nb::dict()))
    bound.add(value);
  return dispatch(self, bound, {});
}

static bool hasSettings(const Inline &state, PyObject *kwargs) {
  Py_ssize_t position = 0;
  PyObject *name = nullptr;
  while (kwargs && PyDict_Next(kwargs, &position, &name, nullptr))
    if (PySet_Contains(state.settings.ptr(), name))
      return true;
  return false;
}

static nb::object callInline(nb::handle self, PyObject *args,
                             PyObject *kwargs) {
  const Inline &state = *nb::inst_ptr<Inline>(self);
  nb::object snippet, values = nb::borrow(kwargs), locals, globals;
  Manner manner;
  if (PyTuple_GET_SIZE(args) == 1 &&
      PyUnicode_CheckExact(PyTuple_GET_ITEM(args, 0)) &&
      !hasSettings(state, kwargs))
    snippet = lookUp(state.snippets, PyTuple_GET_ITEM(args, 0));
  if (!snippet.is_valid()) {
    nb::object prepare = self.attr("_prepare");
    nb::object parts = nb::steal(PyObject_Call(prepare.ptr(), args, kwargs));
    if (!parts.is_valid())
      throw nb::python_error();
    snippet = parts[0], values = parts[1];
    if (!parts[2].is_none())
      locals = parts[2];
    if (!parts[3].is_none())
      globals = parts[3];
    manner = {nb::cast<bool>(parts[4]), nb::cast<bool>(parts[5])};
  }

  PyFrameObject *frame = PyEval_GetFrame();
  if (!globals.is_valid())
    globals = nb::borrow(PyEval_GetGlobals());
  Arguments arguments;
  for (nb::handle name :
       nb::borrow<nb::tuple>(nb::inst_ptr<Dispatcher>(snippet)->names)) {
    nb::object value = values.is_valid() ? lookUp(values, name) : nb::object();
    // Reading a frame's locals copies them all, so it waits until it is needed.
    if (!value.is_valid() && !locals.is_valid() && frame)
      locals = nb::steal(PyFrame_GetLocals(frame));
    if (!value.is_valid() && locals.is_valid())
      value = lookUp(locals, name);
    arguments.add(value.is_valid() ? value : lookUpGlobal(globals, name));
  }
  return dispatch(snippet, arguments, manner);
}

namespace {
/// The slots of a class that holds Python objects, which may lead back to it.
template <typename T, auto Call = nullptr>
struct Slots {
  static int traverse(PyObject *self, visitproc visit, void *data) {
    int result = visit(reinterpret_cast<PyObject *>(Py_TYPE(self)), data);
    if (nb::inst_ready(self))
      nb::inst_ptr<T>(self)->forEachReference([&](nb::object &object) {
        result =
            result || !object.is_valid() ? result : visit(object.ptr(), data);
      });
    return result;
  }

  static PyObject *call(PyObject *self, PyObject *args, PyObject *kwargs) {
    if constexpr (!std::is_null_pointer_v<decltype(Call)>) {
      try {
        if (nb::inst_ready(self))
          return Call(self, args, kwargs).release().ptr();
      } catch (nb::python_error &error) {
        error.restore();
        return nullptr;
      } catch (const std::exception &error) {
        return PyErr_Format(PyExc_RuntimeError, "%s", error.what());
      }
    }
    return PyErr_Format(PyExc_TypeError, "the object is not callable");
  }

  // Each cycle passes through a list or a dictionary, which can clear it.
  static inline PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(traverse)},
      {Py_tp_call, reinterpret_cast<void *>(call)},
      {0, nullptr}};
};
} // namespace

void bindings::bindCalls(nb::module_ &m) {
  // `etymon.inline` lives as long as its module, which any daemon thread may
  // keep beyond the interpreter's end. The setting holds for our domain alone.
  nb::set_leak_warnings(false);
  nb::class_<Variant>(m, "Variant", nb::type_slots(Slots<Variant>::slots))
      .def("__init__",
           [](Variant *self, const nb::object &code, const nb::object &record) {
             new (self) Variant(code, record);
           });

  nb::class_<Dispatcher> dispatcher(
      m, "Dispatcher", nb::type_slots(Slots<Dispatcher, callFunction>::slots));
  dispatcher
      .def(
          "__init__",
          [](Dispatcher *self, const nb::tuple &names, size_t positionalOnly,
             size_t positional, const nb::object &defaults,
             const nb::list &variants) {
            new (self) Dispatcher{names, positionalOnly, positional, defaults,
                                  variants};
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("_repeat", [](nb::handle_t<Dispatcher> self, const nb::list &values,
                         int64_t count) {
        Arguments arguments;
        for (nb::handle value : values)
          arguments.add(value);
        dispatch(self, arguments, {false, false, std::max<int64_t>(count, 1)});
      });

  nb::class_<Inline>(m, "Inline",
                     nb::type_slots(Slots<Inline, callInline>::slots))
      .def("__init__",
           [](Inline *self, const nb::set &settings, const nb::dict &snippets) {
             new (self) Inline{settings, snippets};
           });

  findArgumentTypes(dispatcher);
  registerHost();
  m.attr("MISSING") = getMissing();
  m.def("set_known", setKnown);
  m.def("get_tokens", [](const nb::list &values) {
    Arguments arguments;
    nb::list tokens;
    auto toBytes = [](llvm::StringRef x) {
      return nb::bytes(x.data(), x.size());
    };
    for (nb::handle value : values) {
      arguments.add(value);
      const Arguments::Item &item = arguments.items.back();
      tokens.append(nb::make_tuple(
          toBytes(arguments.signature.substr(item.token)), item.word,
          toBytes(arguments.readList(arguments.items.size() - 1))));
    }
    return tokens;
  });
}
