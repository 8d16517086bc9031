"""The checker must reject whatever behaves differently."""

import ast
import random
import sys
import unittest
import warnings

from damages import DAMAGES
from programs import random_function
from support import define, functions_in, is_accepted
from tracing import trace

from etymon._decompiler import decompile

# Each pair differs in some run. The bodies are of f(a, b, c).
DIFFERENT = [
    ("g(a); g(b)", "g(b); g(a)"),
    ("return a.p + b.p", "t = b.p; return a.p + t"),
    ("return a.m(b.p)", "t = b.p; return a.m(t)"),
    ("return a - b", "return b - a"),
    ("a += b; return a", "a = a + b; return a"),
    ("return 1", "return True"),
    ("return (1, 0.0)", "return (1, -0.0)"),
    ("return g(a, k=b)", "return g(a, j=b)"),
    ("return g(a, k=b)", "return g(a, b)"),
    ("return g(*a, **b)", "return g(*a)"),
    ("return g(**{'k': a}, **{'k': b})", "return g(k=b)"),
    ("return g(**a, **b)", "return g(**{**a, **b})"),
    ("return g(*a, k=b.p)", "return g(*(*a,), k=b.p)"),
    ("return not a < b", "return a >= b"),
    ("return a is b", "return a is not b"),
    ("return not not a", "return a"),
    ("t = a and b\nif t: g()", "if a and b: g()"),
    ("t = []; return t, t", "return [], []"),
    ("t = (a,); return t, t", "return (a,), (a,)"),
    ("t = [a]; g(t); return t[0]", "t = [a]; g(t); return a"),
    ("return [a, b][1:]", "return [a, b][:1]"),
    ("return [a][1]", "return a"),
    ("return (a, b)", "return [a, b]"),
    ("return {a: 1, b: 2}", "return {b: 2, a: 1}"),
    ("{a: 1}", "pass"),
    ("a.p", "pass"),
    ("b[0], b[1] = b[1], b[0]", "b[0] = b[1]; b[1] = b[0]"),
    ("del a; g()", "g()"),
    ("if a: x = 1\nx", "if a: x = 1"),
    ("try: g()\nexcept KeyError: pass", "g()"),
    ("try: g()\nexcept KeyError: pass", "try: g()\nexcept Exception: pass"),
    ("try: g()\nfinally: b()", "g(); b()"),
    ("try: g(); b()\nexcept: c()", "try: g()\nexcept: c()\nelse: b()"),
    ("try: g()\nexcept: b()", "try: g(); return\nexcept: pass\nb()"),
    ("try: g()\nexcept: b(); raise", "try: g()\nexcept: b()"),
    ("try: g()\nexcept Odd as e: raise", "try: g()\nexcept Odd as e: raise e"),
    ("with a: g()\nb()", "with a: g(); b()"),
    ("with a: g()", "a.__enter__()\ntry: g()\nfinally: a.__exit__(None, None, None)"),
    ("for x in a:\n if x: break\nelse: return\ng()", "for x in a:\n if x: g(); return"),
    ("for x in a: g(x)\nelse: b()", "for x in a: g(x); break\nelse: b()"),
    # These differ only in the third round.
    (
        "x = y = z = a\nwhile g(x): x, y, z = y, z, b",
        "x = y = z = a\nwhile g(a): x, y, z = y, z, b",
    ),
    ("while a: g(b); b = c", "t = b\nwhile a: g(t); b = c"),
    ("while True: pass", "pass"),
    ("return lambda: a", "return lambda: b"),
    ("return lambda x=a: x", "return lambda x=b: x"),
    ("return lambda: 1", "return lambda: 2"),
    ("return lambda x: 1", "return lambda y: 1"),
    ("return [x for x in a if x]", "return [x for x in a]"),
    ("yield a", "return a"),
    ("yield from a", "for x in a: yield x"),
    ("return f'{a!r}'", "return f'{a!s}'"),
    ("'Text.'", "'Other text.'"),
    ("return g(a.p, locals())", "u = g; t = a.p; return u(t, locals())"),
    ("global x; x = a", "x = a"),
    ("return a[1:2]", "return a[1:3]"),
    ("return any(x for x in a)", "return all(x for x in a)"),
    ("def h(x: a): pass\nreturn h", "def h(x: a.p): pass\nreturn h"),
]
if sys.version_info >= (3, 14):
    DIFFERENT += [("return t'{a}'", f"return {b}") for b in ("f'{a}'", "t'{a!r}'", "t'{ a}'")]

# Temporaries, and what is done to an object before anything can see it, do not count.
ALIKE = [
    ("return g(a.p, b)", "u = g; t = a.p; return u(t, b)"),
    ("return g(a, k=b)", "return g(*[a], **{'k': b})"),
    ("return [a, b]", "t = [b]; t[0:0] = [a]; return t"),
    ("if a and b: g()", "if a:\n if not b: return\n g()"),
    ("try: g()\nfinally: b()", "try: g()\nexcept: b(); raise\nb()"),
    ("while a: g()", "while True:\n if not a: break\n g()"),
]


def code_of(body):
    return define("def f(a, b, c):\n" + "".join(f"    {s}\n" for s in body.split("\n"))).__code__


class Checker(unittest.TestCase):
    def test_rejects_what_differs(self):
        for first, second in DIFFERENT:
            with self.subTest(first=first, second=second):
                self.assertTrue(is_accepted(code_of(first), code_of(first)))
                self.assertFalse(is_accepted(code_of(first), code_of(second)))

    def test_accepts_what_is_alike(self):
        for first, second in ALIKE:
            with self.subTest(first=first, second=second):
                self.assertTrue(is_accepted(code_of(first), code_of(second)))

    def test_rejects_another_signature(self):
        original = define("def f(a, b): return a").__code__
        for header in ("f(a, c)", "f(a, /, b)", "f(a, *, b)", "f(a, *b)", "f(a, **b)", "f(a)"):
            with self.subTest(header):
                self.assertFalse(is_accepted(original, define(f"def {header}: return a").__code__))

    def test_rejects_damaged_output_that_cpython_can_tell_apart(self):
        seen = dict.fromkeys(DAMAGES, 0)
        for seed in range(60):
            _, original = random_function(seed)
            result, generator = decompile(original), random.Random(seed)
            runs = [trace(original, run) for run in range(6)]
            for damage in DAMAGES * result.verified:
                tree = ast.parse(result.source)
                damage(tree, lambda items, pick=generator.choice: pick(items) if items else None)
                try:
                    with warnings.catch_warnings():
                        warnings.simplefilter("ignore")
                        damaged = next(functions_in(compile(ast.unparse(tree), "<bad>", "exec")))
                except SyntaxError:
                    continue
                if any(trace(damaged, run) != events for run, events in enumerate(runs)):
                    seen[damage] += 1
                    self.assertFalse(is_accepted(original, damaged), ast.unparse(tree))
        self.assertGreaterEqual(min(seen.values()), 3, seen)
