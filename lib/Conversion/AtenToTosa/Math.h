//===- Math.h - Functions of f32 that TOSA lacks ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_ATENTOTOSA_MATH_H
#define ETYMON_LIB_CONVERSION_ATENTOTOSA_MATH_H

#include "Term.h"

namespace etymon::aten {

// Each keeps its relative accuracy near zero, and treats infinities and NaN as
// the C library does.

Term expm1(const Term &x);
Term log1p(const Term &x);
Term atan2(const Term &y, const Term &x);
Term roundToEven(const Term &x);
/// Exact. Also for integers.
Term fmod(const Term &x, const Term &y);

/// Whether `x` is negative or -0.
Term hasSignBit(const Term &x);
/// Negates `magnitude` where `x` is less than zero.
Term withSignOf(const Term &x, const Term &magnitude);

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_ATENTOTOSA_MATH_H
