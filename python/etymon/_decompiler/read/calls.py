"""Calls, and the definitions and imports that the compiler makes of several ops."""

import ast
from collections.abc import Callable
from types import CodeType

from etymon._decompiler.limits import Unconfirmed
from etymon._decompiler.nodes import (
    CellOf,
    Definition,
    Literal,
    Named,
    Operation,
    Step,
    Temporary,
    assign,
    defined,
)
from etymon._decompiler.ops import Op
from etymon._decompiler.read.annotations import annotations_of
from etymon._decompiler.read.expressions import place
from etymon._decompiler.read.path import NULL, Marker, Path, Value, is_marker
from etymon._decompiler.regions import run_of
from etymon._decompiler.signature import ASYNC_FLAGS, COMPREHENSIONS, is_function

Nested = Callable[[CodeType], list[ast.stmt]]
_STORES = ("STORE_FAST", "STORE_DEREF", "STORE_GLOBAL", "STORE_NAME")


def _constant(value: Value) -> Literal:
    if not isinstance(value, Literal):
        raise Unconfirmed("an operand that must be constant is not")
    return value


class Calls:
    def __init__(self, code: CodeType, ops: list[Op], nested: Nested) -> None:
        self._code, self._ops, self._nested = code, ops, nested

    def read(self, path: Path, op: Op) -> Op | None:
        """Gives the last op that it has read, or None if the op is not one of this file's."""
        match op.name:
            case "CALL":
                return self._call(path, op, *op.arg)
            case "CALL_KW":
                return self._call(path, op, op.arg, _constant(path.stack.pop()).value)
            case "CALL_FUNCTION_EX":
                values = [value for value in path.drop(3 + (op.arg & 1)) if value is not NULL]
                path.push(Operation("CALL_UNPACKED", path.express(values)))
                return op
            case "MAKE_FUNCTION":
                return self._make_function(path, op)
            case "IMPORT_NAME":
                return self._import(path, op)
        return None

    def _call(self, path: Path, op: Op, count: int, names: tuple[str, ...]) -> Op:
        values = [value for value in path.drop(count + 2) if value is not NULL]
        first = values[0]
        if isinstance(first, Marker) and first.kind == "comprehension":
            code, comprehension = first.payload
            (comprehension.generators[0].iter,) = path.express(values[1:])
            path.push(comprehension)
            is_awaited = code.co_flags & ASYNC_FLAGS and code.co_name != "<genexpr>"
            return run_of(self._ops, op.next, "GET_AWAITABLE YIELD_FROM")[-1] if is_awaited else op
        if is_marker(first, "class builder") and isinstance(body := values[1], Marker):
            definition: Definition = body.payload
            definition.operands = path.express(values[3:])
            keywords = [None] * (len(definition.operands) - len(names)) + list(names)
            definition.roles = [("base", keyword) for keyword in keywords]
            return self._define(path, op, definition)
        callee, *arguments = path.express(values)
        split = len(arguments) - len(names)
        path.push(
            ast.Call(callee, arguments[:split], list(map(ast.keyword, names, arguments[split:])))
        )
        return op

    def _make_function(self, path: Path, op: Op) -> Op:
        code = _constant(path.stack.pop()).value
        if type(code) is not CodeType:
            raise Unconfirmed("a function is made of something other than code")
        cells = (path.sequence(path.stack.pop()) or ()) if op.arg & 8 else ()
        if tuple(c.variable.name for c in cells if isinstance(c, CellOf)) != code.co_freevars:
            raise Unconfirmed(f"the closure of {code.co_name} is not made of variables")
        body = self._nested(code)
        match body:
            case [ast.Return(value=value)] if code.co_name in COMPREHENSIONS:
                path.stack.append(Marker("comprehension", (code, value)))
                return op
        if (annotations := annotations_of(code, body)) is not None:
            path.stack.append(Marker("annotations", annotations))
            return op
        is_lambda = code.co_name == "<lambda>" and [type(s) for s in body] == [ast.Return]
        definition = Definition(code, body, is_lambda)
        for bit, role in ((16, "annotation"), (4, "annotation"), (2, "keyword"), (1, "default")):
            if op.arg & bit:
                names, operands = self._attribute(path, role)
                definition.roles[:0] = [(role, name) for name in names]
                definition.operands[:0] = operands
        if is_lambda:
            path.push(definition)
        elif not is_function(code):
            path.stack.append(Marker("class body", definition))
        else:
            return self._define(path, op, definition)
        return op

    def _attribute(self, path: Path, role: str) -> tuple[list[object], list[ast.expr]]:
        """Pops the defaults, keyword defaults or annotations of a function."""
        value = path.stack.pop()
        if isinstance(value, Marker) and value.kind == "annotations":
            return [each.name for each in value.payload], [each.value for each in value.payload]
        if (items := path.sequence(value)) is not None and role == "default":
            return list(range(-len(items), 0)), path.express(list(items))
        if items is not None and role == "annotation":
            return [_constant(name).value for name in items[::2]], path.express(list(items[1::2]))
        for statement in reversed(path.block.statements):
            if isinstance(statement, ast.Assign) and defined(statement) is value:
                if isinstance(entries := statement.value, ast.Dict):
                    path.block.statements.remove(statement)
                    return [_constant(key or NULL).value for key in entries.keys], entries.values
                break
        raise Unconfirmed(f"the {role}s of a function are not a display")

    def _define(self, path: Path, op: Op, definition: Definition) -> Op:
        """A ``def`` or ``class`` with its decorators if it is stored under its own name."""
        name, last, count = definition.code.co_name, op, 0
        while (following := self._ops[last.next]).name == "CALL" and following.arg == (0, ()):
            last, count = following, count + 1
        decorators = path.stack[len(path.stack) - count :]
        if following.name in _STORES and not any(isinstance(d, Marker) for d in decorators):
            target = place(following)
            assert isinstance(target, Named)
            is_mangled = not is_function(self._code) and name.startswith("__")
            if target.name == name or (is_mangled and target.name.endswith(name)):
                definition.decorators = path.take(count)
                path.emit(assign(target, definition))
                return following
        path.stack.append(Temporary(name))
        path.emit(assign(path.settle(1), definition))
        return op

    def _import(self, path: Path, op: Op) -> Op:
        level, wanted = (_constant(value).value for value in path.drop(2))
        ops, last = self._ops, op
        if star := run_of(ops, op.next, "IMPORT_STAR POP_TOP"):
            path.emit(Step("IMPORT", [], (op.arg, level, ["*"])))
            return star[-1]
        if wanted is not None:
            targets = []
            while (load := ops[last.next]).name == "IMPORT_FROM" and ops[load.next].name in _STORES:
                last = ops[load.next]
                targets.append(place(last))
            path.emit(Step("IMPORT", targets, (op.arg, level, list(wanted))))
            path.stack.append(Marker("module"))
            return last
        # `import a.b.c as d` walks from a to c, and leaves b on the stack.
        while run := run_of(ops, last.next, "IMPORT_FROM SWAP POP_TOP"):
            last = run[-1]
        if is_leaf := ops[last.next].name == "IMPORT_FROM":
            last = ops[last.next]
            path.stack.append(Marker("module"))
        if ops[last.next].name not in _STORES:
            raise Unconfirmed("an imported module is not stored")
        last = ops[last.next]
        path.emit(Step("IMPORT", [place(last)], (op.arg, is_leaf, None)))
        return last
