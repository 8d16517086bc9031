//===- Module.cpp - The extension etymon._core ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "etymon/Program/Program.h"
#include "etymon/Runtime/Runtime.h"
#include "etymon/Support/Opaque.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace etymon;
using namespace etymon::bindings;
using llvm::StringRef;

nb::object bindings::toPython(StringRef text) {
  PyObject *object = PyUnicode_DecodeUTF8(
      text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
  if (!object)
    throw nb::python_error();
  return nb::steal(object);
}

std::string bindings::fromPython(nb::handle text) {
  auto bytes =
      nb::cast<nb::bytes>(text.attr("encode")("utf-8", "surrogateescape"));
  return {bytes.c_str(), bytes.size()};
}

void bindings::check(llvm::Error error) {
  if (!error)
    return;
  bool isUnsupported = error.isA<UnsupportedError>();
  const char *name = isUnsupported ? "UnsupportedOpError" : "EtymonError";
  nb::dict refusals;
  llvm::visitErrors(error, [&](const llvm::ErrorInfoBase &info) {
    if (info.isA<UnsupportedError>())
      for (const Refusal &refusal :
           static_cast<const UnsupportedError &>(info).getRefusals())
        refusals[toPython(refusal.node)] = toPython(refusal.reason);
  });
  nb::object message = toPython(toString(std::move(error)));
  nb::object type = nb::module_::import_("etymon._errors").attr(name);
  nb::object exception = type(message);
  if (isUnsupported)
    exception.attr("_refusals") = refusals;
  PyErr_SetObject(type.ptr(), exception.ptr());
  throw nb::python_error();
}

static nb::object orNone(StringRef text) {
  return text.empty() ? nb::none() : toPython(text);
}

/// Returns the fields of an `etymon.Origin`.
static nb::dict describe(Origin origin) {
  OriginInfo info = origin.getInfo();
  nb::dict fields;
  fields["kind"] = toPython(stringifyOriginKind(info.kind));
  fields["graph"] = orNone(info.graph);
  fields["node"] = orNone(info.node);
  fields["target"] = orNone(info.target);
  fields["call"] = info.call;
  fields["torch_fn"] = toTuple(info.torchFn, orNone);
  fields["modules"] = toTuple(info.modules, [](const ModuleScope &scope) {
    return nb::make_tuple(toPython(scope.path), orNone(scope.className));
  });
  fields["from_node"] = toTuple(info.fromNode, [](const NodeSource &source) {
    return nb::make_tuple(orNone(source.name), orNone(source.target));
  });
  fields["frames"] = toTuple(info.frames, [](const Frame &frame) {
    return nb::make_tuple(toPython(frame.file), frame.line,
                          orNone(frame.function), orNone(frame.text));
  });
  fields["source"] = nb::none();
  if (const Frame *source = info.getSource())
    fields["source"] = source - info.frames.data();
  return fields;
}

namespace {
/// Turns origins into Python's with `make`, once for each distinct one.
class OriginMaker {
public:
  explicit OriginMaker(nb::callable make) : make(std::move(make)) {}

  nb::object operator()(Origin origin) {
    nb::object &object = made[origin.getLoc()];
    if (!object.is_valid())
      object = make(describe(origin));
    return object;
  }

private:
  nb::callable make;
  llvm::DenseMap<mlir::Location, nb::object> made;
};
} // namespace

/// Returns each op's name, result types and origins.
static nb::tuple listOps(const Program &program, const nb::callable &make) {
  OriginMaker maker(make);
  return toTuple(program.getOps(), [&](mlir::Operation *op) {
    std::string types;
    llvm::raw_string_ostream os(types);
    llvm::interleaveComma(op->getResultTypes(), os);
    return nb::make_tuple(toPython(getOpName(op)), types,
                          toTuple(getOrigins(op->getLoc()), std::ref(maker)));
  });
}

/// Returns the fields of each `Account` of `etymon._account`, in their order.
static nb::tuple listAccounts(llvm::ArrayRef<Account> accounts,
                              const nb::callable &make) {
  OriginMaker maker(make);
  auto describeMove = [&](const Move &move) {
    return nb::make_tuple(toPython(stringifyMoveKind(move.kind)),
                          orNone(move.op),
                          move.into ? maker(*move.into) : nb::none(),
                          orNone(move.pass), orNone(move.pattern));
  };
  return toTuple(accounts, [&](const Account &account) {
    return nb::make_tuple(
        maker(account.origin), account.ops, toTuple(account.otherOps, orNone),
        account.removedBy.has_value(), orNone(account.removedBy.value_or("")),
        toTuple(account.moves, describeMove));
  });
}

/// Returns the fields of each `Row` of `etymon._report.rows`, in their order.
static nb::tuple listRows(Program &program, bool atenStage,
                          const nb::callable &make) {
  OriginMaker maker(make);
  auto describeAttribute = [](const auto &attribute) {
    return nb::make_tuple(toPython(attribute.first),
                          toPython(attribute.second));
  };
  auto rows = check(withoutGil([&] { return program.list(atenStage); }));
  return toTuple(rows, [&](const ListingRow &row) {
    return nb::make_tuple(static_cast<int>(row.kind), row.depth,
                          toPython(row.label), toPython(row.name), row.index,
                          row.operands,
                          toTuple(row.attributes, describeAttribute), row.types,
                          toTuple(row.origins, std::ref(maker)));
  });
}

static OriginQuery makeQuery(nb::handle line, nb::handle module,
                             nb::handle node, nb::handle symbol) {
  OriginQuery query;
  if (!line.is_none())
    check(query.setLine(fromPython(line)));
  if (!module.is_none())
    query.setModule(fromPython(module));
  if (!node.is_none())
    query.setNode(fromPython(node));
  if (!symbol.is_none())
    query.setSymbol(fromPython(symbol));
  return query;
}

NB_MODULE(_core, m) {
  bindSupport(m);
  bindSchemas(m);
  bindCompiler(m);
  bindCalls(m);
  bindProfiler(m);
  bindDiverge(m);
  bindDeployment(m);
  bindDumps(m);
  bindQuantization(m);
  m.attr("SIGNATURE_VERSION") = kSignatureVersion;
  m.attr("MAX_THREADS") = runtime::kMaxThreads;
  m.def("set_num_threads", runtime::setThreadCount);
  m.def("get_num_threads", runtime::getThreadCount);
  m.def("load", [](const nb::bytes &path, bool debug,
                   const nb::bytes &debugJson, nb::handle entry,
                   const nb::bytes &origins, bool listsAnyOp) {
    StringRef name = toRef(path);
    LoadOptions options = {debug, toRef(debugJson).str(), fromPython(entry),
                           toRef(origins).str(), listsAnyOp};
    return check(withoutGil([&] { return Program::load(name, options); }));
  });

  nb::class_<OriginQuery>(m, "Query")
      .def(nb::new_(&makeQuery), nb::arg("line").none(),
           nb::arg("module").none(), nb::arg("node").none(),
           nb::arg("symbol").none());

  nb::class_<Program> program(m, "Program");
  program.def("ops", listOps)
      .def("dead",
           [](const Program &self) {
             return toTuple(self.getDead(), [](const DeadOrigin &dead) {
               return describe(dead.origin);
             });
           })
      .def("find", &Program::find)
      .def("explain",
           [](const Program &self, const OriginQuery &query,
              const nb::callable &make) {
             return listAccounts(self.explain(query), make);
           })
      .def("explain_op",
           [](const Program &self, int64_t index, const nb::callable &make) {
             return listAccounts(check(self.explain(index)), make);
           })
      .def("refuse_miss",
           [](const Program &self, const OriginQuery &query) {
             check(self.explainMiss(query));
           })
      .def("find_in_file", &Program::findInFile)
      .def("rows", listRows)
      .def("chosen_entry",
           [](const Program &self) { return toPython(self.getChosenEntry()); })
      .def("mlir",
           [](Program &self, int stage, bool weights) {
             return toPython(check(withoutGil([&] {
               return self.print(static_cast<Program::Stage>(stage), weights);
             })));
           })
      .def("debug_json", &Program::getDebugJson)
      .def("save_debug_json",
           [](Program &self, const nb::bytes &path) {
             check(self.saveDebugJson(toRef(path)));
           })
      .def("save",
           [](Program &self, const nb::bytes &path, bool bytecode, bool generic,
              bool shortLocations) {
             StringRef name = toRef(path);
             check(withoutGil([&] {
               return self.save(name, {bytecode, generic, shortLocations});
             }));
           })
      .def("save_flatbuffer",
           [](Program &self, const nb::bytes &path, const nb::bytes &debugJson,
              bool narrowInt64) {
             StringRef name = toRef(path), events = toRef(debugJson);
             return toTuple(check(withoutGil([&] {
                              return self.saveFlatbuffer(name, events,
                                                         narrowInt64);
                            })),
                            orNone);
           })
      .def("warnings", [](const Program &self) {
        return toTuple(self.getWarnings(), orNone);
      });
  bindRunning(m, program);
}
