"""Nodes that stand beside Python's own in the tree, until it is written out."""

import ast
from collections.abc import Hashable, Iterable, Iterator
from types import CodeType
from typing import Any, NamedTuple

from etymon._decompiler import constants


class Temporary(ast.expr):
    """A value that was on the stack. All its occurrences are this one object."""

    def __init__(self, hint: str = "t") -> None:
        self.hint = hint
        self.count = 0
        """How often it occurs, as a target too."""


class Named(ast.expr):
    """A variable of the bytecode. Its kind is FAST, DEREF, GLOBAL or NAME."""

    def __init__(self, name: str, kind: str, is_fixed: bool = False) -> None:
        self.name, self.kind = name, kind
        self.is_fixed = is_fixed
        """Whether it is a parameter that never changes, and so may be read at any time."""


class Literal(ast.expr):
    """A constant of the bytecode, of any type."""

    def __init__(self, value: Any) -> None:
        self.value = value


class CellOf(ast.expr):
    """The cell of a variable, not its content."""

    def __init__(self, variable: Named) -> None:
        self.variable = variable


class Incoming(ast.expr):
    """The value that ``for``, ``with`` or ``except`` gives to its target."""


class Operation(ast.expr):
    """An instruction with no syntax of its own, which becomes part of a larger form."""

    _fields = ("operands",)

    def __init__(self, name: str, operands: list[Any], arg: Any = None) -> None:
        self.name, self.operands, self.arg = name, operands, arg


class Step(ast.stmt):
    """The statement that corresponds to Operation: a test, or an addition to a container."""

    _fields = ("operands",)

    def __init__(self, name: str, operands: list[Any], arg: Any = None) -> None:
        self.name, self.operands, self.arg = name, operands, arg


class LoopKind(NamedTuple):
    """The argument of the step FOR."""

    is_async: bool
    is_inlined: bool
    """Whether it is the first loop of a comprehension that has no code object of its own."""


class Annotation(NamedTuple):
    """An annotation that is evaluated only when it is asked for."""

    name: str
    value: ast.expr
    number: int | None
    """What its statement adds to a set when it runs, if it counts only then."""


class Definition(ast.expr):
    """A lambda, or the value of a ``def`` or ``class``. Its fields are in order of evaluation."""

    _fields = ("decorators", "operands")

    def __init__(self, code: CodeType, body: list[ast.stmt], is_lambda: bool = False) -> None:
        self.code, self.body, self.is_lambda = code, body, is_lambda
        self.decorators: list[ast.expr] = []
        self.operands: list[Any] = []
        self.roles: list[tuple[str, Any]] = []
        """For each operand: a default, keyword, annotation or base, and of what."""


def is_a(node: object, name: str) -> bool:
    return isinstance(node, Operation | Step) and node.name == name


def is_none(node: object) -> bool:
    return isinstance(node, Literal) and node.value is None


def text_of(node: object) -> str | None:
    return node.value if isinstance(node, Literal) and type(node.value) is str else None


def is_atom(node: object) -> bool:
    """Whether reading it does nothing, and gives the same at any time."""
    return isinstance(node, Temporary | Literal) or (isinstance(node, Named) and node.is_fixed)


def identity(node: object) -> Hashable:
    """Equal for two readings of one variable or constant, and for slices of such."""
    if isinstance(node, Literal):
        return "literal", constants.key(node.value)
    if isinstance(node, Named):
        return node.kind, node.name
    if isinstance(node, ast.Slice):
        return tuple(identity(part) for part in (node.lower, node.upper, node.step))
    return id(node)


def assign(target: ast.expr, value: ast.expr) -> ast.Assign:
    return ast.Assign([target], value)


def defined(statement: object) -> Temporary | None:
    """The temporary that the statement sets, if it sets nothing else."""
    match statement:
        case ast.Assign(targets=[Temporary() as target]):
            return target
    return None


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """All nodes in these trees, in no order, without the bodies of definitions."""
    work = list(nodes)
    while work:
        node = work.pop()
        yield node
        work += ast.iter_child_nodes(node)


def count_temporaries(nodes: Iterable[ast.AST]) -> None:
    found = [node for node in walk(nodes) if isinstance(node, Temporary)]
    for temporary in found:
        temporary.count = 0
    for temporary in found:
        temporary.count += 1


def bodies(statement: ast.AST) -> list[list[ast.stmt]]:
    """The lists of statements directly in a compound statement."""
    found = [getattr(statement, name, None) for name in ("body", "orelse", "finalbody")]
    found += [handler.body for handler in getattr(statement, "handlers", ())]
    return [body for body in found if body is not None]
