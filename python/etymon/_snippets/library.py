"""Parts of the language that are written in it. Their errors name the user's call.

Nothing imports this file: its text is compiled, a function at a time.
"""

import math
from typing import Any

import numpy as np


def cut(start: Any, stop: Any, step: Any, size: int) -> tuple[int, int, int]:
    """The first position, the count and the step of a slice."""
    pace = 1 if step is None else max(int(step), -9223372036854775807)
    if pace == 0:
        raise ValueError("the step of a slice is 0")
    least, most = (0, size) if pace > 0 else (-1, size - 1)
    first, end = (least, most) if pace > 0 else (most, least)
    if start is not None:
        first = max(int(start) + size, least) if start < 0 else min(int(start), most)
    if stop is not None:
        end = max(int(stop) + size, least) if stop < 0 else min(int(stop), most)
    count = len(range(first, end, pace))
    return first if count else 0, count, pace if count > 1 else 1


def raise_int(base: int, exponent: int) -> int:
    result = base if exponent & 1 else 1
    while exponent > 1:
        exponent >>= 1
        base *= base
        if exponent & 1:
            result *= base
    return result


def raise_ints(base: int, exponent: int) -> float:
    return raise_int(base, exponent) if exponent >= 0 else float(base) ** exponent


def raise_element(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("an array of ints cannot be raised to a negative power")
    return raise_int(base, exponent)


def raise_unsigned(base: int, exponent: int) -> int:
    # Modulo 2**64, powers repeat every 2**62.
    return raise_int(base, exponent if exponent >= 0 else exponent % (1 << 62) + (1 << 62))


def raise_truncating(base: int, exponent: int) -> int:
    if exponent < 0:
        return raise_int(base, exponent & 1) if base == 1 or base == -1 else 0
    return raise_int(base, exponent)


def raise_real(base: float, exponent: float) -> float:
    if base == 0 and -math.inf < exponent < 0:
        raise ZeroDivisionError("0 cannot be raised to a negative power")
    return math.pow(base, exponent)


def raise_floats(base: float, exponent: float) -> complex:
    if -math.inf < base < 0 and math.isfinite(exponent) and exponent % 1 != 0:
        return raise_complex(complex(base), complex(exponent), True)
    return raise_real(base, exponent)


def raise_strictly(base: float, exponent: float) -> float:
    if base == 0 and -math.inf < exponent < 0:
        raise ValueError("math domain error")
    return math.pow(base, exponent)


def divide_complex(top: complex, bottom: complex) -> complex:
    """Smith's method, which keeps the terms from overflowing."""
    if bottom == 0:
        return complex(top.real / 0.0, top.imag / 0.0)
    if abs(bottom.real) >= abs(bottom.imag):
        ratio = bottom.imag / bottom.real
        scale = bottom.real + bottom.imag * ratio
        real, imag = top.real + top.imag * ratio, top.imag - top.real * ratio
    elif abs(bottom.imag) >= abs(bottom.real):
        ratio = bottom.real / bottom.imag
        scale = bottom.real * ratio + bottom.imag
        real, imag = top.real * ratio + top.imag, top.imag * ratio - top.real
    else:
        return complex(math.nan, math.nan)
    return complex(real / scale, imag / scale)


def raise_complex(base: complex, exponent: complex, is_python: bool) -> complex:
    if not is_python and base == 0 and exponent != 0:
        return 0j if exponent.real > 0 else complex(math.nan, math.nan)
    result = 1 + 0j
    if exponent.imag == 0 and abs(exponent.real) <= 100 and exponent.real % 1 == 0:
        count = abs(int(exponent.real))
        while count:
            if count & 1:
                result *= base
            count >>= 1
            base *= base
        if exponent.real <= 0:
            result = 1 / result
    elif base == 0:
        if exponent.imag != 0 or exponent.real < 0:
            raise ZeroDivisionError("0 cannot be raised to a negative or complex power")
        result = 0j
    else:
        size, angle = math.hypot(base.real, base.imag), math.atan2(base.imag, base.real)
        length, phase = math.pow(size, exponent.real), angle * exponent.real
        if exponent.imag != 0:
            length /= math.exp(angle * exponent.imag)
            phase += exponent.imag * math.log(size)
        result = complex(length * math.cos(phase), length * math.sin(phase))
    if is_python and (math.isinf(result.real) or math.isinf(result.imag)):
        raise OverflowError("the complex power is too large")
    return result


def contains(items: Any, wanted: Any) -> bool:
    for item in items:  # noqa: SIM110 - the language has no generators.
        if item == wanted:
            return True
    return False


def are_equal(left: Any, right: Any) -> bool:
    for first, second in zip(left, right):  # noqa: B905
        if first != second:
            return False
    return len(left) == len(right)


def is_any(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def are_all(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def add_all(items: Any, total: Any) -> Any:
    for item in items:
        total = total + item
    return total


def multiply_all(items: Any, total: Any) -> Any:
    for item in items:
        total = total * item
    return total


def find_extreme(items: Any, wants_most: bool) -> Any:
    # The first item gives `best` its type, so that it needs no other to start from.
    for best in items:
        for item in items:
            if item > best if wants_most else item < best:
                best = item
        return best
    raise ValueError("the sequence is empty")


def gcd(x: int, y: int) -> int:
    while y:
        x, y = y, x % y
    return abs(x)


def lcm(x: int, y: int) -> int:
    return abs(x // gcd(x, y) * y) if x and y else 0


def isqrt(n: int) -> int:
    if n < 0:
        raise ValueError("isqrt() of a negative number")
    root = int(math.sqrt(n))
    return root - 1 if root and root > n // root else root


def perm(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError("expected numbers that are not negative")
    if k > n:
        return 0
    result = 1
    for index in range(k):
        result *= n - index
    return result


def factorial(n: int) -> int:
    return perm(n, n)


def comb(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError("expected numbers that are not negative")
    result = int(k <= n)
    for index in range(min(k, n - k)):
        # Dividing first keeps every term below the result.
        common = gcd(result, index + 1)
        result = result // common * ((n - index) // ((index + 1) // common))
    return result


def gamma(x: float) -> float:
    if x == 0:
        raise ValueError("math domain error")
    return math.gamma(x)


def lgamma(x: float) -> float:
    if x <= 0 and x % 1 == 0:
        raise ValueError("math domain error")
    return math.lgamma(x)


def isclose(x: float, y: float, relative: float, absolute: float) -> bool:
    if relative < 0 or absolute < 0:
        raise ValueError("a tolerance is negative")
    if math.isinf(x) or math.isinf(y):
        return x == y
    return abs(x - y) <= max(relative * max(abs(x), abs(y)), absolute)


def modf(x: float) -> tuple[float, float]:
    fraction = math.copysign(0.0, x) if math.isinf(x) else math.fmod(x, 1.0)
    return fraction, math.copysign(x - fraction, x)


def frexp(x: float) -> tuple[float, int]:
    if x == 0 or not math.isfinite(x):
        return x, 0
    # Just below a power of two the logarithm is rounded up.
    power = math.floor(math.log2(abs(x))) + 1
    if abs(math.ldexp(x, -power)) < 0.5:
        power -= 1
    return math.ldexp(x, -power), power


def ulp(x: float) -> float:
    if not math.isfinite(x):
        return abs(x)
    return math.ldexp(1.0, max(frexp(x)[1] - 53, -1074) if x else -1074)


def dist(p: Any, q: Any) -> float:
    if len(p) != len(q):
        raise ValueError("the points have different lengths")
    total = 0.0
    for x, y in zip(p, q):  # noqa: B905
        total = math.hypot(total, float(x) - float(y))
    return total


def fsum(items: Any) -> float:
    """Keeps the exact sum as terms that do not overlap, smallest first (Shewchuk)."""
    terms, count, special = np.empty(2100), 0, 0.0
    for item in items:
        x, kept = float(item), 0
        if not math.isfinite(x):
            if math.isinf(x) and special == -x:
                raise ValueError("-inf + inf in fsum")
            special += x
            continue
        for index in range(count):
            term = float(terms[index])
            big, small = (x, term) if abs(x) >= abs(term) else (term, x)
            x = big + small
            terms[kept] = small - (x - big)
            kept += bool(terms[kept])
        if math.isinf(x):
            raise OverflowError("intermediate overflow in fsum")
        terms[kept], count = x, kept + (x != 0)
    total = lost = 0.0
    while count and lost == 0:
        count -= 1
        term = float(terms[count])
        total, lost = total + term, term - (total + term - total)
    # What is left decides a tie.
    if count and (lost < 0) == (terms[count - 1] < 0) and total + 2 * lost - total == 2 * lost:
        total += 2 * lost
    return special or total
