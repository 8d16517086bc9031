"""A piece of source with its options: a snippet, or a function."""

from __future__ import annotations
import __future__

import ast
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import FunctionType
from typing import Any, NamedTuple

from etymon._errors import EtymonError
from etymon._snippets import mangling, places
from etymon._snippets.errors import Place, Refusal, get_position, get_refusal_class
from etymon._snippets.scopes import Scope, find_early_reads, list_parameters

MAX_SOURCE_LENGTH = 1 << 18


class Options(NamedTuple):
    checks: bool = True
    fast_math: bool = False
    objects: bool = True

    @classmethod
    def read(cls, options: object) -> Options:
        if options is None:
            return _DEFAULT_OPTIONS
        if not isinstance(options, dict | Mapping):
            raise EtymonError(f"options must be a dict, not {type(options).__name__}")
        for name, value in options.items():
            if name not in cls._fields:
                raise EtymonError(f"there is no option {name!r}, only {', '.join(cls._fields)}")
            if value not in (False, True):
                raise EtymonError(f"the option '{name}' must be True or False, not {value!r}")
        return cls(**{name: bool(value) for name, value in options.items()})


_DEFAULT_OPTIONS = Options()


class Unit:
    """Positions in a unit are lines of its ``text`` from 1, and columns from 0."""

    node: ast.FunctionDef
    scope: Scope
    # The names that no scope of it binds.
    free: list[str]
    # Whether it is run in a loop, so that work whose result nothing reads must be done.
    is_timed = False
    # The `__future__` features that it is compiled with.
    flags = 0

    def __init__(self, text: str, options: Options, name: str = "<snippet>") -> None:
        self.text, self.options, self.name = text, options, name

    def __repr__(self) -> str:
        return self.name

    def describe(self) -> tuple[Any, ...]:
        return type(self).__name__, self.text, self.options, self.is_timed, get_position(self.node)

    def locate(self, line: int, column: int) -> Place:
        return places.locate(self.text, line, column)

    def place_lines(self, line: int) -> tuple[str, int]:
        """A file that has the text, and what to add to the lines around this one."""
        place = self.locate(line, 0)
        is_whole = self.locate(self.text.count("\n") + 1, 0).line > self.locate(1, 0).line
        if place.remark or ("\n" in self.text.strip() and not is_whole):
            return places.publish(self.text), 0
        return place.file, place.line - line

    def get_globals(self) -> dict[str, Any] | None:
        return None

    def has_cell(self, name: str) -> bool:
        return False

    def get_holder(self, name: str) -> Any:
        """The cell or the dictionary that has the value of a free name."""
        return self.get_globals()

    def get_position(self, node: ast.AST) -> tuple[int, int]:
        line, offset = get_position(node)
        if self.text.isascii():
            return line, offset
        text = self.text.split("\n")[line - 1]
        return line, len(text.encode()[:offset].decode(errors="ignore"))

    def find_dead_code(self) -> Iterator[Place]:
        pending = [self.node.body]
        for body in pending:
            for node, following in zip(body, [*body[1:], None], strict=False):
                if following and isinstance(node, ast.Return | ast.Break | ast.Continue):
                    yield self.locate(*self.get_position(following))
                pending += [getattr(node, name, []) for name in ("body", "orelse", "finalbody")]

    def check_syntax(self) -> None:
        """Some mistakes are found only by Python's compiler."""
        tree = ast.fix_missing_locations(ast.Module([self.node], []))
        with _placing_syntax_errors(self.text), warnings.catch_warnings(action="ignore"):
            compile(tree, "<snippet>", "exec", dont_inherit=True)

    def make_error(self, refusal: Refusal) -> Exception:
        position = refusal.node
        if not isinstance(position, tuple):
            position = self.get_position(position or self.node)
        return get_refusal_class(refusal.kind)(self.locate(*position).add_to(refusal.message))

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

    def _analyse(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        scope = Scope.of(node)
        if scope.is_generator or isinstance(node, ast.AsyncFunctionDef):
            self._analyse(_delegate(node, scope))
            return
        self.node, self.scope = node, scope
        self.free = [*scope.free, *sorted(scope.globals)]


class SnippetUnit(Unit):
    def __init__(self, text: str, options: Options) -> None:
        super().__init__(text, options)
        with self.placing_errors():
            self._analyse(define(self.name, [], parse(text).body or [ast.Pass()], ast.Pass()))
            # Its own variables start from the caller's, where it reads them first.
            early = find_early_reads(self.node.body)
            self.names = [*self.free, *(name for name in self.scope.bound if name in early)]


class FunctionUnit(Unit):
    """``text`` starts with the function, unless its ``node`` in that text is given."""

    def __init__(
        self, function: FunctionType, options: Options, text: str, node: ast.stmt | None = None
    ) -> None:
        super().__init__(text, options, function.__name__)
        self.function, code = function, function.__code__
        self.defaults = get_defaults(function)
        self.flags = code.co_flags & __future__.annotations.compiler_flag
        self._first_line = node.lineno if node else 1
        with self.placing_errors():
            node = node or next(iter(parse(text).body), None)
            if (
                not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
                or node.name != code.co_name
            ):
                raise Refusal("the source here is not that of a plain 'def'", node=(1, 0))
            # Whether compiled code can call it.
            self.is_plain = not (node.args.vararg or node.args.kwarg)
            self._prefix = mangling.find_prefix(code.co_qualname) if "__" in text else ""
            if self._prefix:
                mangling.mangle(node, self._prefix)
            self._analyse(node)

    def describe(self) -> tuple[Any, ...]:
        return *super().describe(), self.function.__code__.co_freevars, self._prefix

    def locate(self, line: int, column: int) -> Place:
        code = self.function.__code__
        return Place(code.co_filename, code.co_firstlineno + line - self._first_line, column + 1)

    def get_globals(self) -> dict[str, Any]:
        return self.function.__globals__

    def has_cell(self, name: str) -> bool:
        return name in self.function.__code__.co_freevars

    def get_holder(self, name: str) -> Any:
        names = self.function.__code__.co_freevars
        cells = dict(zip(names, self.function.__closure__ or (), strict=True))
        return cells.get(name, self.function.__globals__)


def define(
    name: str, parameters: Iterable[str], body: list[ast.stmt], place: ast.AST
) -> ast.FunctionDef:
    (node,) = ast.parse("def f(): pass").body
    assert isinstance(node, ast.FunctionDef)
    node.name, node.body, node.args.args = name, body, list(map(ast.arg, parameters))
    return ast.copy_location(node, place) if hasattr(place, "lineno") else node


def _delegate(node: ast.FunctionDef | ast.AsyncFunctionDef, scope: Scope) -> ast.FunctionDef:
    """Only CPython runs a generator or a coroutine, so a plain function makes and returns it."""
    given = {each.arg for each in list_parameters(node.args)}
    given = given or find_early_reads(node.body) & scope.bound.keys()
    names = [name for name in scope.bound if name in given]
    name = f"<{node.name.strip('<>')}>"
    inner: ast.stmt = define(name, names, node.body, node)
    if isinstance(node, ast.AsyncFunctionDef):
        inner = ast.AsyncFunctionDef(**vars(inner))
    call = ast.Call(ast.Name(name, ast.Load()), [ast.Name(x, ast.Load()) for x in names], [])
    outer = define(node.name, [], [inner, ast.Return(call)], node)
    outer.args = node.args
    return ast.fix_missing_locations(outer)


@contextmanager
def _placing_syntax_errors(text: str, added: int = 0) -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        line = min(max((error.lineno or 1) - added, 1), text.count("\n") + 1)
        raise Refusal(error.msg, "SyntaxError", (line, max((error.offset or 1) - 1, 0))) from None
    except ValueError as error:
        raise Refusal(str(error), node=(1, 0)) from None
    except MemoryError:
        # The stack of CPython's parser is full.
        raise Refusal("the code is nested too deeply", node=(1, 0)) from None


def parse(text: str) -> ast.Module:
    if len(text) > MAX_SOURCE_LENGTH:
        raise Refusal(f"the code is longer than {MAX_SOURCE_LENGTH} characters", node=(1, 0))
    # Python's own rules for a block take the indentation off, and keep the columns.
    first = next((line for line in text.split("\n") if line.strip()[:1] not in ("", "#")), "")
    added = int(first[:1].isspace())
    with _placing_syntax_errors(text, added):
        tree = ast.parse("if 1:\n" * added + text)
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
