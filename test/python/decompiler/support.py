"""What the decompiler's tests share. Like them, it needs only the standard library."""

import random
import sysconfig
import textwrap
import types
import warnings
from pathlib import Path

from etymon._decompiler import decompile
from etymon._decompiler.check import check
from etymon._decompiler.limits import Budget, Unconfirmed


def define(source, name="f", **namespace):
    exec(compile(textwrap.dedent(source), "<test>", "exec"), namespace)
    return namespace[name]


def with_code(function, code):
    twin = types.FunctionType(
        code, function.__globals__, None, function.__defaults__, function.__closure__
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


def recompiled(function):
    """The function with the code of its decompiled source."""
    result = decompile(function)
    assert result.verified, result.source
    return with_code(function, result.code)


def is_accepted(original, other):
    try:
        check(original, other, Budget())
    except Unconfirmed:
        return False
    return True


def functions_in(code):
    """Each ``def`` in a code object, at any depth."""
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            is_implicit = constant.co_name.startswith("<") or constant.co_name == "__annotate__"
            if constant.co_flags & 1 and not is_implicit:
                yield constant
            yield from functions_in(constant)


def standard_library(count, seed):
    """Functions drawn evenly from all modules of the standard library but its tests."""
    root, found = Path(sysconfig.get_path("stdlib")), []
    excluded = {"test", "tests", "idle_test", "site-packages", "dist-packages"}
    for path in sorted(root.rglob("*.py")):
        if excluded.isdisjoint(path.relative_to(root).parts):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                found += functions_in(compile(path.read_bytes(), path, "exec", dont_inherit=True))
    return random.Random(seed).sample(found, count)
