"""Statements, and so the body of a function."""

from __future__ import annotations

import ast
import builtins
from functools import partial
from typing import TYPE_CHECKING

from etymon._snippets import intrinsics, iteration, operators, types
from etymon._snippets.builder import NOTHING, Builder, Dead
from etymon._snippets.errors import Limit, Refusal
from etymon._snippets.expressions import SYMBOLS, Expressions, get_message
from etymon._snippets.flow import Flow
from etymon._snippets.scopes import Scope, is_string
from etymon._snippets.types import Static, Value

if TYPE_CHECKING:
    from etymon._snippets.module import Instance


class Statements(Expressions):
    def __init__(self, b: Builder, instance: Instance) -> None:
        super().__init__(b, instance.unit, instance.scope)
        self.instance = instance
        self.exit = b.label()
        self.flow = Flow(self)

    def run_all(self, body: list[ast.stmt]) -> None:
        b = self.b
        for index, node in enumerate(body):
            mark = len(b.temporaries)
            try:
                self._run(node)
                for slot in b.temporaries[mark:]:
                    b.release(slot)
            except Refusal as refusal:
                refusal.node, refusal.unit = refusal.node or b.node, refusal.unit or b.unit
                if isinstance(refusal, Limit):
                    raise
                # A later pass may know of more types, and accept it.
                b.module.refusals.append(refusal)
                raise Dead from None
            except Dead:
                if isinstance(node, ast.Return | ast.Break | ast.Continue) and body[index + 1 :]:
                    b.module.warn(self.unit, body[index + 1], "this code never runs")
                raise
            finally:
                del b.temporaries[mark:]

    def leave(self, value: Value) -> None:
        for member in types.get_members(value.type):
            intrinsics.require_lasting(member)
        b, result = self.b, self.b.module.add_result(self.instance, value.type)
        b.retain(value)
        b.jump(self.exit, b.convert(value, result).parts, result.parts)
        raise Dead

    def assign(self, target: ast.expr, value: Value) -> None:
        b = self.at(target)
        if isinstance(target, ast.Name):
            intrinsics.require_lasting(value.type)
            if self.unit.keeps_unread and not any(target.id in s.reads for s in self.scope.walk()):
                self._keep(value)
            self.variables.store(self.scope.get_variable(target.id), value)
        elif isinstance(target, ast.Tuple):
            # The first assignment may drop the last reference to a later item.
            items = b.dispatch(lambda x: iteration.take(b, x, len(target.elts)), b.hold(value))
            taken = [b.dispatch(partial(_get_nth, n), items) for n in range(len(target.elts))]
            for item, part in zip(target.elts, taken, strict=True):
                self.assign(item, part)
        else:
            assert isinstance(target, ast.Subscript)
            operands = self.evaluate(target.value), self.evaluate(target.slice), value
            self.at(target).dispatch(partial(operators.set_item, b), *operands)

    def _run(self, node: ast.stmt) -> None:
        b = self.at(node)
        match node:
            case ast.Assign(targets=[ast.Subscript() as target]) if not self._may_write(target):
                self.assign(target, self.start(node.value))
            case ast.Assign(targets=targets):
                value = self.evaluate(node.value)
                for item in targets:
                    self.assign(item, b.hold(value) if len(targets) > 1 else value)
            case ast.AnnAssign(value=ast.expr() as source):
                self.assign(node.target, self.evaluate(source))
            case ast.AugAssign():
                self._update(node)
            case ast.Expr() if not is_string(node.value):
                self._keep(self.evaluate(node.value))
            case ast.Return():
                value = self.evaluate(node.value) if node.value else NOTHING
                self.at(node)
                self.leave(value)
            case ast.If():
                self.flow.branch(node)
            case ast.While() | ast.For():
                self.flow.loop(node)
            case ast.Continue() | ast.Break():
                self.flow.go(self.flow.loops[-1][isinstance(node, ast.Break)])
                raise Dead
            case ast.Assert():
                ok, message = self.test(node.test).name, get_message(node.msg)
                self.at(node).require(ok, "AssertionError", message or "the assertion failed")
            case ast.Raise():
                self._raise(node)
            case ast.FunctionDef(name=name):
                helper = self.scope.statics[name]
                assert isinstance(helper, Scope)
                for parameter, default in reversed(helper.defaults.items()):
                    variable = self.scope.get_variable(f"{name}.{parameter}")
                    self.variables.store(variable, self.evaluate(default))

    def _keep(self, value: Value) -> None:
        for part, type in zip(value.parts, value.type.parts, strict=True):
            self.b.emit(f"snippet.keep {part} : {type}")

    def _update(self, node: ast.AugAssign) -> None:
        b, target = self.b, node.target
        update = partial(operators.update, b, SYMBOLS[type(node.op)])
        if isinstance(target, ast.Name):
            self.at(target)
            operands = self.read(target.id), self.start(node.value)
            self.assign(target, self.at(node).dispatch(update, *operands))
            return
        assert isinstance(target, ast.Subscript)
        whole, index = self.evaluate(target.value), self.evaluate(target.slice)
        old = self.at(target).dispatch(partial(operators.get_item, b), whole, index)
        operand = self.start(node.value)
        new = self.at(node).dispatch(update, old, operand)
        # A view has been changed in place.
        if new is not old:
            b.dispatch(partial(operators.set_item, b), whole, index, new)

    def _raise(self, node: ast.Raise) -> None:
        call = node.exc if isinstance(node.exc, ast.Call) else None
        source = call.func if call else node.exc
        type = self.evaluate(source).type if source else None
        name = str(type.what).removeprefix("builtins.") if isinstance(type, Static) else ""
        kind = getattr(builtins, name, None)
        is_builtin = isinstance(kind, builtins.type) and issubclass(kind, Exception)
        is_plain = not node.cause and not (call and (call.keywords or call.args[1:]))
        if not (is_builtin and is_plain) or name.startswith(("Unicode", "ExceptionGroup")):
            raise Refusal("'raise' takes a builtin exception and a message in compiled code")
        raise self.at(node).stop(name, get_message(call.args[0] if call and call.args else None))


def _get_nth(index: int, items: Value) -> Value:
    return types.unpack(items)[index]
