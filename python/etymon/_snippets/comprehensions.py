"""Comprehensions as loops, and the builtins that consume a generator or look at their caller."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable
from functools import partial

from etymon._snippets import pieces
from etymon._snippets.expressions import Expressions
from etymon._snippets.inputs import get_path
from etymon._snippets.scopes import Comprehension, Scope
from etymon._snippets.writer import quote_all

# These go through all of their first argument before they do anything else.
_EAGER = {f"builtins.{name}" for name in ("list", "tuple", "set", "frozenset", "dict", "sorted")}
_EAGER |= {"math.fsum", "math.prod"}


class Comprehensions(Expressions):
    def evaluate(self, node: ast.expr) -> str:
        if not isinstance(node, ast.ListComp | ast.SetComp | ast.DictComp):
            return super().evaluate(node)
        self.at(node)
        result = self.apply("build", type(node).__name__.removesuffix("Comp").lower())

        def add() -> None:
            if isinstance(node, ast.DictComp):
                self.operate("[]=", result, *self.evaluate_all(node, [node.key, node.value]))
            else:
                method = "add" if isinstance(node, ast.SetComp) else "append"
                self.call(result, *self.evaluate_all(node, [node.elt]), method=method)

        self._generate(node, add)
        return result

    def start_loop(self, target: ast.expr, iterable: str, done: str) -> str:
        """Goes on where the target has an item, and returns the label that gets the next."""
        loop, head, body = self.intrinsic("iter", iterable), self.label(), self.label()
        self.jump(head, head)
        self.terminate(f"for {loop}, {body}, {done}", body)
        self.assign(target, self.intrinsic("item", loop))
        return head

    def evaluate_call(self, node: ast.Call) -> str:
        path = self.find_known(get_path(node.func))
        name, count = path.removeprefix("builtins."), len(node.args) + len(node.keywords)
        first = node.args[0] if node.args else None
        if isinstance(first, ast.GeneratorExp):
            if name == "sum" and len(node.args) == count <= 2:
                return self._add_up(first, node.args[1] if count == 2 else None)
            if name in ("any", "all") and count == 1:
                return self._search(first, name == "any")
            if name in ("min", "max") and count == 1:
                return self._find_extreme(node, first, "<" if name == "min" else ">")
            match node.func:
                case ast.Attribute(value=ast.Constant(value=str()), attr="join"):
                    path = "builtins.list"
            if path in _EAGER:
                node = copy.copy(node)
                listed = ast.copy_location(ast.ListComp(first.elt, first.generators), first)
                node.args = [listed, *node.args[1:]]
        elif name in ("locals", "vars", "dir") and not count:
            names = self._get_locals()
            return self.call(self.known("builtins.sorted"), names) if name == "dir" else names
        elif name == "globals" and not count:
            return self._get_globals(node)
        elif name in ("eval", "exec") and first and count == 1:
            function, text = self.evaluate_all(node, [node.func, first])
            return self.call(function, text, self._get_globals(node), self._get_locals())
        elif name == "super" and not count and self.unit.has_cell("__class__"):
            owner = self.interpret(
                node, [ast.Return(pieces.load("__class__"))], "super() is an object"
            )
            return self.call(
                self.known(path), owner, self.load(next(iter(self.variables.values())))
            )
        return super().evaluate_call(node)

    def _get_locals(self) -> str:
        names, values = self.list_variables(self.variables)
        return self.apply(
            "intrinsic", "locals", *values, attributes=f"keywords = {quote_all(names)}"
        )

    def _get_globals(self, node: ast.AST) -> str:
        function = ast.Attribute(
            ast.parse("lambda: 0", mode="eval").body, "__globals__", ast.Load()
        )
        return self.interpret(node, [ast.Return(function)], "globals() is a dict")

    def _generate(self, node: Comprehension, visit: Callable[[], None], end: str = "") -> None:
        """Writes the loops of ``node`` around what ``visit`` writes, and then the label ``end``."""
        (iterable,) = self.evaluate_all(node, [node.generators[0].iter])
        outer = self.variables
        names = Scope(generator.target for generator in node.generators).bound
        self.variables = outer | {name: self.declare(name) for name in names}
        for name in names:
            self.store(self.variables[name], attributes="{renews} ")
        end = head = end or self.label()
        for generator in node.generators:
            if generator is not node.generators[0]:
                iterable = self.evaluate(generator.iter)
            head = self.start_loop(generator.target, iterable, head)
            for condition in generator.ifs:
                kept = self.label()
                self.test(condition, kept, head, kept)
        visit()
        self.jump(head, end)
        self.variables = outer
        self.at(node)

    def _add_up(self, node: ast.GeneratorExp, start: ast.expr | None) -> str:
        total, lost = self.declare(), self.intrinsic("start_sum")
        self.store(total, self.evaluate(start) if start else self.constant(0))

        def add() -> None:
            (item,) = self.evaluate_all(node, [node.elt])
            self.store(total, self.intrinsic("add_to_sum", self.load(total), item, lost))

        self._generate(node, add)
        return self.intrinsic("end_sum", self.take(total), lost)

    def _search(self, node: ast.GeneratorExp, wanted: bool) -> str:
        result, end = self.declare(), self.label()
        self.store(result, self.constant(not wanted))

        def test() -> None:
            found, rest = self.label(), self.label()
            self.test(node.elt, *((found, rest) if wanted else (rest, found)), found)
            self.store(result, self.constant(wanted))
            self.jump(end, rest)

        self._generate(node, test, end)
        return self.load(result)

    def _find_extreme(self, call: ast.Call, node: ast.GeneratorExp, op: str) -> str:
        best, has_any = self.declare(), self.declare()
        self.store(has_any, self.constant(False))

        def compare() -> None:
            (item,) = self.evaluate_all(call, [node.elt])
            later, wins, rest = self.label(), self.label(), self.label()
            self.branch(self.load(has_any), later, wins, later)
            outcome = partial(self.apply, "operator", op, attributes="tested")
            self.branch(outcome(item, self.load(best)), wins, rest, wins)
            self.store(best, item)
            self.store(has_any, self.constant(True))
            self.jump(rest, rest)

        self._generate(node, compare)
        found, empty = self.label(), self.label()
        self.branch(self.load(has_any), found, empty, empty)
        # The function itself raises the error.
        self.call(*self.evaluate_all(call, [call.func]), self.apply("build", "tuple"))
        self.terminate("unreachable", found)
        return self.take(best)
