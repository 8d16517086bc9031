//===- Algorithms.cpp - Functions that snippets call on numbers and shapes ===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "etymon/Runtime/Snippets.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>

using namespace etymon::runtime;

static uint64_t magnitude(int64_t x) {
  return x < 0 ? -uint64_t(x) : uint64_t(x);
}

/// Divides with two bits more than a double holds, of which the last says
/// whether anything remained, so that the conversion rounds only once.
static double divide(int64_t dividend, int64_t divisor) {
  uint64_t top = magnitude(dividend), bottom = magnitude(divisor);
  int shift = 64 + __builtin_clzll(top | 1);
  __uint128_t scaled = __uint128_t(top) << shift;
  double quotient =
      std::ldexp(double(scaled / bottom | (scaled % bottom != 0)), -shift);
  return (dividend < 0) == (divisor < 0) ? quotient : -quotient;
}

// These give a negative number for a result that does not fit.

static int64_t gcd(int64_t x, int64_t y) {
  return int64_t(std::gcd(magnitude(x), magnitude(y)));
}

static int64_t lcm(int64_t x, int64_t y) {
  int64_t result = 0;
  return x && y &&
                 __builtin_mul_overflow(magnitude(x) / uint64_t(gcd(x, y)),
                                        magnitude(y), &result)
             ? -1
             : result;
}

static int64_t isqrt(int64_t n, int64_t) {
  auto root = int64_t(std::sqrt(double(n)));
  return root && root > n / root ? root - 1 : root;
}

static int64_t perm(int64_t n, int64_t k) {
  int64_t result = k <= n;
  for (int64_t index = 0; result && index < k; ++index)
    if (__builtin_mul_overflow(result, n - index, &result))
      return -1;
  return result;
}

static int64_t comb(int64_t n, int64_t k) {
  __int128_t result = k <= n;
  for (int64_t index = 0; index < std::min(k, n - k); ++index) {
    result = result * (n - index) / (index + 1);
    if (result > INT64_MAX)
      return -1;
  }
  return int64_t(result);
}

static double ulp(double x) {
  if (!std::isfinite(x))
    return std::fabs(x);
  return std::ldexp(1.0, x != 0 ? std::max(std::ilogb(x) - 52, -1074) : -1074);
}

/// Keeps the exact sum as terms that do not overlap, smallest first (Shewchuk).
/// Gives 1 for infinities of both signs, and 2 for an overflow.
static int64_t fsum(const List *list, double *result) {
  std::vector<double> terms;
  double special = 0, total = 0, lost = 0;
  for (int64_t index = 0; index < list->size; ++index) {
    double x = reinterpret_cast<const double *>(list->items)[index];
    if (!std::isfinite(x)) {
      if (special == -x)
        return 1;
      special += x;
      continue;
    }
    size_t kept = 0;
    for (double term : terms) {
      if (std::fabs(x) < std::fabs(term))
        std::swap(x, term);
      double sum = x + term, rest = term - (sum - x);
      if (rest != 0)
        terms[kept++] = rest;
      x = sum;
    }
    if (!std::isfinite(x))
      return 2;
    terms.resize(kept);
    if (x != 0)
      terms.push_back(x);
  }
  for (; !terms.empty() && lost == 0; terms.pop_back()) {
    double sum = total + terms.back();
    lost = terms.back() - (sum - total);
    total = sum;
  }
  // What is left decides a tie.
  if (!terms.empty() && (lost < 0) == (terms.back() < 0) &&
      total + 2 * lost - total == 2 * lost)
    total += 2 * lost;
  *result = special != 0 ? special : total;
  return 0;
}

namespace {
/// `std::complex` mends infinities and scales quotients, which Python before
/// 3.14 does not.
struct Complex {
  Complex operator*(Complex other) const {
    return {real * other.real - imag * other.imag,
            real * other.imag + imag * other.real};
  }
  Complex invert() const {
    if (std::fabs(real) >= std::fabs(imag)) {
      double ratio = imag / real, scale = real + imag * ratio;
      return {(1 + 0 * ratio) / scale, (0 - ratio) / scale};
    }
    double ratio = real / imag, scale = real * ratio + imag;
    return {(ratio + 0) / scale, (0 * ratio - 1) / scale};
  }
  bool isZero() const { return real == 0 && imag == 0; }

  double real, imag;
};
} // namespace

/// Multiplies or divides `both[0]` by `both[1]` in place, as C does.
static int64_t mendComplex(std::complex<double> *both, int64_t mode) {
  auto operation = ComplexOperation(mode);
  double top = both[0].real();
  both[0] = operation == ComplexOperation::Product ? both[0] * both[1]
                                                   : both[0] / both[1];
  // With no imaginary part above the line, each zero has the sign of one term.
  if (operation == ComplexOperation::QuotientOfReal && both[0] == 0.0) {
    double zero = 0 * top;
    both[0] = {zero * std::copysign(1, both[1].real()),
               -zero * std::copysign(1, both[1].imag())};
  }
  return 1;
}

/// Raises `both[0]` to `both[1]` in place. Gives 0 for a division by zero.
static int64_t raiseComplex(Complex *both, int64_t mode) {
  auto rules = ComplexRules(mode);
  Complex base = both[0], exponent = both[1], &result = both[0];
  if (rules == ComplexRules::NumPy && base.isZero() && !exponent.isZero()) {
    result = exponent.real > 0 ? Complex{0, 0} : Complex{NAN, NAN};
    return 1;
  }
  if (exponent.imag == 0 && std::fabs(exponent.real) <= 100 &&
      exponent.real == std::trunc(exponent.real)) {
    auto multiply = [&](Complex x, Complex y) {
      if (rules != ComplexRules::PythonAsC)
        return x * y;
      auto product =
          std::complex(x.real, x.imag) * std::complex(y.real, y.imag);
      return Complex{product.real(), product.imag()};
    };
    result = {1, 0};
    for (int count = std::abs(int(exponent.real)); count; count >>= 1) {
      if (count & 1)
        result = multiply(result, base);
      base = multiply(base, base);
    }
    bool hasInverse = !result.isZero();
    if (exponent.real <= 0) {
      Complex inverse = result.invert();
      if (rules == ComplexRules::PythonAsC && std::isnan(inverse.real) &&
          std::isnan(inverse.imag)) {
        auto mended =
            std::complex(1.0) / std::complex(result.real, result.imag);
        inverse = {mended.real(), mended.imag()};
      }
      result = inverse;
    }
    return exponent.real > 0 || hasInverse;
  }
  if (base.isZero()) {
    result = {0, 0};
    return exponent.imag == 0 && !(exponent.real < 0);
  }
  double size = std::hypot(base.real, base.imag);
  double angle = std::atan2(base.imag, base.real);
  double length = std::pow(size, exponent.real), phase = angle * exponent.real;
  if (exponent.imag != 0) {
    double turn = angle * exponent.imag;
    length = rules == ComplexRules::PythonAsC ? length * std::exp(-turn)
                                              : length / std::exp(turn);
    phase += exponent.imag * std::log(size);
  }
  result = {length * std::cos(phase), length * std::sin(phase)};
  // Python takes the domain error of the cosine for a division by zero.
  return !std::isinf(phase);
}

/// NaNs go last. Of equal numbers only zeros can be told apart, and they keep
/// their order.
template <typename Number>
static void sort(List *list, int64_t isReversed) {
  auto *first = reinterpret_cast<Number *>(list->items),
       *last = first + list->size;
  auto isZero = [](Number x) { return x == 0; };
  std::vector<Number> zeros;
  std::copy_if(first, last, std::back_inserter(zeros), isZero);
  last = std::partition(first, last, [](Number x) { return !std::isnan(x); });
  std::sort(first, last);
  if (isReversed)
    std::reverse(first, last);
  std::copy(zeros.begin(), zeros.end(), std::find_if(first, last, isZero));
}

/// `from` has the sizes and then the strides of an array. `to` has new sizes,
/// of which one may be -1, and gets the strides that view the same memory.
/// Gives 1 if there are such strides, 0 if not, and -1 if the sizes do not fit.
static int64_t reshape(const int64_t *from, int64_t fromRank, int64_t *to,
                       int64_t toRank) {
  int64_t count =
      std::accumulate(from, from + fromRank, int64_t(1), std::multiplies<>());
  int64_t known = 1, *open = nullptr;
  for (int64_t *size = to; size != to + toRank; ++size) {
    if (*size == -1 && !open)
      open = size;
    else if (*size < 0 || __builtin_mul_overflow(known, *size, &known))
      return -1;
  }
  if (open ? !known || count % known : known != count)
    return -1;
  if (open)
    *open = count / known;

  // Goes outwards. `left` elements of the old axes, a `stride` apart, have not
  // been given to a new axis yet.
  int64_t axis = fromRank, left = 1, stride = 0;
  for (int64_t target = toRank - 1; target >= 0; --target) {
    while (count && left % to[target]) {
      --axis;
      if (from[axis] == 1)
        continue;
      if (left == 1)
        stride = from[fromRank + axis];
      else if (from[fromRank + axis] != stride * left)
        return 0;
      left *= from[axis];
    }
    to[toRank + target] = stride;
    stride *= to[target];
    left /= count ? to[target] : 1;
  }
  return 1;
}

Symbols etymon::runtime::getAlgorithmSymbols() {
  auto address = [](auto *function) {
    return reinterpret_cast<void *>(function);
  };
  return {{kDivide, address(&divide)},
          {"etymon_gcd", address(&gcd)},
          {"etymon_lcm", address(&lcm)},
          {"etymon_isqrt", address(&isqrt)},
          {"etymon_perm", address(&perm)},
          {"etymon_comb", address(&comb)},
          {"etymon_ulp", address(&ulp)},
          {"etymon_fsum", address(&fsum)},
          {"etymon_mend_complex", address(&mendComplex)},
          {"etymon_raise_complex", address(&raiseComplex)},
          {"etymon_sort_ints", address(&sort<int64_t>)},
          {"etymon_sort_floats", address(&sort<double>)},
          {"etymon_reshape", address(&reshape)}};
}
