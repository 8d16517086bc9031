"""Finds what each name of a snippet belongs to."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Scope:
    """The names of one body of code. Each table keeps the order of the source."""

    def __init__(self, body: Iterable[ast.AST], parameters: Iterable[str] = ()) -> None:
        self.bound = dict.fromkeys(parameters)
        # The names that it, or a scope within it, reads.
        self.used: dict[str, None] = {}
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()
        # Those that it, or a scope within it, declares as either.
        self.declared: set[str] = set()
        # Those that ``:=`` assigns, which belong to the function around a comprehension.
        self.walruses: dict[str, None] = {}
        self.is_generator = False
        self._visit_all(body)
        for name in self.globals | self.nonlocals:
            self.bound.pop(name, None)

    @classmethod
    def of(cls, node: Function) -> Scope:
        body = [node.body] if isinstance(node, ast.Lambda) else node.body
        return cls(body, (each.arg for each in list_parameters(node.args)))

    @property
    def free(self) -> list[str]:
        names = [*self.used, *sorted(self.nonlocals)]
        return [x for x in dict.fromkeys(names) if x not in self.bound and x not in self.globals]

    def _visit_all(self, nodes: Iterable[ast.AST | None]) -> None:
        pending = [node for node in nodes if node][::-1]
        while pending:
            pending += [child for child in self._visit(pending.pop()) if child][::-1]

    def _visit(self, node: ast.AST) -> Iterable[ast.AST | None]:
        """Returns the children that belong to this scope."""
        match node:
            case ast.Name(id=name, ctx=context):
                (self.used if isinstance(context, ast.Load) else self.bound)[name] = None
                return ()
            case ast.AugAssign(target=ast.Name(id=name)):
                self.used[name] = None
            case ast.AnnAssign():
                return node.target, node.value
            case ast.NamedExpr(target=ast.Name(id=name)):
                self.walruses[name] = None
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                (self.globals if isinstance(node, ast.Global) else self.nonlocals).update(names)
                self.declared.update(names)
            case ast.alias():
                self.bound[get_bound_name(node)] = None
            case ast.Yield() | ast.YieldFrom() | ast.Await():
                self.is_generator = True
            case ast.MatchMapping(rest=str(name)):
                self.bound[name] = None
            case (
                ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(name=str(name))
            ):
                self.bound[name] = None
            case _ if isinstance(node, Function | ast.ClassDef | Comprehension):
                return self._visit_inner(node)
        return ast.iter_child_nodes(node)

    def _visit_inner(self, node: Function | ast.ClassDef | Comprehension) -> list[ast.AST | None]:
        outer: list[ast.AST | None] = list(getattr(node, "decorator_list", ()))
        if isinstance(node, ast.ClassDef):
            inner = Scope(node.body)
            # Its methods do not see its names.
            inner.bound.clear()
            outer += [*node.bases, *node.keywords]
        elif isinstance(node, Function):
            inner = Scope.of(node)
            outer += [node.args, getattr(node, "returns", None)]
        else:
            first, *others = node.generators
            results = (x for x in ast.iter_child_nodes(node) if isinstance(x, ast.expr))
            inner = Scope([first.target, *first.ifs, *others, *results])
            self.walruses |= inner.walruses
            self.bound |= inner.walruses
            self.used |= inner.walruses
            outer.append(first.iter)
        if isinstance(node, ast.stmt):
            self.bound[node.name] = None
        self.used |= dict.fromkeys([*inner.free, *sorted(inner.globals)])
        self.declared |= inner.declared
        return outer


def get_bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def list_parameters(arguments: ast.arguments) -> list[ast.arg]:
    """In the order of a code object's variables."""
    rest = (each for each in (arguments.vararg, arguments.kwarg) if each)
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *rest]


def get_defaults(arguments: ast.arguments) -> dict[str, ast.expr]:
    positional = [*arguments.posonlyargs, *arguments.args]
    positional = positional[len(positional) - len(arguments.defaults) :]
    pairs = zip(
        [*positional, *arguments.kwonlyargs],
        [*arguments.defaults, *arguments.kw_defaults],
        strict=True,
    )
    return {parameter.arg: default for parameter, default in pairs if default}


def find_early_reads(body: list[ast.stmt]) -> set[str]:
    """The names that may be read before they are assigned."""
    early: set[str] = set()
    # A function reads its free names only once it is used itself.
    functions: dict[str, list[str]] = {}

    def read(nodes: Iterable[ast.AST | None], bound: set[str]) -> set[str]:
        scope = Scope(node for node in nodes if node)
        names = [name for name in scope.used if name not in scope.walruses]
        for name in names:
            names += [each for each in functions.get(name, ()) if each not in names]
        early.update(set(names) - bound)
        return bound | scope.bound.keys()

    def run(body: list[ast.stmt], bound: set[str]) -> set[str]:
        for node in body:
            if isinstance(node, ast.If):
                bound = read([node.test], bound)
                bound = run(node.body, bound) & run(node.orelse, bound)
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                own = Scope([node])
                functions[node.name] = list(own.used)
                if isinstance(node, ast.ClassDef) or node.decorator_list:
                    read([node], bound | {node.name})
                bound = read([getattr(node, "args", None)], bound) | {node.name}
            elif isinstance(node, ast.With):
                bound = run(node.body, read(node.items, bound))
            elif blocks := list(_list_blocks(node)):
                for heads, block in blocks:
                    run(block, read(heads, bound))
            elif not isinstance(node, ast.AnnAssign) or node.value:
                bound = read([node], bound)
        return bound

    run(body, set())
    return early


def _list_blocks(node: ast.stmt) -> Iterator[tuple[list[ast.AST], list[ast.stmt]]]:
    """The blocks of a statement that may not run, each with what runs before it."""
    if isinstance(node, ast.For | ast.While):
        yield [node.iter, node.target] if isinstance(node, ast.For) else [node.test], node.body
        yield [], node.orelse
    elif isinstance(node, ast.Try):
        yield [], node.body + node.orelse
        for handler in node.handlers:
            yield [ast.ExceptHandler(handler.type, handler.name, [])], handler.body
        yield [], node.finalbody
    elif isinstance(node, ast.Match):
        for case in node.cases:
            yield [node.subject, case.pattern], [ast.Expr(case.guard)] if case.guard else []
            yield [case.pattern], case.body
