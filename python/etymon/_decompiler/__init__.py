"""A decompiler that checks its own output. It needs only the standard library.

``read`` makes a graph of statements from bytecode, ``shape`` nests them, and ``write`` gives text.
``link`` compiles that text, and ``check`` compares the result with the bytecode.
"""

from dataclasses import dataclass
from types import CodeType, FunctionType, MethodType
from typing import Any


@dataclass(frozen=True)
class Decompiled:
    """What ``decompile`` found."""

    source: str
    """Python that behaves like the bytecode or, if not verified, a disassembly in comments."""
    verified: bool
    code: CodeType | None
    """The source, compiled so that it can take the place of the original. None if not verified."""


def decompile(code_or_function: Any) -> Decompiled:
    """Decompiles a code object, function or method, without running any of it.

    Raises TypeError for anything else, and nothing for any bytecode.
    """
    # Here, so that importing etymon does not pay for it.
    from etymon._decompiler.attempts import find_source

    given = code_or_function
    if isinstance(given, MethodType | staticmethod | classmethod):
        given = given.__func__
    if type(given) is FunctionType:
        source, code = find_source(given.__code__, given)
    elif type(given) is CodeType:
        source, code = find_source(given, None)
    else:
        raise TypeError(f"expected a code object or a Python function, not {type(given).__name__}")
    return Decompiled(source, code is not None, code)
