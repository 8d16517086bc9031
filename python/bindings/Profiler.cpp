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

static void checkSuccess(llvm::Error error) {
  if (error)
    throw nb::value_error(toString(std::move(error)).c_str());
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

static std::optional<Metric::Number> readNumber(nb::handle number) {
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
  if (PyUnicode_Check(number.ptr()) || PyList_Check(number.ptr()))
    return std::nullopt;
  nb::module_ numbers = nb::module_::import_("numbers");
  if (nb::isinstance(number, numbers.attr("Integral")))
    return readNumber(nb::int_(number));
  if (nb::isinstance(number, numbers.attr("Real")))
    return readNumber(nb::float_(number));
  return std::nullopt;
}

static Metric::Value readOtherValue(nb::handle given, StringRef name) {
  if (PyUnicode_Check(given.ptr()))
    return readName(given, "metric").str();
  nb::object value = nb::borrow(given);
  // Tensors and arrays, of which those without dimensions give a number.
  if (nb::hasattr(value, "tolist")) {
    value = value.attr("tolist")();
    if (std::optional<Metric::Number> number = readNumber(value))
      return *number;
  }
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr()))
    raiseTypeError("the metric '" + name +
                       "' must be a number, a list of numbers or a str",
                   value);
  Metric::List list;
  for (nb::handle element : nb::tuple(value)) {
    std::optional<Metric::Number> number = readNumber(element);
    if (!number)
      raiseTypeError("the list of the metric '" + name + "' must hold numbers",
                     element);
    list.push_back(*number);
  }
  return list;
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
    Metric &metric = metrics.emplace_back();
    if (std::optional<Metric::Number> number = readNumber(value))
      std::get<Metric::Number>(metric.value) = *number;
    else
      metric.value = readOtherValue(value, name);
    checkSuccess(metric.complete(name));
  }
  return metrics;
}

static ScopeId checkAndEnter(StringRef name, llvm::ArrayRef<Metric> metrics,
                             ScopeKind kind) {
  if (!metrics.empty() && needsCheck(metrics)) {
    followTask();
    checkSuccess(checkMetrics(name, metrics));
  }
  return enterInTask(name, metrics, kind);
}

namespace {
class Scope {
public:
  Scope(nb::handle name, nb::handle metrics, ScopeKind kind = ScopeKind::Block)
      : name(nb::borrow(name)),
        text(readName(name, kind == ScopeKind::State ? "state" : "scope")),
        metrics(readMetrics(metrics)), kind(kind) {}

  ScopeId open() const { return checkAndEnter(text, metrics, kind); }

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

struct StateScope : Scope {
  explicit StateScope(nb::handle name)
      : Scope(name, nb::none(), ScopeKind::State) {}
};
} // namespace

static nb::object orNone(ScopeId id) {
  return id == kNoScope ? nb::none() : nb::object(nb::int_(id));
}

static nb::object enterManually(nb::handle name, nb::handle metrics) {
  if (!isOn())
    return nb::none();
  StringRef text = readName(name, "scope");
  return orNone(checkAndEnter(text, readMetrics(metrics), ScopeKind::Manual));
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

static void bindStates(nb::module_ &m) {
  nb::class_<StateScope, Scope>(
      m, "state",
      "A name that ends the path of all that is recorded meanwhile. It is a "
      "context manager and a decorator.")
      .def(nb::init<nb::handle>(), "name"_a.none());
  m.def(
      "enter_state",
      [](nb::handle name) {
        StringRef text = readName(name, "state");
        followTask();
        exitManualState();
        enterInTask(text, {}, ScopeKind::ManualState);
      },
      "name"_a.none(),
      "Sets this thread's state, in place of the last ``enter_state``.");
  m.def(
      "exit_state",
      [] {
        followTask();
        exitManualState();
      },
      "Ends the state of this thread's ``enter_state``, if there is one.");
}

static void bindPhases(nb::module_ &m) {
  m.def("get_phase",
        [](SessionId session) { return checkValue(getPhase(session)); });
  m.def("advance_phase",
        [](SessionId session) { return checkValue(advancePhase(session)); });
  m.def("read_phase", [](SessionId session, Phase phase, bool isPacked) {
    std::string data = checkValue(readPhase(
        session, phase, isPacked ? Encoding::MessagePack : Encoding::Json));
    return nb::bytes(data.data(), data.size());
  });
  m.def("clear_phase", [](SessionId session, Phase phase, bool withEarlier) {
    checkSuccess(clearPhase(session, phase, withEarlier));
  });
}

void bindings::bindProfiler(nb::module_ &m) {
  bindScopes(m);
  bindStates(m);
  bindPhases(m);
  m.def("get_scope_depth", [](SessionId session) {
    followTask();
    return checkValue(getDepth(session));
  });
  m.def("start_session", [](const nb::bytes &path, bool isTrace) {
    return start({path.c_str(), path.size()},
                 isTrace ? Format::ChromeTrace : Format::Hatchet);
  });
  m.def("count_started_sessions", countStartedSessions);
  m.def("get_sessions", getSessions);
  m.def("set_session_active", setActive);
  m.def("hold_session", hold);
  m.def("release_session", profiler::release);
  m.def("finalize_session", [](SessionId session) {
    check(withoutGil([&] { return finalize(session); }));
  });
  nb::class_<runtime::KernelTimes>(m, "KernelTimes")
      .def(nb::init<>())
      .def_ro("elapsed", &runtime::KernelTimes::elapsed)
      .def("add", &runtime::KernelTimes::add);
}
