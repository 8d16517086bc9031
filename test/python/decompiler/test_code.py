"""`.code` takes the place of the original, whatever its names and constants."""

import asyncio
import dis
import inspect
import math
import sys
import types
import unittest
import warnings
from unittest import mock

from support import define, recompiled, with_code

from etymon._decompiler import decompile


def with_constant(function, old, new):
    constants = tuple(new if value == old else value for value in function.__code__.co_consts)
    return with_code(function, function.__code__.replace(co_consts=constants))


class Touchy:
    """Notes each use of itself."""

    uses = []  # noqa: RUF012

    def __getattribute__(self, name):
        Touchy.uses.append(name)
        return object.__getattribute__(self, name)

    def _used(self, *_):
        Touchy.uses.append("method")
        return 0

    __repr__ = __eq__ = __hash__ = __bool__ = __iter__ = __len__ = _used


class Code(unittest.TestCase):
    def test_signature_and_defaults(self):
        function = define(
            "def f(a, /, b=2, *c, d, e='x', **g):\n 'Text.'\n return a, b, c, d, e, g"
        )
        for twin in (recompiled(function), define(decompile(function).source)):
            self.assertEqual(inspect.signature(twin), inspect.signature(function))
            self.assertEqual((twin.__doc__, twin(1, d=4, h=5)), ("Text.", function(1, d=4, h=5)))

    def test_closure_is_shared(self):
        count, read = define("""
            def f():
                total, unused = 0, None
                def count(step):
                    nonlocal total, unused
                    total += step
                return count, lambda: total
        """)()
        recompiled(count)(5)
        self.assertEqual((read(), recompiled(read)()), (5, 5))

    def test_method_with_super(self):
        kind = define("class K(list):\n def copy(self):\n  return super().copy() + [0]", "K")
        self.assertEqual(recompiled(kind.copy)(kind([1])), [1, 0])
        self.assertEqual(decompile(kind().copy).code.co_qualname, "K.copy")

    def test_kinds_of_function(self):
        empty = define("def f():\n return\n yield")
        self.assertEqual(list(recompiled(empty)()), [])
        main = define("""
            async def f():
                async def numbers():
                    yield 1
                    yield 2
                return [x async for x in numbers()]
        """)
        self.assertEqual(asyncio.run(recompiled(main)()), [1, 2])

    def test_generator_expression_by_itself(self):
        result = decompile((x + 1 for x in ()).gi_code)
        self.assertEqual(list(types.FunctionType(result.code, {})(iter([1, 2]))), [2, 3])

    def test_each_nested_code_object_by_itself(self):
        function = define("f = lambda a: ([x for x in a], {x: y for x in a for y in x}, lambda: a)")
        nested = [c for c in function.__code__.co_consts if isinstance(c, types.CodeType)]
        self.assertEqual({decompile(code).verified for code in nested}, {True})

    def test_constants_keep_their_identity(self):
        function = define("def f(): return 7, 1")
        for value in (object(), [], math.nan, 10**5000, len, function.__code__, frozenset([1, 9])):
            with self.subTest(type(value)):
                self.assertIs(recompiled(with_constant(function, (7, 1), (value, 1)))()[0], value)

    def test_literals(self):
        function = define("def f(a): return 700, a")
        texts = ["\0\ud800'''\"\"\"\\\n", b"\xff"]
        for value in (-0.0, -math.inf, -1j, 2 - 3j, -5, (1, (1.0, True)), ..., *texts):
            with self.subTest(value=ascii(value)):
                source = decompile(with_constant(function, 700, value)).source
                self.assertEqual(repr(define(source)(0)[0]), repr(value))

    def test_no_user_code_runs(self):
        function = with_constant(define("def f(a): return a(700)"), 700, Touchy())
        refused = function.__code__.replace(co_exceptiontable=b"\x80\x7f")
        Touchy.uses.clear()
        results = [decompile(function).verified, decompile(refused).verified]
        self.assertEqual((results, Touchy.uses), ([True, False], []))

    def test_names_that_are_not_identifiers(self):
        code = define("def f(a, b): return g.p + a - b").__code__
        for odd in ("a b", "class", "0", "ﬁ", "x\nimport os", "t1", "__debug__x"):
            with self.subTest(odd):
                changed = code.replace(
                    co_name=odd, co_varnames=(odd, "b"), co_names=(odd, odd + "!")
                )
                result, holder = decompile(changed), types.SimpleNamespace(**{odd + "!": 10})
                twin = types.FunctionType(result.code, {odd: holder})
                self.assertEqual((twin(**{odd: 3, "b": 1}), twin.__name__), (12, odd))
                compile(result.source, "<source>", "exec")

    def test_global_and_keyword_with_odd_names(self):
        function = with_constant(define("def f(a): return g(k=a)"), ("k",), ("not a name",))
        code = decompile(function.__code__.replace(co_names=("a",))).code
        self.assertEqual(types.FunctionType(code, {"a": dict})(1), {"not a name": 1})

    def test_variable_that_is_never_set(self):
        function = define("def f():\n return x\n x = 1", x=2)
        self.assertRaises(UnboundLocalError, recompiled(function))

    def test_no_warning(self):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            function = define("def f(a): return a is 1, 'x'(), [1]['k']")
            leaving = define("def f(a):\n try: a()\n finally:\n  if a: return 1\n a()")
            caught.clear()
            self.assertEqual((decompile(function).verified, caught), (True, []))
            self.assertEqual((decompile(leaving).verified, caught), (True, []))


class Fallback(unittest.TestCase):
    def assert_falls_back(self, function, reason):
        result = decompile(function)
        self.assertEqual((result.verified, result.code), (False, None))
        self.assertTrue(all(line.startswith("#") for line in result.source.splitlines()))
        self.assertIn(reason, result.source.splitlines()[0])
        self.assertIn("RESUME", result.source)

    def test_unsupported_statement(self):
        function = define("def f(a):\n try: a('one\\nline')\n except* KeyError: pass")
        self.assert_falls_back(function, "Not decompiled")

    def test_other_version(self):
        with mock.patch.object(sys, "version_info", (3, 99, 0)):
            self.assert_falls_back(define("def f(): pass"), "3.11 to 3.14")

    @unittest.skipUnless(sys.version_info[:2] == (3, 11), "later ones overrun as they make it")
    def test_bytecode_that_is_cut_short(self):
        outer = compile("lambda: 0", "<test>", "eval")
        cut = outer.co_consts[0].replace(co_code=bytes([dis.opmap["LOAD_METHOD"], 0]))
        for code in (cut, outer.replace(co_consts=(cut, *outer.co_consts[1:]))):
            source = decompile(code).source
            self.assertTrue(source.startswith("# Not decompiled: the bytecode is cut short."))
            self.assertNotIn("LOAD_METHOD", source)

    def test_limit_of_work(self):
        with mock.patch("etymon._decompiler.limits.MAX_STEPS", 20):
            self.assert_falls_back(define("def f(a): return a(a(a(a(a))))"), "limit of 20 steps")

    def test_limit_of_nesting(self):
        self.assert_falls_back(define("f = " + "lambda: " * 30 + "1"), "nested more than 24")

    def test_long_code(self):
        arms = "".join(f" if a == {n}: b += {n}\n" for n in range(500))
        function = define(f"def f(a, b):\n{arms} return " + " + ".join(["b"] * 300))
        self.assertEqual(recompiled(function)(7, 1), 2400)

    def test_not_code(self):
        for value in (len, "def f(): pass", None):
            self.assertRaisesRegex(TypeError, "code object", decompile, value)
