//===- Profiler.cpp - Scopes and sessions ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// `scope` is a class of the extension, so a `with` statement runs no Python.

#include "etymon/Profiler/Profiler.h"
#include "Bindings.h"
#include "Tasks.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <nanobind/stl/vector.h>

#include <cmath>
#include <thread>

using namespace etymon;
using namespace etymon::bindings;
using namespace etymon::profiler;
using namespace nb::literals;
using llvm::StringRef;
using Metrics = llvm::SmallVector<Metric, 2>;

[[noreturn]] static void raiseTypeError(const llvm::Twine &expected,
                                        nb::handle actual) {
  throw nb::type_error(
      (expected + ", not " + Py_TYPE(actual.ptr())->tp_name).str().c_str());
}

template <typename T>
static T checkValue(llvm::Expected<T> value) {
  if (!value)
    throw nb::value_error(toString(value.takeError()).c_str());
  return std::move(*value);
}

/// The text lives as long as `name`.
static StringRef readName(nb::handle name, const char *what) {
  if (!PyUnicode_Check(name.ptr()))
    raiseTypeError(llvm::Twine("the name of a ") + what + " must be a str",
                   name);
  Py_ssize_t size = 0;
  const char *text = PyUnicode_AsUTF8AndSize(name.ptr(), &size);
  if (!text)
    throw nb::python_error();
  return {text, size_t(size)};
}

static Metric::Value readNumber(nb::handle number, StringRef name) {
  if (PyFloat_Check(number.ptr()))
    return PyFloat_AS_DOUBLE(number.ptr());
  if (PyLong_Check(number.ptr())) {
    int overflow = 0;
    int64_t exact = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
    if (!overflow)
      return exact;
    double rounded = PyLong_AsDouble(number.ptr());
    if (!PyErr_Occurred())
      return rounded;
    PyErr_Clear();
    return HUGE_VAL;
  }
  nb::module_ numbers = nb::module_::import_("numbers");
  if (nb::isinstance(number, numbers.attr("Integral")))
    return readNumber(nb::int_(number), name);
  if (nb::isinstance(number, numbers.attr("Real")))
    return readNumber(nb::float_(number), name);
  raiseTypeError("the metric '" + name + "' must be an int or a float", number);
}

static Metrics readMetrics(nb::handle given) {
  Metrics metrics;
  if (given.is_none())
    return metrics;
  nb::object items = nb::borrow(given);
  if (!PyDict_Check(given.ptr())) {
    if (!nb::hasattr(given, "items"))
      raiseTypeError("metrics must be a dict", given);
    items = nb::handle(reinterpret_cast<PyObject *>(&PyDict_Type))(given);
  }
  for (auto [key, value] : nb::borrow<nb::dict>(items)) {
    // Converting a number may run code that changes the dictionary.
    nb::object heldKey = nb::borrow(key), heldValue = nb::borrow(value);
    StringRef name = readName(key, "metric");
    metrics.push_back(
        checkValue(Metric::create(name, readNumber(value, name))));
  }
  return metrics;
}

namespace {
class Scope {
public:
  Scope(nb::handle name, nb::handle metrics, ScopeKind kind = ScopeKind::Block)
      : name(nb::borrow(name)), text(readName(name, "scope")),
        metrics(readMetrics(metrics)), kind(kind) {}

  ScopeId open() const { return enterInTask(text, metrics, kind); }

  void enter() { entries.emplace_back(std::this_thread::get_id(), open()); }

  /// Leaves this task's last entry, or else the last of another task or thread,
  /// from which a generator has moved here.
  void exit(bool unwind) {
    if (entries.empty())
      return;
    followTask();
    auto latest = llvm::reverse(entries);
    auto own = llvm::find_if(latest, [&](const auto &entry) {
      return entry.first == std::this_thread::get_id() &&
             (entries.size() == 1 || !isHidden(entry.second));
    });
    auto *entry = own == latest.end() ? &entries.back() : &*own;
    exitScope(entry->second, unwind);
    entries.erase(entry);
  }

  nb::object name;

private:
  StringRef text;
  Metrics metrics;
  ScopeKind kind;
  /// One object may be entered again, and by several threads. The GIL guards
  /// this.
  llvm::SmallVector<std::pair<std::thread::id, ScopeId>, 1> entries;
};

struct TimedScope : Scope {
  TimedScope(nb::handle name, nb::handle metrics)
      : Scope(name, metrics, ScopeKind::TimedBlock) {}
};
} // namespace

static nb::object orNone(ScopeId id) {
  return id == kNoScope ? nb::none() : nb::object(nb::int_(id));
}

static nb::object enterManually(nb::handle name, nb::handle metrics) {
  if (!isOn())
    return nb::none();
  StringRef text = readName(name, "scope");
  return orNone(enterInTask(text, readMetrics(metrics), ScopeKind::Manual));
}

static nb::object exitManually(nb::handle name, nb::handle metrics) {
  if (!isOn())
    return nb::none();
  std::optional<StringRef> text;
  if (!name.is_none())
    text = readName(name, "scope");
  followTask();
  return orNone(checkValue(exitManualScope(text, readMetrics(metrics))));
}

static void bindScopes(nb::module_ &m) {
  nb::class_<Scope>(m, "scope",
                    "A named part of a profile, with metrics. It is a context "
                    "manager and a decorator.")
      .def(nb::init<nb::handle, nb::handle>(), "name"_a.none(),
           "metrics"_a = nb::none())
      .def_ro("name", &Scope::name)
      .def("_open", &Scope::open)
      .def("__enter__",
           [](nb::pointer_and_handle<Scope> self) {
             self.p->enter();
             return nb::borrow(self.h);
           })
      .def(
          "__exit__",
          [](Scope &self, nb::handle type, nb::handle, nb::handle) {
            self.exit(/*unwind=*/!type.is_none());
          },
          nb::arg().none(), nb::arg().none(), nb::arg().none())
      .def("__call__", [](nb::handle_t<Scope> self, nb::handle function) {
        return nb::module_::import_("etymon._decorate")
            .attr("decorate")(self, function);
      });
  nb::class_<TimedScope, Scope>(
      m, "cpu_timed_scope",
      "A scope that adds its wall time as the metric ``cpu_time (ns)``.")
      .def(nb::init<nb::handle, nb::handle>(), "name"_a.none(),
           "metrics"_a = nb::none());

  m.def("enter_scope", enterManually, "name"_a.none(), nb::kw_only(),
        "metrics"_a = nb::none(),
        "Opens a scope on this thread. Returns its id, or None if profiling "
        "is off.");
  m.def("exit_scope", exitManually, "name"_a = nb::none(), nb::kw_only(),
        "metrics"_a = nb::none(),
        "Leaves the scope of this thread's last ``enter_scope``. Returns its "
        "id, or None if there is none.");
  m.def("close_scope", [](ScopeId scope, bool unwind) {
    followTask();
    exitScope(scope, unwind);
  });
  m.def("suspend_scope", [](ScopeId scope) {
    followTask();
    suspendScope(scope);
  });
  m.def("resume_scope", resumeInTask);
}

void bindings::bindProfiler(nb::module_ &m) {
  bindScopes(m);
  m.def("start_session", [](const nb::bytes &path, bool isTrace) {
    return start({path.c_str(), path.size()},
                 isTrace ? Format::ChromeTrace : Format::Hatchet);
  });
  m.def("count_started_sessions", countStartedSessions);
  m.def("get_sessions", getSessions);
  m.def("set_session_active", setActive);
  m.def("finalize_session", [](SessionId session) {
    check(withoutGil([&] { return finalize(session); }));
  });
  nb::class_<runtime::KernelTimes>(m, "KernelTimes")
      .def(nb::init<>())
      .def_ro("elapsed", &runtime::KernelTimes::elapsed)
      .def("add", &runtime::KernelTimes::add);
}
