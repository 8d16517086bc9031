"""Statements, but for those that handle exceptions."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import NamedTuple

from etymon._snippets import pieces, values
from etymon._snippets.comprehensions import Comprehensions
from etymon._snippets.errors import Refusal
from etymon._snippets.expressions import SYMBOLS
from etymon._snippets.names import Walk
from etymon._snippets.scopes import Scope, get_bound_name
from etymon._snippets.units import Unit


class Loop(NamedTuple):
    head: str
    end: str


class Cleanup(NamedTuple):
    """What a jump out of a block must run, and where the exceptions of that go."""

    run: Callable[[], object]
    handler: str


class Statements(Comprehensions):
    def __init__(self, walk: Walk, unit: Unit, name: str, scope: Scope) -> None:
        super().__init__(walk, unit, name, scope)
        # The blocks around the current statement, outermost first.
        self.blocks: list[Loop | Cleanup] = []

    def leave(self, value: str) -> None:
        self.terminate(f"return {value}")

    def run_all(self, body: list[ast.stmt]) -> None:
        for node in body:
            self.at(node)
            self.run(node)

    def run(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign():
                self._assign(node)
            case ast.AnnAssign(value=source):
                if source:
                    self.assign(node.target, self.evaluate(source))
            case ast.AugAssign():
                self._update(node)
            case ast.Expr():
                value = self.evaluate(node.value)
                if self.unit.is_timed:
                    self.intrinsic("keep", value)
            case ast.Return():
                (value,) = self.evaluate_all(node, [node.value])
                self._exit(node, 0, lambda: self.leave(value))
            case ast.Break() | ast.Continue():
                self._go_round(node)
            case ast.If():
                self._choose(node)
            case ast.While() | ast.For():
                self._loop(node)
            case ast.Match():
                self._match(node)
            case ast.Delete(targets=targets):
                self._delete(targets)
            case ast.FunctionDef(name=name):
                self.write(name, self.define(node), node)
            case ast.ClassDef(name=name) | ast.AsyncFunctionDef(name=name):
                why = f"CPython runs a {'class' if isinstance(node, ast.ClassDef) else 'coroutine'}"
                body: list[ast.stmt] = [node, ast.Return(pieces.load(name))]
                self.write(name, self.interpret(node, body, why, own=[name]), node)
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    self.write(get_bound_name(alias), self._import(node, alias), node)
            case ast.Pass() | ast.Global() | ast.Nonlocal():
                pass
            case _:
                if jump := _find_jump(node):
                    raise Refusal("a jump out of 'try' with 'except*' is not supported", node=jump)
                self.interpret(node, [node], "CPython runs this statement")

    def _assign(self, node: ast.Assign) -> None:
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=sources)) if (
                len(targets) == len(sources)
                and not any(isinstance(x, ast.Starred) for x in targets + sources)
            ):
                pairs = list(zip(targets, self.evaluate_all(node, sources), strict=True))
            case _:
                value = self.evaluate(node.value)
                pairs = [(target, value) for target in node.targets]
        for target, value in pairs:
            self.assign(target, value)

    def _update(self, node: ast.AugAssign) -> None:
        target = node.target

        def update(old: str) -> str:
            operand = self.evaluate_all(node, [node.value])
            return self.operate(f"{SYMBOLS[type(node.op)]}=", old, *operand)

        if isinstance(target, ast.Name):
            self.assign(target, update(self.evaluate(target)))
        elif isinstance(target, ast.Attribute):
            (owner,) = self.evaluate_all(target, [target.value])
            new = update(self.apply("attribute", target.attr, owner))
            self.apply("attribute", target.attr, owner, new)
        else:
            place = self.evaluate_all(target, [target.value, target.slice])
            new = update(self.operate("[]", *place))
            self.apply("operator", "[]=", *place, new, attributes="updated")

    def _delete(self, targets: list[ast.expr]) -> None:
        for target in targets:
            match target:
                case ast.Name(id=name):
                    self.evaluate(target)
                    self.write(name, "", target)
                case ast.Subscript(value=whole, slice=index):
                    self.operate("del[]", *self.evaluate_all(target, [whole, index]))
                case ast.Attribute(value=owner, attr=name):
                    (value,) = self.evaluate_all(target, [owner])
                    self.call(self.known("builtins.delattr"), value, self.constant(name))
                case ast.Tuple(elts=items) | ast.List(elts=items):
                    self._delete(items)

    def _import(self, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
        if isinstance(node, ast.Import):
            alone: ast.stmt = ast.Import([alias])
            path = alias.name if alias.name in values.KNOWN_MODULES else ""
        else:
            alone = ast.ImportFrom(node.module, [alias], node.level)
            module = None if node.level else values.KNOWN_MODULES.get(node.module or "")
            path = f"{node.module}.{alias.name}" if module and alias.name in vars(module) else ""
        if path:
            return self.known(path)
        name = get_bound_name(alias)
        body = [alone, ast.Return(pieces.load(name))]
        return self.interpret(node, body, f"what '{name}' imports is an object", own=[name])

    def _exit(self, node: ast.stmt, depth: int, jump: Callable[[], None]) -> None:
        """Leaves all blocks but the first ``depth``."""
        blocks, handler = self.blocks, self.handler
        for index in reversed(range(depth, len(blocks))):
            if isinstance(block := blocks[index], Cleanup):
                self.blocks = blocks[:index]
                self.switch(block.handler)
                block.run()
        self.at(node)
        jump()
        self.blocks, self.handler = blocks, handler

    def _go_round(self, node: ast.Break | ast.Continue) -> None:
        loops = [(depth, x) for depth, x in enumerate(self.blocks) if isinstance(x, Loop)]
        if not loops:
            raise Refusal(f"'{ast.unparse(node)}' outside a loop", "SyntaxError", node)
        depth, loop = loops[-1]
        self._exit(node, depth, lambda: self.jump(loop[isinstance(node, ast.Break)]))

    def _choose(self, node: ast.If) -> None:
        end = self.label()
        # A chain of `elif` is nested in the tree, and may be long.
        rest: list[ast.stmt] = [node]
        while len(rest) == 1 and isinstance(rest[0], ast.If):
            yes, no = self.label(), self.label()
            self.test(rest[0].test, yes, no, yes)
            self.run_all(rest[0].body)
            self.jump(end, no)
            rest = rest[0].orelse
        self.run_all(rest)
        self.jump(end, end)

    def _loop(self, node: ast.For | ast.While) -> None:
        done, end = self.label(), self.label()
        if isinstance(node, ast.For):
            head = self.start_loop(node.target, self.evaluate(node.iter), done)
        else:
            head, body = self.label(), self.label()
            self.jump(head, head)
            self.test(node.test, body, done, body)
        self.blocks.append(Loop(head, end))
        self.run_all(node.body)
        self.blocks.pop()
        self.jump(head, done)
        self.run_all(node.orelse)
        self.jump(end, end)

    def _match(self, node: ast.Match) -> None:
        """CPython finds the number of the case, whose body is compiled."""
        cases = [
            ast.match_case(case.pattern, case.guard, [ast.Return(ast.Constant(number))])
            for number, case in enumerate(node.cases, 1)
        ]
        subject, end = pieces.load(*pieces.name_arguments(1)), self.label()
        values = self.evaluate_all(node, [node.subject])
        found = self.interpret(
            node, [ast.Match(subject, cases)], "CPython matches patterns", values
        )
        for number, case in enumerate(node.cases, 1):
            yes, no = self.label(), self.label()
            self.branch(self.operate("==", found, self.constant(number)), yes, no, yes)
            self.run_all(case.body)
            self.jump(end, no)
        self.jump(end, end)


def _find_jump(node: ast.AST, is_in_loop: bool = False) -> ast.AST | None:
    if isinstance(node, ast.Return) or (
        isinstance(node, ast.Break | ast.Continue) and not is_in_loop
    ):
        return node
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return None
    body = node.body if isinstance(node, ast.For | ast.While) else []
    jumps = (_find_jump(x, is_in_loop or x in body) for x in ast.iter_child_nodes(node))
    return next(filter(None, jumps), None)
