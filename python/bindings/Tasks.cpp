//===- Tasks.cpp - The profiler's scopes of each asyncio task -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A context variable holds a task's scopes, since each task runs in a copy of
// the context that started it. Its value is a linked list, innermost first, so
// entering a scope copies nothing. A link stays when its scope ends, and the
// next scope is linked past it.

#include "Tasks.h"

#include "Bindings.h"

using namespace etymon;
using namespace etymon::bindings;
using namespace etymon::profiler;

/// The items of a link, which is a tuple. `None` is the empty list.
enum Field : uint8_t { Id, Outer, Serial };

/// The serial number of the list that this thread last ran with.
static thread_local int64_t followed = 0;

static PyObject *getVariable() {
  static PyObject *variable = PyContextVar_New("etymon_scopes", Py_None);
  return variable;
}

static nb::object getList() {
  PyObject *list = nullptr;
  if (PyContextVar_Get(getVariable(), Py_None, &list) < 0)
    throw nb::python_error();
  return nb::steal(list);
}

static nb::handle get(nb::handle link, Field field) {
  return PyTuple_GET_ITEM(link.ptr(), field);
}

void bindings::followTask() {
  if (!isOn())
    return;
  nb::object list = getList();
  int64_t serial = list.is_none() ? 0 : nb::cast<int64_t>(get(list, Serial));
  if (std::exchange(followed, serial) == serial)
    return;
  std::vector<ScopeId> scopes;
  for (nb::handle link = list; !link.is_none(); link = get(link, Outer))
    scopes.push_back(nb::cast<ScopeId>(get(link, Id)));
  switchTask(scopes);
}

/// Notes that the running task has entered `scopes`, inside `outer`.
static void link(ScopeId outer, llvm::ArrayRef<ScopeId> scopes) {
  static int64_t lastSerial = 0;
  nb::object list = getList();
  while (!list.is_none() && nb::cast<ScopeId>(get(list, Id)) != outer)
    list = nb::borrow(get(list, Outer));
  for (ScopeId scope : scopes)
    list = nb::make_tuple(scope, list, followed = ++lastSerial);
  if (!nb::steal(PyContextVar_Set(getVariable(), list.ptr())).is_valid())
    throw nb::python_error();
}

ScopeId bindings::enterInTask(llvm::StringRef name,
                              llvm::ArrayRef<Metric> metrics, ScopeKind kind) {
  if (!isOn())
    return kNoScope;
  followTask();
  ScopeId outer = getInnermostScope();
  ScopeId scope = enterScope(name, metrics, kind);
  link(outer, scope);
  return scope;
}

void bindings::resumeInTask(ScopeId scope) {
  if (scope == kNoScope)
    return;
  followTask();
  ScopeId outer = getInnermostScope();
  if (std::vector<ScopeId> scopes = resumeScope(scope); !scopes.empty())
    link(outer, scopes);
}
