//===- Diverge.cpp - What etymon.diverge needs ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "etymon/Diverge/Deviation.h"
#include "etymon/Diverge/PassSteps.h"
#include "etymon/Diverge/Taps.h"
#include "etymon/Support/Dtypes.h"
#include "etymon/Support/Npy.h"
#include "etymon/Support/OutputFile.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace etymon;
using namespace etymon::bindings;

template <typename T>
using Flat = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <typename T>
static llvm::ArrayRef<T> toArrayRef(const Flat<T> &array) {
  return {array.data(), array.size()};
}

template <typename T>
static nb::tuple measure(const Flat<T> &actual, const Flat<T> &values,
                         const Flat<T> &alternatives, const Flat<double> &slack,
                         double relative, double absolute) {
  auto isOptional = [&](size_t size) { return !size || size == actual.size(); };
  if (values.size() != actual.size() || !isOptional(alternatives.size()) ||
      !isOptional(slack.size()))
    throw nb::value_error("the arrays differ in size");
  Deviation found = measureDeviation<T>(
      toArrayRef(actual), {toArrayRef(values), toArrayRef(alternatives),
                           toArrayRef(slack), relative, absolute});
  return nb::make_tuple(found.ratio, found.worst, found.maxAbsError,
                        found.numWrong);
}

static void saveNpy(const nb::bytes &path, const std::string &dtype,
                    const std::vector<int64_t> &shape,
                    const Flat<uint8_t> &bytes) {
  NpyArray array = check(NpyArray::create(dtype, shape));
  if (array.getData().size() != bytes.size())
    throw nb::value_error("the bytes do not fit the shape");
  llvm::copy(toArrayRef(bytes), array.getData().begin());
  check(writeFile(toRef(path), [&](llvm::raw_ostream &os) {
    array.write(os);
    return llvm::Error::success();
  }));
}

/// Returns each mark's graph, node, target and result; its two values and their
/// dtype; and its permutation and shape.
static nb::list listMarks(const Taps &taps) {
  nb::list marks;
  for (const auto &[origin, layout, value, seen] : taps.getMarks()) {
    OriginInfo info = origin.getInfo();
    mlir::Type type =
        llvm::cast<mlir::ShapedType>(taps.getValue(value).getType())
            .getElementType();
    marks.append(nb::make_tuple(toPython(info.graph), toPython(info.node),
                                toPython(info.target), layout.nodeResult, value,
                                seen, toPython(getDtypeName(type)),
                                llvm::ArrayRef(layout.permutation).vec(),
                                llvm::ArrayRef(layout.shape).vec()));
  }
  return marks;
}

/// Returns the index of each value's op, if it has one, and its dtype and
/// shape.
static nb::list listValues(const Taps &taps) {
  nb::list values;
  for (ValueId id = 0; id < taps.getNumValues(); ++id) {
    mlir::Value value = taps.getValue(id);
    auto type = llvm::dyn_cast<mlir::RankedTensorType>(value.getType());
    values.append(nb::make_tuple(
        taps.getIndex(value.getDefiningOp()),
        toPython(type ? getDtypeName(type.getElementType()) : ""),
        type ? type.getShape().vec() : std::vector<int64_t>()));
  }
  return values;
}

static nb::list listOps(const Taps &taps, const Slice &slice) {
  nb::list indices;
  for (mlir::Operation *op : slice.ops)
    if (std::optional<size_t> index = taps.getIndex(op))
      indices.append(*index);
  return indices;
}

static nb::tuple runPasses(Program &program, nb::handle pipeline) {
  std::string text = fromPython(pipeline);
  PassSteps ran =
      check(withoutGil([&] { return runPassSteps(program, text); }));
  nb::list steps;
  for (PassStep &step : ran.steps)
    steps.append(nb::make_tuple(toPython(step.name), step.number,
                                std::move(step.program)));
  return nb::make_tuple(steps, toPython(ran.failure));
}

void bindings::bindDiverge(nb::module_ &module) {
  module.def("measure_floats", measure<double>);
  module.def("measure_integers", measure<int64_t>);
  module.def("typical_magnitude", [](const Flat<double> &values) {
    return getTypicalMagnitude(toArrayRef(values));
  });
  module.def("save_npy", saveNpy);
  module.def("run_passes", runPasses);
  module.def("load_pass_plugin",
             [](const nb::bytes &path) { check(loadPassPlugin(toRef(path))); });

  nb::class_<Slice>(module, "Slice")
      .def_ro("inputs", &Slice::inputs)
      .def_ro("outputs", &Slice::outputs);

  nb::class_<Taps>(module, "Taps")
      .def(
          "__init__",
          [](Taps *self, Program &program) {
            new (self)
                Taps(check(withoutGil([&] { return Taps::create(program); })));
          },
          nb::keep_alive<1, 2>())
      .def("marks", listMarks)
      .def("outputs", [](const Taps &self) { return self.getOutputs().vec(); })
      .def("variables",
           [](const Taps &self) {
             nb::dict variables;
             for (const auto &[name, variable] : self.getVariables())
               variables[toPython(name)] =
                   nb::make_tuple(variable.before, variable.after);
             return variables;
           })
      .def("select",
           [](Taps &self, const std::vector<ValueId> &order) {
             return self.select(order);
           })
      .def("slice", &Taps::getSlice)
      .def("whole",
           [](const Taps &self, const std::vector<ValueId> &wanted) {
             return self.getWhole(wanted);
           })
      .def("values", listValues)
      .def("ops", listOps)
      .def("extract", [](const Taps &self, const Slice &slice) {
        return check(withoutGil([&] { return self.extract(slice); }));
      });
}
