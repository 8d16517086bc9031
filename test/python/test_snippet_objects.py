"""What stays native beside objects, what a snippet returns, and random snippets with objects."""

import math
import os
import random
import threading
import weakref

import numpy as np
import pytest

import etymon
from test_snippet_everyday import observe, run_cpython, run_etymon

NATIVE = {"objects": False}


def test_explain_names_each_line_with_objects_and_no_other(place):
    explanation = etymon.inline.explain(
        """
        mean = 0.0
        for i in range(len(a)):
            mean += a[i] / len(a)
        squares = [v * v for v in range(n)]
        print(squares)
        names = sorted(table, key=lambda name: table[name] - mean)
        return names[0]
        """,
        a=np.ones(3),
        n=3,
        table={},
    )
    reasons = {each.text.split()[0]: " ".join(each.reasons) for each in explanation.lines}
    assert reasons.keys() == {"squares", "print(squares)", "names", "return"}
    assert "the list is needed as an object: print() has no native form" in reasons["squares"]
    assert "'table' is of type dict" in reasons["names"]
    assert reasons["return"] == "it works on an object"
    here = place(test_explain_names_each_line_with_objects_and_no_other, "    print(squares)")
    assert f"{here}: print(squares)\n    print() has no native form" in str(explanation)


def test_the_untyped_code_goes_through_etymon_opt(run_tool, tmp_path):
    explanation = etymon.inline.explain("return [str(v) for v in xs]", xs=[1])
    (tmp_path / "snippet.mlir").write_text(explanation.mlir)
    lowered = run_tool("etymon-opt", tmp_path / "snippet.mlir", "--etymon-snippet-pipeline")
    assert "py.build" in explanation.mlir and "llvm.call @etymon_host_call" in lowered


@pytest.mark.parametrize(
    "code",
    [
        "return [[i * v for v in xs if v > 1] for i in range(3)]",
        "ys = [0] * 3\nys[1] = 0.5\nys.append(ys.pop(0))\nreturn sorted(xs) + ys[::-1]",
        "xs.append(xs[0])\nxs[0] = 9\nxs.sort()\nreturn xs",
        "return sum(v * v for v in fs), max(-v for v in xs), all(v > 0 for v in xs), 4 in xs",
        "a[a > 2] = 0\nreturn m[m % 2 == 0].reshape(2, -1).T, np.array(fs), a[xs[:3]]",
        "t = 0\ndef add(v):\n nonlocal t\n t += v\nfor v in fs: add(v)\nreturn (lambda: t)()",
    ],
)
def test_lists_masks_and_closures_need_no_objects(code):
    def run(values):
        assert not etymon.inline.explain(code, **values)
        return etymon.inline(code, options=NATIVE, **values)

    assert observe(run, True) == observe(lambda values: run_cpython(code, values), False)


def test_a_list_that_is_passed_in_is_changed_though_an_error_follows():
    xs = [1, 2]
    assert etymon.inline("xs.append(3)\nreturn xs", options=NATIVE) is xs
    with pytest.raises(IndexError):
        etymon.inline("xs[0] = 0.5\nxs[9] = 1", options=NATIVE)
    assert xs == [0.5, 2, 3]


def test_one_snippet_takes_lists_of_any_kind_in_turn():
    for items in ([1, 2], ["a"], [], [0.5], [1, None], [np.float32(1)], [True], [1, 2], [2**70]):
        assert etymon.inline("return items[:1] + items", items=items) == items[:1] + items


def test_the_variables_of_a_result_hold_anything():
    class Kind:
        pass

    result = etymon.inline("a = 1\nb = 'two'\nc = []\nKind")
    assert result == {"a": 1, "b": "two", "c": [], "Kind": Kind}


def test_the_functions_that_a_snippet_defines_can_be_called():
    code = """
        def square(v):
            return v * v
        def total(n, start=k):
            return sum([i * k for i in range(start, n)])
        k = 3
        first = total(5) + square(2)
    """
    result = etymon.inline(code, options=NATIVE, k=2)
    assert (result["first"], result["square"](7), result["total"](4)) == (31, 49, 15)
    # One with a loop is compiled.
    assert not result["total"].explain(4)
    adder = etymon.inline("def add(v): return v + k\nreturn add", k=2)
    assert (adder(1), etymon.inline("return lambda: k", k="a")()) == (3, "a")


def test_an_object_goes_when_python_would_let_it():
    class Thing:
        pass

    code = """
        first = weakref.ref(Thing())
        kept = Thing()
        second = weakref.ref(kept)
        before = second() is None
        kept = 0
        for kept in [Thing()]:
            third = weakref.ref(kept)
        del kept
        return first() is None, before, second() is None, third() is None
    """
    assert etymon.inline(code, weakref=weakref, Thing=Thing) == (True, False, True, True)


def test_an_array_that_an_object_has_outlives_the_call():
    kept = []
    etymon.inline("for i in range(50):\n  kept.append(np.full(1000, i)[1:])")
    assert [each[-1] for each in kept] == list(range(50))


def test_threads_that_give_up_and_take_the_gil():
    @etymon.jit
    def work(log, name):
        for _ in range(20):
            total = 0.0
            for i in range(1_200_000):
                total += math.sqrt(i)
            log.append(f"{name} {total:.0f}")

    log = []
    threads = [threading.Thread(target=work, args=(log, name)) for name in "abc"]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    total = math.fsum(map(math.sqrt, range(1_200_000)))
    assert sorted(log) == [f"{name} {total:.0f}" for name in "abc" for _ in range(20)]


def test_long_displays():
    numbers, table = list(range(2000)), {f"k{n}": n for n in range(2000)}
    assert etymon.inline(f"return {numbers}", options=NATIVE) == numbers
    for _ in range(2):
        assert etymon.inline(f"d = {table}\nd['k0'] += 1\nreturn d") == table | {"k0": 1}


class Writer:
    """`i` and `j` stay ints, `p` and `q` lists and `s` a str. `u` and `v` take anything."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def integer(self, depth):
        if depth <= 0:
            return self.pick("i", "j", "n", "1", "2", "(-1)", "0")
        a, b, items = self.integer(depth - 1), self.integer(depth - 2), self.items(depth - 1)
        return self.pick(
            *(f"({a} {op} {b})" for op in ("+", "-", "%", "//")),
            *(f"len({items})", f"{items}[{b}]", f"sum({items}) % 99", f"d.get(s, {a})"),
            *(f"max(k + {b} for k in {items})", f"helper({a})", f"(lambda k: k - i)({a})"),
            lambda: f"len({self.text(depth - 1)})",
            lambda: f"({a} if {self.anything(depth - 1)} else {b})",
        )

    def items(self, depth):
        if depth <= 0:
            return self.pick("p", "q", "p", "q", "xs", "[i, 2]")
        a, items = self.integer(depth - 1), self.items(depth - 1)
        return self.pick(
            *(items, f"{items}[{a}:]", f"({items} + p)[:9]", f"sorted({items})"),
            *(f"[k + {a} for k in {items} if k != j]", f"list(range({a} % 5))"),
        )

    def text(self, depth):
        a = self.integer(depth - 1)
        return self.pick("s", "'ab'", f"str({a})", f"text[{a}:][:3]", f"f'{{{a}:3d}}{{s:.2}}'")

    def anything(self, depth):
        a, b = self.integer(depth), self.items(depth)
        return self.pick(
            *("u", "v", "None", "x", a, b, f"({a}, {b})", f"({a} in {b})", f"(u or {a})"),
            *(f"(u == {a})", "(v is None)", f"{{s: {b}}}", f"(u + {a})", lambda: self.text(depth)),
        )

    def block(self, depth, in_loop):
        count = self.random.randint(1, 3)
        return ["  " + line for _ in range(count) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        whole, items, free = self.pick("i", "j"), self.pick("p", "q", "xs"), self.pick("u", "v")
        simple = [
            lambda: [f"{whole} = {self.integer(2)} % 50"],
            lambda: [f"{self.pick('p', 'q')} = {self.items(2)}"],
            lambda: [f"{free} = {self.anything(1)}"],
            lambda: [f"{items}[{self.integer(0)}] = {self.integer(1)} % 50"],
            lambda: [f"if len({items}) < 12: {items}.append({self.integer(1)} % 50)"],
            lambda: [self.pick("p, q = q, p", "u, v = v, u", f"s = {self.text(1)}", "s += 'c'")],
            lambda: [f"d[s] = {self.integer(1)} % 50"],
        ]
        exits = ["break", "continue"] * in_loop + [f"return {free}, {items}", "raise KeyError(i)"]

        def inner(is_loop=in_loop):
            return self.block(depth - 1, is_loop)

        nested = [
            lambda: [f"if {self.anything(1)}:", *inner(), "else:", *inner()],
            lambda: [f"if {self.integer(1)} == 1:", f"  {self.pick(*exits)}"],
            lambda: [f"for {whole} in {self.items(1)}:", *inner(True)],
            lambda: ["try:", *inner(), "except (LookupError, TypeError):", *inner()],
            lambda: ["try:", *inner(), "finally:", *self.block(0, False)],
            lambda: [f"with manager({whole}, swallows=True):", *inner()],
        ]
        return self.pick(*simple, *nested * (depth > 0))

    def snippet(self):
        lines = ["i, j, p, q, s, u, v = 1, 2, [3, 4], [5], 'a', 0, None", "def helper(k):"]
        lines.append(f"  return k + {self.integer(0)} + len({self.items(0)})")
        for _ in range(self.random.randint(3, 6)):
            lines += self.statement(2, False)
        return "\n".join([*lines, "return i, j, p, q, s, u, v, p is q"])


@pytest.mark.parametrize("part", range(4))
def test_random_snippets(part):
    outcomes = []
    for seed in range(part, int(os.environ.get("ETYMON_SNIPPET_SEEDS", "120")), 4):
        code = Writer(seed).snippet()
        outcomes.append(observe(lambda values, code=code: run_cpython(code, values), False))
        assert observe(lambda values, code=code: run_etymon(code, values), True) == outcomes[-1], (
            code
        )
    assert {type(outcome) for outcome, _ in outcomes} == {str, tuple}
