"""``@etymon.jit`` and ``etymon.timeit``."""

import gc
import inspect
import linecache
import math
import os
import pickle
import runpy
import subprocess
import sys
import time
import types
import weakref

import numpy as np
import pytest

import etymon

GAIN = 2
this_module = sys.modules[__name__]


@etymon.jit
def affine(x, /, scale=3, *, shift=0.5):
    """Scales and shifts."""
    return (
        x * scale * GAIN + shift  # A comment.
    )


@etymon.jit
def is_even(n):
    return n == 0 or is_odd(n - 1)


@etymon.jit
def is_odd(n):
    return n != 0 and is_even(n - 1)


@etymon.jit
def ratio(a, b):
    return a // b


def test_defaults_and_keywords():
    for args, kwargs in [((1,), {}), ((1.5, 2), {}), ((2,), {"shift": 1j, "scale": True})]:
        assert repr(affine(*args, **kwargs)) == repr(affine.__wrapped__(*args, **kwargs))
    assert (affine.__name__, affine.__doc__) == ("affine", "Scales and shifts.")
    assert inspect.signature(affine) == inspect.signature(affine.__wrapped__)
    assert pickle.loads(pickle.dumps(affine)) is affine
    assert "snippet.mul" in affine.mlir(1, shift=2)


@pytest.mark.parametrize(
    ("args", "kwargs"), [((), {}), ((1, 2, 3), {}), ((), {"x": 1}), ((1, 2), {"scale": 1})]
)
def test_wrong_calls(args, kwargs):
    with pytest.raises(TypeError, match="affine"):
        affine(*args, **kwargs)


def test_globals_and_closures_are_read_anew(monkeypatch):
    @etymon.jit
    def outer(x):
        return affine(x, shift=offset) + this_module.GAIN

    offset = 1
    assert outer(1) == 9
    offset = 0.5
    monkeypatch.setattr(this_module, "GAIN", 10)
    assert outer(1) == 40.5


def test_functions_call_each_other():
    assert (is_even(10), is_odd(10), etymon.inline("return is_odd(7)")) == (True, False, True)

    @etymon.jit
    def apply(function, values):
        for i in range(len(values)):
            values[i] = function(values[i])

    values = np.array([1.0, 4.0])
    assert apply(math.sqrt, values) is None
    apply(affine, values)
    assert values.tolist() == [6.5, 12.5]


def test_a_function_of_a_module_runs_after_what_precedes_it():
    @etymon.jit
    def clear(array):
        array[0] = 0
        return 1

    tools = types.ModuleType("tools")
    tools.sum = clear
    assert etymon.inline("return (x + 1) * tools.sum(x)", x=np.ones(1)).tolist() == [2]


def test_a_callee_keeps_its_lines_and_options(place):
    @etymon.jit(options={"checks": False})
    def careless(a, b):
        return a // b + ratio(a, b + 1)

    assert careless(6, 0) == 6
    with pytest.raises(ZeroDivisionError, match=place(ratio.__wrapped__, "//") + ":12"):
        careless(6, -1)


def test_a_method_with_any_arguments(monkeypatch):
    class Counter(dict):
        @etymon.jit
        def add(self, first, /, *rest, scale=1, **named):
            global GAIN
            nonlocal calls
            GAIN, calls = GAIN + 1, calls + 1
            super().update(named)
            return (first + sum(rest)) * scale * GAIN

    monkeypatch.setattr(this_module, "GAIN", 1)
    counter, calls = Counter(), 0
    assert (counter.add(1), counter.add(1, 2, 3, scale=0.5, first=7)) == (2, 9)
    assert (counter, GAIN, calls) == ({"first": 7}, 3, 2)


def test_a_generator_is_left_to_cpython():
    @etymon.jit
    def count(n):
        while n:
            yield (n := n - 1)

    assert list(count(3)) == [2, 1, 0]
    assert list(etymon.inline("n += 1\nyield n", n=1)) == [2]
    assert "is a generator" in str(count.explain(3))


def test_refusals():
    with pytest.raises(etymon.EtymonError, match="lambda"):
        etymon.jit(lambda: 1)
    with pytest.raises(etymon.EtymonError, match="source cannot be found"):
        exec("@etymon.jit\ndef f(): pass")


SOURCE = "import math\ndef f(x):\n    return math.floor(x) + 1\n"


@pytest.mark.parametrize(
    "edited", [SOURCE.replace("1", "5"), SOURCE.replace("+", "-"), f"\n{SOURCE}", "def (", "\n"]
)
def test_a_function_whose_file_was_edited_is_refused(edited, tmp_path):
    path = tmp_path / "edited.py"
    path.write_text(SOURCE)
    function, times = runpy.run_path(str(path))["f"], path.stat()
    path.write_text(edited)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    with pytest.raises(etymon.EtymonError, match=r"edited.py:2: .*changed since it was imported"):
        etymon.jit(function)


def test_edits_that_leave_a_function_as_it_was(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text(SOURCE)
    function = runpy.run_path(str(path))["f"]
    path.write_text(f"{SOURCE}def g(): pass\n")
    compiled = etymon.jit(function)
    path.write_text(SOURCE.replace("1", "5"))
    assert compiled(1) == 2


def test_a_function_of_a_notebook(monkeypatch):
    monkeypatch.setitem(linecache.cache, "<cell>", (0, None, SOURCE.splitlines(True), "<cell>"))
    namespace = {"math": math}
    exec(compile(SOURCE.removeprefix("import math"), "<cell>", "exec"), namespace)
    assert etymon.jit(namespace["f"])(1) == 2


def test_a_function_that_an_import_hook_rewrote():
    @etymon.jit
    def positive(x):
        assert x > 0
        return x

    assert positive(1) == 1


def test_a_recursive_function_can_be_collected():
    def define():
        @etymon.jit
        def total(n):
            return n and n + total(n - 1)

        assert total(4) == 10
        return weakref.ref(total)

    alive = define()
    gc.collect()
    assert alive() is None


def test_snippets_need_no_torch_and_end_quietly():
    code = (
        "import sys, etymon\n@etymon.jit\ndef f(x): return x and f(x - 1) + 1\n"
        "import threading\n"
        "threading.Thread(target=lambda: threading.Event().wait(), daemon=True).start()\n"
        "print(f(3), etymon.inline('return f(2)'), 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("3 2 False\n", "")


@pytest.mark.parametrize("clock", [time.perf_counter, time.perf_counter_ns])
def test_timeit(clock):
    readings = []

    def timer():
        assert not gc.isenabled()
        readings.append(clock())
        return readings[-1]

    count = np.zeros(1, "int64")
    setup = """
        import collections
        step = collections.Counter('aab')['a']
        count[0] = 1
    """
    times, loops = etymon.timeit("count[0] += step", setup, repeat=2, timer=timer, count=count)
    unit = 1e9 if isinstance(readings[0], int) else 1
    spans = [(end - start) / unit for start, end in zip(readings[::2], readings[1::2], strict=True)]
    assert spans[-3] >= 0.2 and times == [span / loops for span in spans[-2:]]
    assert count[0] % 2 == 1 and count[0] > 2 * 3 * loops and gc.isenabled()


@pytest.mark.parametrize("statement", ["math.sin(i)", "unused = math.sin(i)"])
def test_timeit_keeps_unused_work(statement):
    code = f"for i in range(100_000): {statement}"
    _, loops = etymon.timeit(code, repeat=1, options={"checks": False})
    # With the sines gone, millions of loops would fit.
    assert loops < 10_000


def test_timeit_compiles_the_functions_of_its_setup():
    setup = """
        numbers = [n * 3 for n in range(30)]

        def total(items, k=0):
            return items[k] + total(items, k + 1) if k < len(items) else 0
    """
    code = "assert total(numbers) == fsum([\n n for n in numbers\n])"
    times, loops = etymon.timeit(
        code, setup, repeat=2, import_module="math", options={"objects": False}
    )
    assert len(times) == 2 and loops > 10


def test_timeit_keeps_what_each_loop_does_to_objects():
    items, table = [], {"calls": 0}
    _, loops = etymon.timeit("items.append(1); table['calls'] += 1", repeat=1)
    assert len(items) == table["calls"] > 2 * loops
    items.clear()
    assert etymon.timeit("items.append(1)", repeat=1)[1] < len(items)


def test_timeit_passes_errors_on():
    with pytest.raises(ZeroDivisionError, match=r"test_snippet_jit.py:\d+"):
        etymon.timeit("1 // zero", "zero = 0")
    assert gc.isenabled()
    with pytest.raises(etymon.EtymonError, match="repeat"):
        etymon.timeit("1", repeat=0)


@pytest.mark.parametrize("decorate", [etymon.jit, lambda function: function])
def test_private_names_are_those_of_the_class(decorate):
    class _Account:
        def __init__(self):
            self.__total = 1

        @decorate
        def __add(self, __amount):
            class Entry:
                __kind = "deposit"

            __twice = [2 * __amount, self.__total]
            self.__total = sum(__twice)
            self.__read = lambda: self.__total
            return Entry._Entry__kind, self.__class__

        def add(self, amount):
            return self.__add(amount), self.__read()

    account = _Account()
    assert account.add(3) == (("deposit", _Account), 7)
    assert set(vars(account)) == {"_Account__total", "_Account__read"}
