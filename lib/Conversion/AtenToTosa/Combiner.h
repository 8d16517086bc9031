//===- Combiner.h - Sums, products and extremes along an axis ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ETYMON_LIB_CONVERSION_ATENTOTOSA_COMBINER_H
#define ETYMON_LIB_CONVERSION_ATENTOTOSA_COMBINER_H

#include "Term.h"

namespace etymon::aten {

/// An associative operation on f32, i32 or i64.
enum class Combiner : uint8_t { Sum, Product, Max, Min };

Term combine(Combiner combiner, const Term &lhs, const Term &rhs);
/// An element that changes none of those of `x`, in a tensor of `rank`
/// dimensions.
Term getNeutral(Combiner combiner, const Term &x, size_t rank);
/// Reduces `axes`, which stay as dimensions of size one.
Term reduce(Combiner combiner, const Term &x, llvm::ArrayRef<int64_t> axes);
/// Combines each element with all before it along `axis`.
Term scan(Combiner combiner, const Term &x, int64_t axis);

} // namespace etymon::aten

#endif // ETYMON_LIB_CONVERSION_ATENTOTOSA_COMBINER_H
