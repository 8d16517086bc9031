//===- Statistics.cpp - Running sums of quantization error ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Quantization/Statistics.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;
using namespace etymon::quant;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

namespace {
struct Powers {
  double signal = 0, noise = 0;
};
} // namespace

static Powers sumCarefully(ArrayRef<float> reference, ArrayRef<float> actual) {
  Powers sums;
  for (auto [wanted, got] : zip(reference, actual)) {
    if (std::isfinite(wanted))
      sums.signal += double(wanted) * wanted;
    if (wanted == got || (std::isnan(wanted) && std::isnan(got)))
      continue;
    double error = double(wanted) - got;
    sums.noise += std::isnan(error) ? kInfinity : error * error;
  }
  return sums;
}

static Powers sum(ArrayRef<float> reference, ArrayRef<float> actual) {
  // Sums that are apart let the compiler use vectors.
  constexpr size_t kLanes = 8;
  std::array<double, kLanes> signal = {}, noise = {};
  size_t whole = reference.size() / kLanes * kLanes;
  for (size_t start = 0; start < whole; start += kLanes)
    for (size_t lane = 0; lane < kLanes; ++lane) {
      double wanted = reference.data()[start + lane];
      double error = wanted - actual.data()[start + lane];
      signal[lane] += wanted * wanted;
      noise[lane] += error * error;
    }
  Powers sums =
      sumCarefully(reference.drop_front(whole), actual.drop_front(whole));
  sums.signal += sum_of(signal);
  sums.noise += sum_of(noise);
  return std::isfinite(sums.signal + sums.noise)
             ? sums
             : sumCarefully(reference, actual);
}

void ErrorSums::add(ArrayRef<float> reference, ArrayRef<float> actual,
                    size_t inner) {
  for (size_t row = 0; row * inner < reference.size(); ++row) {
    Powers sums = sum(reference.slice(row * inner, inner),
                      actual.slice(row * inner, inner));
    signal[row % signal.size()] += sums.signal;
    noise[row % noise.size()] += sums.noise;
  }
}

static double toDecibels(double signal, double noise) {
  return noise == 0 ? kInfinity : 10 * std::log10(signal / noise);
}

double ErrorSums::getSqnr() const {
  return toDecibels(sum_of(signal), sum_of(noise));
}

std::vector<double> ErrorSums::getChannelSqnrs() const {
  std::vector<double> sqnrs;
  for (auto [power, error] : zip(signal, noise))
    sqnrs.push_back(toDecibels(power, error));
  return sqnrs;
}

void RangeCounts::add(ArrayRef<float> values, ArrayRef<float> scales,
                      ArrayRef<float> zeroPoints, size_t inner) {
  // An integer stands for the values within half a step of it.
  double start = double(lowest) - 0.5;
  double binsPerStep = double(kBins) / double(highest - lowest + 1);
  for (size_t row = 0; row * inner < values.size(); ++row) {
    double inverse = 1.0 / scales[row % scales.size()];
    double zeroPoint = zeroPoints[row % zeroPoints.size()];
    for (float value : values.slice(row * inner, inner)) {
      double steps = value * inverse + zeroPoint;
      if (std::isnan(steps))
        continue;
      least = std::min(least, steps);
      greatest = std::max(greatest, steps);
      double bin = (steps - start) * binsPerStep + kBins;
      ++histogram[size_t(std::clamp(bin, 0.0, 3.0 * kBins - 1))];
    }
  }
}

double RangeCounts::getClipped() const {
  uint64_t all = sum_of(histogram);
  uint64_t inside = sum_of(ArrayRef(histogram).slice(kBins, kBins));
  return all ? double(all - inside) / double(all) : 0;
}

double RangeCounts::getRangeUsed() const {
  if (least > greatest)
    return 0;
  auto round = [&](double steps) {
    return std::clamp(std::nearbyint(steps), double(lowest), double(highest));
  };
  return (round(greatest) - round(least) + 1) / double(highest - lowest + 1);
}
