//===- Deployment.cpp - Deployments, for Python ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Deployment/Deployment.h"
#include "Bindings.h"
#include "etymon/Deployment/EtDump.h"
#include "etymon/Deployment/Vela.h"
#include "llvm/Support/MemoryBuffer.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

using namespace etymon;
using namespace etymon::bindings;
using namespace etymon::deploy;
using llvm::StringRef;

static nb::bytes toBytes(StringRef bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

/// `record` is empty, or has the fields of `EtRecordParts`.
static std::unique_ptr<Deployment> load(const nb::bytes &path,
                                        nb::handle method,
                                        const nb::bytes &artifacts,
                                        const std::vector<nb::bytes> &record) {
  DeploymentOptions options = {fromPython(method), toRef(artifacts).str()};
  auto get = [&](size_t index) { return toRef(record.at(index)).str(); };
  if (!record.empty())
    options.record = {get(0), get(1), get(2), get(3)};
  StringRef name = toRef(path);
  return check(withoutGil([&] { return Deployment::load(name, options); }));
}

static nb::list listSteps(const Deployment &deployment) {
  nb::list steps;
  for (const Step &step : deployment.getSteps()) {
    nb::dict fields;
    fields["op"] = step.op;
    fields["end"] = step.end;
    fields["input_bytes"] = step.inputBytes;
    fields["output_bytes"] = step.outputBytes;
    if (step.call.delegate) {
      const PteDelegate &delegate =
          deployment.getMethod().delegates[*step.call.delegate];
      nb::dict options;
      for (const auto &[key, value] : delegate.options)
        options[toPython(key)] = toPython(value);
      fields["backend"] = toPython(delegate.backend);
      fields["options"] = options;
      fields["blob_bytes"] = delegate.size;
      fields["nodes"] = step.numNodes;
      fields["file"] = step.tosa ? toPython(step.tosa->file.path) : nb::none();
    } else {
      fields["converts"] = isConversion(step.call.target);
      fields["reason"] = toPython(step.reason);
      fields["caused"] = step.caused;
    }
    steps.append(fields);
  }
  return steps;
}

static const Step &getPartition(const Deployment &deployment, size_t step,
                                bool needsTosa = true) {
  llvm::ArrayRef<Step> steps = deployment.getSteps();
  if (step >= steps.size() || !steps[step].call.delegate ||
      (needsTosa && !steps[step].tosa))
    throw nb::index_error("the step is not such a partition");
  return steps[step];
}

/// Returns the figures of each op, the peak, and the tensors that are live at
/// it.
static nb::tuple join(const Deployment &deployment, size_t index,
                      const VelaTables &tables) {
  const Step &step = getPartition(deployment, index);
  NpuEstimate estimate = check(joinVela(tables, step.operators));
  llvm::DenseMap<mlir::Operation *, size_t> indices;
  for (size_t op : llvm::seq(step.op, step.end))
    indices[deployment.getOutline().getOps()[op]] = op;
  nb::list costs, live;
  for (auto [op, cost] : estimate.costs)
    costs.append(nb::make_tuple(indices.lookup_or(op, step.op), cost.cycles,
                                cost.macs, cost.weightBytes));
  for (auto [op, kind, bytes] : estimate.live)
    live.append(
        nb::make_tuple(indices.lookup_or(op, step.op), int(kind), bytes));
  return nb::make_tuple(costs, estimate.peakSram, live);
}

static nb::bytes readCommands(const Deployment &deployment, size_t step) {
  FileSlice blob =
      deployment.getBlob(getPartition(deployment, step, /*needsTosa=*/false));
  return toBytes(getVelaBlock(check(blob.read(/*isMapped=*/true))->getBuffer(),
                              "cmd_data"));
}

void bindings::bindDeployment(nb::module_ &m) {
  m.def("load_deployment", load);
  m.def("get_fingerprint",
        [](const nb::bytes &bytes) { return getFingerprint(toRef(bytes)); });
  m.def("wrap_flatbuffer", [](const nb::bytes &path) {
    return check(Deployment::wrap(toRef(path)));
  });
  m.def("extract_integer_part",
        [](Program &program) { return check(extractIntegerPart(program)); });
  m.def("measure_ops", [](const Program &program) {
    nb::list sizes;
    for (auto [isConstant, flops, weightBytes] : measureOps(program.getOps()))
      sizes.append(nb::make_tuple(isConstant, flops, weightBytes));
    return sizes;
  });

  nb::class_<Deployment>(m, "Deployment")
      .def("outline", &Deployment::getOutline,
           nb::rv_policy::reference_internal)
      .def("method",
           [](const Deployment &self) {
             return toPython(self.getMethod().name);
           })
      .def("arena_bytes",
           [](const Deployment &self) { return self.getMethod().arenaBytes; })
      .def("has_reasons", &Deployment::hasReasons)
      .def("steps", listSteps)
      .def("warnings",
           [](const Deployment &self) {
             nb::list warnings;
             for (StringRef warning : self.getWarnings())
               warnings.append(toPython(warning));
             return warnings;
           })
      .def("open",
           [](const Deployment &self, size_t index) {
             const Step &step = getPartition(self, index);
             return check(withoutGil([&] { return self.open(step); }));
           })
      .def(
          "read_tosa",
          [](const Deployment &self, size_t step) {
            return toBytes(
                check(getPartition(self, step).tosa->file.read())->getBuffer());
          })
      .def("read_commands", readCommands)
      .def("join_vela", join)
      .def("read_etdump", [](const Deployment &self, const nb::bytes &bytes) {
        DeviceTimes times = check(readEtDump(toRef(bytes), self.getMethod()));
        return std::tuple(times.runs, times.total, times.calls);
      });
}
