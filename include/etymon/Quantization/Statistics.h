//===- Statistics.h - Running sums of quantization error ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A comparison may run over thousands of samples. These keep sums and counts,
// so their memory does not grow with the samples.

#ifndef ETYMON_QUANTIZATION_STATISTICS_H
#define ETYMON_QUANTIZATION_STATISTICS_H

#include "llvm/ADT/ArrayRef.h"

#include <limits>
#include <vector>

namespace etymon::quant {

/// The power of a tensor and of its error, for each channel.
class ErrorSums {
public:
  explicit ErrorSums(size_t channels) : signal(channels), noise(channels) {}

  /// Both tensors have the shape [any, channels, `inner`]. Elements that are
  /// equal have no error, be they infinite or NaN.
  void add(llvm::ArrayRef<float> reference, llvm::ArrayRef<float> actual,
           size_t inner);

  size_t getNumChannels() const { return signal.size(); }
  /// The ratio of the signal to the noise in dB. It is infinite without noise.
  double getSqnr() const;
  std::vector<double> getChannelSqnrs() const;

private:
  std::vector<double> signal, noise;
};

/// Where the values that a quantizer gets fall in its range of integers.
class RangeCounts {
public:
  /// The range has this many bins, and as many lie on each side of it.
  static constexpr size_t kBins = 64;

  RangeCounts(int64_t lowest, int64_t highest)
      : lowest(lowest), highest(highest) {}

  /// `values` has the shape [any, channels, `inner`], with a scale and a zero
  /// point for each channel.
  void add(llvm::ArrayRef<float> values, llvm::ArrayRef<float> scales,
           llvm::ArrayRef<float> zeroPoints, size_t inner);

  /// The share of the values that round to an integer beyond the range.
  double getClipped() const;
  /// The share of the range between the least and the greatest value.
  double getRangeUsed() const;
  /// The first and the last bin also have all that lies beyond them.
  llvm::ArrayRef<uint64_t> getHistogram() const { return histogram; }

private:
  int64_t lowest, highest;
  double least = std::numeric_limits<double>::infinity(), greatest = -least;
  std::vector<uint64_t> histogram = std::vector<uint64_t>(3 * kBins);
};

} // namespace etymon::quant

#endif // ETYMON_QUANTIZATION_STATISTICS_H
