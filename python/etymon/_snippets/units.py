"""A piece of source with its options: a snippet, or a function."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import FunctionType
from typing import Any, NamedTuple

from etymon._errors import EtymonError
from etymon._snippets import places
from etymon._snippets.errors import Place, Refusal, get_position, get_refusal_class, make_error
from etymon._snippets.scopes import Scope

MAX_SOURCE_LENGTH = 1 << 18


class Options(NamedTuple):
    checks: bool = True
    fast_math: bool = False

    @classmethod
    def read(cls, options: object) -> Options:
        if options is None:
            return _DEFAULT_OPTIONS
        if not isinstance(options, dict | Mapping):
            raise EtymonError(f"options must be a dict, not {type(options).__name__}")
        for name, value in options.items():
            if name not in cls._fields:
                raise EtymonError(f"there is no option {name!r}, only 'checks' and 'fast_math'")
            if value not in (False, True):
                raise EtymonError(f"the option '{name}' must be True or False, not {value!r}")
        return cls(**{name: bool(value) for name, value in options.items()})


_DEFAULT_OPTIONS = Options()


class Unit:
    """Positions in a unit are lines of its ``text`` from 1, and columns from 0."""

    scope: Scope

    def __init__(self, text: str, options: Options, name: str = "<snippet>") -> None:
        self.text, self.options, self.name = text, options, name
        # The first read of each name that no scope binds.
        self.free: dict[str, ast.AST] = {}
        # Whether assignments that nothing reads must be computed.
        self.keeps_unread = False

    def __repr__(self) -> str:
        return self.name

    def locate(self, line: int, column: int) -> Place:
        return places.locate(self.text, line, column)

    def get_position(self, node: ast.AST) -> tuple[int, int]:
        line, offset = get_position(node)
        if self.text.isascii():
            return line, offset
        text = self.text.split("\n")[line - 1]
        return line, len(text.encode()[:offset].decode(errors="ignore"))

    def make_error(self, refusal: Refusal) -> Exception:
        position = refusal.node
        if not isinstance(position, tuple):
            position = self.get_position(position or next(iter(self.scope.node.body), ast.Pass()))
        place = self.locate(*position)
        return make_error(get_refusal_class(refusal.kind), refusal.message, place, self.name)

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            error = (refusal.unit or self).make_error(refusal)
        except RecursionError:
            error = self.make_error(Refusal("the code is nested too deeply", node=(1, 0)))
        else:
            return
        raise error from None

    def _analyse(self, root: ast.Module | ast.FunctionDef) -> None:
        self.scope = Scope(root)
        self.scope.find_captures()
        for scope in self.scope.walk():
            for name, node in scope.reads.items():
                if not scope.find(name):
                    self.free.setdefault(name, node)


class SnippetUnit(Unit):
    def __init__(self, text: str, options: Options) -> None:
        super().__init__(text, options)
        with self.placing_errors():
            self._analyse(parse(text))
            # Its own variables start from the caller's, where it reads them first.
            self.names = [*self.free, *self.scope.find_inputs()]


class FunctionUnit(Unit):
    def __init__(self, function: FunctionType, options: Options, text: str) -> None:
        super().__init__(text, options, function.__name__)
        self.function = function
        self.defaults = get_defaults(function)
        with self.placing_errors():
            body, code = parse(text).body, function.__code__
            if not (body and isinstance(body[0], ast.FunctionDef) and body[0].name == code.co_name):
                raise Refusal("the source here is not that of a plain 'def'", node=(1, 0))
            self._analyse(body[0])

    def locate(self, line: int, column: int) -> Place:
        code = self.function.__code__
        return Place(code.co_filename, code.co_firstlineno + line - 1, column + 1)

    def get_holder(self, name: str) -> Any:
        """The cell or the dictionary that has the value of a free name."""
        names = self.function.__code__.co_freevars
        cells = dict(zip(names, self.function.__closure__ or (), strict=True))
        return cells.get(name, self.function.__globals__)


def parse(text: str) -> ast.Module:
    if len(text) > MAX_SOURCE_LENGTH:
        raise Refusal(f"the code is longer than {MAX_SOURCE_LENGTH} characters", node=(1, 0))
    # Python's own rules for a block take the indentation off, and keep the columns.
    first = next((line for line in text.split("\n") if line.strip()[:1] not in ("", "#")), "")
    added = int(first[:1].isspace())
    try:
        tree = ast.parse("if 1:\n" * added + text)
    except SyntaxError as error:
        line = min(max((error.lineno or 1) - added, 1), text.count("\n") + 1)
        raise Refusal(error.msg, "SyntaxError", (line, max((error.offset or 1) - 1, 0))) from None
    except (ValueError, MemoryError) as error:
        raise Refusal(str(error) or "the code is nested too deeply", node=(1, 0)) from None
    if added:
        block = ast.increment_lineno(tree, -1).body[0]
        assert isinstance(block, ast.If)
        if rest := block.orelse + tree.body[1:]:
            raise Refusal("this line is indented less than the first", "SyntaxError", rest[0])
        tree.body = block.body
    return tree


def get_defaults(function: FunctionType) -> dict[str, Any]:
    code = function.__code__
    names = code.co_varnames[: code.co_argcount]
    positional = zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False)
    return dict(positional) | (function.__kwdefaults__ or {})
