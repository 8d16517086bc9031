"""Seeded random snippets agree with CPython: in values, in types, and in errors and their lines."""

import math
import os
import random
from collections import Counter

import pytest

from against_cpython import Raised, check

# More can be run by hand.
SEEDS = range(int(os.environ.get("ETYMON_SNIPPET_SEEDS", "120")))
INTS = [0, 1, -1, 2, 3, -7, 10, 63, 64, 2**31, 2**53 + 1, -(2**62), 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 1.0, -2.5, 0.1, 3.75, 1e-300, 1e300, 2.0**63, math.inf, math.nan]


class Writer:
    """The variables `i`, `j` and `k` stay ints; `x`, `y` and `z` take any real number."""

    def __init__(self, seed):
        self.random, self.has_helper = random.Random(seed), False

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def integer(self, depth):
        if depth <= 0:
            return self.pick("i", "j", "k", "len(s)", lambda: f"({self.random.randint(-4, 9)})")
        a, b = self.integer(depth - 1), self.integer(depth - 2)
        return self.pick(
            *(f"({a} {op} {b})" for op in ("+", "+", "-", "-", "*", "//", "%", "&", "|", "^")),
            *(f"({a} << ({b} & 7))", f"({a} >> {b})", f"(-{a})", f"(~{a})", f"({a} ** 3)"),
            *(f"abs({a})", f"min({a}, {b})", f"s[{a} % 7 - 3]", f"({a} or {b})"),
            lambda: f"{self.pick('int', 'round', 'math.floor')}({self.number(depth - 1)})",
            lambda: f"({a} if {self.test(depth - 1)} else {b})",
        )

    def number(self, depth):
        if depth <= 0:
            return self.pick("x", "y", "z", "x", "y", "i", "p", "0.5", "(-1.5)")
        a, b = self.number(depth - 1), self.number(depth - 2)
        return self.pick(
            *(f"({a} {op} {b})" for op in ("+", "+", "-", "*", "*", "/", "//", "%")),
            *(f"abs({a})", f"max({a}, {b})", f"float({a})", f"({a} and {b})", f"({a} ** 2)"),
            *(f"math.sqrt(abs({a}))", f"math.{self.pick('sin', 'exp', 'log', 'atan')}({a})"),
            *(f"(complex({a}, {b}) * (1 - 2j)).imag", f"({a}, {b})[i & 1]"),
            f"helper({a}, b={b})" if self.has_helper else a,
            lambda: self.integer(depth),
            lambda: self.test(depth - 1),
        )

    def test(self, depth):
        a, b = self.number(depth), self.number(depth - 1)
        return self.pick(
            *(f"({a} {op} {b})" for op in ("<", "<=", "==", "!=", ">")),
            *(f"(not {a})", f"(0 < {a} <= {b})", f"({a} > 1 or p)"),
        )

    def block(self, depth, in_loop):
        count = self.random.randint(1, 3)
        return ["    " + line for _ in range(count) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        whole, real = self.pick("i", "j", "k"), self.pick("x", "y", "z")
        simple = [
            lambda: [f"{whole} {self.pick('=', '+=', '-=', '^=')} {self.integer(2)}"],
            lambda: [f"{real} {self.pick('=', '+=', '*=')} {self.number(2)}"],
            lambda: [f"{real}, {whole} = {self.number(1)}, {self.integer(1)}"],
        ]
        exits = ["break", "continue"] * in_loop + [f"return {real}, {whole}"]
        nested = [
            lambda: [f"if {self.test(1)}:", f"    {self.pick(*exits)}"],
            lambda: [
                *(f"if {self.test(1)}:", *self.block(depth - 1, in_loop)),
                *(f"elif {self.test(0)}:", *self.block(depth - 1, in_loop)),
            ],
            lambda: [
                f"for {whole} in range({self.integer(0)} % 5, {self.integer(1)} % 9 - 2, "
                f"{self.pick(1, 1, 2, -1, -3, 'k % 3')}):",
                *self.block(depth - 1, True),
                *self.pick([], lambda: ["else:", *self.block(0, in_loop)]),
            ],
            lambda: [
                *(f"n{depth} = 0", f"while n{depth} < 4 and {self.test(1)}:"),
                *(f"    n{depth} += 1", *self.block(depth - 1, True)),
            ],
        ]
        return self.pick(*simple, *nested * (depth > 0))

    def snippet(self):
        lines = ["z = 0", "def helper(a, b=1):", f"    return a * b + {self.number(1)}"]
        self.has_helper = True
        for _ in range(self.random.randint(2, 4)):
            lines += self.statement(2, False)
        return "\n".join([*lines, "return i, j, k, x, y, z"])

    def inputs(self, is_mild):
        def integer():
            return self.random.randint(-9, 9) if is_mild else self.pick(*INTS)

        def real():
            return self.random.uniform(-5, 5) if is_mild else self.pick(*FLOATS)

        numbers = {name: integer() for name in "ijk"} | {name: real() for name in "xy"}
        sequence = [integer() for _ in range(self.random.randint(2, 5))]
        return numbers | {"p": self.pick(False, True), "s": sequence}


@pytest.mark.parametrize("part", range(4))
def test_random_snippets(part):
    outcomes = Counter()
    for seed in SEEDS[part::4]:
        writer = Writer(seed)
        code = writer.snippet()
        for trial in range(40):
            outcome = check(code, **writer.inputs(is_mild=trial % 2))
            outcomes[outcome.kind if isinstance(outcome, Raised) else "value"] += 1
    assert outcomes["value"] > outcomes.total() / 3
    assert {"OverflowError", "ZeroDivisionError", "IndexError", "ValueError"} <= outcomes.keys()
