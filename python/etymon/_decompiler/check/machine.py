"""Runs one program on symbols, from one effect to the next."""

from etymon._decompiler.check.calls import call
from etymon._decompiler.check.effects import effect_of
from etymon._decompiler.check.objects import GROWTH, Objects, is_plain
from etymon._decompiler.check.program import Program
from etymon._decompiler.check.values import (
    NULL,
    OPAQUE,
    Constant,
    Constants,
    Effect,
    Frame,
    Symbol,
    Value,
)
from etymon._decompiler.limits import Budget, Unconfirmed
from etymon._decompiler.ops import Op

_DISPLAYS = {"BUILD_LIST": "list", "BUILD_TUPLE": "tuple", "BUILD_SLICE": "slice"}
_DISPLAYS |= {"BUILD_SET": "set", "BUILD_MAP": "dict"}
_TESTS = {"TO_BOOL": "push", "UNARY_NOT": "negate", "BRANCH": "branch"}


class Machine:
    def __init__(self, program: Program, constant: Constants, budget: Budget) -> None:
        self.program, self.constant, self.budget = program, constant, budget

    def run(self, frame: Frame) -> Effect:
        """Stops at the next effect, without doing it."""
        objects = Objects(frame, self.constant, self.budget)
        while frame.escaping is None:
            self.budget.spend()
            op = self.program.ops[frame.index]
            frame.passed_join |= frame.index in self.program.joins
            if op.name == "RERAISE":
                self.unwind(frame, frame.stack.pop())
            elif op.name == "RAISE_VARARGS" and not op.arg and frame.handling.kind == "exception":
                self.unwind(frame, frame.handling)
            elif op.name in _TESTS and is_plain(known := frame.stack[-1]):
                assert isinstance(known, Constant)
                frame.stack.pop()
                self.answer(frame, _TESTS[op.name], bool(known.value))
            elif effect := self._step(frame, op, objects):
                return effect
            else:
                frame.index = op.next
        return Effect("ESCAPE", None, [frame.escaping], 0)

    def unwind(self, frame: Frame, exception: Value) -> None:
        handler = self.program.ops[frame.index].handler
        frame.passed_join = True
        if handler is None:
            frame.escaping, frame.stack = exception, []
            return
        if handler.depth > len(frame.stack):
            raise Unconfirmed("a handler expects more values than the stack has")
        frame.stack[handler.depth :] = [OPAQUE] * handler.pushes_offset + [exception]
        frame.index = handler.target

    def answer(self, frame: Frame, use: str, outcome: bool) -> None:
        """Goes on from a test whose operands are popped."""
        op = self.program.ops[frame.index]
        if use != "branch":
            frame.stack.append(self.constant(outcome != (use == "negate")))
        frame.index = op.target if use == "branch" and outcome else op.next

    def _step(self, frame: Frame, op: Op, objects: Objects) -> Effect | None:
        name, arg, stack = op.name, op.arg, frame.stack
        if name in _TESTS:
            return Effect("TO_BOOL", None, frame.top(1), 1, answer=_TESTS[name])
        if name in GROWTH:
            return self._grow(frame, op, objects)
        match name:
            case "START":
                pass
            case "LOAD_CONST":
                stack.append(self.constant(arg))
            case "PUSH_NULL":
                stack.append(NULL)
            case "POP_TOP":
                stack.pop()
            case "COPY":
                stack.append(stack[-arg])
            case "SWAP":
                stack[-1], stack[-arg] = stack[-arg], stack[-1]
            case "LOAD_FAST" | "STORE_FAST" | "DELETE_FAST" | "LOAD_FAST_AND_CLEAR" | "MAKE_CELL":
                return self._access(frame, op)
            case "PUSH_EXC_INFO":
                stack.insert(-1, frame.handling)
                frame.handling = stack[-1]
            case "POP_EXCEPT":
                frame.handling = stack.pop()
            case "BUILD_LIST" | "BUILD_TUPLE" | "BUILD_SLICE" | "BUILD_SET" | "BUILD_MAP":
                frame.replace_top(arg, objects.make(_DISPLAYS[name], frame.top(arg)))
            case "BUILD_CONST_KEY_MAP":
                *values, last = frame.top(arg + 1)
                keys = objects.sequence(last)
                if keys is None or not is_plain(last):
                    return Effect(name, arg, [*values, last], arg + 1, ("dict",))
                items = [item for pair in zip(keys, values, strict=True) for item in pair]
                frame.replace_top(arg + 1, objects.make("dict", items))
            case "MAKE_FUNCTION":
                objects.make_function(arg)
            case "LIST_TO_TUPLE":
                return objects.to_tuple(stack[-1], 1)
            case "LOAD_ATTR":
                return objects.attribute(arg)
            case "BINARY_SUBSCR" | "STORE_SUBSCR" | "DELETE_SUBSCR":
                return objects.subscript(op)
            case "UNPACK_SEQUENCE" | "UNPACK_EX":
                return objects.unpack(op)
            case "CALL" | "CALL_KW" | "CALL_FUNCTION_EX" | "CALL_SUPER":
                return call(objects, op)
            case "IS_OP" | "CONTAINS_OP":
                return self._relate(frame, op)
            case _:
                return effect_of(frame, op)
        return None

    def _access(self, frame: Frame, op: Op) -> Effect | None:
        value = frame.variables.get(op.arg, NULL)
        if op.name in ("LOAD_FAST", "DELETE_FAST") and (
            value is NULL or (isinstance(value, Symbol) and value.may_be_unbound)
        ):
            return Effect("CHECK_BOUND", op.arg, [value], 0)
        if op.name.startswith("LOAD"):
            frame.stack.append(value)
        if op.name != "LOAD_FAST":
            frame.written.add(op.arg)
            if op.name == "MAKE_CELL":
                frame.variables[op.arg] = frame.new("cell", [value])
            else:
                frame.variables[op.arg] = frame.stack.pop() if op.name == "STORE_FAST" else NULL
        return None

    def _relate(self, frame: Frame, op: Op) -> Effect | None:
        left, right = frame.top(2)
        known = [value.value for value in (left, right) if isinstance(value, Constant)]
        if op.name == "IS_OP" and len(known) == 2 and any(value is None for value in known):
            frame.replace_top(2, self.constant((left is right) != bool(op.arg)))
            return None
        return Effect(op.name, None, [left, right], 2, answer="negate" if op.arg else "push")

    def _grow(self, frame: Frame, op: Op, objects: Objects) -> Effect | None:
        pops = 2 if op.name == "MAP_ADD" else 1
        into, added = frame.stack[-op.arg - pops], frame.top(pops)
        following = self.program.ops[op.next]
        if (
            (op.name, op.arg, following.name) == ("DICT_MERGE", 1, "CALL_FUNCTION_EX")
            and following.arg & 1
            and following.handler == op.handler
            and frame.items(into, "dict") == ()
            and self._count_references(frame, into) == 1
        ):
            # The call makes this copy itself.
            frame.replace_top(2, added[0])
            return None
        # A comprehension's additions are effects, or its container would grow without end here.
        may_hide = op.arg == 1 or op.name == "LIST_EXTEND"
        return objects.grow(op.name, into, added, pops, may_hide)

    def _count_references(self, frame: Frame, value: Value) -> int:
        holders = [items for items in frame.heap.values() if isinstance(items, tuple)]
        holders += [tuple(frame.stack), tuple(frame.variables.values())]
        self.budget.spend(len(holders))
        return sum(items.count(value) for items in holders)
