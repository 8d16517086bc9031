//===- Deviation.cpp - How far a tensor is from another -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Diverge/Deviation.h"

#include <cmath>

using namespace llvm;
using namespace etymon;

static constexpr double kVast = 0x1p60;

static double getDistance(double actual, double expected) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected)))
    return 0;
  double distance = std::abs(actual - expected);
  return std::isnan(distance) ? HUGE_VAL : distance;
}

/// Large integers that differ may round to one double, so they are subtracted
/// first.
static double getDistance(int64_t actual, int64_t expected) {
  return static_cast<double>(uint64_t(std::max(actual, expected)) -
                             uint64_t(std::min(actual, expected)));
}

template <typename T>
Deviation etymon::measureDeviation(ArrayRef<T> actual,
                                   const Expectation<T> &expected) {
  Deviation deviation;
  for (size_t index = 0; index < actual.size(); ++index) {
    T value = expected.values[index];
    double error = getDistance(actual[index], value);
    if (!expected.alternatives.empty()) {
      T other = expected.alternatives[index];
      if (double distance = getDistance(actual[index], other); distance < error)
        value = other, error = distance;
    }
    if (error == 0)
      continue;
    double tolerance =
        expected.absolute +
        expected.relative * std::abs(static_cast<double>(value)) +
        (expected.slack.empty() ? 0 : expected.slack[index]);
    double ratio = std::isinf(error) ? error : error / tolerance;
    deviation.maxAbsError = std::max(deviation.maxAbsError, error);
    deviation.numWrong += ratio > 1;
    if (ratio > deviation.ratio) {
      deviation.ratio = ratio;
      deviation.worst = index;
    }
  }
  return deviation;
}

template Deviation etymon::measureDeviation(ArrayRef<double>,
                                            const Expectation<double> &);
template Deviation etymon::measureDeviation(ArrayRef<int64_t>,
                                            const Expectation<int64_t> &);

double etymon::getTypicalMagnitude(ArrayRef<double> values) {
  double sum = 0, count = 0;
  for (double value : values) {
    if (std::abs(value) < kVast) {
      sum += std::abs(value);
      ++count;
    }
  }
  return count == 0 ? 0 : sum / count;
}
