"""Every pair of dtype and kind of number, against the same text run by CPython."""

import math
import os
import random
import re
from functools import partial
from itertools import islice, permutations, product

import numpy as np
import pytest
import torch

import etymon

# Each pair gets this many operations, chosen by a seed. By hand, 999 gives them all.
COUNT = int(os.environ.get("ETYMON_SNIPPET_OPERATIONS", "1"))
INTS = ["int8", "uint8", "int16", "int32", "int64"]
FLOATS = ["float16", "float32", "float64", "complex64", "complex128"]
NUMPY = ["bool", *INTS, "uint16", "uint32", "uint64", *FLOATS]
TORCH = ["bool", *INTS, "bfloat16", *FLOATS]
PYTHON = {"bool": "bool", "int": "int64", "float": "float64", "complex": "complex128"}

OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"]
BINARY = [
    *(f"{{}} {op} {{}}" for op in (*OPERATORS, "==", "!=", "<", "<=", ">", ">=")),
    *(f"np.{name}({{}}, {{}})" for name in ("add", "subtract", "multiply", "divide", "power")),
    *(f"np.{name}({{}}, {{}})" for name in ("maximum", "minimum", "arctan2", "hypot")),
    "np.where(a_bool, {}, {})",
]
FUNCTIONS = (
    "negative absolute sqrt exp expm1 log log2 log10 log1p sin cos tan sinh cosh tanh floor ceil "
    "arcsin arccos arctan"
)
UNARY = [
    *("-{}", "+{}", "~{}", "abs({})", "{} ** 2", "{} ** 0.5"),
    *(f"np.{name}({{}})" for name in FUNCTIONS.split()),
]
REDUCTIONS = ["sum", "prod", "mean", "max", "min", "argmax", "argmin", "any", "all", "var", "std"]
# What the language refuses for complex numbers.
ORDERED = re.compile(r" [<>]=? |max|min|np\.(?!add|sub|mul|div|pow|where|neg|abs)")
# These get mild values only.
TOUCHY = re.compile(
    # Where the terms of a sum or of a complex product overflow depends on their order.
    r"@|(sum|mean|var|std)\(\)|complex.*( [*/]|mul|div|pow|prod)|( [*/]|mul|div|pow).*complex|"
    r"^(?=.*\bt_)(?=.*(complex|prod))|"
    # A float beyond the range of an int dtype has no specified value in it.
    r"^(a_uint|t_u?int)\d+\[.\] \+?= .*float|^a_int\d+\[:\] = b_float|"
    # torch does not take a uint64 that is no int64.
    r"^(?=.*\bt_)(?=.*s_uint64)"
)


def draw(choose, dtype, is_mild):
    if dtype == "bool":
        return choose([False, True])
    if "complex" in dtype:
        return complex(draw(choose, "float", is_mild), draw(choose, "float", is_mild))
    if "float" in dtype:
        wild = [0.0, -0.0, 0.1, -0.3, 1e-6, 300.0, 6e4, -1e30, 1e300, math.inf, math.nan]
        return choose([1.0, 2.0, 3.0, -1.5, 0.75, 5.25, *wild * (not is_mild)])
    least, most = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    wild = [0, 0, -1, -7, 8, 64, 100, 200, 300, 70000, 2**53 + 1, least, most, most - 1]
    return choose([n for n in (1, 2, 3, 5, *wild * (not is_mild)) if least <= n <= most])


def make_input(name, seed, is_mild):
    """`a_` is an array, `t_` a tensor, `s_` a NumPy scalar and `p_` a Python number."""
    choose, dtype = random.Random(f"{name}{seed}").choice, name[2:]
    if name[0] == "p":
        return draw(choose, PYTHON[dtype], is_mild)
    items = [draw(choose, dtype, is_mild) for _ in range(6)]
    array = np.array(items, "float64" if dtype == "bfloat16" else dtype)
    if name[0] in "tu":
        return torch.from_numpy(array).to(getattr(torch, dtype))
    return array[0] if name[0] == "s" else array


def run(function, names, seed, is_mild):
    """The result and the inputs afterwards, or the error."""
    values = {name: make_input(name, seed, is_mild) for name in names}
    try:
        return function(**values), *values.values()
    except (ArithmeticError, TypeError, ValueError, RuntimeError, IndexError) as error:
        return error


def is_same(ulps, ours, theirs):
    """A number comes back as Python's, so only arrays have a dtype to compare."""
    name = str(getattr(theirs, "dtype", "float64")).removeprefix("torch.")
    if name == "complex32":
        # The language computes this in complex64.
        ours = torch.as_tensor(ours).to(theirs.dtype)
    if np.ndim(theirs) and str(ours.dtype).removeprefix("torch.") != name:
        return False
    ours, theirs = (x.tolist() if hasattr(x, "tolist") else x for x in (ours, theirs))
    if np.shape(ours) != np.shape(theirs):
        return False
    limits = torch.finfo(getattr(torch, name)) if re.search("float|complex", name) else None
    for x, y in zip(*(np.array(z, object).flat for z in (ours, theirs)), strict=True):
        is_near = limits and abs(x - y) <= ulps * limits.eps * max(abs(y), limits.tiny) < math.inf
        if type(x) is not type(y) or not (x == y or (x != x and y != y) or is_near):
            return False
    return True


def has_tensor(text):
    return any(name[0] in "tu" for name in get_names(text))


def get_names(text):
    return sorted(set(re.findall(r"\b[abtusp]_[a-z]+\d*", text)))


def find_fault(case, snippet, reference, seed):
    trial = get_names(case), seed, seed < 2 or bool(TOUCHY.search(case))
    ours, theirs = run(snippet, *trial), run(reference, *trial)
    if isinstance(theirs, Exception):
        # torch refuses some exponents and floats for which there is a right answer.
        is_picky = "without overflow" in str(theirs) and re.search(r"\*\*|float|complex", case)
        agrees = is_picky or isinstance(ours, Exception if has_tensor(case) else type(theirs))
    else:
        ulps = 3 if re.search(r"\.|@|//|\*\*", case) else 0
        # A power magnifies the rounding of its exponent, which torch does for some lanes only.
        if re.search(r"complex|t_(int|float32).*\*\*=? [psu]_float", case):
            ulps = 32
        agrees = not isinstance(ours, Exception) and all(map(partial(is_same, ulps), ours, theirs))
    return "" if agrees else " ".join(f"{case}: {ours!r} != {theirs!r}".split())


def compare(cases):
    """Each case assigns to `r`. Many share a snippet, and `k` picks one."""
    accepted, faults = [], []
    for case in cases:
        names, namespace = get_names(case), {"np": np}
        exec(f"def reference({', '.join(names)}, **_): {case}; return r", namespace)
        outcome = run(namespace["reference"], names, 0, is_mild=True)
        if "complex" in case and ORDERED.search(case):
            continue
        if "np." in case and "t_bool" in case and not re.search("int|float|complex", case):
            # torch makes uint8 of the bools that a function of NumPy gives.
            continue
        if not isinstance(outcome, TypeError | RuntimeError):
            accepted.append((case, namespace["reference"]))
        elif not has_tensor(case):
            # torch also raises for what it merely lacks.
            refusal = run(partial(etymon.inline, case), names, 0, is_mild=True)
            faults += [] if isinstance(refusal, TypeError) else [f"{case}: not refused"]

    for start in range(0, len(accepted), 25):
        batch = accepted[start : start + 25]
        code = "\n".join(f"if k == {k}: {case}; return r" for k, (case, _) in enumerate(batch))
        spare = {name: make_input(name, 0, True) for name in get_names(code)}

        def snippet(code=code, spare=spare, **values):
            return etymon.inline(code, **spare | values)

        for k, (case, reference) in enumerate(batch):
            trials = (find_fault(case, partial(snippet, k=k), reference, n) for n in range(12))
            faults += islice(filter(None, trials), 1)
    if faults or not accepted:
        pytest.fail("\n".join(faults), pytrace=False)


def get_groups(name):
    """The cases for an array or a tensor: some alone, and some with each partner."""
    is_array, element = name[0] == "a", f"{name}[1]"
    dtypes = NUMPY if is_array else TORCH
    # Multiplying by an array of bools shows the dtype of a number.
    showing = ["r = {}", f"r = {name[0]}_bool * ({{}})"]

    yield [f"r = {form.format(name)}" for form in UNARY]
    yield [show.format(form.format(element)) for form in UNARY for show in showing]
    reductions = [f"{name}.{method}()" for method in REDUCTIONS[: None if is_array else -2]]
    yield [show.format(reduction) for reduction in reductions for show in showing]

    # torch drops the imaginary part of a complex64.
    scalars = [f"s_{dtype}" for dtype in NUMPY if is_array or dtype != "complex64"]
    for other in (*scalars, *(f"p_{kind}" for kind in PYTHON)):
        cases = [f"r = {f.format(*pair)}" for f in BINARY for pair in permutations((name, other))]
        for form, pair in product(BINARY[:-1], permutations((element, other))):
            cases += [
                show.format(form.format(*pair)) for show in showing[: 1 + (element == pair[0])]
            ]
        yield cases + get_writes(name, other)
    for other in (f"{'b' if is_array else 'u'}_{dtype}" for dtype in dtypes):
        cases = [f"r = {form.format(name, x)}" for form in BINARY for x in (other, f"{other}[1]")]
        cases += [f"r = {form.format(f'{other}[1]', name)}" for form in BINARY]
        cases += [
            show.format(f.format(element, f"{other}[1]")) for f in BINARY[:-1] for show in showing
        ]
        cases += [show.format(f"{name} @ {other}") for show in showing]
        cases += [f"r = {name}[:, None] @ {other}[None]"]
        yield cases + get_writes(name, other) + get_writes(name, f"{other}[1]")


def get_writes(name, value):
    if "complex" in value and "complex" not in name:
        # Both would drop the imaginary part, which the language refuses.
        return []
    cases = [f"{name} {op}= {value}; r = 0" for op in OPERATORS]
    if value[0] not in "bu" or "[" in value:
        cases += [f"r = {name}[1] * True; r {op}= {value}" for op in OPERATORS[:4]]
        cases += [f"{name}[1] += {value}; r = 0", f"{name}[1] = {value}; r = 0"]
    return [*cases, f"{name}[:] = {value}; r = 0"]


@pytest.mark.parametrize("name", [*(f"a_{x}" for x in NUMPY), *(f"t_{x}" for x in TORCH)])
@pytest.mark.filterwarnings("ignore")
@np.errstate(all="ignore")
def test_dtype(name):
    sample = random.Random(name).sample
    compare([case for group in get_groups(name) for case in sample(group, min(COUNT, len(group)))])


def test_an_element_keeps_its_dtype():
    code = "n = 0\nfor i in range(len(mask)):\n    if ~mask[i]:\n        n += 1\nreturn n"
    assert etymon.inline(code, mask=np.array([True, False, True])) == 1
    assert etymon.inline(code, mask=torch.tensor([True, False, True])) == 1
    assert etymon.inline("return x + n", x=np.array([200], "uint8"), n=np.int64(100)) == 300
    assert etymon.inline("return np.sqrt(x)", x=np.array([2], "int16")).dtype == np.float32


@pytest.mark.parametrize("x", [np.full(1000, 0.1, "f"), [np.float16(0.1)] * 1000, torch.rand(1000)])
def test_a_sum_in_a_loop_rounds_to_the_dtype(x):
    code = "total = 0.0\nfor item in x:\n    total += item\nreturn total, sum(x), math.fsum(x)"
    assert etymon.inline(code) == (sum(x), sum(x), math.fsum(x))


def test_wrapping_and_division_by_zero_warn_as_errstate_says(place, recwarn):
    run = partial(etymon.inline, x=np.array([200, 100, 0], "uint8"))
    with pytest.warns(RuntimeWarning, match="does not fit uint8") as caught:
        assert run("return x[0] + x[1]") == 44
    assert f"{caught[0].filename}:{caught[0].lineno}" == place(
        test_wrapping_and_division_by_zero_warn_as_errstate_says, "== 44"
    )
    with pytest.warns(RuntimeWarning, match="by zero"):
        assert run("return x[0] / x[2]") == math.inf
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        run("return sum(x)")
    with np.errstate(over="ignore"):
        assert run("return sum(x)") == 44
    assert run("return int(x[0]) + int(x[1]), x.sum(), x[0] - x[1]") == (300, 300, 100)
    assert not recwarn


def test_the_default_dtype_of_torch_counts():
    t = torch.arange(3)
    try:
        for dtype in (torch.float64, torch.float32):
            torch.set_default_dtype(dtype)
            torch.testing.assert_close(etymon.inline("return t / 3"), t / 3, rtol=0, atol=0)
    finally:
        torch.set_default_dtype(torch.float32)
