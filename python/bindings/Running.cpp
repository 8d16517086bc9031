//===- Running.cpp - Calling a program, and its state ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "Tasks.h"
#include "etymon/Program/Program.h"
#include "etymon/Support/Dtypes.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace etymon;
using namespace etymon::bindings;

using InputArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using OutputArray = nb::ndarray<nb::c_contig, nb::device::cpu>;

static nb::object toTree(mlir::Attribute attr) {
  auto recurse = [](mlir::Attribute item) { return toTree(item); };
  if (auto dict = llvm::dyn_cast_if_present<mlir::DictionaryAttr>(attr)) {
    nb::dict fields;
    for (mlir::NamedAttribute field : dict)
      fields[toPython(field.getName().getValue())] = recurse(field.getValue());
    return fields;
  }
  if (auto array = llvm::dyn_cast_if_present<mlir::ArrayAttr>(attr))
    return toTuple(array, recurse);
  if (auto flag = llvm::dyn_cast_if_present<mlir::BoolAttr>(attr))
    return nb::bool_(flag.getValue());
  if (auto integer = llvm::dyn_cast_if_present<mlir::IntegerAttr>(attr))
    return nb::int_(integer.getValue().sextOrTrunc(64).getSExtValue());
  if (auto real = llvm::dyn_cast_if_present<mlir::FloatAttr>(attr))
    return nb::float_(real.getValueAsDouble());
  if (auto string = llvm::dyn_cast_if_present<mlir::StringAttr>(attr))
    return toPython(string.getValue());
  return nb::none();
}

/// The shape of a tensor without a rank is None.
static nb::tuple describeTensors(llvm::ArrayRef<TensorSpec> specs) {
  return toTuple(specs, [](const TensorSpec &spec) {
    nb::object shape = toTuple(
        spec.shape, [](int64_t size) { return std::max<int64_t>(size, -1); });
    return nb::make_tuple(toPython(spec.name), toPython(spec.dtype),
                          spec.isRanked ? shape : nb::none(), spec.writesInput);
  });
}

static nb::tuple describeSignature(const Program &program) {
  const Signature &signature = check(program.getSignature());
  return nb::make_tuple(describeTensors(signature.inputs),
                        describeTensors(signature.outputs),
                        toTree(signature.arguments), toTree(signature.result));
}

/// Returns the names of the 8-bit floats among the inputs and the outputs, by
/// their numbers.
static nb::tuple listFormats(const Program &program) {
  const Signature &signature = check(program.getSignature());
  return toTuple(std::array{&signature.inputs, &signature.outputs},
                 [](const auto *specs) {
                   nb::dict formats;
                   for (auto [index, spec] : llvm::enumerate(*specs))
                     if (!spec.format.empty())
                       formats[nb::int_(index)] = toPython(spec.format);
                   return formats;
                 });
}

static std::string getDtypeName(nb::dlpack::dtype dtype) {
  using Code = nb::dlpack::dtype_code;
  using Kind = Dtype::Kind;
  static constexpr std::pair<Code, Kind> kKinds[] = {
      {Code::Bool, Kind::Bool},     {Code::Int, Kind::Signed},
      {Code::UInt, Kind::Unsigned}, {Code::Float, Kind::Float},
      {Code::Bfloat, Kind::BFloat}, {Code::Complex, Kind::Complex}};
  for (auto [code, kind] : kKinds)
    if (code == static_cast<Code>(dtype.code))
      if (const Dtype *known = Dtype::find(kind, dtype.bits / 8))
        return known->name.str();
  return "another one";
}

template <typename Array>
static std::vector<TensorView> toViews(const std::vector<Array> &arrays) {
  std::vector<TensorView> views;
  views.reserve(arrays.size());
  for (const Array &array : arrays)
    views.push_back(
        {const_cast<void *>(static_cast<const void *>(array.data())),
         getDtypeName(array.dtype()),
         {array.shape_ptr(), array.shape_ptr() + array.ndim()}});
  return views;
}

using NamedArrays = std::vector<std::pair<nb::str, InputArray>>;

static std::vector<Program::Weight> toWeights(const NamedArrays &arrays) {
  std::vector<Program::Weight> weights;
  weights.reserve(arrays.size());
  for (const auto &[name, array] : arrays)
    weights.push_back(
        {fromPython(name),
         {static_cast<const char *>(array.data()), array.nbytes()}});
  return weights;
}

static void runWith(Program &program, const NamedArrays &arrays,
                    const std::vector<InputArray> &inputs,
                    const std::vector<OutputArray> &outputs) {
  std::vector<Program::Weight> weights = toWeights(arrays);
  std::vector<TensorView> in = toViews(inputs), out = toViews(outputs);
  followTask();
  check(withoutGil([&] { return program.runWith(weights, in, out); }));
}

static void runTimed(Program &program, runtime::KernelTimes &times,
                     const std::vector<InputArray> &inputs,
                     const std::vector<OutputArray> &outputs, State *state) {
  std::vector<TensorView> in = toViews(inputs), out = toViews(outputs);
  followTask();
  check(withoutGil([&] { return program.runTimed(in, out, times, state); }));
}

/// Returns the seconds and the FLOPs of each op.
static nb::tuple shareOut(Program &program, const runtime::KernelTimes &times) {
  return toTuple(
      withoutGil([&] { return program.shareOut(times); }),
      [](OpCost cost) { return nb::make_tuple(cost.seconds, cost.flops); });
}

static std::unique_ptr<Program> parse(nb::handle text,
                                      const NamedArrays &arrays, bool debug) {
  std::string source = fromPython(text);
  std::vector<Program::Weight> weights = toWeights(arrays);
  return check(
      withoutGil([&] { return Program::parse(source, weights, debug); }));
}

static void run(Program &program, const std::vector<InputArray> &inputs,
                const std::vector<OutputArray> &outputs, State *state) {
  std::vector<TensorView> in = toViews(inputs), out = toViews(outputs);
  followTask();
  check(withoutGil([&] { return program.run(in, out, state); }));
}

static void bindState(nb::module_ &module) {
  nb::class_<State>(module, "State")
      .def("specs",
           [](const State &self) { return describeTensors(self.getSpecs()); })
      .def("fork",
           [](State &self) {
             return check(withoutGil([&] { return self.fork(); }));
           })
      .def("reset", &State::reset, nb::call_guard<nb::gil_scoped_release>())
      .def("read",
           [](State &self, const std::vector<OutputArray> &arrays) {
             std::vector<TensorView> views = toViews(arrays);
             check(withoutGil([&] { return self.read(views); }));
           })
      .def("write", [](State &self, const std::vector<InputArray> &arrays) {
        std::vector<TensorView> views = toViews(arrays);
        check(withoutGil([&] { return self.write(views); }));
      });
}

void bindings::bindRunning(nb::module_ &module, nb::class_<Program> &program) {
  bindState(module);
  module.def("parse", parse);
  program.def("signature", describeSignature)
      .def("formats", listFormats)
      .def("has_aten", &Program::hasAten)
      .def("varies", &Program::varies)
      .def("specialize",
           [](Program &self, const std::vector<InputArray> &inputs) {
             std::vector<TensorView> views = toViews(inputs);
             return check(withoutGil([&] { return self.specialize(views); }));
           })
      .def("specializations", &Program::getSpecializations)
      .def("state",
           [](Program &self) {
             return check(withoutGil([&] { return self.getState(); }));
           })
      .def("tile_for", &Program::tileFor, nb::arg(), nb::arg(), nb::arg() = 0)
      .def("compile",
           [](Program &self) {
             check(withoutGil([&] { return self.compile(); }));
           })
      .def("run", run, nb::arg(), nb::arg(),
           nb::arg("state").none() = nb::none())
      .def("run_with", runWith)
      .def("run_timed", runTimed, nb::arg(), nb::arg(), nb::arg(),
           nb::arg("state").none() = nb::none())
      .def("share_out", shareOut);
}
