"""The statements that raise and handle exceptions."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from etymon._snippets import pieces
from etymon._snippets.statements import Cleanup, Statements

_Action = Callable[[], object]


class Handlers(Statements):
    def run(self, node: ast.stmt) -> None:
        match node:
            case ast.Assert():
                failed, holds = self.label(), self.label()
                self.test(node.test, holds, failed, failed)
                message = self.evaluate_all(node, [node.msg] if node.msg else [])
                self.intrinsic("raise", self.known("builtins.AssertionError"), *message)
                self.terminate("unreachable", holds)
            case ast.Raise():
                self._raise(node)
                self.terminate("unreachable")
            case ast.Try(finalbody=[]):
                self._try(node)
            case ast.Try():
                last = partial(self.run_all, node.finalbody)
                body = (
                    partial(self._try, node) if node.handlers else partial(self.run_all, node.body)
                )
                self._protect(body, last, lambda error: self._handle(error, last, is_over=False))
            case ast.With():
                self._enter(node, node.items)
            case _:
                super().run(node)

    def _raise(self, node: ast.Raise) -> None:
        match node:
            case ast.Raise(exc=None):
                self.intrinsic("raise_again", self.constant(None))
            case ast.Raise(exc=error, cause=ast.expr() as cause):
                body: list[ast.stmt] = [ast.Raise(*map(pieces.load, pieces.name_arguments(2)))]
                values = self.evaluate_all(node, [error, cause])
                self.interpret(node, body, "an exception with a cause is an object", values)
            case ast.Raise(exc=ast.Call(args=[ast.Constant() as message], keywords=[]) as call):
                self.intrinsic("raise", *self.evaluate_all(node, [call.func, message]))
            case _:
                self.intrinsic("raise", *self.evaluate_all(node, [node.exc]))

    def _protect(
        self, body: _Action, after: _Action, on_error: Callable[[str], object] | None = None
    ) -> None:
        """Runs ``after`` on each way out of ``body``, or for an exception ``on_error`` if given."""
        outer, handler, end, location = self.handler, self.label(), self.label(), self.location
        self.blocks.append(Cleanup(after, outer))
        self.switch(handler)
        body()
        self.blocks.pop()
        self.switch(outer)
        self.location = location
        after()
        self.jump(end, handler)
        self.location = location
        error = self.intrinsic("catch")
        if on_error:
            on_error(error)
        else:
            after()
            self.intrinsic("raise_again", error)
        self.jump(end, end)

    def _handle(self, error: str, body: _Action, is_over: bool = True) -> None:
        """Runs ``body`` with ``error`` as the exception that is being handled."""
        outer = self.intrinsic("handle", error)
        self._protect(body, partial(self.intrinsic, "handle", outer))
        if not is_over:
            self.intrinsic("raise_again", error)

    def _try(self, node: ast.Try) -> None:
        end = self.label()

        def catch(error: str) -> None:
            self._handle(error, partial(self._choose_clause, node, error))
            self.jump(end)

        self._protect(partial(self.run_all, node.body), lambda: None, catch)
        self.run_all(node.orelse)
        self.jump(end, end)

    def _choose_clause(self, node: ast.Try, error: str) -> None:
        end = self.label()
        for clause in node.handlers:
            yes, no = self.label(), self.label()
            if clause.type:
                (wanted,) = self.evaluate_all(clause, [clause.type])
                self.branch(self.intrinsic("matches", error, wanted), yes, no, yes)
            body = partial(self.run_all, clause.body)
            if clause.name:
                self.write(clause.name, error, clause)
                self._protect(body, partial(self.write, clause.name, "", clause))
            else:
                body()
            self.jump(end, no)
        self.intrinsic("raise_again", error)
        self.terminate("unreachable", end)

    def _enter(self, node: ast.With, items: list[ast.withitem]) -> None:
        if not items:
            self.run_all(node.body)
            return
        (manager,) = self.evaluate_all(node, [items[0].context_expr])
        methods = self.call(self.op('extern "context:"'), manager)
        enter, exit = (self.operate("[]", methods, self.constant(index)) for index in (0, 1))
        value = self.call(enter)

        def body() -> None:
            if items[0].optional_vars:
                self.assign(items[0].optional_vars, value)
            self._enter(node, items[1:])

        def leave() -> None:
            self.at(node)
            self.call(exit, *[self.constant(None)] * 3)

        def ask(error: str) -> None:
            kind = self.call(self.known("builtins.type"), error)
            traceback = self.apply("attribute", "__traceback__", error)
            swallowed, kept = self.label(), self.label()
            self.branch(self.call(exit, kind, error, traceback), swallowed, kept, kept)
            self.intrinsic("raise_again", error)
            self.terminate("unreachable", swallowed)

        self._protect(body, leave, lambda error: self._handle(error, partial(ask, error)))
