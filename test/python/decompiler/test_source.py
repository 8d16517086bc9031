"""The source of ordinary functions: that it is right, and that it reads as it was written."""

import ast
import sys
import textwrap
import types
import unittest

from programs import random_function
from support import define, recompiled, with_code
from tracing import trace

from etymon._decompiler import decompile
from etymon._decompiler.attempts import attempt
from etymon._decompiler.limits import Budget
from etymon._decompiler.shape import Style

# The bodies of functions that come back as they are.
UNCHANGED = [
    "b[0], b[1] = b[1], b[0]",
    "a, b = b, a\nreturn a",
    "x = y = g()\n(x, *y), a.p = y\na[x:y] += 1\ndel a[0], x",
    "return a.m(b, *c, k=1, **g()), {**a, 'k': [b, *c]}, f'{a!r:>{b}} {c}'",
    "x = a.p and b.p or c.p\nreturn g(x if 0 < x.p <= 9 else -1, x)",
    "if a.p and not b.p or c.p:\n    g(1)\nelif a in {1, 2}:\n    g(2)\nelse:\n    g(3)\ng()",
    "while (x := g()) is not None:\n    if x:\n        break\n    g(x)\nelse:\n    g(1)\nreturn x",
    "for x, y in a:\n    if x:\n        return y\n    g(y)\nraise KeyError(a) from None",
    "return [x for y in a if y for x in y], {x: b for x in c}, sum(x for x in a)",
    "try:\n    g()\nexcept KeyError as e:\n    g(e)\nelse:\n    g(1)\nfinally:\n    g(2)\ng(3)",
    "with a as x, b:\n    return g(x)",
    "assert a.p, 'text'\nimport os.path\nimport sys as x",
    "global y\nfrom os import path as x, sep\ny = x",
    "@g\ndef h(x: int, /, y=1, *z, k=b, **m) -> str:\n    nonlocal a\n    a = x\nreturn h",
    "class K(a, metaclass=b):\n    'Text.'\n    def m(self):\n        return super().m()\nreturn K",
    "x = 0 < a.p < 2 and b.p\nreturn x or None",
    "return [z for x in a if (z := x)], z",
    "x = yield a\nyield from x",
    "return a[1:2], a[::2, 0], g(*a), any(x for x in a), tuple(x for x in b)",
    "try:\n    x = a.p and b.p or c.p\nexcept KeyError:\n    g()\ng(x)",
    "with a:\n    g(None, None, None)",
    "class K:\n    def m(self, x: a, y: int=1) -> None:\n        pass\nreturn K",
]
if sys.version_info >= (3, 14):
    UNCHANGED += ["return t'x{a!r:>{b}} {c.p}', t''"]
    UNCHANGED += ["class K:\n    x: int = 1\n    if a:\n        y: b\n    z: str\nreturn K"]


class Source(unittest.TestCase):
    def test_reads_as_written(self):
        for body in UNCHANGED:
            source = f"def f(a, b, c):\n{textwrap.indent(body, '    ')}"
            with self.subTest(body):
                self.assertEqual(
                    decompile(define(source)).source.strip(), ast.unparse(ast.parse(source))
                )

    def test_swap_of_items(self):
        function = define("def f(b):\n    b[0], b[1] = b[1], b[0]\n    return b")
        self.assertEqual(recompiled(function)([1, 2]), [2, 1])
        self.assertEqual(define(decompile(function).source)([1, 2]), [2, 1])

    def test_random_functions_behave_alike(self):
        seeds, verified = range(1000, 1100), 0
        for seed in seeds:
            source, code = random_function(seed)
            result = decompile(code)
            verified += result.verified
            for run in range(4 * result.verified):
                self.assertEqual(trace(result.code, run), trace(code, run), source)
        self.assertGreaterEqual(verified, 0.95 * len(seeds))

    def test_jump_that_an_exit_cancels(self):
        """If ``b.__exit__`` raises and ``a`` suppresses that, the ``return`` is off."""
        body = " with a, b:\n  if c:\n   try: return g(1)\n   finally: g(2)\n g(3)"
        code = define(f"def f(a, b, c):\n{body}").__code__
        for style in Style:
            _, twin = attempt(code, None, style, Budget())
            self.assertEqual(*([trace(c, run) for run in range(200)] for c in (twin, code)))

    def test_positions_are_only_a_hint(self):
        function = define("""
            def f(a):
                while a > 3 and a % 7:
                    a -= 1
                return str(a if a % 2 else -a)
        """)
        bare = with_code(function, function.__code__.replace(co_linetable=b""))
        self.assertEqual(list(map(recompiled(bare), range(20))), list(map(function, range(20))))

    def test_annotations_that_stay_text(self):
        function = define("""
            from __future__ import annotations
            def f():
                class K:
                    x: Unknown[int]
                    def m(self, y: Other): pass
                return K
        """)
        kind = recompiled(function)()
        self.assertEqual(kind.__annotations__, {"x": "Unknown[int]"})
        self.assertEqual(kind.m.__annotations__, {"y": "Other"})

    def test_module(self):
        module = compile("'Text.'\nfrom math import *\nx: int = floor(2.5)\n", "<m>", "exec")
        made = types.ModuleType("m")
        exec(decompile(module).code, vars(made))
        found = [getattr(made, name) for name in ("x", "__doc__", "__annotations__")]
        self.assertEqual(found, [2, "Text.", {"x": int}])
