"""Arrays and tensors in snippets, against NumPy and torch."""

import gc
import resource
import weakref

import numpy as np
import pytest
import torch

import etymon

DTYPES = "bool int8 uint8 int16 uint32 int64 uint64 float16 float32 float64 complex64 complex128"


def sample(dtype, *shape, seed=0):
    numbers = np.random.default_rng(seed).uniform(1, 9, (2, *shape))
    return (numbers[0] + 1j * numbers[1] if "complex" in dtype else numbers[0]).astype(dtype)


@np.errstate(invalid="ignore")
def check(code, rtol=0.0, **values):
    """Runs the same text in NumPy or torch, on copies, and compares results and side effects."""
    copies = {k: v.clone() if torch.is_tensor(v) else np.copy(v)[()] for k, v in values.items()}
    namespace = {"np": np} | copies | {k: v for k, v in values.items() if np.isscalar(v)}
    *statements, last = code.split("\n")
    exec("\n".join(statements), namespace)
    expected = eval(last, namespace)
    result = etymon.inline("\n".join([*statements, f"return {last}"]), **values)
    for ours, theirs in [(result, expected), *((values[k], copies[k]) for k in values)]:
        if np.ndim(theirs):
            assert (type(ours), ours.dtype, ours.shape) == (
                type(theirs),
                theirs.dtype,
                theirs.shape,
            )
        np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), rtol=rtol)


@pytest.mark.parametrize("dtype", DTYPES.split())
def test_elements_are_read_and_written_in_place(dtype):
    check("a[0], a[-1] = a[-1], a[1] * 2\na[2]", a=sample(dtype, 4))


def test_one_compile_serves_every_stride_and_size():
    code = (
        "for i in range(a.shape[0]):\n"
        "  for j in range(len(a[i])):\n"
        "    a[i, j] += i - 2 * j\n"
        "a[-1][-1]"
    )
    check(code, a=sample("float64", 2, 2))
    compiles = etymon.cache_info().compiles
    packed = np.zeros((3, 4), [("pad", "u1"), ("x", "f8")])["x"]
    for a in (sample("float64", 5, 7).T, sample("float64", 6, 9)[::-2, 1::3], packed):
        check(code, a=a)
    assert etymon.cache_info().compiles == compiles


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int32])
def test_tensors_are_updated_in_place(dtype):
    whole = torch.arange(12).reshape(3, 4).to(dtype)
    row = etymon.inline("t[1, -1] = t[0, 1] * 2\nreturn t[1]", t=whole.t()[1:])
    assert whole[2, 2] == 10 and row.dtype == dtype and row.data_ptr() == whole[0, 2].data_ptr()


def test_tensor_arithmetic_has_the_dtypes_of_torch():
    values = {"t": torch.arange(6).reshape(2, 3), "f": torch.rand(3)}
    for code in ("t * 0.5", "t / 2 + f", "(t + 1).sum(dim=0)", "f @ (t * f).T"):
        check(code, rtol=1e-6, **values)


def test_slices():
    a = sample("int64", 7)
    for start in (-9, -2, 0, 3, 9):
        for stop in (-9, -1, 4, 9):
            for step in (-3, -1, 1, 2):
                check("a[start:stop:step]", a=a, start=start, stop=stop, step=step)
    check("a[1:] = a[:-1]\na[::2] += 3\na[:1] = 0\na[None, :] * a[:, None]", a=a)


@pytest.mark.parametrize("op", ["+", "**", "^"])
def test_an_update_may_overlap(op):
    check(f"a[1:] {op}= a[:-1]\na {op}= a.T % 3\na @= a\na", a=sample("int64", 3, 3))


def test_results_share_and_keep_their_memory():
    a = sample("float64", 4)
    same, view = etymon.inline("return a, a[1:]", a=a)
    assert same is a and np.shares_memory(view, a)
    alive = weakref.ref(a)
    del a, same
    gc.collect()
    assert alive() is not None
    made, part = etymon.inline("z = np.zeros((2, 3), np.int16)\nreturn z, z[1]")
    part += 1
    assert made.dtype == np.int16 and made.tolist() == [[0, 0, 0], [1, 1, 1]]


@pytest.mark.parametrize(
    "code",
    [
        *("np.zeros(n)", "np.ones((n, 2), dtype=bool)", "np.full(n, 2)", "np.zeros(0, 'int8')"),
        *("np.zeros(a.shape, a.dtype)", "np.zeros_like(a)", "a.astype(np.int32)", "a.T.copy()"),
        *(
            "np.arange(n)",
            "np.arange(9, n, -2, dtype=np.float32)",
            "float(np.float32(0.1)) + int(np.int8(n))",
        ),
        "z = np.empty(n, dtype=int)\nz.fill(7)\nz",
        "u, v = np.zeros(n), np.ones(n)\nfor i in range(5):\n    u, v = v, u + v\nu",
        "def make(k):\n    return np.ones(k) * k\nz = make(n)\nfor x in z:\n    z = make(2) + x\nz",
    ],
)
def test_new_arrays(code):
    check(code, n=3, a=sample("float32", 2, 3))


@pytest.mark.parametrize("seed", range(3))
def test_reshape_gives_a_view_where_numpy_does(seed):
    random = np.random.default_rng(seed)
    for _ in range(300):
        whole = np.arange(4 * 6 * 4).reshape(4, 6, 4).transpose(random.permutation(3))
        ends, steps = random.choice([0, 1, 2, 9, 9, 9], 3), random.choice([1, 1, 1, 2], 3)
        a = whole[tuple(slice(None, end, step) for end, step in zip(ends, steps, strict=True))]
        p = random.choice([n for n in range(1, 97) if a.size % n == 0])
        q = random.choice([n for n in range(1, 97) if a.size // p % n == 0])
        ours = etymon.inline("return a.reshape(p, q, -1)", options={"objects": False})
        np.testing.assert_array_equal(ours, a.reshape(p, q, -1), strict=True)
        assert np.shares_memory(ours, a) == np.shares_memory(a.reshape(p, q, -1), a)


@pytest.mark.parametrize("rank", [3, 4, 7])
def test_many_axes(rank):
    a = sample("float64", *[2, 3] * 3, 2)[(0,) * (7 - rank)]
    for code in ("a.copy()", "(a * a[0]).T", "a.max(axis=1)", "a[a > 4]", "a[[1, 0]].ravel()"):
        check(code, a=a)


def test_a_shape_may_be_passed_in():
    assert etymon.inline("z = np.zeros(shape)\nz[1, 2] = 1\nreturn z", shape=(2, 3)).sum() == 1


def test_arrays_are_freed_while_a_loop_runs():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    code = (
        "def ones():\n"
        "    return np.ones(131072)\n"
        "for i in range(2000):\n"
        "    a = ones()[1:]\n"
        "return a[0]"
    )
    assert etymon.inline(code) == 1
    # Kept, they would take 2 GiB.
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 500_000


@pytest.mark.parametrize("dtype", ["int8", "int64", "float32", "float64"])
@pytest.mark.parametrize(
    "code",
    [
        *("-a * b + 2 - abs(b) / 3", "(a // b) % 3 + a ** 2", "np.where(a > b, a, 0.5)"),
        *("a @ b", "b @ a.T @ a", "a.sum(axis=0) + (a * b).mean(-1)[0] + a.max() - np.min(b)"),
    ],
)
def test_whole_arrays(code, dtype):
    check(code, rtol=1e-5, a=sample(dtype, 3, 4), b=sample(dtype, 4, seed=1))


@pytest.mark.parametrize(
    "code",
    [
        *("a + i", "np.sqrt(i) * np.exp(-a)", "(a > 3) & ~(i == 2)", "c * a / (c + 1j)", "abs(c)"),
        *("c @ c.T", "(a > 3).sum()", "(a > 3).any(1)", "a.prod(axis=(0, 1), keepdims=True)"),
        *("a[:, :1] * i", "np.maximum(a, i)", "a[None] @ a.T", "a[:0].sum()", "np.dot(i, i)"),
        "def spoil():\n    a[0] = 0\n    return 1\n(a + 1) * spoil()",
        *(
            "a.argmax()",
            "np.argmin(a * i, axis=1)",
            "np.log(a - 5).argmax()",
            "a.std(0) + float(i.var())",
        ),
        "a[..., 1] = a[0, ...].sum()\na[...]",
        "a *= a[0]\na[1] -= i\na",
    ],
)
def test_dtypes_and_broadcasting(code):
    values = {"a": sample("float32", 2, 3), "i": sample("int32", 3), "c": sample("complex64", 2, 3)}
    check(code, rtol=1e-5, **values)


@pytest.mark.parametrize(
    ("code", "op", "dtype"),
    [
        ("np.tanh(a * 0.1) - b[0]", "tosa.tanh", "float32"),
        ("a * b + 1", "tosa.mul", "int32"),
        ("a @ b.T", "tosa.matmul", "float32"),
        ("(a * b).sum()", "tosa.reduce_sum", "float32"),
        ("a.max(axis=0)", "tosa.reduce_max", "int64"),
        ("a @ b[0]", "tosa.reduce_sum", "float32"),
    ],
)
def test_large_arrays_go_through_tosa(code, op, dtype):
    assert op in etymon.inline.mlir(f"return {code}", a=sample(dtype, 2, 2), b=sample(dtype, 2, 2))
    check(code, rtol=1e-5, a=sample(dtype, 2, 2), b=sample(dtype, 2, 2, seed=1))
    before = etymon.cache_info().compiles
    for _ in range(2):
        check(code, rtol=1e-4, a=sample(dtype, 129, 131), b=sample(dtype, 129, 131, seed=1) + 1)
    assert etymon.cache_info().compiles == before + 1


@pytest.mark.parametrize("size", [16, 1 << 14])
def test_tosa_and_loops_agree_at_the_edges(size):
    for dtype in ("int32", "int64"):
        edges = np.resize(np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, -1], dtype), size)
        results = etymon.inline("return -a, abs(a), a * a - a", a=edges)
        np.testing.assert_array_equal(results, (-edges, abs(edges), edges * edges - edges))
    factors = np.full(size, 1e30, "float32")
    factors[0] = 0
    assert etymon.inline("return a.prod()", a=factors) == 0
    factors[5] = np.nan
    assert np.isnan(etymon.inline("return a.max(), a.min(), np.maximum(a, 1)[5]", a=factors)).all()


def test_changing_shapes_stop_compiling():
    a, before = sample("float32", 20_000), etymon.cache_info().compiles
    check("t = 0.0\nfor i in range(30):\n    t += a[i:].sum()\nt", rtol=1e-5, a=a)
    assert etymon.cache_info().compiles == before + 1 + 8


@pytest.mark.parametrize(
    ("code", "kind", "message"),
    [
        ("a[2, 0]", IndexError, "index 2 is out of range for size 2"),
        ("a[0][-4] = 1", IndexError, "index -4 is out of range for size 3"),
        ("a[0, 0, 0]", IndexError, "too many indices"),
        ("a[0.5]", TypeError, "an index must be an int"),
        ("a[0, 0] = 300", OverflowError, "300 is out of range for int8"),
        ("a + a.T", ValueError, "cannot broadcast"),
        ("a @ a", ValueError, "equal inner sizes, not 3 and 2"),
        ("a += 0.5", TypeError, "cannot store the float result"),
        ("a[:0].max()", ValueError, "an empty array has no maximum"),
        ("if a: pass", ValueError, "ambiguous"),
        ("np.zeros(-1)", ValueError, "cannot have the size -1"),
        ("np.zeros((1 << 40, 1 << 40))", MemoryError, "too large"),
        ("np.zeros(1 << 58)", MemoryError, "cannot allocate"),
        ("frozen[0] = 1", ValueError, "read-only"),
        ("items[0] = 1", TypeError, "read-only"),
        ("learnt[0] = 1", ValueError, "requires grad"),
        ("int(huge[0])", OverflowError, "does not fit"),
        ("a[a[0] > 0]", IndexError, "the mask has a size of 3 where the array has 2"),
        ("a.reshape(4)", ValueError, "cannot give this shape to an array of size 6"),
        ("a[0, 0] + 300", OverflowError, "300 is out of range for int8"),
        ("-(a[0, 0] > 0)", TypeError, "unsupported operand types for -: bool"),
        ("a @= a[:1].T", ValueError, "cannot assign a size of 1 to one of 3"),
        ("a[0, :2] = items", OverflowError, "200 is out of range for int8"),
    ],
)
def test_errors(code, kind, message):
    values = {
        "a": sample("int8", 2, 3),
        "frozen": np.broadcast_to(1, 3),
        "items": (1, 200),
        "learnt": torch.ones(2, requires_grad=True),
        "huge": np.array([2**63], "uint64"),
    }
    with pytest.raises(kind, match=rf"test_snippet_arrays.py:\d+:\d+: .*{message}"):
        etymon.inline(code, **values)
