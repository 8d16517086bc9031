"""The scalar part of the language, against CPython."""

import itertools
import math

import pytest

import etymon
from against_cpython import check
from test_snippet_random import FLOATS, INTS

COMPLEXES = [0j, 1 + 2j, -0.5 + 0j, 3j, 1e200 - 1e200j]
REALS = [*INTS, *FLOATS, -math.inf, True]
SCALE = 10


@pytest.mark.parametrize("op", ["+", "-", "*", "/", "//", "%", "<", "==", ">="])
def test_real_operators(op):
    for a, b in itertools.product(REALS, repeat=2):
        check(f"return a {op} b", a=a, b=b)


@pytest.mark.parametrize("op", ["<<", ">>", "&", "|", "^"])
def test_bit_operators(op):
    for a, b in itertools.product([*INTS, True], repeat=2):
        check(f"return a {op} b", a=a, b=b)


def test_powers():
    bases = [0, 1, -1, 2, -2, 10, 0.0, -0.0, 2.5, -8.0, 1e300, math.inf, math.nan]
    for a, b in itertools.product(bases, [0, 1, 2, 3, 63, 64, -1, -2, 0.5, -1.0, -math.inf]):
        check("return a ** b", 1e-15, a=a, b=b)
    for a in bases:
        check("return a ** 2, a ** 5, a ** -1, a ** 0", a=a)


@pytest.mark.parametrize("op", ["+", "-", "*", "/", "==", "!=", "**"])
def test_complex_operators(op):
    for a, b in itertools.product(COMPLEXES[: 4 if op == "**" else 5], [*COMPLEXES[:4], 2, -1.5]):
        check(f"return a {op} b", a=a, b=b)


@pytest.mark.parametrize(
    "name",
    [
        "acos",
        "acosh",
        "asin",
        "atanh",
        "cbrt",
        "ceil",
        "cosh",
        "degrees",
        "erf",
        "exp",
        "expm1",
        "fabs",
        "floor",
        "frexp",
        "gamma",
        "isfinite",
        "isinf",
        "isnan",
        "lgamma",
        "log",
        "log10",
        "log1p",
        "log2",
        "modf",
        "radians",
        "sin",
        "sqrt",
        "tan",
        "trunc",
        "ulp",
    ],
)
def test_math_of_one_float(name):
    for x in [*FLOATS, -1.0, -math.inf, 710.0, 5e-324, 8 - 2**-50]:
        # CPython has gamma functions of its own.
        check(f"return math.{name}(x)", 1e-13 if "gamma" in name else 0, x=x)


@pytest.mark.parametrize(
    "name", ["atan2", "copysign", "fmod", "isclose", "log", "pow", "remainder"]
)
def test_math_of_two_floats(name):
    for x, y in itertools.product(FLOATS, repeat=2):
        check(f"return math.{name}(x, y)", x=x, y=y)


@pytest.mark.parametrize(
    "call",
    [
        *("math.gcd(a, b)", "math.lcm(a, b)", "math.comb(a % 70, b % 40)", "math.isqrt(a)"),
        *("math.perm(a % 30, b % 30)", "math.factorial(a % 25 - 1)", "math.ldexp(1.5, a)"),
        *("divmod(a, b)", "(abs(a), -b)", "(min(a, b, 0.5), max(a, 1.0))", "len(range(a % 9, 3))"),
    ],
)
def test_functions_of_ints(call):
    for a, b in itertools.product([*INTS, 3037000500**2 - 2**33], repeat=2):
        check(f"return {call}", a=a, b=b)


def test_sums_of_sequences():
    code = "return math.fsum(s), sum(s), min(s), max(s), math.prod(s), any(s), all(s), 1 in s"
    for s in ([0.1] * 10, [1e100, 1.0, -1e100], [1e16, 1.0, 1e-16], (3, 1, 2), b"\0\7", [], [True]):
        check(code, s=s)
    check("return math.hypot(3, 4, 12), math.dist(s, (4, 6))", 1e-15, s=[1, 2])


PROGRAMS = [
    "s = 0\nfor i in range(n):\n    s += i / 2\nreturn s",
    "for i in range(n):\n    pass\nreturn i",
    "x = n\nx = x / 4\nx = x > 1\nreturn x",
    "if n > 2:\n    return 1, (2.5, None)\nreturn",
    """
    last = None
    for i in range(n):
        if last is not None:
            n += last
        last = i
    return n, last
    """,
    "a, b = 0, 1\nwhile b < n:\n    a, b = b, a + b\nelse:\n    a = -a\nreturn a",
    "def fib(k):\n    return k if k < 2 else fib(k - 1) + fib(k - 2)\nreturn fib(n)",
    """
    def even(k):
        return k == 0 or odd(k - 1)
    def odd(k):
        return k != 0 and even(k - 1)
    return even(n)
    """,
    """
    k = 2
    def scale(x, by=k, *, plus=0):
        return x * by * k + plus
    k = 5
    return scale(n), scale(1.5, plus=1)
    """,
    """
    def outer(a):
        def inner(b):
            return a + b + n
        return inner(1)
    return outer(2)
    """,
    """
    def twice(f, x):
        return f(f(x))
    def grow(x):
        return x * n
    return twice(grow, 3), twice(math.sqrt, 16)
    """,
    """
    t = 0
    for i, (c, k) in enumerate(zip(b, reversed(range(n))), 1):
        t += i * c - k
    return t
    """,
    "t = (1, 2.5, True)\nreturn t[n - 4], t[::-1], len(t), t == (1, 2.5, 1), n in (1, 3)",
    "x, y, z = b\nreturn x, b[-n], b[1:], b[::-1][:n]",
    "assert n < 5, 'small'\nif n == 3:\n    raise KeyError('three')\nreturn n",
    "from math import sqrt as root\nimport numpy\nx: float = root(n)\nreturn x * numpy.pi",
    """
    t = 0
    for i in range(9223372036854775805, 9223372036854775807 - n % 2):
        t += 1
    return t
    """,
    """
    t = 0
    for i in range(-9223372036854775807, 9223372036854775807, 4611686018427387904):
        t ^= i
    return t
    """,
    "t = 0\nfor i in range(n * 300000):\n    t += i\nelse:\n    t += 1\nreturn t",
    "z = complex(n, 1)\nreturn abs(z), z.conjugate(), -z, z.real, bool(z), n.imag",
]


@pytest.mark.parametrize("code", PROGRAMS, ids=range(len(PROGRAMS)))
def test_programs(code):
    for n in (0, 1, 3, 8):
        check(code, n=n, b=b"abc")


def test_names_come_from_keywords_then_locals_then_globals():
    assert etymon.inline("return SCALE") == 10
    for SCALE in (3, 2.5):
        assert etymon.inline("return SCALE") == SCALE
        assert etymon.inline("return SCALE", SCALE=7) == 7
    assert etymon.inline("return SCALE, a", locals={"a": 1}, globals={"a": 2, "SCALE": 4}) == (4, 1)


def test_a_name_may_hide_a_builtin_or_be_a_setting():
    assert etymon.inline("return max(1, 2)") == 2
    assert etymon.inline("return max(1, 2)", max=min) == 1
    force = 9.8
    assert etymon.inline("return force", force=False) == force


def test_variables_are_returned_where_nothing_else_is():
    i = "of another type"
    result = etymon.inline("n //= 2\nfor i in range(n):\n    pass\nif n > 9:\n    big = 1", n=6)
    assert result == {"n": 3, "i": 2} and i
    assert etymon.inline("") == {}


def test_indentation_comments_and_tabs():
    assert etymon.inline("\n\tx = 1  # one\n# at the margin\n\tif x:\n\t\treturn x + 1\n  ") == 2


def test_without_checks_nothing_raises_or_traps():
    code = "return a + 1, a // z, a % z, (-a - 1) // -1, 1 / z, math.sqrt(-1.0), s[-1]"
    result = etymon.inline(code, options={"checks": False}, a=2**63 - 1, z=0, s=[4, 5])
    assert repr(result) == repr((-(2**63), 0, 0, -(2**63), math.inf, math.nan, 5))


def test_fast_math_may_reassociate():
    code = "return (x + 1e17) - 1e17"
    assert etymon.inline(code, x=1.0) == 0.0
    assert etymon.inline(code, x=1.0, options={"fast_math": True}) == 1.0


def test_mlir_has_the_lines_of_this_file(place, run_tool, tmp_path):
    text = etymon.inline.mlir("return left // 2", left=5)
    file, line = place(test_mlir_has_the_lines_of_this_file, "left // 2").rsplit(":", 1)
    assert f'loc("{file}":{line}:39)' in next(x for x in text.split("\n") if "floordiv" in x)
    (tmp_path / "snippet.mlir").write_text(text)
    lowered = run_tool("etymon-opt", tmp_path / "snippet.mlir", "--etymon-snippet-pipeline")
    assert "llvm.func @etymon_main" in lowered


def test_fast_math_multiplies_out_small_powers():
    code, options = "return x ** 3, x ** 4", {"fast_math": True}
    assert etymon.inline(code, x=-1.5, options=options) == (-3.375, 5.0625)
    assert '"pow"' not in etymon.inline.mlir(code, x=-1.5, options=options)
