//===- Dumps.cpp - The audit of dumps, for Python -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Provenance/Dumps.h"
#include "Bindings.h"
#include "etymon/Provenance/ShortLocations.h"

#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace etymon;
using namespace etymon::bindings;

using Paths = std::vector<nb::bytes>;

/// The GIL stays held, so that Ctrl-C is seen between dumps.
static DumpOptions makeOptions(const Paths &paths, const nb::bytes &origins) {
  DumpOptions options = {{}, toRef(origins).str()};
  for (const nb::bytes &path : paths)
    options.paths.emplace_back(toRef(path));
  options.poll = [] {
    return PyErr_CheckSignals() ? llvm::createStringError("interrupted")
                                : llvm::Error::success();
  };
  return options;
}

/// Raises what a signal's handler raised, if that is what stopped the reading.
static void checkReading(llvm::Error error) {
  if (!PyErr_Occurred())
    return check(std::move(error));
  consumeError(std::move(error));
  throw nb::python_error();
}

/// Returns whether the audit is clean, and its report.
static nb::tuple audit(const Paths &paths, const nb::bytes &origins,
                       const nb::bytes &baseline, const nb::bytes &output,
                       bool json, bool listsAll) {
  Audit audit;
  if (baseline.size())
    check(audit.readBaseline(toRef(baseline)));
  checkReading(auditDumps(makeOptions(paths, origins), audit));
  if (output.size())
    check(audit.save(toRef(output)));
  std::string text;
  llvm::raw_string_ostream os(text);
  if (json)
    audit.writeJson(os);
  else
    audit.printSummary(os, listsAll);
  return nb::make_tuple(audit.isClean(), toPython(text));
}

static nb::dict describe(const OriginStep::Ops &ops) {
  nb::dict counts;
  for (const auto &[name, count] : ops)
    counts[toPython(name)] = count;
  return counts;
}

/// Returns the steps as `etymon why --json` shows them.
static nb::list follow(const Paths &paths, const nb::bytes &origins,
                       const OriginQuery &query) {
  std::vector<OriginStep> steps;
  checkReading(
      followOrigins(makeOptions(paths, origins), query).moveInto(steps));
  nb::list described;
  for (const OriginStep &step : steps) {
    nb::dict fields;
    nb::list verdicts;
    for (const std::string &verdict : step.verdicts)
      verdicts.append(toPython(verdict));
    fields["position"] = step.position;
    fields["pass"] = step.pass.empty() ? nb::none() : toPython(step.pass);
    fields["symbol"] = step.symbol.empty() ? nb::none() : toPython(step.symbol);
    fields["before"] =
        step.before ? nb::object(describe(*step.before)) : nb::none();
    fields["after"] = describe(step.after);
    fields["verdicts"] = verdicts;
    described.append(fields);
  }
  return described;
}

void bindings::bindDumps(nb::module_ &m) {
  m.def("audit_dumps", audit);
  m.def("follow_origins", follow);
  m.def("holds_dumps",
        [](const nb::bytes &path) { return holdsDumps(toRef(path)); });
  m.def("get_origins_path", [](const nb::bytes &path) {
    return toPython(ShortLocations::getPathBeside(toRef(path)));
  });
}
