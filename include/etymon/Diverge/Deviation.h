//===- Deviation.h - How far a tensor is from another ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_DIVERGE_DEVIATION_H
#define ETYMON_DIVERGE_DEVIATION_H

#include "llvm/ADT/ArrayRef.h"

namespace etymon {

/// What the elements of a tensor should be. An element is right if it is within
/// `absolute + relative * |value| + slack` of its `value` or its `alternative`.
/// A NaN or an infinity is right only where one of them is the same.
template <typename T>
struct Expectation {
  llvm::ArrayRef<T> values;
  /// These two may be empty.
  llvm::ArrayRef<T> alternatives;
  llvm::ArrayRef<double> slack;
  double relative = 0;
  double absolute = 0;
};

struct Deviation {
  /// The largest error as a multiple of its tolerance, and which element has
  /// it.
  double ratio = 0;
  size_t worst = 0;
  double maxAbsError = 0;
  /// How many elements are not right.
  size_t numWrong = 0;
};

/// `T` is `double` or `int64_t`. All arrays that are not empty have one size.
template <typename T>
Deviation measureDeviation(llvm::ArrayRef<T> actual,
                           const Expectation<T> &expected);

/// Returns the mean magnitude of `values`, without NaN and without the vast
/// numbers that masks hold in place of infinity.
double getTypicalMagnitude(llvm::ArrayRef<double> values);

} // namespace etymon

#endif // ETYMON_DIVERGE_DEVIATION_H
