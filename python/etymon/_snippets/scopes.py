"""Checks a snippet's syntax, and finds what each name belongs to."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from etymon._snippets.errors import Refusal

_ALLOWED = (
    *(ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.Pass, ast.Assert),
    *(ast.If, ast.For, ast.While, ast.Break, ast.Continue, ast.Raise),
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Call, ast.keyword),
    *(ast.Name, ast.Constant, ast.Attribute, ast.Subscript, ast.Slice, ast.Tuple),
    *(ast.operator, ast.unaryop, ast.boolop, ast.cmpop, ast.expr_context),
)
_DESCRIPTIONS = {
    "AsyncFor": "'async for'",
    "AsyncFunctionDef": "'async def'",
    "AsyncWith": "'async with'",
    "ClassDef": "a class",
    "Delete": "'del'",
    "Dict": "a dict",
    "DictComp": "a dict comprehension",
    "GeneratorExp": "a generator expression",
    "JoinedStr": "an f-string",
    "List": "a list display",
    "ListComp": "a list comprehension",
    "NamedExpr": "':='",
    "Set": "a set",
    "SetComp": "a set comprehension",
    "Starred": "unpacking with '*'",
    "TryStar": "'try'",
    "YieldFrom": "'yield from'",
}


def _refuse(what: str, node: ast.AST) -> Refusal:
    return Refusal(f"{what} is not supported in compiled code", node=node)


class Scope:
    """The body of a snippet or of a function."""

    def __init__(self, node: ast.FunctionDef | ast.Module, parent: Scope | None = None) -> None:
        self.node, self.parent = node, parent
        self.name = node.name if isinstance(node, ast.FunctionDef) else "<snippet>"
        self.depth: int = parent.depth + 1 if parent else 0
        self.parameters: list[str] = []
        self.defaults: dict[str, ast.expr] = {}
        # These keep the order of the source, and a node for errors.
        self.assigned: dict[str, ast.AST] = {}
        self.reads: dict[str, ast.AST] = {}
        # Helpers, and the dotted names of what is imported.
        self.statics: dict[str, Scope | str] = {}
        self.paths: set[tuple[str, ...]] = set()
        # The variables of outer scopes that this one, or a helper that it uses, reads.
        self.captures: list[str] = []
        if isinstance(node, ast.FunctionDef):
            self._read_parameters(node.args)
        self._visit_all(node.body, in_loop=False)
        for name in self.statics.keys() & {*self.assigned, *self.parameters}:
            raise _refuse(f"binding '{name}' again", self.assigned.get(name, node))

    def __repr__(self) -> str:
        return f"{self.name}@{getattr(self.node, 'lineno', 0)}"

    def walk(self) -> Iterator[Scope]:
        yield self
        for static in self.statics.values():
            if isinstance(static, Scope):
                yield from static.walk()

    def find(self, name: str) -> Scope | None:
        """The scope that binds ``name``, or None if it is free."""
        if name in self.assigned or name in self.statics or name in self.parameters:
            return self
        return self.parent.find(name) if self.parent else None

    def get_variable(self, name: str) -> str:
        """A name that is unique among this scope and those around it."""
        return f"{self.depth}:{name}"

    def get_needs(self, name: str) -> list[str]:
        """The variables that reading ``name`` here reads."""
        owner = self.find(name)
        if owner is None:
            return []
        static = owner.statics.get(name)
        if static is None:
            return [owner.get_variable(name)]
        return static.captures if isinstance(static, Scope) else []

    def find_captures(self) -> None:
        changed = True
        while changed:
            changed = False
            for scope in self.walk():
                needs = {need for name in scope.reads for need in scope.get_needs(name)}
                outer = sorted(need for need in needs if int(need.split(":")[0]) < scope.depth)
                changed |= outer != scope.captures
                scope.captures = outer

    def find_inputs(self) -> list[str]:
        """The variables that may be read before they are assigned."""
        early: set[str] = set()

        def read(node: ast.AST | None, bound: set[str]) -> None:
            for child in ast.walk(node) if node else ():
                if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Load):
                    early.update(set(self.get_needs(child.id)) - bound)

        def bind(node: ast.AST, bound: set[str]) -> set[str]:
            names = (child for child in ast.walk(node) if isinstance(child, ast.Name))
            return bound | {self.get_variable(n.id) for n in names if isinstance(n.ctx, ast.Store)}

        def run(body: list[ast.stmt], bound: set[str]) -> set[str]:
            for node in body:
                if isinstance(node, ast.If):
                    read(node.test, bound)
                    bound = run(node.body, bound) & run(node.orelse, bound)
                elif isinstance(node, ast.For | ast.While):
                    read(node.iter if isinstance(node, ast.For) else node.test, bound)
                    run(node.body, bind(node.target, bound) if isinstance(node, ast.For) else bound)
                    run(node.orelse, bound)
                elif isinstance(node, ast.FunctionDef):
                    for default in [*node.args.defaults, *node.args.kw_defaults]:
                        read(default, bound)
                else:
                    if isinstance(node, ast.AugAssign):
                        early.update(bind(node.target, bound) - bound)
                    read(node, bound)
                    if not isinstance(node, ast.AnnAssign) or node.value:
                        bound = bind(node, bound)
            return bound

        run(self.node.body, set())
        return [name for name in self.assigned if self.get_variable(name) in early]

    def _read_parameters(self, arguments: ast.arguments) -> None:
        if rest := arguments.vararg or arguments.kwarg:
            raise _refuse("a parameter with '*' or '**'", rest)
        positional = [argument.arg for argument in arguments.posonlyargs + arguments.args]
        keywords = [argument.arg for argument in arguments.kwonlyargs]
        self.parameters = positional + keywords
        if len(set(self.parameters)) < len(self.parameters):
            raise Refusal("two parameters have the same name", "SyntaxError", self.node)
        self.defaults = dict(zip(positional[::-1], arguments.defaults[::-1], strict=False))
        pairs = zip(keywords, arguments.kw_defaults, strict=True)
        self.defaults |= {name: default for name, default in pairs if default}

    def _visit_all(self, nodes: Iterable[ast.AST | None], in_loop: bool) -> None:
        for node in nodes:
            if node:
                self._visit(node, in_loop)

    def _visit(self, node: ast.AST, in_loop: bool) -> None:
        children: Iterable[ast.AST | None] = ast.iter_child_nodes(node)
        match node:
            case ast.FunctionDef():
                return self._define(node)
            case ast.Import() | ast.ImportFrom():
                return self._import(node)
            case ast.Name(id=name, ctx=context):
                names = self.reads if isinstance(context, ast.Load) else self.assigned
                names.setdefault(name, node)
            case ast.AugAssign(target=ast.Name(id=name) as target):
                self.reads.setdefault(name, target)
            case ast.Attribute(ctx=ast.Store()):
                raise _refuse("assigning to an attribute", node)
            case ast.Attribute():
                self.paths.add(_get_path(node))
            case ast.Constant(value=value) if isinstance(value, str | bytes):
                raise _refuse(f"a constant of type {type(value).__name__}", node)
            case ast.Break() | ast.Continue() if not in_loop:
                raise Refusal(f"'{ast.unparse(node)}' outside a loop", "SyntaxError", node)
            case ast.For() | ast.While():
                self._visit_all((n for n in children if n not in node.orelse), in_loop=True)
                children = node.orelse
            case ast.AnnAssign():
                children = [node.target, node.value]
            case ast.keyword(arg=None):
                raise _refuse("unpacking with '**'", node)
            case ast.Expr() | ast.Call() | ast.keyword() | ast.Assert():
                # A string may be a docstring, a dtype or a message.
                children = [child for child in children if not is_string(child)]
            case _ if not isinstance(node, _ALLOWED):
                name = type(node).__name__
                raise _refuse(_DESCRIPTIONS.get(name, f"'{name.lower()}'"), node)
        self._visit_all(children, in_loop)

    def _bind_static(self, name: str, static: Scope | str, node: ast.AST) -> None:
        if self.statics.setdefault(name, static) != static:
            raise _refuse(f"binding '{name}' again", node)

    def _define(self, node: ast.FunctionDef) -> None:
        if node.decorator_list:
            raise _refuse("a decorator on a helper", node.decorator_list[0])
        helper = Scope(node, self)
        self._bind_static(node.name, helper, node)
        # A default is a hidden variable, which the definition assigns.
        for parameter, default in helper.defaults.items():
            self._visit(default, in_loop=False)
            hidden = f"{node.name}.{parameter}"
            self.assigned[hidden] = helper.reads[hidden] = default

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            path = alias.name if isinstance(node, ast.Import) else f"{node.module}.{alias.name}"
            module, _, member = path.partition(".")
            is_plain = isinstance(node, ast.Import) == (not member) and "*" not in member
            is_relative = isinstance(node, ast.ImportFrom) and node.level > 0
            if module not in ("math", "numpy") or not is_plain or is_relative:
                raise _refuse(f"importing '{path}'", node)
            self._bind_static(alias.asname or alias.name, path, node)


def is_string(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _get_path(node: ast.expr) -> tuple[str, ...]:
    if isinstance(node, ast.Attribute):
        return (*_get_path(node.value), node.attr)
    return (node.id if isinstance(node, ast.Name) else "",)
