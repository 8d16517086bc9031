//===- Quantization.cpp - Sums of quantization error, for Python ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bindings.h"
#include "etymon/Quantization/Statistics.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace etymon;
using namespace etymon::quant;

template <size_t Rank>
using Floats =
    nb::ndarray<const float, nb::ndim<Rank>, nb::c_contig, nb::device::cpu>;

template <typename Array>
static llvm::ArrayRef<float> flatten(const Array &array) {
  return {array.data(), array.size()};
}

static void require(bool condition, const char *problem) {
  if (!condition)
    throw nb::value_error(problem);
}

void bindings::bindQuantization(nb::module_ &m) {
  nb::class_<ErrorSums>(m, "ErrorSums")
      .def(nb::init<size_t>())
      .def("add",
           [](ErrorSums &self, const Floats<3> &reference,
              const Floats<3> &actual) {
             require(reference.shape(1) == self.getNumChannels() &&
                         reference.size() == actual.size(),
                     "the shapes do not fit");
             self.add(flatten(reference), flatten(actual), reference.shape(2));
           })
      .def("sqnr", &ErrorSums::getSqnr)
      .def("channel_sqnrs", &ErrorSums::getChannelSqnrs);

  nb::class_<RangeCounts>(m, "RangeCounts")
      .def(nb::new_([](int32_t lowest, int32_t highest) {
        require(lowest <= highest, "the range is empty");
        return RangeCounts(lowest, highest);
      }))
      .def("add",
           [](RangeCounts &self, const Floats<3> &values,
              const Floats<1> &scales, const Floats<1> &zeroPoints) {
             require(scales.size() == values.shape(1) &&
                         zeroPoints.size() == values.shape(1),
                     "the shapes do not fit");
             self.add(flatten(values), flatten(scales), flatten(zeroPoints),
                      values.shape(2));
           })
      .def("clipped", &RangeCounts::getClipped)
      .def("range_used", &RangeCounts::getRangeUsed)
      .def("histogram",
           [](const RangeCounts &self) { return self.getHistogram().vec(); });
}
