"""What a caller can see of a code object."""

import inspect
from types import CodeType

ASYNC_FLAGS = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
YIELDING_FLAGS = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
KIND_FLAGS = ASYNC_FLAGS | YIELDING_FLAGS | inspect.CO_ITERABLE_COROUTINE | inspect.CO_OPTIMIZED
COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")


def is_function(code: CodeType) -> bool:
    """False for the body of a module or class."""
    return bool(code.co_flags & inspect.CO_OPTIMIZED)


def parameters(code: CodeType) -> tuple[str, ...]:
    packs = (code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)).bit_count()
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + packs]


def docstring(code: CodeType) -> str | None:
    first = code.co_consts[0] if code.co_consts else None
    has_one = is_function(code) and code.co_name not in COMPREHENSIONS and type(first) is str
    return first if has_one else None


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
