//===- Variant.cpp - A snippet compiled for some types --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Variant.h"

#include "etymon/Runtime/Snippets.h"
#include "llvm/ADT/bit.h"

#include <nanobind/stl/string.h>

#include <unistd.h>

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
  return found.is_valid() ? found : nb::borrow(Py_NotImplemented);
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
                                       : Py_NotImplemented);
  }
  if (arguments.signature == signature)
    return true;
  arguments.truncate(count);
  return false;
}

namespace {
/// Starts each value among the results, as in `etymon._snippets.types.Tag`.
enum class Tag : uint8_t {
  Unbound,
  None,
  Bool,
  Int,
  Float,
  Complex,
  Tuple,
  Variables,
  Array,
  Unsigned,
};

class Call : public runtime::SnippetRun {
public:
  Call(const Variant &variant, const Arguments &arguments)
      : variant(variant), arguments(arguments) {}

  /// Returns null for a variable that is not bound.
  nb::object read(const int64_t *&next) {
    auto real = [&] { return llvm::bit_cast<double>(*next++); };
    switch (Tag(*next++)) {
    case Tag::Unbound:
      break;
    case Tag::None:
      return nb::none();
    case Tag::Bool:
      return nb::bool_(*next++ != 0);
    case Tag::Int:
      return nb::steal(PyLong_FromLongLong(*next++));
    case Tag::Unsigned:
      return nb::steal(PyLong_FromUnsignedLongLong(*next++));
    case Tag::Float:
      return nb::steal(PyFloat_FromDouble(real()));
    case Tag::Complex: {
      double first = real();
      return nb::steal(PyComplex_FromDoubles(first, real()));
    }
    case Tag::Tuple: {
      nb::list items;
      for (int64_t count = *next++; count; --count)
        items.append(read(next));
      return nb::tuple(items);
    }
    case Tag::Variables: {
      nb::dict variables;
      for (nb::handle name : variant.record.attr("variables"))
        if (nb::object value = read(next); value.is_valid())
          variables[name] = value;
      return variables;
    }
    case Tag::Array:
      return readArray(next);
    }
    return {};
  }

  [[noreturn]] void raise() {
    const runtime::Failure &failure = getFailure();
    // A signal's handler has raised.
    if (PyErr_Occurred())
      throw nb::python_error();
    auto [name, message] = failure.describe();
    nb::object exception = variant.record.attr("make_error")(
        failure.site, name, toPython(message + kernelError), failure.values[0],
        failure.values[1]);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
    throw nb::python_error();
  }

private:
  bool isInterrupted() override {
    // Python handles signals on its main thread only.
    if (gettid() != getpid())
      return false;
    nb::gil_scoped_acquire acquire;
    return PyErr_CheckSignals() != 0;
  }

  KernelResult runKernel(int64_t kernel, const int64_t *operands) override {
    llvm::Expected<bool> ran = variant.code->runKernel(kernel, operands);
    if (ran)
      return *ran ? KernelResult::Ran : KernelResult::Declined;
    kernelError = toString(ran.takeError());
    return KernelResult::Failed;
  }

  nb::object readArray(const int64_t *&next) {
    int64_t type = *next++, rank = *next++;
    llvm::ArrayRef<int64_t> words(next, 2 + 2 * rank);
    next = words.end();
    int64_t owner = words.front();
    nb::object base;
    if (owner < 0) {
      const Arguments::Item &input = arguments.items[-owner - 1];
      if (arguments.signature[input.token + 3] == rank &&
          words ==
              llvm::ArrayRef(arguments.words).slice(input.word, words.size()))
        return input.value;
      // A slice of a sequence is a copy, whose type is that of the value.
      bool isLent =
          input.lender.is_valid() && arguments.signature[input.token] != 'S';
      base = isLent ? input.lender : input.value;
    } else {
      base = adopt(owner);
    }
    nb::list fields;
    for (int64_t word : words.drop_front())
      fields.append(word);
    return variant.record.attr("make_array")(type, base, fields);
  }

  /// Several results may be views of one block.
  nb::object adopt(int64_t owner) {
    if (!adopted.is_valid())
      adopted = nb::dict();
    nb::int_ key(owner);
    if (nb::object known = lookUp(adopted, key); known.is_valid())
      return known;
    void *data = llvm::bit_cast<void *>(owner);
    nb::capsule capsule(data, [](void *block) noexcept { freeBlock(block); });
    takeBlock(data);
    adopted[key] = capsule;
    return capsule;
  }

  const Variant &variant;
  const Arguments &arguments;
  std::string kernelError;
  nb::object adopted;
};
} // namespace

nb::object Variant::run(Arguments &arguments, int64_t count, bool quiet) const {
  // After the inputs come the site of a warning, a mark for writes to the
  // snippet's own tensors and one for each input, and the results.
  size_t warningWord = arguments.words.size(), marksWord = warningWord + 2;
  size_t resultsWord = marksWord + arguments.items.size();
  arguments.words.resize_for_overwrite(resultsWord + resultWords);
  std::fill(&arguments.words[warningWord], arguments.words.data() + resultsWord,
            0);
  Call call(*this, arguments);
  auto work = [&] {
    return call.call(code->getEntry(), arguments.words.data(), count);
  };
  bool mayWait = isLong || count > 1;
  bool hasReturned = mayWait ? withoutGil(work) : work();
  for (auto [index, item] : llvm::enumerate(arguments.items)) {
    if (arguments.words[marksWord + index]) {
      // A signal's handler may have raised.
      nb::error_scope pending;
      record.attr("note_write")(item.value);
    }
  }
  if (!hasReturned)
    call.raise();
  if (int64_t site = arguments.words[warningWord]; site && !quiet)
    record.attr("warn_at")(site);
  // A kernel may have been compiled meanwhile.
  if (mayWait)
    for (const std::string &message : cache::takeWarnings())
      if (!quiet)
        record.attr("warn")(toPython(message));
  const int64_t *results = &arguments.words[resultsWord];
  return call.read(results);
}
