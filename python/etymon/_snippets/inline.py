"""``etymon.inline``."""

from __future__ import annotations

import ast
import inspect
import os
import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import FunctionType
from typing import TYPE_CHECKING, Any

from etymon import _core
from etymon._errors import EtymonError
from etymon._paths import encode_path
from etymon._snippets.explanation import Explanation
from etymon._snippets.foreign import ForeignUnit
from etymon._snippets.jit import Function
from etymon._snippets.pieces import Piece
from etymon._snippets.scopes import Scope
from etymon._snippets.units import Options, SnippetUnit, Unit
from etymon._snippets.values import look_up
from etymon._snippets.variants import Dispatcher

# Code that is generated without end must not keep all its machine code loaded.
MAX_SNIPPETS = 1024

_Namespace = Mapping[str, Any]
_get_foreign_unit = lru_cache(MAX_SNIPPETS)(ForeignUnit)


def check_code(code: object) -> str:
    if not isinstance(code, str):
        raise EtymonError(f"the code must be a string, not {type(code).__name__}")
    return str(code)


def check_namespace(name: str, namespace: object) -> None:
    if namespace is not None and not isinstance(namespace, dict | Mapping):
        raise EtymonError(f"{name} must be a mapping, not {type(namespace).__name__}")


def _compile_returned(function: FunctionType, piece: Piece) -> Any:
    """Only a loop makes up for the time that compiling takes."""
    node, unit = piece.body[0], piece.unit
    if not isinstance(node, ast.FunctionDef) or node.decorator_list or Scope.of(node).is_generator:
        return function
    has_loop = any(isinstance(x, ast.For | ast.While | ast.comprehension) for x in ast.walk(node))
    return Function(function, unit.options, unit.text, node) if has_loop else function


class Snippet(Dispatcher):
    _compiler = staticmethod(_compile_returned)

    def __init__(self, unit: Unit, names: Sequence[str], folder: bytes = b"") -> None:
        super().__init__(names, folder=folder)
        self._unit = unit


class _Inline(_core.Inline):
    """Compiles ``code``, runs it, and returns what it returns, or else a dict of its variables.

    Free names come from the keywords, then ``locals``, then ``globals``; those two default to
    the caller's. ``language`` is "python" or "mlir". ``options`` may set "checks", "fast_math"
    and "objects". ``force`` compiles even what is cached, and ``quiet`` silences warnings.
    """

    __name__ = __qualname__ = "inline"
    __module__ = "etymon"

    def __init__(self) -> None:
        # The extension itself looks here for code under the default settings.
        self._snippets: dict[object, Snippet] = {}
        super().__init__(set(self._prepare.__kwdefaults__ or ()), self._snippets)

    if TYPE_CHECKING:

        def __call__(self, code: str, /, **keywords: Any) -> Any: ...

    def __repr__(self) -> str:
        return "<function etymon.inline>"

    def __reduce__(self) -> str:
        return "inline"

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self._prepare).replace(return_annotation="Any")

    def mlir(self, code: str, /, **keywords: Any) -> str:
        """Returns the MLIR that the same call of ``inline`` would compile, with locations."""
        snippet, values = self._look_up(code, keywords)
        return snippet._show(values)

    def explain(self, code: str, /, **keywords: Any) -> Explanation:
        """Tells which lines would use objects in the same call of ``inline``, and why."""
        snippet, values = self._look_up(code, keywords)
        return snippet._explain(values)

    def _look_up(self, code: str, keywords: _Namespace) -> tuple[Snippet, list[Any]]:
        snippet, values, locals, globals, _, _ = self._prepare(code, **keywords)
        caller = sys._getframe(2)
        locals = caller.f_locals if locals is None else locals
        globals = caller.f_globals if globals is None else globals
        return snippet, [look_up(name, values, locals, globals) for name in snippet._names]

    def _prepare(
        self,
        code: str,
        /,
        *,
        language: str = "python",
        locals: _Namespace | None = None,
        globals: _Namespace | None = None,
        options: _Namespace | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        force: bool = False,
        quiet: bool = False,
        **values: Any,
    ) -> tuple[Snippet, _Namespace, _Namespace | None, _Namespace | None, bool, bool]:
        code, chosen = check_code(code), Options.read(options)
        check_namespace("locals", locals)
        check_namespace("globals", globals)
        folder = b"" if cache_dir is None else encode_path(cache_dir)
        if folder and not folder.startswith(b"/"):
            folder = os.path.abspath(os.path.expanduser(folder))
        if language == "python":
            key: object = (code, chosen, folder) if folder or chosen != Options() else code
            snippet = self._snippets.get(key)
            if snippet is None:
                unit = SnippetUnit(code, chosen)
                snippet = self._keep(key, Snippet(unit, unit.names, folder))
        elif language == "mlir":
            foreign = _get_foreign_unit(code, chosen)
            names = foreign.get_names(values)
            key = (foreign, folder, *names)
            snippet = self._snippets.get(key) or self._keep(key, Snippet(foreign, names, folder))
        else:
            raise EtymonError(f"the language must be 'python' or 'mlir', not {language!r}")
        return snippet, values, locals, globals, bool(quiet), bool(force)

    def _keep(self, key: object, snippet: Snippet) -> Snippet:
        if len(self._snippets) >= MAX_SNIPPETS:
            self._snippets.pop(list(self._snippets)[0], None)  # noqa: RUF015 - threads may add.
        return self._snippets.setdefault(key, snippet)


inline = _Inline()
