"""Runs a snippet in CPython, with ints held to 64 bits, and compares Etymon's outcome with it."""

import ast
import cmath
import copy
import math
import re
import textwrap
import traceback
from typing import NamedTuple

import numpy as np

import etymon


class Raised(NamedTuple):
    kind: str
    line: int


def _fit(value):
    if type(value) is int and not -(2**63) <= value < 2**63:
        raise OverflowError
    return tuple(map(_fit, value)) if type(value) is tuple else value


def _power(base, exponent):
    if type(base) is int and type(exponent) is int and abs(base) > 1 and exponent > 64:
        raise OverflowError
    return base**exponent


def _shift(value, amount):
    return value << (min(amount, 64) if isinstance(amount, int) else amount)


class _Bounding(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        if name := {ast.Pow: "_power", ast.LShift: "_shift"}.get(type(node.op)):
            node = self._call(name, node, node.left, node.right)
        return self._call("_fit", node, node)

    def visit_Call(self, node):
        return self._call("_fit", node, self.generic_visit(node))

    visit_UnaryOp = visit_Call

    def visit_AugAssign(self, node):
        current = ast.parse(ast.unparse(node.target), mode="eval").body
        for child in ast.walk(current):
            ast.copy_location(child, node)
        value = self.visit(ast.copy_location(ast.BinOp(current, node.op, node.value), node))
        return ast.copy_location(ast.Assign([node.target], value), node)

    def _call(self, name, node, *arguments):
        return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), node)


def run_cpython(code, values):
    body = textwrap.indent(textwrap.dedent(code), " ")
    tree = ast.parse(f"def snippet({', '.join(values)}):\n{body}")
    namespace = {"math": math, "np": np, "_fit": _fit, "_power": _power, "_shift": _shift}
    exec(compile(ast.fix_missing_locations(_Bounding().visit(tree)), "<oracle>", "exec"), namespace)
    try:
        return namespace["snippet"](**values)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = [frame.lineno for frame in frames if frame.filename == "<oracle>"][-1]
        return Raised(type(error).__name__, line - 1)


def run_etymon(code, values):
    try:
        # With a comment that no file has, the error gives the line within the snippet.
        return etymon.inline(f"{code}\n# {len(code)}", locals={}, globals={}, quiet=True, **values)
    except Exception as error:
        line = re.search(r"\(line (\d+), column \d+ of the snippet\)", str(error))
        if not line:
            raise
        return Raised(type(error).__name__, int(line[1]))


def is_same(ours, theirs, tolerance=0.0):
    """Types count, and so does the sign of a zero."""
    if type(ours) is not type(theirs):
        return False
    if type(ours) is tuple:
        pairs = zip(ours, theirs, strict=False)
        return len(ours) == len(theirs) and all(is_same(*pair, tolerance) for pair in pairs)
    if tolerance and isinstance(ours, float | complex) and cmath.isfinite(theirs):
        return cmath.isclose(ours, theirs, rel_tol=tolerance)
    return repr(ours) == repr(theirs)


def check(code, tolerance=0.0, **values):
    theirs = run_cpython(code, copy.deepcopy(values))
    ours = run_etymon(code, values)
    assert is_same(ours, theirs, tolerance), f"{code}\nwith {values}: {ours!r} != {theirs!r}"
    return ours
