"""What a caller can see of a code object."""

import __future__

import inspect
import sys
from types import CodeType

ASYNC_FLAGS = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
YIELDING_FLAGS = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
KIND_FLAGS = ASYNC_FLAGS | YIELDING_FLAGS | inspect.CO_ITERABLE_COROUTINE | inspect.CO_OPTIMIZED
COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_HAS_DOCSTRING = getattr(inspect, "CO_HAS_DOCSTRING", 0)


def is_function(code: CodeType) -> bool:
    """False for the body of a module or class."""
    return bool(code.co_flags & inspect.CO_OPTIMIZED)


def parameters(code: CodeType) -> tuple[str, ...]:
    packs = (code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)).bit_count()
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + packs]


def docstring(code: CodeType) -> str | None:
    first = code.co_consts[0] if code.co_consts else None
    has_one = is_function(code) and code.co_name not in COMPREHENSIONS and type(first) is str
    return first if has_one and code.co_flags & _HAS_DOCSTRING == _HAS_DOCSTRING else None


def needs_future_annotations(code: CodeType) -> bool:
    """From 3.14 on, only ``from __future__ import annotations`` stores ``__annotations__``."""
    if sys.version_info < (3, 14) or not code.co_flags & __future__.annotations.compiler_flag:
        return False
    return not is_function(code) or any("__annotations__" in c.co_names for c in all_code(code))


def children(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if type(constant) is CodeType]


def all_code(code: CodeType) -> list[CodeType]:
    """A code object and those nested in it, each once, in the order of the source."""
    found: dict[int, CodeType] = {}
    work = [code]
    while work:
        if id(part := work.pop()) not in found:
            found[id(part)] = part
            work += reversed(children(part))
    return list(found.values())
